"""Have NGS write the commands for a batch, and collect them instead of sending each."""

import re
import uuid
from typing import Any

from ironic_vif.model.switches import PortState
from ironic_vif.switch.base import Batch, PortChange

# To take more VLANs than this off a trunk, the port is reset.
MOST_REMOVALS = 64

_RANGE = re.compile(r"\d-\d")


class Commands:
    """`device` is NGS's. With `resets`, its commands that unplug a port clear every VLAN."""

    def __init__(self, device: Any, *, resets: bool) -> None:
        self._device = device
        self._resets = resets
        self._collected: list[str] = []
        device.send_commands_to_device = lambda commands: self._collected.extend(commands or ())

    def refusal(self, change: PortChange) -> str | None:
        device, name = self._device, change.port_id
        if not device.is_allowed(name, change.wanted.native):
            return f"Port {name} is not among the ngs_allowed_ports."
        # Where a reading shows the name, it is known to mean one port.
        if not self._resets and (_RANGE.search(name) or not re.search(r"\d", name)):
            return f"The switch could take {name} for many ports."
        as_bond = change.wanted.bond and device.PLUG_BOND_TO_NETWORK
        needed = (
            (device.SET_NATIVE_VLAN_BOND, device.ADD_NETWORK_TO_BOND_TRUNK)
            if as_bond
            else (device.SET_NATIVE_VLAN, device.ADD_NETWORK_TO_TRUNK)
        )
        if change.wanted.tagged and not all(needed):
            return (
                "networking-generic-switch has no commands for tagged VLANs beside an untagged "
                f"one on {'a bond' if as_bond else 'a port'} of this kind of switch."
            )
        return None

    def of(self, batch: Batch) -> list[str]:
        self._collected.clear()
        device, ports = self._device, batch.ports
        new = {vlan for each in batch.uplinks for vlan in each.add}
        new.update(
            vlan for each in ports for vlan in (each.wanted.native, *each.wanted.tagged) if vlan
        )
        for vlan in sorted(new):
            device.add_network(vlan, str(uuid.UUID(int=vlan)))
        for uplink in batch.uplinks:
            self._change_tags(uplink.port_id, False, uplink.add, uplink.remove)
        for change in ports:
            self._change(change)
        return list(self._collected)

    def _change(self, change: PortChange) -> None:
        device, name, wanted = self._device, change.port_id, change.wanted
        first, *others = change.before
        stale = first.tagged - wanted.tagged
        stays_a_trunk = first.tagged and wanted.tagged and first.native == wanted.native
        if stays_a_trunk and not others and first != wanted and len(stale) <= MOST_REMOVALS:
            self._change_tags(name, bool(wanted.bond), wanted.tagged - first.tagged, stale)
            return
        unplug = device.unplug_bond_from_network if wanted.bond else device.delete_port
        # Plugging adds to what a port has, so the old VLANs must go first.
        if not self._resets:
            for old in change.before:
                if (old.native, old.tagged) != (wanted.native, wanted.tagged):
                    unplug(name, old.native, **_trunk(old))
        elif first.is_trunk or first.tagged or wanted.tagged:
            unplug(name, first.native or wanted.native)
        plug = device.plug_bond_to_network if wanted.bond else device.plug_port_to_network
        plug(name, wanted.native, **_trunk(wanted))

    def _change_tags(
        self, name: str, is_bond: bool, add: frozenset[int], remove: frozenset[int]
    ) -> None:
        as_bond = is_bond and self._device.PLUG_BOND_TO_NETWORK
        profile = {"local_group_information": {"bond_mode": "802.3ad"}} if as_bond else {}
        if add:
            self._device.add_subports_on_trunk(profile, name, _subports(add))
        if remove:
            self._device.del_subports_on_trunk(profile, name, _subports(remove))


def _subports(tagged: frozenset[int]) -> list[dict[str, int]]:
    return [{"segmentation_id": vlan} for vlan in sorted(tagged)]


def _trunk(state: PortState) -> dict[str, Any]:
    # Not every vendor's method takes the argument.
    return {"trunk_details": {"sub_ports": _subports(state.tagged)}} if state.tagged else {}
