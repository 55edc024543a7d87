"""What the columns of Open vSwitch's Port table mean. All pure."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from ironic_vif.model import vlans
from ironic_vif.model.switches import Aggregation, PortState, SwitchBond

NOT_APPLYING = "Its database answers, but ovs-vswitchd does not apply it."
# Another client's change may be on its way to the daemon.
APPLY_SECONDS = 2.0


class OvsPort(NamedTuple):
    name: str
    vlan_mode: str | None
    tag: int | None
    trunks: Collection[int]
    lacp: str | None
    # By name, whether the switch could open the device.
    interfaces: dict[str, bool]

    def state(self) -> PortState:
        aggregation = Aggregation.STATIC if self.lacp in (None, "off") else Aggregation.LACP
        is_bond = len(self.interfaces) > 1 or aggregation == Aggregation.LACP
        bond = (
            SwitchBond(self.name, tuple(sorted(self.interfaces)), aggregation) if is_bond else None
        )
        tag = self.tag or None
        mode = self.vlan_mode or ("trunk" if self.tag is None else "access")
        if mode == "access":
            return PortState(tag, bond=bond)
        if mode == "dot1q-tunnel":
            return PortState(None, frozenset(filter(None, [tag])), bond)
        # A trunk that lists no VLAN carries all of them.
        tagged = vlans.ALL.intersection(self.trunks) if self.trunks else vlans.ALL
        if mode == "native-tagged" and tag:
            tagged |= {tag}
        return PortState(tag if mode == "native-untagged" else None, tagged, bond, is_trunk=True)

    def states(self) -> Iterator[tuple[str, PortState]]:
        """Under its own name, and that of each member. A port without a device is not there."""
        if present := [name for name, is_open in self.interfaces.items() if is_open]:
            state = self.state()
            yield from ((name, state) for name in (self.name, *present))
