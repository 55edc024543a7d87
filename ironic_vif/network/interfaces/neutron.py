"""Binds each VIF in Neutron with its switch ports, and waits until it is ACTIVE."""

from collections.abc import Collection
from dataclasses import replace
from typing import ClassVar

from ironic_vif import metrics
from ironic_vif.conf import CONF
from ironic_vif.model import errors, selection
from ironic_vif.model.records import Attachment, Json, Nic, Port
from ironic_vif.model.states import SERVICE_TARGETS, Goal, VifState
from ironic_vif.network import switches
from ironic_vif.network.interfaces import service_ports, writes
from ironic_vif.network.recording import RecordingInterface
from ironic_vif.network.task import Task
from ironic_vif.neutron import binding, client
from ironic_vif.neutron.binding import Binding
from ironic_vif.neutron.port import NUDGE_KEY, NeutronPort

# The longest path is nudge, unbind, bind, each with a fresh read; the rest allows for 412s.
MOST_STEPS = 16
FIRST_POLL_SECONDS = 1.0


class NeutronInterface(RecordingInterface):
    uses_neutron = True
    needs_link = True
    waits_for_active: ClassVar[bool] = True

    def physical_networks(self, task: Task, vif: Json) -> Collection[str]:
        port = task.neutron_port(vif["id"])
        if port is None:
            raise client.unknown_vif(vif["id"])
        if port.bound and port.host != task.node.uuid:
            raise _bound_elsewhere(port)
        cabled = {nic.physical_network for nic in task.ports}
        return task.neutron.physical_networks(port, cabled) if any(cabled) else ()

    def check_address(self, task: Task, attachment: Attachment, nic: Nic) -> None:
        port = writes.read(task, attachment) if attachment.vif_id else None
        if port and nic.address:
            holder = task.neutron.mac_holder(port.network_id, nic.address)
            if holder and holder.id != port.id:
                asked = replace(attachment, asked_by=task.caller)
                raise writes.mac_in_use(task, asked, nic.address, holder, port)

    def check_target(self, task: Task, target: str) -> None:
        if self.purpose_for(target) in SERVICE_TARGETS:
            service_ports.network_name(task.node, target)
        super().check_target(task, target)

    def advance(self, task: Task, attachment: Attachment) -> None:
        if attachment.temporary and attachment.leaving:
            service_ports.remove(task, attachment)
            return
        if attachment.vif_id is None:
            service_ports.create(task, attachment)
        for _ in range(MOST_STEPS):
            if not self._step(task, attachment):
                return
        raise errors.NeutronUnavailable(f"Neutron port {attachment.vif_id} keeps changing.")

    def _step(self, task: Task, attachment: Attachment) -> bool:
        """Compare the port with the goal and make at most one write. True if more may follow."""
        port = self._read(task, attachment)
        if port is None:
            return False
        if attachment.settled:
            self._check_drift(task, attachment, port)
            return False
        if port.bound and not _is_ours(task, attachment, port):
            self._leave_alone(task, attachment, port)
            return False
        wanted = self._wanted(task, attachment, port)
        write = binding.next_write(port, wanted, attachment.borrowed)
        if write is None and attachment.fence is not None:
            write = binding.nudge(port)
        if write is None and attachment.goal == Goal.WIRED and attachment.sent != wanted.as_json():
            write = self._bind_afresh(port, wanted)
        if write is None:
            self._conclude(task, attachment, port, wanted)
            return False
        if port.revision is None:
            del task.neutron_ports[port.id]
            return True
        return self._write(task, attachment, port, wanted, write)

    def _read(self, task: Task, attachment: Attachment) -> NeutronPort | None:
        port = writes.read(task, attachment)
        if port is None:
            self.vanished(task, attachment, "Its port was deleted in Neutron.")
        else:
            attachment.seen = port.digest
        return port

    def _write(
        self, task: Task, attachment: Attachment, port: NeutronPort, wanted: Binding, write: Json
    ) -> bool:
        wiring = attachment.goal == Goal.WIRED
        if wiring and task.overdue(attachment):
            raise _timed_out(attachment)
        ours = _is_ours(task, attachment, port)
        links = [*(wanted.links if wiring else ()), *(port.links if ours else ())]
        if not switches.take_turn(task, attachment, links):
            return False
        if wiring:
            attachment.state, attachment.wired = VifState.BINDING, True
            if write.get("binding:host_id", port.host) == wanted.host:
                attachment.sent = wanted.as_json()
        writes.put(task, attachment, port, write, links)
        return True

    def _wanted(self, task: Task, attachment: Attachment, port: NeutronPort) -> Binding:
        if attachment.leaving:
            if _is_ours(task, attachment, port):
                return Binding()
            # Whatever it names was not set by us.
            return Binding(port.host, {k: v for k, v in port.profile.items() if k != NUDGE_KEY})
        if attachment.goal == Goal.WIRED and attachment.awaits_switch and attachment.sent:
            # A change to the NIC would have cleared this, so an event needs no read of the NICs.
            return Binding(**attachment.sent)
        nic = task.nic(attachment)
        if attachment.goal == Goal.WIRED:
            return binding.wired(task.node.uuid, nic, selection.members(nic, task.ports))
        names_host = self._names_host(task, attachment, port)
        return Binding(
            host=task.node.uuid if names_host else "",
            vnic_type=binding.BAREMETAL if names_host else None,
            mac=None if self._must_yield_mac(task, nic, port) else nic.address,
            client_id=binding.client_id(nic),
        )

    def _names_host(self, task: Task, attachment: Attachment, port: NeutronPort) -> bool:
        """A new VIF gets the host, which deferred IPs need. One taken off the wire loses it."""
        return not attachment.wired and (not attachment.accepted or bool(port.host))

    def _must_yield_mac(self, task: Task, nic: Nic, port: NeutronPort) -> bool:
        """A temporary port on the VIF's own network needs the same MAC address."""
        if any(
            a.temporary and a.vif.get("network_id") == port.network_id for a in task.attachments
        ):
            return True
        target = task.node.network_target
        if self.purpose_for(target) not in SERVICE_TARGETS:
            return False
        try:
            name = service_ports.network_name(task.node, target)
            return task.neutron.network_id(name) == port.network_id
        except errors.Invalid:
            # Making the temporary port will fail for the same reason, and report it.
            return False

    def _bind_afresh(self, port: NeutronPort, wanted: Binding) -> Json | None:
        """The port already says what we want, but not because this bind asked for it."""
        return None if port.active else binding.UNBIND

    def _conclude(
        self, task: Task, attachment: Attachment, port: NeutronPort, wanted: Binding
    ) -> None:
        # An equal dict that is not the stored one would be compared again, as text, on saving.
        if attachment.sent != (sent := wanted.as_json()):
            attachment.sent = sent
        if attachment.goal != Goal.WIRED:
            task.off_the_wire(attachment)
            return
        waited = task.db.now() - (attachment.started_at or 0)
        if port.active or not self.waits_for_active:
            metrics.BIND_SECONDS.observe(waited)
            task.settle(attachment, VifState.ACTIVE, wired=True, reason=_remark(port))
        elif port.failed:
            raise errors.BindingFailed(
                f"Neutron could not bind VIF {port.id} to {_cables(wanted)}: it reports "
                f"{_condition(port)}. The switch refused, or no mechanism driver serves it."
            )
        elif task.overdue(attachment):
            raise _timed_out(attachment)
        else:
            attachment.reason = None
            pause = max(waited / 2, FIRST_POLL_SECONDS)
            task.look_again(attachment, min(pause, CONF.conductor.poll_interval))

    def _leave_alone(self, task: Task, attachment: Attachment, port: NeutronPort) -> None:
        """A port that is really bound to another host is neither taken nor unbound."""
        error = _bound_elsewhere(port)
        if attachment.leaving:
            task.drop(attachment, f"{error} It was left so.")
        elif attachment.accepted and attachment.goal == Goal.HELD:
            task.settle(attachment, VifState.ERROR, wired=False, reason=str(error))
        else:
            raise error

    def _check_drift(self, task: Task, attachment: Attachment, port: NeutronPort) -> None:
        if attachment.goal != Goal.WIRED or attachment.sent is None:
            return
        drift = binding.differences(port, Binding(**attachment.sent))
        if self.waits_for_active and not port.active:
            drift.append(_condition(port))
        if drift:
            reason = f"Neutron port {port.id} has {' and '.join(drift)}."
            task.settle(attachment, VifState.ERROR, wired=True, reason=reason)
        else:
            task.settle(attachment, VifState.ACTIVE, wired=True, reason=_remark(port))

    def observe(self, task: Task, attachment: Attachment) -> None:
        port = self._read(task, attachment)
        if port is None:
            return
        nic = task.nic(attachment)
        # Whoever manages the node set these, and a detach after a hand-over takes them back.
        lent = {nic.address, binding.client_id(nic)} & {port.mac, port.client_id}
        if isinstance(nic, Port) and nic.is_smartnic:
            lent.add(nic.local_link_connection.get("hostname"))
        attachment.borrowed = sorted(filter(None, lent))
        ours = _is_ours(task, attachment, port)
        attachment.sent = Binding.of(port).as_json() if ours else None
        meant = attachment.goal == Goal.WIRED
        wired = ours and (bool(port.links) or meant)
        state, reason = VifState.ATTACHED, None
        if port.bound and not ours:
            state, reason = VifState.ERROR, str(_bound_elsewhere(port))
        elif wired and (port.active or not self.waits_for_active):
            state, reason = VifState.ACTIVE, _remark(port)
        elif wired and port.failed:
            state, reason = VifState.ERROR, f"Neutron port {port.id} has {_condition(port)}."
        elif wired:
            state = VifState.BINDING
        task.settle(attachment, state, wired=wired, reason=reason)


def _is_ours(task: Task, attachment: Attachment, port: NeutronPort) -> bool:
    return port.host == task.node.uuid or port.host in attachment.borrowed


def _bound_elsewhere(port: NeutronPort) -> errors.VifHeldElsewhere:
    return errors.VifHeldElsewhere(f"Neutron port {port.id} is bound to another host.")


def _timed_out(attachment: Attachment) -> errors.BindingTimedOut:
    stage = "get its turn on the switch" if attachment.queued_on else "become ACTIVE"
    return errors.BindingTimedOut(f"VIF {attachment.vif_id} did not {stage} in time.")


def _condition(port: NeutronPort) -> str:
    return f"the status {port.status}" if port.bound else f"the binding state {port.vif_type}"


def _remark(port: NeutronPort) -> str | None:
    if port.failed:
        return (
            f"Neutron reports {_condition(port)}, which this interface does not count as failure."
        )
    return None


def _cables(wanted: Binding) -> str:
    names = [
        f"{link.get('switch_info') or link.get('switch_id') or link.get('hostname')} "
        f"port {link.get('port_id')}"
        for link in wanted.links
    ]
    return " and ".join(names) or f"host {wanted.host}"
