"""Compare a Neutron port with its attachment's goal, and write until the two agree."""

from typing import Protocol

from ironic_vif import metrics
from ironic_vif.conf import CONF
from ironic_vif.model import errors, lifecycle, readiness, wiring
from ironic_vif.model.records import Attachment, Json, Node
from ironic_vif.model.states import SERVICE_TARGETS, Goal, VifState
from ironic_vif.network import switches
from ironic_vif.network.interfaces.neutron import (
    conditions,
    details,
    dhcp,
    late_writes,
    read_back,
    service_ports,
    verification,
    writes,
)
from ironic_vif.network.interfaces.neutron.conditions import Expect
from ironic_vif.network.registry import interface_of
from ironic_vif.network.results import Done, Drifted, Failed, Result, Waiting
from ironic_vif.network.task import Task
from ironic_vif.neutron import binding
from ironic_vif.neutron.binding import Binding
from ironic_vif.neutron.port import NUDGE_KEY, NeutronPort

# The longest path is nudge, unbind, bind, each with a fresh read; the rest allows for 412s.
MOST_READS = 16
FIRST_POLL_SECONDS = 1.0


class Interface(Protocol):
    """Where the neutron and flat interfaces differ."""

    def expects(self, node: Node) -> Expect: ...

    def names_host(self, task: Task, attachment: Attachment, port: NeutronPort) -> bool: ...

    def bind_afresh(self, port: NeutronPort, wanted: Binding) -> Json | None: ...


def is_sent(attachment: Attachment) -> bool:
    """Neutron has taken the binding, and has still to make it ACTIVE."""
    return (
        attachment.state == VifState.BINDING
        and attachment.binding is not None
        and attachment.unconfirmed_revision is None
    )


def advance(interface: Interface, task: Task, attachment: Attachment) -> Result | None:
    if attachment.temporary and attachment.leaving:
        return service_ports.remove(task, attachment)
    if attachment.vif_id is None:
        service_ports.create(task, attachment)
    expect = interface.expects(task.node)
    for _ in range(MOST_READS):
        port = writes.read(task, attachment)
        if late := late_writes.review(task, attachment, port, must_bind=expect != Expect.NOTHING):
            return late
        if port is None:
            return read_back.GONE
        if attachment.settled:
            return read_back.check(task, attachment, port, expect)
        if port.bound and not read_back.is_ours(task, attachment, port):
            return _leave_alone(attachment, port)
        wanted = _wanted(interface, task, attachment, port)
        binds = attachment.goal == Goal.WIRED
        if expect != Expect.NOTHING and (binds or attachment.pending_attach):
            if binds and not port.enabled:
                return _disabled(task, attachment, port, wanted)
            if clash := details.vlan_clash(task, attachment, port):
                return Failed(errors.Invalid(clash))
        write = _next_write(interface, task, attachment, port, wanted)
        if attachment.temporary and service_ports.has_ipv6(port):
            write = {**(write or {}), **service_ports.more_addresses(task, port)} or None
        # A driver often makes the port ACTIVE before the reply, which still says DOWN.
        may_be_up = port.revision is None and port.bound and not port.active
        if write is None and not (may_be_up and expect == Expect.ACTIVE):
            return _conclude(task, attachment, port, wanted, expect)
        if write is None or port.revision is None:
            del task.neutron_ports[port.id]
        elif stopped := _write(task, attachment, port, wanted, write):
            return stopped
    raise errors.NeutronUnavailable(f"Neutron port {attachment.vif_id} keeps changing.")


def _wanted(interface: Interface, task: Task, attachment: Attachment, port: NeutronPort) -> Binding:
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
    if interface_of(task.node).purpose_for(target) not in SERVICE_TARGETS:
        return False
    try:
        name = service_ports.network_name(task.node, target)
        return task.neutron.networks.id_of(name) == port.network_id
    except errors.Invalid:
        # Making the service port will fail for the same reason, and report it.
        return False


def _next_write(
    interface: Interface,
    task: Task,
    attachment: Attachment,
    port: NeutronPort,
    wanted: Binding,
) -> Json | None:
    write = binding.next_write(port, wanted, attachment.values_we_set)
    if write and attachment.leaving and port.host and port.host == write.get("binding:host_id"):
        # The host stays, and so must the keys of its profile that are not ours.
        write["binding:profile"] = {k: v for k, v in port.whole_profile.items() if k != NUDGE_KEY}
    if write is None and attachment.unconfirmed_revision is not None:
        return binding.nudge(port)
    if write is None and attachment.goal == Goal.WIRED and attachment.binding != wanted.as_json():
        # Neutron configures a switch that has drifted only for a new binding.
        drifted = port.bound and verification.problem(task, attachment)
        return binding.UNBIND if drifted else interface.bind_afresh(port, wanted)
    return write


