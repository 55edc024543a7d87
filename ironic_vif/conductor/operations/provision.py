"""Ironic's provision verbs, as a thin layer over the network target."""

from ironic_vif.conductor import provision_state
from ironic_vif.conductor.operations import network
from ironic_vif.model import errors
from ironic_vif.model.states import ProvisionState as State
from ironic_vif.model.states import Target
from ironic_vif.network import progress
from ironic_vif.network.task import Task
from ironic_vif.policy.access import DETACH_PINNED

_SYNONYMS = {"deploy": "active", "undeploy": "deleted"}
# verb: (the states that allow it, the state that it leads to)
_VERBS = {
    "manage": ((State.ENROLL, State.AVAILABLE, State.ADOPT_FAILED), State.MANAGEABLE),
    "provide": ((State.MANAGEABLE,), State.AVAILABLE),
    "active": ((State.AVAILABLE, State.DEPLOY_FAILED), State.DEPLOYING),
    "adopt": ((State.MANAGEABLE, State.ADOPT_FAILED), State.ADOPTING),
    "deleted": ((State.ACTIVE, State.DEPLOYING, State.DEPLOY_FAILED), State.DELETING),
}


def provision(task: Task, verb: str) -> None:
    node = task.node
    verb = _SYNONYMS.get(verb, verb)
    if node.protected and verb in ("deleted", "rebuild"):
        raise errors.NodeProtected(f"Node {node.uuid} is protected.")
    if verb not in _VERBS:
        raise errors.NotSupported(
            f"The verb {verb!r} is not served: ironic-vif manages networks, not power, images or "
            f"hardware. Its verbs are {', '.join(_VERBS)}; to change networks, "
            f"PUT /v1/nodes/{node.uuid}/network."
        )
    allowed, next_state = _VERBS[verb]
    if node.provision_state not in allowed:
        raise errors.Invalid(
            f"The verb {verb} is not allowed while node {node.uuid} is {node.provision_state}. "
            f"It needs the state {' or '.join(allowed)}."
        )
    if node.maintenance and verb in ("active", "adopt", "provide"):
        raise errors.Invalid(f"Node {node.uuid} is in maintenance.")
    if node.retired and verb == "provide":
        raise errors.Conflict(f"Node {node.uuid} is retired.")
    provision_state.enter(task, next_state)
    if next_state == State.DELETING:
        network.move(task, Target.NONE, [])
        for attachment in list(task.attachments):
            stays = attachment.pinned and not task.access.allows(DETACH_PINNED, node)
            if not (attachment.leaving or stays):
                progress.detach(task, attachment, task.caller)
    elif next_state == State.DEPLOYING and (reason := provision_state.no_vif_to_deploy(task)):
        provision_state.enter(task, State.DEPLOY_FAILED, reason)
    elif next_state in (State.DEPLOYING, State.ADOPTING):
        network.move(task, Target.TENANT, [])
