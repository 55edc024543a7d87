"""Set a node's network target, and hand a node over or back."""

from ironic_vif.db import attachments
from ironic_vif.model import errors, selection
from ironic_vif.model.records import Json, Nic
from ironic_vif.model.states import SERVICE_TARGETS, Action, Goal, NetworkState, Target, VifState
from ironic_vif.network.recording import RecordingInterface
from ironic_vif.network.task import Task


def network_set(
    task: Task,
    target: str | None = None,
    dhcp_options: list[Json] | None = None,
    managed: bool | None = None,
    vifs: list[Json] | None = None,
) -> None:
    node = task.node
    if dhcp_options and target not in SERVICE_TARGETS:
        raise errors.Invalid("dhcp_options need a service network as the target.")
    if dhcp_options and target and task.interface.purpose_for(target) == Target.TENANT:
        raise errors.Invalid(
            f"On {node.network_interface}, {target} uses the tenant's VIFs, so it makes no port "
            "for dhcp_options. Set them on the Neutron port."
        )
    if node.managed and managed is False:
        _hand_back(task)
    if node.managed:
        if vifs is not None:
            raise errors.Invalid("vifs can be given only for a node that is observed.")
        if target is not None:
            move(task, target, dhcp_options or [])
        return
    if vifs is not None:
        _replace_vifs(task, vifs)
    if target is not None and target != node.network_target:
        node.network_target, node.network_failure, node.dhcp_options = target, None, []
        task.note(Action.TARGET, state=target)
    purpose = task.interface.purpose_for(node.network_target)
    for attachment in task.attachments:
        state = attachment.state
        task.aim(
            attachment, Goal.WIRED if attachment.purpose == purpose else Goal.HELD, task.caller
        )
        attachment.state = state
    if managed:
        _hand_over(task)


def move(task: Task, target: str, dhcp_options: list[Json]) -> None:
    node = task.node
    if not node.managed:
        raise errors.NodeObserved(f"Node {node.uuid} is only observed.")
    same = (target, dhcp_options) == (node.network_target, node.dhcp_options)
    broken = any(attachment.state == VifState.ERROR for attachment in task.attachments)
    if same and not (node.network_failure or broken):
        return
    task.interface.check_target(task, target)
    node.network_target, node.dhcp_options, node.network_failure = target, dhcp_options, None
    node.network_state, node.moved_by = NetworkState.CHANGING, task.caller
    task.note(Action.TARGET, state=target)
    for attachment in task.attachments:
        if attachment.leaving:
            continue
        if attachment.temporary:
            task.release(attachment)
        elif attachment.goal == Goal.HELD or attachment.state == VifState.ERROR:
            # Read again, so that no stray binding stays beside the new network.
            attachment.failure = attachment.reason = None
            task.aim(attachment, attachment.goal, task.caller if attachment.accepted else None)


def _hand_back(task: Task) -> None:
    # A write that is in flight could not be called back once the node is only observed.
    if unsettled := [attachment for attachment in task.attachments if not attachment.settled]:
        task.wait_for(unsettled)
    task.node.managed = False
    task.note(Action.MANAGED, state="observed")


def _hand_over(task: Task) -> None:
    """Take the bindings as they are, so that a live server stays bound."""
    for attachment in list(task.attachments):
        task.interface.observe(task, attachment)
    task.node.managed = True
    task.note(Action.MANAGED, state="managed")
    if task.interface.purpose_for(task.node.network_target) in SERVICE_TARGETS:
        task.node.moved_by = task.caller
    for attachment in task.attachments:
        if attachment.goal == Goal.HELD and attachment.wired:
            task.aim(attachment, Goal.HELD)
        elif attachment.goal == Goal.WIRED and attachment.state != VifState.ACTIVE:
            reason = attachment.reason or f"VIF {attachment.vif_id} was not active at hand-over."
            task.settle(attachment, VifState.ERROR, wired=True, reason=reason)


def _replace_vifs(task: Task, vifs: list[Json]) -> None:
    """Make an observed node's records say what its manager says."""
    if vifs and not isinstance(task.interface, RecordingInterface):
        raise errors.Invalid(f"The {task.node.network_interface} interface keeps no VIFs.")
    wanted = {vif["id"]: vif.get("port_uuid") or vif.get("portgroup_uuid") for vif in vifs}
    if len(set(wanted.values())) != len(vifs):
        raise errors.Invalid("vifs names a VIF or a NIC twice.")
    for attachment in list(task.attachments):
        if not attachment.temporary and wanted.get(attachment.vif_id) != attachment.nic_uuid:
            task.drop(attachment, "The node's manager no longer has it on this NIC.")
    every_nic: list[Nic] = [*task.ports, *task.portgroups]
    nics = {nic.uuid: nic for nic in every_nic}
    for vif_id, nic_uuid in wanted.items():
        if nic_uuid not in nics:
            raise errors.Invalid(f"Node {task.node.uuid} has no port or portgroup {nic_uuid}.")
        if not task.attachment(vif_id):
            _take_from_observed_node(task, vif_id)
            attachment = task.hold(nics[nic_uuid], vif_id, {"id": vif_id}, Target.TENANT)
            attachment.accepted, attachment.state = True, VifState.ATTACHED
            task.note(Action.ATTACH, attachment, reason="Reported by the node's manager.")


def _take_from_observed_node(task: Task, vif_id: str) -> None:
    held = attachments.by_vif(task.db, vif_id)
    if held is None or held.node_uuid == task.node.uuid:
        return
    other = task.also(held.node_uuid)
    if other.node.managed or task.caller.project:
        raise errors.VifHeldElsewhere(f"VIF {vif_id} is attached to another node.")
    if moved := other.attachment(vif_id):
        other.drop(moved, "Its manager now has it on another node.")


def network_validate(task: Task) -> Json:
    """Whether the node could be put on the tenant network."""
    interface = task.interface
    if isinstance(interface, RecordingInterface) and interface.needs_link:
        wish = selection.Wish(needs_link=True)
        verdicts = selection.judge(task.ports, task.portgroups, {}, wish)
        if all(verdict.objection for verdict in verdicts):
            return {
                "result": False,
                "reason": f"No usable NIC: {selection.explain(verdicts, wish)}.",
            }
    return {"result": True, "reason": None}
