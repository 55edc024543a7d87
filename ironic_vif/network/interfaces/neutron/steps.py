"""Compare a Neutron port with its attachment's goal, and write until the two agree."""

from typing import TYPE_CHECKING

from ironic_vif import metrics
from ironic_vif.conf import CONF
from ironic_vif.model import errors, lifecycle, wiring
from ironic_vif.model.records import Attachment, Json
from ironic_vif.model.states import SERVICE_TARGETS, Goal, VifState
from ironic_vif.network import switches
from ironic_vif.network.interfaces.neutron import read_back, service_ports, writes
from ironic_vif.network.results import Blocked, Done, Drifted, Failed, Result, Waiting
from ironic_vif.network.task import Task, Thread
from ironic_vif.neutron import binding
from ironic_vif.neutron.binding import Binding
from ironic_vif.neutron.port import NUDGE_KEY, NeutronPort

if TYPE_CHECKING:
    from ironic_vif.network.interfaces.neutron.interface import NeutronInterface

# The longest path is nudge, unbind, bind, each with a fresh read; the rest allows for 412s.
MOST_READS = 16
FIRST_POLL_SECONDS = 1.0


def is_sent(attachment: Attachment) -> bool:
    """Neutron has taken the binding, and has still to make it ACTIVE."""
    return (
        attachment.state == VifState.BINDING
        and attachment.binding is not None
        and attachment.unconfirmed_revision is None
    )


def advance(interface: "NeutronInterface", task: Task, attachment: Attachment) -> Result | None:
    only_reads = attachment.settled or attachment.goal == Goal.WIRED
    if task.thread is Thread.BATCH and not only_reads:
        return Blocked()
    if attachment.temporary and attachment.leaving:
        return service_ports.remove(task, attachment)
    if attachment.vif_id is None:
        service_ports.create(task, attachment)
    for _ in range(MOST_READS):
        port = writes.read(task, attachment)
        if port is None:
            return read_back.GONE
        if attachment.settled:
            return read_back.check(task, attachment, port, interface.waits_for_active)
        if port.bound and not read_back.is_ours(task, attachment, port):
            return _leave_alone(attachment, port)
        wanted = _wanted(interface, task, attachment, port)
        write = _next_write(interface, attachment, port, wanted)
        if write is None:
            return _conclude(task, attachment, port, wanted, interface.waits_for_active)
        if task.thread is Thread.BATCH:
            return Blocked()
        if port.revision is None:
            del task.neutron_ports[port.id]
        elif stopped := _write(task, attachment, port, wanted, write):
            return stopped
    raise errors.NeutronUnavailable(f"Neutron port {attachment.vif_id} keeps changing.")


def _wanted(
    interface: "NeutronInterface", task: Task, attachment: Attachment, port: NeutronPort
) -> Binding:
    if attachment.leaving:
        if read_back.is_ours(task, attachment, port):
            return Binding()
        # We never bound this port, so its host and profile are someone else's, and stay.
        return Binding(port.host, {k: v for k, v in port.profile.items() if k != NUDGE_KEY})
    if attachment.goal == Goal.WIRED:
        assert attachment.applied
        return binding.wired(task.node.uuid, attachment.applied)
    held = task.wanted_wiring(attachment, Goal.HELD)
    names_host = interface.names_host(task, attachment, port)
    return Binding(
        host=task.node.uuid if names_host else "",
        vnic_type=binding.BAREMETAL if names_host else None,
        mac=None if _must_yield_mac(task, attachment, port) else held.mac,
        client_id=held.client_id,
    )


def _must_yield_mac(task: Task, attachment: Attachment, port: NeutronPort) -> bool:
    """A service port on the VIF's own network needs the same MAC address."""
    if attachment.temporary:
        return False
    if any(a.temporary and a.vif.get("network_id") == port.network_id for a in task.attachments):
        return True
    target = task.node.network_target
    if task.interface.purpose_for(target) not in SERVICE_TARGETS:
        return False
    try:
        name = service_ports.network_name(task.node, target)
        return task.neutron.network_id(name) == port.network_id
    except errors.Invalid:
        # Making the service port will fail for the same reason, and report it.
        return False


def _next_write(
    interface: "NeutronInterface", attachment: Attachment, port: NeutronPort, wanted: Binding
) -> Json | None:
    write = binding.next_write(port, wanted, attachment.values_we_set)
    if write is None and attachment.unconfirmed_revision is not None:
        return binding.nudge(port)
    if write is None and attachment.goal == Goal.WIRED and attachment.binding != wanted.as_json():
        return interface.bind_afresh(port, wanted)
    return write


def _write(
    task: Task, attachment: Attachment, port: NeutronPort, wanted: Binding, write: Json
) -> Result | None:
    """Make one write, or return why it cannot be made now."""
    binds = attachment.goal == Goal.WIRED
    if binds and lifecycle.overdue(attachment, task.now()):
        stage = "get its turn on the switch" if attachment.queued_on else "become ACTIVE"
        return Failed(errors.BindingTimedOut(f"VIF {attachment.vif_id} did not {stage} in time."))
    ours = read_back.is_ours(task, attachment, port)
    links = [*(wanted.links if binds else ()), *(port.links if ours else ())]
    if blocked := switches.claim_slots(task, attachment, links):
        return blocked
    if binds:
        attachment.wired = True
        if write.get("binding:host_id", port.host) == wanted.host:
            attachment.binding = wanted.as_json()
    writes.put(task, attachment, port, write, links)
    return None


def _conclude(
    task: Task, attachment: Attachment, port: NeutronPort, wanted: Binding, waits_for_active: bool
) -> Result:
    """The port says what we want. What remains is for Neutron to make it so."""
    # An equal dict that is not the stored one would be compared again, as text, on saving.
    if attachment.binding != (sent := wanted.as_json()):
        attachment.binding = sent
    if attachment.goal != Goal.WIRED:
        return Done()
    waited = task.now() - (attachment.started_at or 0)
    if port.active or not waits_for_active:
        metrics.BIND_SECONDS.observe(waited)
        return Done(read_back.remark(port))
    if port.failed:
        place = wiring.describe(wanted.links) or f"host {wanted.host}"
        return Failed(
            errors.BindingFailed(
                f"Neutron could not bind VIF {port.id} to {place}: it reports "
                f"{read_back.condition(port)}. "
                "The switch refused, or no mechanism driver serves it."
            )
        )
    attachment.reason = None
    pause = min(max(waited / 2, FIRST_POLL_SECONDS), CONF.conductor.poll_interval)
    return Waiting(pause, "become ACTIVE")


def _leave_alone(attachment: Attachment, port: NeutronPort) -> Result:
    """A port that is really bound to another host is neither taken nor unbound."""
    error = read_back.bound_elsewhere(port)
    if attachment.leaving:
        return Done(f"{error} It was left so.")
    if attachment.accepted and attachment.goal == Goal.HELD:
        return Drifted(str(error), wired=False)
    return Failed(error)
