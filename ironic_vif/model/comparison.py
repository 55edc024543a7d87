"""Compare a switch's last reading with the ports that VIFs are on. All pure."""

from collections.abc import Collection

from ironic_vif.model import vlans
from ironic_vif.model.records import Switch, SwitchPort
from ironic_vif.model.switches import Aggregation, PortState, Settings, SwitchBond


def wanted(settings: Settings, port: SwitchPort) -> PortState:
    """With no untagged VIF, untagged frames go to the idle VLAN."""
    staying = port.staying.values()
    return PortState(
        next((each["vlan"] for each in staying if not each["tagged"]), settings.idle_vlan),
        frozenset(each["vlan"] for each in staying if each["tagged"]),
        SwitchBond.from_json(port.bond) if staying or not settings.makes_bonds else None,
    )


def bond_fits(seen: SwitchBond | None, bond: SwitchBond | None) -> bool:
    """Whether a port in the bond `seen` will do for a NIC that is, or is not, a bond."""
    if bond is None:
        return seen is None
    if seen is None:
        lone = len(bond.members) == 1 and bond.aggregation == Aggregation.STATIC
        return lone or bond.aggregation == Aggregation.NONE
    return not (seen.members and bond.members) or seen.members == bond.members


def vif_problem(switch: Switch, port: SwitchPort, vif_id: str) -> str | None:
    """How the reading contradicts that a VIF is on this port or, if it is leaving, off it."""
    where = f"{switch.name} port {port.port_id}"
    use, seen = port.vifs[vif_id], switch.seen(port.port_id)
    if use["leaving"]:
        return _still_there(switch.settings, port, use["vlan"], seen, where)
    if seen is None:
        return f"Switch {switch.name} has no port {port.port_id}."
    vlan = use["vlan"]
    if vlan and not (vlan in seen.tagged if use["tagged"] else vlan == seen.native):
        manner = "tagged" if use["tagged"] else "untagged"
        return f"{where} has {seen.describe()}, not VLAN {vlan} {manner}."
    if not switch.settings.managed:
        return None
    known = {each["vlan"] for each in port.vifs.values()} | {switch.settings.idle_vlan}
    if strange := frozenset(filter(None, {seen.native, *seen.tagged} - known)):
        return f"{where} also carries VLAN {vlans.text(strange)}."
    if not bond_fits(seen.bond, SwitchBond.from_json(port.bond)):
        found = f"is in the bond {seen.bond.name}" if seen.bond else "is in no bond"
        return f"{where} {found}, which does not fit its NIC."
    problems = (uplink_problem(switch, name, vlan) for name in switch.settings.uplinks)
    return next(filter(None, problems), None)


def _still_there(
    settings: Settings, port: SwitchPort, vlan: int | None, seen: PortState | None, where: str
) -> str | None:
    if seen is None:
        return None
    if settings.managed:
        goal = wanted(settings, port)
        clear = (seen.native, seen.tagged) == (goal.native, goal.tagged)
    else:
        clear = vlan is None or vlan == settings.idle_vlan or not seen.carries(vlan)
    return None if clear else f"{where} still has {seen.describe()}."


def uplink_problem(switch: Switch, name: str, vlan: int) -> str | None:
    seen = switch.seen(name)
    if seen is None:
        return f"Switch {switch.name} has no port {name}, which is given as its uplink."
    if not seen.carries(vlan):
        why = "" if seen.is_trunk else " It is not a trunk."
        return f"The uplink {name} of switch {switch.name} does not carry VLAN {vlan}.{why}"
    return None


def seen_elsewhere(switch: Switch, address: str, own_ports: Collection[str]) -> str | None:
    """The port on which the switch has learnt this MAC address, if on none of these."""
    found = (switch.addresses or {}).get(address, ())
    return found[0] if found and not set(found) & set(own_ports) else None


def drift(switch: Switch, port: SwitchPort, vif_id: str) -> str | None:
    """What is wrong with a VIF that was seen on its port."""
    if problem := vif_problem(switch, port, vif_id):
        return problem
    address = port.vifs[vif_id]["address"]
    if other := seen_elsewhere(switch, address, {port.port_id, *port.neighbours}):
        return f"Switch {switch.name} sees {address} on port {other}, not on {port.port_id}."
    return None


def trouble(switch: Switch, port: SwitchPort, vif_id: str) -> str | None:
    """Its drift or, as all that is known of a switch that cannot be read, the last refusal."""
    return drift(switch, port, vif_id) if switch.settings.reads_back else port.refusal


def port_drift(switch: Switch, port: SwitchPort) -> str | None:
    """The first drift of any VIF on a port that has been read and has no work waiting."""
    if port.queued or not port.in_effect or switch.reading is None:
        return None
    return next(filter(None, (drift(switch, port, each) for each in port.staying)), None)


def not_idle(switch: Switch, port_id: str) -> str | None:
    """What a free port carries, if that is more than the idle VLAN."""
    seen = switch.seen(port_id)
    if seen is None or (seen.native, seen.tagged) == (switch.settings.idle_vlan, frozenset()):
        return None
    return f"{switch.name} port {port_id} is free, but has {seen.describe()}."
