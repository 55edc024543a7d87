"""Nodes that something else manages: follow their manager, and hand them over or back."""

from ironic_vif.conductor.operations.vifs import require_right_to
from ironic_vif.conductor.operations.waiting import WaitFor
from ironic_vif.db import attachments
from ironic_vif.model import errors, lifecycle, moves, wiring
from ironic_vif.model.records import Attachment, Json
from ironic_vif.model.states import SERVICE_TARGETS, Action, Goal, Target, VifState
from ironic_vif.network import progress
from ironic_vif.network.recording import RecordingInterface
from ironic_vif.network.registry import interface_of
from ironic_vif.network.replacing import project_of_new_vif
from ironic_vif.network.task import Task


def follow_manager(task: Task, target: str | None, vifs: list[Json] | None) -> None:
    node = task.node
    if vifs is not None:
        _replace_vifs(task, vifs)
    if target is not None and target != node.network_target:
        moves.fire(node, moves.Trigger.OBSERVE)
        node.network_target, node.dhcp_options, node.lost_vifs = target, [], None
        task.note(Action.TARGET, state=target)
    purpose = interface_of(task.node).purpose_for(node.network_target)
    for attachment in task.attachments:
        goal = Goal.WIRED if attachment.purpose == purpose else Goal.HELD
        seconds = progress.time_allowed(task, goal)
        lifecycle.begin_work(attachment, goal, task.now(), seconds, task.caller)


def hand_back(task: Task) -> WaitFor | None:
    # A write that is in flight could not be called back once the node is only observed.
    if at_work := [each for each in task.attachments if each.pending_attach or not each.settled]:
        return WaitFor(at_work)
    task.node.managed = False
    task.note(Action.MANAGED, state="observed")
    return None


def hand_over(task: Task) -> None:
    """Take the bindings as they are, so that a live server stays bound."""
    for attachment in list(task.attachments):
        progress.apply_result(task, attachment, interface_of(task.node).observe(task, attachment))
    task.node.managed = True
    task.note(Action.MANAGED, state="managed")
    purpose = interface_of(task.node).purpose_for(task.node.network_target)
    if purpose in SERVICE_TARGETS and moves.state(task.node) is moves.Move.IDLE:
        moves.start(task.node, task.caller)
    for attachment in task.attachments:
        if attachment.goal == Goal.HELD and attachment.wired:
            progress.set_goal(task, attachment, Goal.HELD, None)
        elif attachment.goal == Goal.WIRED and (fault := _fault(task, attachment)):
            lifecycle.drift(attachment, task.now(), fault, wired=True)


def _fault(task: Task, attachment: Attachment) -> str | None:
    if attachment.state != VifState.ACTIVE:
        return attachment.reason or f"VIF {attachment.vif_id} was not active at hand-over."
    wanted = task.wanted_wiring(attachment, Goal.WIRED)
    if wiring.differs(attachment.applied, wanted):
        return wiring.outdated_reason(attachment.vif_id, attachment.applied, wanted)
    return None


def _replace_vifs(task: Task, vifs: list[Json]) -> None:
    """Make an observed node's records say what its manager says."""
    if vifs and not isinstance(interface_of(task.node), RecordingInterface):
        raise errors.Invalid(f"The {task.node.network_interface} interface keeps no VIFs.")
    given = ({key for key, value in vif.items() if value is not None} for vif in vifs)
    if any(keys not in ({"id", "port_uuid"}, {"id", "portgroup_uuid"}) for keys in given):
        raise errors.Invalid(
            "On an observed node, an item of vifs has an id, and either port_uuid or "
            "portgroup_uuid."
        )
    wanted = {vif["id"]: vif.get("port_uuid") or vif.get("portgroup_uuid") for vif in vifs}
    if len(set(wanted.values())) != len(vifs):
        raise errors.Invalid("vifs names a VIF or a NIC twice.")
    for attachment in list(task.attachments):
        if not attachment.temporary and wanted.get(attachment.vif_id) != attachment.nic_uuid:
            progress.forget(task, attachment, "The node's manager no longer has it on this NIC.")
    nics = {nic.uuid: nic for nic in task.snapshot.nics}
    for vif_id, nic_uuid in wanted.items():
        if nic_uuid not in nics:
            raise errors.Invalid(f"Node {task.node.uuid} has no port or portgroup {nic_uuid}.")
        if not task.attachment(vif_id):
            require_right_to(task, {"id": vif_id})
            _take_from_observed_node(task, vif_id)
            nic = nics[nic_uuid]
            attachment = progress.add_attachment(task, nic, vif_id, {"id": vif_id}, Target.TENANT)
            attachment.project = project_of_new_vif(task)
            lifecycle.accept(attachment, task.now())
            task.node.lost_vifs = None
            task.note(Action.ATTACH, attachment, reason="Reported by the node's manager.")


def _take_from_observed_node(task: Task, vif_id: str) -> None:
    held = attachments.by_vif(task.db, vif_id, project_of_new_vif(task))
    if held is None or held.node_uuid == task.node.uuid:
        return
    other = task.include_node(held.node_uuid)
    if other.node.managed or task.caller.project:
        raise errors.VifHeldElsewhere(f"VIF {vif_id} is attached to another node.")
    if moved := other.attachment(vif_id):
        progress.forget(other, moved, "Its manager now has it on another node.")
