"""What the columns of Open vSwitch's Port table mean. All pure."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from ironic_vif.model import vlans
from ironic_vif.model.switches import NO_VLAN, Aggregation, Lag, PortState

NOT_APPLYING = "Its database answers, but ovs-vswitchd does not apply it."
# Another client's change may be on its way to the daemon.
APPLY_SECONDS = 2.0
# The columns that decide where a port's frames go.
FORWARDING = ("vlan_mode", "tag", "trunks", "cvlans", "protected")

# Open vSwitch cannot say "no VLAN": an empty list means all of them. This id is reserved, so no
# network has it.
_DEAD_VLAN = 4095
# A server could still tag frames with that id. In a tunnel they get a second tag, which no other
# switch's closed port accepts, and `protected` keeps them from those of this switch.
_CLOSED = {
    "vlan_mode": "dot1q-tunnel",
    "tag": _DEAD_VLAN,
    "trunks": [_DEAD_VLAN],
    "cvlans": [_DEAD_VLAN],
    "protected": True,
}


def columns(wanted: PortState) -> dict[str, Any]:
    """The values of FORWARDING for a node's port. None is an empty column."""
    if wanted.closed:
        return _CLOSED
    mode = "trunk" if wanted.native is None else "native-untagged" if wanted.tagged else "access"
    trunks = sorted(wanted.vlans) if wanted.tagged else []
    return dict(zip(FORWARDING, (mode, wanted.native, trunks, [], wanted.isolated), strict=True))


def identity(root_uuid: object) -> str:
    """The root row's UUID is made with the database, and lasts as long."""
    return f"Open vSwitch database {root_uuid}"


def uplink_trunks(
    trunks: Collection[int], add: frozenset[int], remove: frozenset[int]
) -> list[int]:
    """An uplink that lists no VLAN has them all, and stays so."""
    return (sorted({*trunks, *add} - remove - {_DEAD_VLAN}) or [_DEAD_VLAN]) if trunks else []


class OvsPort(NamedTuple):
    name: str
    vlan_mode: str | None
    tag: int | None
    trunks: list[int]
    cvlans: list[int]
    protected: bool
    lacp: str | None
    # By name, whether the switch could open the device.
    interfaces: dict[str, bool]

    def state(self) -> PortState:
        aggregation = Aggregation.STATIC if self.lacp in (None, "off") else Aggregation.LACP
        is_bond = len(self.interfaces) > 1 or aggregation == Aggregation.LACP
        bond = Lag(self.name, tuple(sorted(self.interfaces)), aggregation) if is_bond else None
        if all(getattr(self, column) == value for column, value in _CLOSED.items()):
            return PortState(None, bond=bond)
        tag = self.tag if self.tag in vlans.ALL else NO_VLAN
        mode = self.vlan_mode or ("trunk" if self.tag is None else "access")
        if mode == "access":
            return PortState(tag, bond=bond, isolated=self.protected)
        if mode == "dot1q-tunnel":
            return PortState(NO_VLAN, vlans.ALL & {tag}, bond, isolated=self.protected)
        # A trunk that lists no VLAN carries all of them.
        tagged = vlans.ALL.intersection(self.trunks) if self.trunks else vlans.ALL
        native = tag if mode == "native-untagged" else None
        if mode == "native-tagged":
            native, tagged = NO_VLAN, tagged | (vlans.ALL & {tag})
        elif mode == "trunk" and NO_VLAN in self.trunks:
            native = NO_VLAN
        return PortState(native, tagged, bond, is_trunk=True, isolated=self.protected)

    def states(self) -> Iterator[tuple[str, PortState]]:
        """Under its own name, and that of each member. A port without a device is not there."""
        if present := [name for name, is_open in self.interfaces.items() if is_open]:
            state = self.state()
            yield from ((name, state) for name in (self.name, *present))
