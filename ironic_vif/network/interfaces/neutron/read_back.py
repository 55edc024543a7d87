"""What a Neutron port says of an attachment on which no work is under way."""

from dataclasses import replace

from ironic_vif.model import errors, port_refs, wiring
from ironic_vif.model.records import Attachment, Port, Wiring
from ironic_vif.model.states import Goal, VifState
from ironic_vif.network.interfaces.neutron import conditions, details, verification
from ironic_vif.network.interfaces.neutron.conditions import Expect
from ironic_vif.network.results import Done, Drifted, Gone, Result, Seen
from ironic_vif.network.task import Task
from ironic_vif.neutron import binding
from ironic_vif.neutron.binding import Binding
from ironic_vif.neutron.port import NeutronPort

GONE = Gone("Its port was deleted in Neutron.")


def check(task: Task, attachment: Attachment, port: NeutronPort, expect: Expect) -> Result | None:
    """Whether a VIF that should be on the wire has drifted, or has come back."""
    details.note(task, attachment, port)
    if attachment.goal != Goal.WIRED:
        return None
    if not port.enabled and expect != Expect.NOTHING:
        return Drifted(conditions.disabled(port), wired=attachment.wired)
    down = [] if is_up(port, expect) else [describe(port)]
    if not down and (problem := verification.problem(task, attachment)):
        return Drifted(problem, wired=True)
    if attachment.state == VifState.ERROR and not down:
        wanted = task.wanted_wiring(attachment, Goal.WIRED)
        todays = binding.wired(task.node.uuid, wanted)
        if not binding.differences(port, todays):
            attachment.binding = todays.as_json()
            attachment.applied = wanted
            details.note(task, attachment, port)
            return Done(remark(port))
    if attachment.binding is None:
        return None
    if drift := binding.differences(port, Binding(**attachment.binding)) + down:
        hint = f" {conditions.WHY_DOWN}" if drift == down and port.bound else ""
        return Drifted(f"Neutron port {port.id} has {' and '.join(drift)}.{hint}", wired=True)
    return Done(remark(port))


def observe(task: Task, attachment: Attachment, port: NeutronPort, expect: Expect) -> Seen:
    """The state of a VIF whose node something else manages."""
    details.note(task, attachment, port)
    nic = task.nic(attachment)
    # Whoever manages the node set these, and a detach after a hand-over takes them back.
    values = {nic.address, wiring.client_id(nic, task.ports)} & {port.mac, port.client_id}
    if isinstance(nic, Port) and nic.is_smartnic:
        values.add(nic.local_link_connection.get("hostname"))
    attachment.values_we_set = sorted(filter(None, values))
    ours = is_ours(task, attachment, port)
    attachment.binding = Binding.of(port).as_json() if ours else None
    if port.bound and not ours:
        return Seen(VifState.ERROR, False, str(bound_elsewhere(port)))
    if not ours or not (port.links or attachment.goal == Goal.WIRED):
        return Seen(VifState.ATTACHED, False)
    seen = _as_bound(task.wanted_wiring(attachment, Goal.WIRED), port)
    if is_up(port, expect):
        return Seen(VifState.ACTIVE, True, remark(port), seen)
    if port.failed:
        return Seen(VifState.ERROR, True, f"Neutron port {port.id} has {describe(port)}.", seen)
    return Seen(VifState.BINDING, True, None, seen)


def _as_bound(wanted: Wiring, port: NeutronPort) -> Wiring:
    """Another manager writes profiles in its own way, so only other switch ports count."""
    if port.links and wanted.links and not port_refs.all_same(port.links, wanted.links):
        return replace(wanted, links=port.links)
    return wanted


def is_up(port: NeutronPort, expect: Expect) -> bool:
    return {Expect.NOTHING: True, Expect.BOUND: port.bound, Expect.ACTIVE: port.active}[expect]


def is_ours(task: Task, attachment: Attachment | None, port: NeutronPort) -> bool:
    """Whether the port's host is the node, or the smart NIC that we bound it to."""
    return port.host == task.node.uuid or bool(attachment and port.host in attachment.values_we_set)


def bound_elsewhere(port: NeutronPort) -> errors.VifHeldElsewhere:
    return errors.VifHeldElsewhere(f"Neutron port {port.id} is bound to another host.")


def describe(port: NeutronPort) -> str:
    return f"the status {port.status}" if port.bound else f"the binding state {port.vif_type}"


def remark(port: NeutronPort) -> str | None:
    if port.failed:
        return f"Neutron reports {describe(port)}, which this interface does not count as failure."
    return None
