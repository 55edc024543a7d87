"""What a switch's MAC table and ports tell beyond the VIFs on it. All pure."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from ironic_vif.model import addresses, vlans
from ironic_vif.model.records import Json, StrayVlan, Switch, SwitchPort
from ironic_vif.model.switches import PortState

# Every port of a new switch is on it.
_FACTORY_STATE = PortState(1)


def learnt(switch: Switch, table: Iterable[tuple[str, str]], nodes: Mapping[str, str]) -> Json:
    """For `Switch.addresses`. `nodes` gives the node of each port that has one."""
    found: Json = defaultdict(dict)
    for address, port_id in table:
        seen = switch.seen(port_id)
        # Any other trunk may lead to a switch, and so pass on what any server sends.
        if seen and not is_uplink(switch, port_id) and (port_id in nodes or not seen.tagged):
            found[addresses.parse_mac(address) or address][port_id] = nodes.get(port_id)
    return {address: dict(sorted(ports.items())) for address, ports in found.items()}


def is_uplink(switch: Switch, port_id: str) -> bool:
    """Also if it shares a bond with one."""
    seen = switch.seen(port_id)
    names = {port_id, seen.bond.name, *seen.bond.members} if seen and seen.bond else {port_id}
    return any(switch.settings.names_uplink(name) for name in names if name)


def uncompared(switch: str) -> str:
    return (
        f"Switch {switch} has not been read since the database was restored, so any VLAN may be "
        "stray on it, and none goes to a new server. To go on without it, run "
        f"`ironic-vif switch forget {switch}`."
    )


def strays_since(backup: Switch, now: Switch) -> set[StrayVlan]:
    """The tenants' VLANs that ports have gained since the reading in a restored backup."""
    settings = now.settings
    reserved = {settings.idle_vlan, *settings.service_vlans.values()}
    usable = vlans.parse(settings.allowed_vlans) - reserved
    return {
        StrayVlan(now.name, name, vlan)
        for name in now.reading or ()
        if (seen := now.seen(name)) and not is_uplink(now, name) and not _is_named_bond(seen, name)
        # No VIF ever gave a port every VLAN.
        if len(seen.vlans) < len(vlans.ALL)
        for vlan in (seen.vlans & usable) - (backup.seen(name) or _FACTORY_STATE).vlans
    }


def _is_named_bond(seen: PortState, name: str) -> bool:
    """Such a bond is listed under its members too."""
    return bool(seen.bond and seen.bond.members and name not in seen.bond.members)


def still_stray(
    switch: Switch, ports: Mapping[str, SwitchPort], strays: Collection[StrayVlan]
) -> set[StrayVlan]:
    """Without those that the reading shows gone, and those that have a VIF again."""

    def has_a_vif(stray: StrayVlan, seen: PortState) -> bool:
        records = (ports.get(name or "") for name in (stray.port_id, seen.bond and seen.bond.name))
        return any(use["vlan"] == stray.vlan for p in records if p for use in p.staying.values())

    return {
        each
        for each in strays
        if each.port_id
        if not (seen := switch.seen(each.port_id))
        or (seen.carries(each.vlan) and not has_a_vif(each, seen))
    }
