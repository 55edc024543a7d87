"""Set a node's network: its lessee, VIFs and target, and whether it is managed or observed."""

from collections import Counter
from typing import Any

from ironic_vif.conductor.operations import lease, observed
from ironic_vif.conductor.operations.vifs import require_right_to
from ironic_vif.conductor.operations.waiting import WaitFor
from ironic_vif.model import declared, errors, moves, selection
from ironic_vif.model.declared import Difference, Kind, Step
from ironic_vif.model.records import Json
from ironic_vif.model.states import SERVICE_TARGETS, Action, Goal, NetworkState, Target, VifState
from ironic_vif.network import joining, progress
from ironic_vif.network.recording import RecordingInterface
from ironic_vif.network.registry import interface_of
from ironic_vif.network.task import Task
from ironic_vif.policy import changes as allowed

RULE = "node:network:set"


def network_set(task: Task, if_match: list[str] | None = None, **settings: Any) -> Json | WaitFor:
    """What is not among the settings stays. Returns the steps."""
    node = task.node
    if if_match is not None and declared.etag(node, task.attachments) not in if_match:
        raise errors.PreconditionFailed(
            f"The network of node {node.name or node.uuid} has changed since it was read."
        )
    lessee = settings.get("lessee", node.lessee) or None
    target, managed, vifs = map(settings.get, ("target", "managed", "vifs"))
    dhcp_options = _distinct_dhcp_options(settings.get("dhcp_options", []))
    _check_request(task, lessee, target, managed, vifs)
    _check_dhcp_options(task, target, dhcp_options)
    if lessee != (node.lessee or None):
        task.next_lessee = lessee or ""
    if node.managed and managed is not False:
        steps = _change_managed(task, lessee, vifs, target, dhcp_options)
    else:
        steps = _change_observed(task, lessee, vifs, target, managed)
    if isinstance(steps, WaitFor):
        return steps
    if task.next_lessee is not None:
        joining.require_usable(task)
    return {"steps": [each._asdict() for each in steps]}


def _check_request(
    task: Task, lessee: str | None, target: str | None, managed: bool | None, vifs: Any
) -> None:
    node = task.node
    if managed is not None or (vifs is not None and not node.managed):
        # These write records unchecked against Neutron, or stop a node from being unbound.
        task.access.require("node:network:set_managed", node)
    if wanted := target or (node.network_target if managed and not node.managed else None):
        allowed.target(
            task.access, node, wanted, drives_switches=interface_of(task.node).drives_switches
        )
    if lessee != (node.lessee or None):
        allowed.node_fields(task.access, node, ["lessee"], {"lessee": lessee})
        # A request that gives `managed` tells what the node's manager has decided.
        if lessee and node.managed and managed is None:
            lease.require_in_service(task)
    for vif_id, times in Counter(vif["id"] for vif in vifs or ()).items():
        if times > 1:
            with errors.about(vif_id):
                raise errors.Invalid(f"vifs names VIF {vif_id} twice.")


def _check_dhcp_options(task: Task, target: str | None, dhcp_options: list[Json]) -> None:
    if dhcp_options and target not in SERVICE_TARGETS:
        raise errors.Invalid("dhcp_options need a service network as the target.")
    if dhcp_options and target and interface_of(task.node).purpose_for(target) == Target.TENANT:
        raise errors.Invalid(
            f"On {task.node.network_interface}, {target} uses the tenant's VIFs, so it makes no "
            "port for dhcp_options. Set them on the Neutron port."
        )


def _change_managed(
    task: Task,
    lessee: str | None,
    vifs: list[Json] | None,
    target: str | None,
    dhcp_options: list[Json],
) -> list[Step] | WaitFor:
    named = {vif["id"] for vif in vifs or ()}
    # Such an attach may yet be undone, and the node would be ready without the VIF.
    if pending := [each for each in task.attachments if each.pending_attach and each.name in named]:
        return WaitFor(pending)
    node, last_lessee = task.node, task.node.lessee
    if target and node.restored:
        progress.resume(task)
    if vifs is None:
        lease.require_vacated(task, lessee)
    difference = (
        Difference([], [], []) if vifs is None else interface_of(task.node).compare_vifs(task, vifs)
    )
    _require_rights(task, difference)
    steps = _set_lessee(task, lessee)
    if steps:
        progress.refuse_if_restored(task)
    steps += interface_of(task.node).replace_vifs(task, difference)
    if vifs is not None and node.lessee != last_lessee:
        steps += lease.pass_on_vifs(task)
        progress.wait_for_leaving_vifs(task)
    vifs_change = difference.going or difference.coming
    if target:
        steps += _move_step(task, target, dhcp_options)
    elif last_lessee and node.lessee != last_lessee:
        steps += forget_last_lessee(task)
    elif node.network_failure and node.network_target == Target.TENANT and vifs_change:
        # The VIF that failed may be the one that goes.
        steps += _move_step(task, Target.TENANT, [])
    return steps


