"""Compare a switch's last reading with the ports that VIFs are on. All pure."""

from collections.abc import Container
from dataclasses import replace

from ironic_vif.model import vlans
from ironic_vif.model.records import Json, Switch, SwitchPort
from ironic_vif.model.switches import NO_VLAN, Aggregation, Lag, PortState, Settings


def wanted(settings: Settings, port: SwitchPort) -> PortState:
    """With no untagged VIF, untagged frames are dropped."""
    staying = port.staying.values()
    bond = Lag.from_json(port.bond) if staying or not settings.makes_bonds else None
    if not staying:
        return replace(settings.idle, bond=bond)
    native = next((each["vlan"] for each in staying if not each["tagged"]), None)
    tagged = frozenset(each["vlan"] for each in staying if each["tagged"])
    isolated = settings.isolates and native in settings.service_vlans.values()
    return PortState(native, tagged, bond, isolated=isolated)


def without_lost_vifs(switch: Switch, port: SwitchPort, binding: Container[str]) -> SwitchPort:
    """A VLAN that has gone from a port comes back only by a bind of its own VIF.

    Another VIF's change must not bring it back, as the server may have left that network.
    """
    seen = switch.seen(port.port_id)
    vifs = {
        vif_id: use
        for vif_id, use in port.vifs.items()
        if use["leaving"] or vif_id in binding or seen is None or _shows(seen, use)
    }
    return replace(port, vifs=vifs)


def _shows(seen: PortState, use: Json) -> bool:
    return use["vlan"] in seen.tagged if use["tagged"] else bool(use["vlan"] == seen.native)


def bond_fits(seen: Lag | None, bond: Lag | None) -> bool:
    """Whether a port in the bond `seen` will do for a NIC that is, or is not, a bond."""
    if bond is None:
        return seen is None
    if seen is None:
        lone = len(bond.members) == 1 and bond.aggregation == Aggregation.STATIC
        return lone or bond.aggregation == Aggregation.NONE
    return not (seen.members and bond.members) or seen.members == bond.members


def vif_problem(switch: Switch, port: SwitchPort, vif_id: str) -> str | None:
    """How the reading contradicts that a VIF is on this port or, if it is leaving, off it."""
    where, settings = f"{switch.name} port {port.port_id}", switch.settings
    use, seen = port.vifs[vif_id], switch.seen(port.port_id)
    if use["leaving"]:
        return _still_there(switch, port, use["vlan"], where)
    if seen is None:
        return missing(switch, port.port_id)
    vlan = use["vlan"]
    if vlan and not _shows(seen, use):
        manner = "tagged" if use["tagged"] else "untagged"
        return f"{where} has {seen.describe()}, not VLAN {vlan} {manner}."
    if not settings.managed:
        return None
    # The idle VLAN is no drift: see `exposure`.
    others = seen.tagged if seen.native == settings.idle_vlan else seen.vlans
    if strange := others - {each["vlan"] for each in port.vifs.values()}:
        return f"{where} also carries VLAN {vlans.text(strange)}."
    if seen.native == NO_VLAN:
        return f"{where} has {seen.describe()}."
    if seen.isolated and vlan not in settings.service_vlans.values():
        return f"{where} is isolated from the other servers of VLAN {vlan}."
    if not bond_fits(seen.bond, Lag.from_json(port.bond)):
        found = f"is in the bond {seen.bond.name}" if seen.bond else "is in no bond"
        return f"{where} {found}, which does not fit its NIC."
    problems = (uplink_problem(switch, name, vlan) for name in settings.uplinks)
    return next(filter(None, problems), None)


def missing(switch: Switch, port_id: str) -> str:
    return f"Switch {switch.name} has no port {port_id}, or none that can be read."


def _still_there(switch: Switch, port: SwitchPort, vlan: int | None, where: str) -> str | None:
    settings, seen = switch.settings, switch.seen(port.port_id)
    if seen is None:
        return (
            f"{missing(switch, port.port_id)} So it may still have the VIF's VLAN. If it is gone "
            f"for good, run `ironic-vif switch forget {switch.name} {port.port_id}`."
            if port.in_effect
            else None
        )
    if settings.managed:
        clear = seen.forwards_like(wanted(settings, without_lost_vifs(switch, port, ())))
    else:
        clear = vlan is None or vlan == settings.idle_vlan or not seen.carries(vlan)
    return None if clear else f"{where} still has {seen.describe()}."


def tightened(switch: Switch, port: SwitchPort) -> PortState | None:
    """The port as it is, but off the idle VLAN and isolated where it should be. None if it is so.

    That only takes away, and from no VIF, so the writer does it unasked.
    """
    settings, seen = switch.settings, switch.seen(port.port_id)
    if seen is None or not settings.managed:
        return None
    goal = wanted(settings, port)
    if goal.isolated and seen.native == goal.native and not seen.isolated:
        return replace(seen, isolated=True)
    if goal.native is None and seen.native == settings.idle_vlan and seen.tagged == goal.tagged:
        return replace(seen, native=None, isolated=False)
    return None


def exposure(switch: Switch, port: SwitchPort) -> str | None:
    """How a port that has its VIFs' VLANs still lets its server reach a stranger's."""
    if (state := tightened(switch, port)) is None:
        return hop(switch, wanted(switch.settings, port).vlans) if switch.settings.managed else None
    fault = "is not isolated" if state.isolated else "passes untagged frames on the idle VLAN"
    return f"{switch.name} port {port.port_id} {fault}."


def hop(switch: Switch, own_vlans: Container[int]) -> str | None:
    """A trunk takes off the tag of its untagged VLAN, which bares any second one."""
    for name in switch.settings.uplinks:
        if (seen := switch.seen(name)) and seen.is_trunk and (seen.native or NO_VLAN) in own_vlans:
            return (
                f"VLAN {seen.native} is the untagged VLAN of the uplink {name}, so a server on it "
                "can reach the uplink's other VLANs with a second tag. Make it a tagged one there."
            )
    return None


def uplink_problem(switch: Switch, name: str, vlan: int) -> str | None:
    seen = switch.seen(name)
    if seen is None:
        return f"Switch {switch.name} has no port {name}, which is given as its uplink."
    if not seen.carries(vlan):
        why = "" if seen.is_trunk else " It is not a trunk."
        return f"The uplink {name} of switch {switch.name} does not carry VLAN {vlan}.{why}"
    return None


def port_drift(switch: Switch, port: SwitchPort) -> str | None:
    """The first drift of any VIF on a port that has been read and has no work waiting."""
    if port.queued or not port.in_effect or switch.reading is None:
        return None
    return next(filter(None, (vif_problem(switch, port, each) for each in port.staying)), None)


def not_idle(switch: Switch, port_id: str) -> str | None:
    """Why a free port is not known to be idle."""
    seen = switch.seen(port_id)
    if seen is None:
        return missing(switch, port_id)
    if seen.closed or seen.forwards_like(switch.settings.idle):
        return None
    return f"{switch.name} port {port_id} is free, but has {seen.describe()}."