def _write(
    task: Task, attachment: Attachment, port: NeutronPort, wanted: Binding, write: Json
) -> Result | None:
    """Make one write, or return why it cannot be made now."""
    binds = attachment.goal == Goal.WIRED
    if binds and lifecycle.overdue(attachment, task.now()):
        stage = "get its turn on the switch" if attachment.queued_on else "become ACTIVE"
        return Failed(lifecycle.timed_out(attachment, f"did not {stage}"))
    old = port.links if port.bound and read_back.is_ours(task, attachment, port) else []
    new = wanted.links if binds else []
    unbinds = write.get("binding:host_id") == ""
    if not unbinds and (held := late_writes.held_down(task, attachment, new)):
        return held
    if unbinds and (lost := late_writes.may_still_land(task, attachment, only_binds=True)):
        return lost
    if blocked := switches.claim_slots(task, attachment, [*new, *old]):
        return blocked
    if old and port.subports:
        # So that a tag which has just been added must be seen to go, too.
        details.note(task, attachment, port)
    if old:
        lifecycle.set_wired(attachment, wired=True)
    if binds:
        task.bind(attachment)
        attachment.reason = attachment.conditions = None
        if write.get("binding:host_id", port.host) == wanted.host:
            attachment.binding = wanted.as_json()
            # The notifier tells of no other kind of port.
            if wanted.vnic_type == binding.BAREMETAL and not port.active:
                task.neutron.notifier.bind_sent(port.id, task.now())
    writes.put(task, attachment, port, write, old if unbinds else new)
    return None


def _conclude(
    task: Task, attachment: Attachment, port: NeutronPort, wanted: Binding, expect: Expect
) -> Result:
    """The port says what we want. What remains is for Neutron to make it so."""
    attachment.binding = wanted.as_json()
    if attachment.goal != Goal.WIRED and (unsure := verification.confirm_unbind(task, attachment)):
        return unsure
    if attachment.leaving:
        return Done()
    now = task.now()
    if port.subports and port.active and attachment.subports_until is None:
        # A driver that never reports subports must not make the bind run out of time.
        half_the_rest = ((attachment.deadline or now) - now) / 2
        attachment.subports_until = now + min(CONF.neutron.subport_wait, half_the_rest)
    details.note(task, attachment, port)
    if attachment.goal != Goal.WIRED:
        return Done()
    # No write was needed if the port was found as we want it.
    task.bind(attachment)
    if port.active:
        task.neutron.notifier.saw_active(port.id, now)
    unmet = readiness.first_unmet(attachment.conditions or ())
    waited = now - (attachment.started_at or 0)
    pause = min(max(waited / 2, FIRST_POLL_SECONDS), CONF.conductor.poll_interval)
    if expect != Expect.NOTHING and port.failed:
        place = wiring.describe(attachment.links) or f"host {wanted.host}"
        return Failed(
            errors.BindingFailed(
                f"Neutron could not bind VIF {port.id} to {place}: it reports "
                f"{read_back.describe(port)}. "
                "The switch refused, or no mechanism driver serves it."
            )
        )
    # Asked before the port is ACTIVE, so that the search for an agent overlaps that wait.
    for_dhcp = dhcp.wait(task, attachment, port) if expect == Expect.ACTIVE else None
    # Without its reply, only ACTIVE shows that the switch has taken a bind.
    answered = expect == Expect.BOUND and port.bound and not attachment.switch_writes
    if expect != Expect.NOTHING and not (port.active or answered):
        return Waiting(pause, "become ACTIVE", unmet)
    if expect != Expect.NOTHING and (unseen := verification.confirm_bind(task, attachment)):
        return unseen
    if expect == Expect.ACTIVE and unmet:
        if (left := (attachment.subports_until or now) - now) <= 0:
            return Failed(errors.BindingFailed(f"VIF {port.id} could not be bound. {unmet}"))
        return Waiting(min(FIRST_POLL_SECONDS, left), "get its subports", unmet)
    if for_dhcp:
        return for_dhcp
    metrics.BIND_SECONDS.observe(waited)
    return Done(read_back.remark(port))


def _disabled(task: Task, attachment: Attachment, port: NeutronPort, wanted: Binding) -> Result:
    """A disabled port never turns ACTIVE, so nothing waits for that, and nothing is written."""
    reason = conditions.disabled(port)
    if attachment.pending_attach or not port.bound or binding.differences(port, wanted):
        return Failed(errors.VifDisabled(f"{reason} Enable it, and ask again."))
    attachment.binding = wanted.as_json()
    details.note(task, attachment, port)
    return Drifted(reason, wired=True)


def _leave_alone(attachment: Attachment, port: NeutronPort) -> Result:
    """A port that is really bound to another host is neither taken nor unbound."""
    error = read_back.bound_elsewhere(port)
    if attachment.leaving:
        return Done(f"{error} It was left so.")
    if attachment.accepted and attachment.goal == Goal.HELD:
        return Drifted(str(error), wired=False)
    return Failed(error)
