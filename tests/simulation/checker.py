"""Hold the service to its promises, at each commit, each answer and each change of the switch."""

import collections
from typing import NamedTuple

from ironic_vif.model.states import Action, NetworkState, VifState
from tests.simulation.wire import PLUG, UNPLUG

# Past its deadline by this long, an attach has outlasted each pause, restart and lease.
OVERDUE_SECONDS = 30


class Violation(NamedTuple):
    kind: str
    detail: str


def _switch_ports(stored, attachment):
    """From the inventory, and not from the VIF's links, which are the service's own claim."""
    nic = attachment.nic_uuid
    return [
        port.local_link_connection["port_id"]
        for port in stored.ports
        if nic in (port.uuid, port.portgroup_uuid)
    ]


def _cabling(stored, attachment):
    nics = [*stored.ports, *stored.portgroups]
    nic = next(each for each in nics if each.uuid == attachment.nic_uuid)
    return _switch_ports(stored, attachment), nic.address, getattr(nic, "mode", None)


class Checker:
    def __init__(self, site):
        self._site, self._switch = site, site.switch
        self.violations = []
        self._attached, self._refused = set(), set()
        # The requests in flight, as (node, method, the VIF that it names).
        self.asked = collections.Counter()
        # The nodes that have been ready since they last had to come onto their network.
        self._arrived = set()

    def fail(self, kind, detail):
        self.violations.append(Violation(kind, detail))

    def attach_answered(self, request_id, error):
        if error is None and request_id not in self._attached:
            self.fail("false success", f"{request_id} attached nothing")
        elif error is not None:
            self._refused.add(request_id)
            self._check_refusal(request_id)

    def _check_refusal(self, request_id):
        if request_id in self._attached and request_id in self._refused:
            self.fail("attached after an error", request_id)

    def committed(self, before, after, entries):
        node = after.node
        for entry in entries:
            if entry.action == Action.ATTACH:
                self._attached.add(entry.request_id)
                self._check_refusal(entry.request_id)
        off_the_wire = all(each.state != VifState.ACTIVE for each in before.attachments)
        asked = any(entry.action == Action.TARGET for entry in entries)
        if node.network_target != before.node.network_target or (asked and off_the_wire):
            self._arrived.discard(node.uuid)
        present = {each.uuid: each for each in after.attachments}
        for old in before.attachments:
            new = present.get(old.uuid)
            if old.pending_attach and self._site.clock.now > old.deadline + OVERDUE_SECONDS:
                self.fail("stuck", f"the attach of {old.vif_id} has outlived its deadline")
            if (new is None or new.leaving) and old.accepted and not (old.leaving or old.temporary):
                self._check_asked_to_go(old)
            if new is None:
                self._check_gone(old)
            elif (old.state, new.state) == (VifState.ACTIVE, VifState.UNBINDING):
                self._check_taken_off(before, after, old)
        if node.network_state == NetworkState.READY:
            self._arrived.add(node.uuid)
        self._check_node(after)

    def switch_changed(self, command):
        self._check_node(self._site.cabled_to(command.port))

    def _check_asked_to_go(self, vif):
        requests = [(vif.node_uuid, "vif_detach", vif.vif_id), (vif.node_uuid, "port_delete", None)]
        if not any(map(self.asked.get, requests)) and self._site.backend.network_of(vif):
            self.fail("lost attach", vif.vif_id)

    def _check_gone(self, old):
        own = self._site.switch_ports[old.node_uuid]
        for command in (*self._switch.plugs.values(), *self._switch.pending):
            ours = command.vif == old.vif_id and command.port in own
            if ours and command.action == PLUG and not self._is_excused(command):
                self.fail("still plugged", f"{old.vif_id} is detached, but has {command.port}")

    def _check_taken_off(self, before, after, vif):
        unchanged = _cabling(before, vif) == _cabling(after, vif)
        if unchanged and not vif.temporary and after.node.uuid in self._arrived:
            self.fail("healthy VIF taken off", vif.vif_id)

    def _check_node(self, stored):
        node = stored.node
        ready, wanted = node.network_state == NetworkState.READY, {}
        for each in stored.attachments:
            belongs = node.network_target == "tenant" and not each.temporary
            if belongs if ready else each.state == VifState.ACTIVE:
                network = self._site.backend.network_of(each)
                wanted.update(dict.fromkeys(_switch_ports(stored, each), network))
        if ready and node.network_target not in ("tenant", "none"):
            for port in stored.ports:
                if port.pxe_enabled and port.uuid not in (node.withdrawn_ports or ()):
                    wanted[port.local_link_connection["port_id"]] = node.network_target
        carried = set()
        for port in self._site.switch_ports[node.uuid]:
            plug = self._switch.plugs.get(port)
            network = plug and plug.network
            if wanted.get(port) not in (None, network):
                self.fail("wrong wire", f"{port} carries {network}, not {wanted[port]}")
            elif plug and (port in wanted or not self._is_excused(plug)):
                carried.add(network.partition("-")[0])
                if ready and port not in wanted:
                    self.fail("wrong wire", f"{node.name} is ready, but {port} carries {network}")
        if len(carried) > 1:
            self.fail("on two networks", f"{node.name} is on {sorted(carried)}")
        self._site.counts["ready nodes judged"] += ready

    def _is_excused(self, plug):
        """The stated limit: after a lost reply, a plug may land last, or an unplug be late."""
        return (plug.unheard and plug.lagged) or any(
            each.action == UNPLUG and each.port == plug.port and each.unheard
            for each in self._switch.pending
        )

    def at_rest(self):
        """With no fault left and each target asked for again, every node must be ready."""
        for stored in self._site.store.nodes.values():
            node = stored.node
            can_boot = any(port.pxe_enabled for port in stored.ports)
            if node.network_state != NetworkState.READY and (
                can_boot or node.network_target in ("tenant", "none")
            ):
                self.fail(
                    "not ready", f"{node.name} is {node.network_state}: {node.network_reason}"
                )

    def emptied(self):
        """With every VIF detached and every target none, nothing of ours may be left."""
        store = self._site.store
        for left in (*store.records(), *store.slots_taken, *self._site.backend.leftovers()):
            self.fail("left behind", repr(left))
        self._site.counts["switch ports left plugged after a lost reply"] += len(self._switch.plugs)
