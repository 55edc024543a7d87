"""What the policy asks of an import, beside the rules of the single changes that it makes."""

from ironic_vif.model.records import Json, Node
from ironic_vif.network.task import Task
from ironic_vif.policy import changes as allowed
from ironic_vif.policy.access import SEE_NODE, NotAllowed

_RULE = "inventory:import"


def require_right_to(task: Task, entry: Json, changes: Json) -> None:
    """Call it before the entry changes its node. A new node has its values already."""
    access, node = task.access, task.node
    is_new = node.id is None
    access.require(_RULE, node)
    if is_new:
        allowed.driver_info(access, node, {}, node.driver_info)
    if task.caller.project is None:
        return
    # A policy file may let a project import. That is no way round what it may do one by one.
    if not access.allows(SEE_NODE, node) or (is_new and node.owner != task.caller.project):
        raise NotAllowed(_RULE)
    if is_new:
        access.require(("node:create", "node:create:self_owned_node"), node)
        if not node.managed:
            access.require("node:network:set_managed", node)
    elif changes:
        allowed.node_fields(access, node, _fields(node, changes), changes)
    for key, rule in (
        ("ports", "port:create"),
        ("ports", "port:update"),
        ("portgroups", "portgroup:create"),
        ("portgroups", "portgroup:update"),
    ):
        if entry[key]:
            access.require(rule, node)
    if "traits" in entry["values"]:
        access.require("node:traits:set", node)


def _fields(node: Node, changes: Json) -> list[str]:
    """By their names in the API, where each label is a field."""
    old, new = node.labels, changes.get("labels", node.labels)
    relabelled = [name for name in old.keys() | new.keys() if old.get(name) != new.get(name)]
    return sorted({*changes, *relabelled} - {"labels"})
