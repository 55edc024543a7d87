"""Set a node's network: its target, and whether it is managed or only observed."""

from ironic_vif.conductor.operations import observed
from ironic_vif.conductor.operations.postponed import Postponed
from ironic_vif.model import errors, selection
from ironic_vif.model.records import Json
from ironic_vif.model.states import SERVICE_TARGETS, Action, Goal, NetworkState, Target, VifState
from ironic_vif.network import progress
from ironic_vif.network.recording import RecordingInterface
from ironic_vif.network.task import Task
from ironic_vif.policy import changes as allowed


def network_set(
    task: Task,
    target: str | None = None,
    dhcp_options: list[Json] | None = None,
    managed: bool | None = None,
    vifs: list[Json] | None = None,
) -> Postponed | None:
    node = task.node
    if managed is not None or vifs is not None:
        # These write records unchecked against Neutron, or stop a node from being unbound.
        task.access.require("node:network:set_managed", node)
    if wanted := target or (node.network_target if managed and not node.managed else None):
        allowed.target(task.access, node, wanted, drives_switches=task.interface.drives_switches)
    if dhcp_options and target not in SERVICE_TARGETS:
        raise errors.Invalid("dhcp_options need a service network as the target.")
    if dhcp_options and target and task.interface.purpose_for(target) == Target.TENANT:
        raise errors.Invalid(
            f"On {node.network_interface}, {target} uses the tenant's VIFs, so it makes no port "
            "for dhcp_options. Set them on the Neutron port."
        )
    if node.managed and managed is False and (postponed := observed.hand_back(task)):
        return postponed
    if not node.managed:
        observed.follow_manager(task, target, vifs)
        if managed:
            observed.hand_over(task)
    elif vifs is not None:
        raise errors.Invalid("vifs can be given only for a node that is observed.")
    elif target is not None:
        move(task, target, _distinct(dhcp_options or []))
    return None


def _distinct(dhcp_options: list[Json]) -> list[Json]:
    """Neutron does not survive a create that has one option twice."""
    found: dict[tuple[str, int], Json] = {}
    for option in dhcp_options:
        # Neutron's database may compare names without regard to case and trailing blanks.
        name = option["opt_name"].rstrip().lower()
        first = found.setdefault((name, option.get("ip_version", 4)), option)
        if first["opt_value"] != option["opt_value"]:
            raise errors.Invalid(f"The DHCP option {option['opt_name']} is given two values.")
    return list(found.values())


def move(task: Task, target: str, dhcp_options: list[Json]) -> None:
    """Set the target. Asking for the present one again retries whatever has failed."""
    node = task.node
    if not node.managed:
        raise errors.NodeObserved(f"Node {node.uuid} is only observed.")
    same = (target, dhcp_options) == (node.network_target, node.dhcp_options)
    if node.restored:
        progress.resume(task)
    broken = any(attachment.state == VifState.ERROR for attachment in task.attachments)
    failed = node.network_failure or node.network_state == NetworkState.FAILED
    node.lost_vifs = None
    if same and not (failed or broken or node.withdrawn_ports):
        return
    node.move_is_repair = same and any(a.wired and a.goal == Goal.WIRED for a in task.attachments)
    node.network_target, node.dhcp_options = target, dhcp_options
    node.network_failure = node.withdrawn_ports = None
    if (purpose := task.interface.purpose_for(target)) in SERVICE_TARGETS:
        # Refuse now what could only fail.
        task.interface.service_vifs(task, purpose)
    node.network_state, node.moved_by = NetworkState.CHANGING, task.caller
    task.note(Action.TARGET, state=target)
    for attachment in task.attachments:
        if attachment.leaving:
            continue
        if attachment.temporary:
            if attachment.state == VifState.ERROR:
                progress.detach(task, attachment, task.caller)
        elif attachment.goal == Goal.HELD or attachment.state == VifState.ERROR:
            # Read again, so that no stray binding stays beside the new network.
            attachment.failure = attachment.reason = None
            by = task.caller if attachment.accepted else None
            progress.set_goal(task, attachment, attachment.goal, by)


def network_validate(task: Task) -> Json:
    """Whether the node could be put on the tenant network."""
    interface = task.interface
    if isinstance(interface, RecordingInterface) and interface.needs_link:
        required = selection.Requirements(needs_link=True)
        candidates = selection.rank(task.ports, task.portgroups, {}, required)
        if all(candidate.reason for candidate in candidates):
            return {
                "result": False,
                "reason": f"No usable NIC: {selection.explain(candidates, required)}.",
            }
    return {"result": True, "reason": None}
