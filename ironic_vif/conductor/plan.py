"""From a node's target and records, derive each goal and the node's state. No I/O."""

from ironic_vif.conductor.operations import provision
from ironic_vif.model import errors
from ironic_vif.model.records import Attachment
from ironic_vif.model.states import SERVICE_TARGETS, Action, Goal, NetworkState, Target, VifState
from ironic_vif.network.task import Task


def plan(task: Task) -> None:
    if task.snapshot.deleted:
        return
    if task.node.managed:
        _expire_attaches(task)
        _set_goals(task)
        _open_service_network(task)
        _accept(task)
    _summarise(task)
    provision.follow_network(task)


def wanted_purpose(task: Task) -> str:
    """Which attachments belong on the wire now."""
    node = task.node
    return Target.NONE if node.network_failure else task.interface.purpose_for(node.network_target)


def _on_nics(task: Task) -> list[Attachment]:
    return [attachment for attachment in task.attachments if attachment.nic_uuid]


def _expire_attaches(task: Task) -> None:
    for attachment in task.attachments:
        pending = not (attachment.accepted or attachment.leaving or attachment.temporary)
        if pending and task.overdue(attachment):
            waited_for = "be bound" if attachment.goal == Goal.WIRED else "be attached"
            text = f"VIF {attachment.vif_id} could not {waited_for} in time."
            task.fail(attachment, errors.BindingTimedOut(text))


def _set_goals(task: Task) -> None:
    purpose = wanted_purpose(task)
    in_service = any(attachment.temporary for attachment in _on_nics(task))
    for attachment in task.attachments:
        if attachment.leaving:
            continue
        if attachment.temporary:
            goal = Goal.WIRED if attachment.purpose == purpose else Goal.RELEASED
        else:
            goal = Goal.WIRED if purpose == Target.TENANT and not in_service else Goal.HELD
        if goal != attachment.goal:
            task.aim(attachment, goal, task.node.moved_by if attachment.accepted else None)


def _open_service_network(task: Task) -> None:
    """Add temporary ports once everything of the old network is confirmed gone."""
    if not task.node.moved_by or (purpose := wanted_purpose(task)) not in SERVICE_TARGETS:
        return
    if any(each.temporary or each.wired or not each.settled for each in _on_nics(task)):
        return
    try:
        task.interface.add_service_ports(task, purpose)
    except errors.Invalid as error:
        task.fail_move(str(error))


def _accept(task: Task) -> None:
    """Declare an attach done when it has gone as far as the target asks."""
    for attachment in task.attachments:
        if attachment.accepted or attachment.leaving:
            continue
        if attachment.temporary:
            attachment.accepted = attachment.vif_id is not None
        elif attachment.settled and (
            attachment.goal == Goal.WIRED or wanted_purpose(task) != Target.TENANT
        ):
            attachment.accepted = True
            if attachment.state != VifState.ACTIVE:
                attachment.state = VifState.ATTACHED
            task.note(Action.ATTACH, attachment, attachment.asked_by, reason=attachment.reason)


def _network_state(task: Task) -> tuple[NetworkState, str | None]:
    present = _on_nics(task)
    if unsettled := [attachment for attachment in present if not attachment.settled]:
        stalled = (attachment.reason for attachment in unsettled if attachment.failed_tries)
        return NetworkState.CHANGING, next(stalled, task.node.network_failure)
    if task.node.network_failure:
        return NetworkState.FAILED, task.node.network_failure
    meant = [attachment for attachment in present if attachment.goal == Goal.WIRED]
    for attachment in meant:
        if attachment.state == VifState.ERROR:
            return NetworkState.FAILED, attachment.reason
    if any(attachment.state != VifState.ACTIVE for attachment in meant):
        return NetworkState.CHANGING, None
    return NetworkState.READY, None


def _summarise(task: Task) -> None:
    node = task.node
    before = node.network_state
    state, node.network_reason = _network_state(task)
    node.network_state = state
    if state == NetworkState.CHANGING:
        return
    # The passing "changing" of one attach is already told by that attach's own entries.
    was_failed = NetworkState.FAILED in (before, task.snapshot.stored(node, "network_state"))
    if node.moved_by or (state != before and (was_failed or state == NetworkState.FAILED)):
        task.note(Action.NETWORK_STATE, by=node.moved_by, state=state, reason=node.network_reason)
    node.moved_by = None
