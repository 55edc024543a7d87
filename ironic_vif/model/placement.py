"""From a NIC's links to the ports of configured switches. All pure."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ironic_vif.model import errors, vlans
from ironic_vif.model.links import switch_name
from ironic_vif.model.records import Json, Port, Portgroup
from ironic_vif.model.switches import Aggregation, Lag, Settings

# The portgroup property that names the bond on the switch.
BOND_KEY = "switch_bond"

# Nothing that a shell or a switch's command line could read as more than one name.
_PLAIN = re.compile(
    r"[A-Za-z0-9][A-Za-z0-9_./:-]{0,62}|[A-Za-z][A-Za-z-]{1,30} [0-9][0-9/:.]{0,30}"
)
_AGGREGATIONS = {
    **dict.fromkeys(("802.3ad", "4"), Aggregation.LACP),
    **dict.fromkeys(("balance-rr", "0", "balance-xor", "2", "broadcast", "3"), Aggregation.STATIC),
}


class Place(NamedTuple):
    """What is configured for a NIC: a switch port, or a bond that the switch already has."""

    switch: Settings
    port_id: str
    bond: Lag | None = None

    def __str__(self) -> str:
        return f"{self.switch.name} port {self.port_id}"


class Switches:
    """The configured switches, found by a link's `switch_info` or else its `switch_id`."""

    def __init__(self, switches: Iterable[Settings]) -> None:
        self.by_name = {each.name: each for each in switches}
        self._by_info = {name.lower(): each for name, each in self.by_name.items()}
        self._by_id = {each.mac_address: each for each in self.by_name.values() if each.mac_address}
        self._parking_on = {
            each.idle.native: each for each in self.by_name.values() if each.managed
        }

    def vlan_refusal(self, switch: Settings, vlan: int) -> str | None:
        """Why a tenant's VIF on this switch may not have this VLAN."""
        for target, reserved in switch.service_vlans.items():
            if vlan == reserved:
                return f"VLAN {vlan} is the {target} network's, and not for a VIF."
        if parks := (switch if vlan == switch.idle_vlan else self._parking_on.get(vlan)):
            return f"VLAN {vlan} is the idle VLAN of switch {parks.name}."
        if vlan not in vlans.parse(switch.allowed_vlans):
            takes = switch.allowed_vlans or "none"
            return f"VLAN {vlan} is not allowed on switch {switch.name}, which takes {takes}."
        return None

    def port_of(self, link: Json) -> Place | None:
        """None if the link names no port of a configured switch."""
        named = self._by_info.get(str(link.get("switch_info", "")).strip().lower())
        switch = named or self._by_id.get(link.get("switch_id", ""))
        port_id = link.get("port_id")
        return Place(switch, switch.port_name(port_id)) if switch and port_id else None

    def ports_of(self, links: Iterable[Json]) -> list[Place]:
        return [place for link in links if (place := self.port_of(link))]

    def to_manage(self, links: Sequence[Json], group: Portgroup | None, whole: bool) -> list[Place]:
        """What to configure for a portgroup (`whole`), for one of its members, or for a lone port.

        Raises Invalid if that cannot be done.
        """
        members: dict[str, list[str]] = defaultdict(list)
        for link in links:
            place = self._checked(link)
            members[place.switch.name].append(place.port_id)
        places = [
            place
            for name, ports in members.items()
            for place in _on_switch(self.by_name[name], sorted(set(ports)), group, whole)
        ]
        if not places:
            raise errors.NoUsableNic("The NIC has no local_link_connection.")
        return places

    def _checked(self, link: Json) -> Place:
        place = self.port_of(link)
        if place is None:
            raise errors.NoUsableNic(
                f"The NIC's switch, {(switch_name(link) or '')[:80]!r}, has no [switch:NAME] "
                "section. A link names it by switch_info, or by its mac_address as switch_id."
            )
        if not place.switch.managed:
            raise errors.NoUsableNic(f"Switch {place.switch.name} is only verified, not managed.")
        _check_name(place.switch, place.port_id)
        return place

    def of_nic(self, port: Port, groups: Sequence[Portgroup]) -> Place | None:
        """Where a port is configured while it is free. None if that cannot be told."""
        group = next((each for each in groups if each.uuid == port.portgroup_uuid), None)
        try:
            return self.to_manage([port.local_link_connection], group, whole=False)[0]
        except errors.Invalid:
            return None


def node_ports(switch: Settings, ports: Sequence[Port], groups: Sequence[Portgroup]) -> set[str]:
    """The names on this switch that are one node's: its NICs' ports, and the bonds they name."""
    only = Switches([switch])
    places = (
        p for n in ports for p in (only.port_of(n.local_link_connection), only.of_nic(n, groups))
    )
    return {place.port_id for place in places if place}


def is_plain(name: str) -> bool:
    return bool(_PLAIN.fullmatch(name))


def _check_name(switch: Settings, name: str) -> None:
    if not is_plain(name):
        raise errors.NoUsableNic(
            f"{name[:80]!r} is not the name of a switch port. It may hold letters, digits and _./:-"
        )
    if switch.names_uplink(name):
        raise errors.NoUsableNic(f"{Place(switch, name)} is an uplink, and never given to a node.")


def _on_switch(
    switch: Settings, ports: list[str], group: Portgroup | None, whole: bool
) -> list[Place]:
    alone = [Place(switch, port) for port in ports]
    if group is None:
        return alone
    named = group.properties.get(BOND_KEY)
    if name := switch.port_name(str(named)) if named else None:
        _check_name(switch, name)
    aggregation = _AGGREGATIONS.get(group.mode, Aggregation.NONE)
    if switch.makes_bonds:
        bond = Lag(name, tuple(ports), aggregation) if whole else None
        return [Place(switch, port, bond) for port in ports]
    if name:
        # A bond that cannot be dissolved is configured for a lone member too.
        return [Place(switch, name, Lag(name, tuple(ports) if whole else (), aggregation))]
    if whole and aggregation != Aggregation.NONE:
        raise errors.NoUsableNic(
            f"The driver of switch {switch.name} makes no bonds. Make it on the switch, and name "
            f"it in the property {BOND_KEY} of portgroup {group.name or group.uuid}."
        )
    return alone