def forget_last_lessee(task: Task) -> list[Step]:
    """Its boot options must not serve the next one, nor its failures hold the node back."""
    node = task.node
    node.lost_vifs = None
    has_leftovers = node.managed and (node.dhcp_options or node.network_failure)
    return _move_step(task, node.network_target, []) if has_leftovers else []


def _require_rights(task: Task, difference: Difference) -> None:
    if difference.going:
        task.access.require("node:vif:detach", task.node)
    if difference.coming or difference.changing:
        task.access.require("node:vif:attach", task.node)
        progress.refuse_if_restored(task)
    for vif in (*difference.coming, *difference.changing):
        with errors.about(vif["id"]):
            require_right_to(task, vif)


def _set_lessee(task: Task, lessee: str | None) -> list[Step]:
    if lessee == (task.node.lessee or None):
        return []
    task.node.lessee = lessee
    return [Step(Kind.LEASE, f"lease to {lessee}" if lessee else "end the lease")]


def _move_step(task: Task, target: str, dhcp_options: list[Json]) -> list[Step]:
    node, live = task.node, list(filter(declared.is_live, task.attachments))
    other_target, other_options = target != node.network_target, dhcp_options != node.dhcp_options
    purpose = interface_of(task.node).purpose_for(target)
    interrupts = any(
        each.purpose != purpose
        or each.state == VifState.ERROR
        or (each.temporary and other_options)
        for each in live
    )
    if not move(task, target, dhcp_options):
        return []
    text = f"move to {target}" if other_target or other_options else f"try {target} again"
    return [Step(Kind.MOVE, text, interrupts)]


def _change_observed(
    task: Task,
    lessee: str | None,
    vifs: list[Json] | None,
    target: str | None,
    managed: bool | None,
) -> list[Step] | WaitFor:
    """For a node that is observed, or is to be. Only a hand-over can lead to a write."""
    node, steps = task.node, []
    if node.managed:
        if vifs is None:
            lease.require_vacated(task, lessee)
        if wait := observed.hand_back(task):
            return wait
        steps.append(Step(Kind.MANAGED, "only observe the node"))
    # The policy is asked about the node as it was, so the lessee changes last.
    old_target, old = node.network_target, {a.uuid: a.name for a in task.attachments}
    observed.follow_manager(task, target, vifs)
    new = {each.uuid: each.name for each in task.attachments}
    steps += (Step(Kind.DETACH, f"forget {old[e]}", vif=old[e]) for e in old if e not in new)
    steps += (Step(Kind.ATTACH, f"record {new[e]}", vif=new[e]) for e in new if e not in old)
    if node.network_target != old_target:
        steps.append(Step(Kind.MOVE, f"expect {node.network_target}"))
    leased = _set_lessee(task, lessee)
    if vifs is not None:
        steps += lease.pass_on_vifs(task)
    if managed:
        if lessee:
            lease.require_none_of_others(task, lessee)
        observed.hand_over(task)
        interrupts = any(each.wired and each.goal != Goal.WIRED for each in task.attachments)
        steps.append(Step(Kind.MANAGED, "manage the node", interrupts))
    return [*leased, *steps]


def _distinct_dhcp_options(dhcp_options: list[Json]) -> list[Json]:
    """Neutron does not survive a create that has one option twice."""
    found: dict[tuple[str, int], Json] = {}
    for option in dhcp_options:
        # Neutron's database may compare names without regard to case and trailing blanks.
        name = option["opt_name"].rstrip().lower()
        first = found.setdefault((name, option.get("ip_version", 4)), option)
        if first["opt_value"] != option["opt_value"]:
            raise errors.Invalid(f"The DHCP option {option['opt_name']} is given two values.")
    return list(found.values())


def move(task: Task, target: str, dhcp_options: list[Json]) -> bool:
    """Set the target, or retry whatever has failed at the present one. False if nothing has."""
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
        return False
    moves.start(node, task.caller, repair=same and any(map(declared.is_live, task.attachments)))
    node.network_target, node.dhcp_options, node.withdrawn_ports = target, dhcp_options, None
    if (purpose := interface_of(task.node).purpose_for(target)) in SERVICE_TARGETS:
        # Refuse now what could only fail.
        interface_of(task.node).service_vifs(task, purpose)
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
    return True


def network_validate(task: Task) -> Json:
    """Whether the node could be put on the tenant network."""
    interface = interface_of(task.node)
    if isinstance(interface, RecordingInterface) and interface.needs_link:
        required = selection.Requirements(needs_link=True)
        candidates = selection.rank(task.ports, task.portgroups, {}, required)
        if all(candidate.reason for candidate in candidates):
            return {
                "result": False,
                "reason": f"No usable NIC: {selection.explain(candidates, required)}.",
            }
    return {"result": True, "reason": None}
