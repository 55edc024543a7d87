"""Change and delete nodes, under Ironic's state rules."""

from ironic_vif.conductor.operations import lease, network
from ironic_vif.conductor.operations.checks import assign, require_state, require_unchanged
from ironic_vif.conductor.operations.waiting import WaitFor, detach_first
from ironic_vif.db import inventory
from ironic_vif.model import errors
from ironic_vif.model.records import Json, Node
from ironic_vif.model.states import Action, Target
from ironic_vif.model.states import ProvisionState as State
from ironic_vif.network import joining, registry
from ironic_vif.network.registry import interface_of
from ironic_vif.network.task import Task
from ironic_vif.policy import changes as allowed

MAX_TRAITS = 50

_UNUSED = (State.ENROLL, State.MANAGEABLE, State.AVAILABLE)
_MOVING = (State.DEPLOYING, State.ADOPTING, State.DELETING)


def node_patch(task: Task, fields: list[str], changes: Json, expected: Json) -> None:
    allowed.node_fields(task.access, task.node, fields, changes)
    if changes:
        node_update(task, changes, expected)


def node_update(task: Task, changes: Json, expected: Json) -> None:
    node = task.node
    require_unchanged(node, expected)
    _require_right_to(task, changes)
    _check_update(task, changes)
    lease.require_vacated(task, changes.get("lessee", node.lessee))
    labels_before, last_lessee = node.labels, node.lessee
    if interface := changes.get("network_interface"):
        reason = f"The network_interface changed from {node.network_interface} to {interface}."
        task.note(Action.INVENTORY, reason=reason)
    assign(node, changes)
    if changes.keys() & {"lessee", "owner"}:
        joining.require_usable(task)
    if last_lessee and node.lessee != last_lessee:
        network.forget_last_lessee(task)
    if not node.maintenance:
        node.maintenance_reason = None
    for flag in ("protected", "retired"):
        reason = f"{flag}_reason"
        if not getattr(node, flag) and reason in node.labels:
            if flag not in changes and node.labels[reason] != labels_before.get(reason):
                raise errors.Invalid(f"{reason} can be set only while {flag} is true.")
            node.labels = {key: value for key, value in node.labels.items() if key != reason}
    inventory.refuse_duplicate(task.db, node, changes)
    if "chassis_uuid" in changes:
        inventory.refuse_unknown_chassis(task.db, node)
    # Storing both makes a deletion of the parent, or a link the other way, start over.
    parent = changes.get("parent_node")
    if parent and task.include_node(parent).node.parent_node == node.uuid:
        raise errors.Invalid("A node cannot be its own ancestor.")


def _require_right_to(task: Task, changes: Json) -> None:
    node = task.node
    if "driver_info" in changes:
        allowed.driver_info(task.access, node, node.driver_info, changes["driver_info"])
    if "network_interface" in changes:
        drives = registry.get(changes["network_interface"]).drives_switches
        allowed.target(task.access, node, node.network_target, drives_switches=drives)


def _check_update(task: Task, changes: Json) -> None:
    node, state = task.node, task.node.provision_state
    if state in _MOVING and not (node.maintenance and changes == {"instance_uuid": None}):
        raise errors.WrongState(f"Node {node.uuid} cannot be changed while it is {state}.")
    if changes.get("protected") and state != State.ACTIVE:
        raise errors.WrongState(f"Only an active node can be protected; {node.uuid} is {state}.")
    if changes.get("retired") and state == State.AVAILABLE:
        raise errors.WrongState(f"Node {node.uuid} cannot be retired while it is available.")
    if changes.get("instance_uuid") and node.instance_uuid:
        raise errors.Conflict(f"Node {node.uuid} already has the instance {node.instance_uuid}.")
    if "resource_class" in changes and node.resource_class and state not in _UNUSED:
        raise errors.WrongState(f"Node {node.uuid} keeps its resource_class while it is {state}.")
    relabelled = _interface_labels(changes.get("labels", node.labels)) != _interface_labels(
        node.labels
    )
    if ("network_interface" in changes or relabelled) and not changes.get("maintenance"):
        require_state(node, _UNUSED, "change an interface")
    if "network_interface" in changes and (
        task.attachments or node.moved_by or interface_of(task.node).vif_list(task)
    ):
        raise errors.Conflict(
            f"Node {node.uuid} keeps its network_interface while it has VIFs or service ports. "
            "Detach them and set its network target to none."
        )


def _interface_labels(labels: Json) -> Json:
    return {name: value for name, value in labels.items() if name.endswith("_interface")}


def node_maintenance(task: Task, on: bool, reason: str | None) -> None:
    task.node.maintenance, task.node.maintenance_reason = on, reason


def node_delete(task: Task) -> WaitFor | None:
    node = task.node
    if node.protected:
        raise errors.NodeProtected(f"Node {node.uuid} is protected.")
    if node.instance_uuid and not node.maintenance:
        raise errors.Conflict(f"Node {node.uuid} has the instance {node.instance_uuid}.")
    require_state(node, (*_UNUSED, State.ADOPT_FAILED), "delete it")
    if node.managed and task.attachments and node.network_target != Target.NONE:
        # Otherwise new service ports could take the place of those that are released.
        network.move(task, Target.NONE, [])
        return WaitFor(task.attachments, started=True)
    if wait := detach_first(task, task.attachments):
        return wait
    for child in inventory.find_all(task.db, Node, "parent_node", node.uuid):
        try:
            task.include_node(child.uuid).node.parent_node = None
        except errors.NodeNotFound:
            continue
    task.ports.clear()
    task.portgroups.clear()
    task.snapshot.deleted = True
    task.note(Action.NODE_DELETED)
    return None


def traits_set(task: Task, traits: list[str]) -> None:
    if len(set(traits)) > MAX_TRAITS:
        raise errors.Invalid(f"A node can have at most {MAX_TRAITS} traits.")
    task.node.traits = sorted(set(traits))


def trait_add(task: Task, trait: str) -> None:
    traits_set(task, [*task.node.traits, trait])


def trait_remove(task: Task, trait: str) -> None:
    if trait not in task.node.traits:
        raise errors.NotFound(f"Node {task.node.uuid} does not have the trait {trait}.")
    task.node.traits = [other for other in task.node.traits if other != trait]
