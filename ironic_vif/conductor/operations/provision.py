"""Ironic's provision verbs, as a thin layer over the network target."""

from ironic_vif.conductor.operations import network
from ironic_vif.model import errors
from ironic_vif.model.records import utcnow
from ironic_vif.model.states import Action, NetworkState, Target
from ironic_vif.model.states import ProvisionState as State
from ironic_vif.network import progress
from ironic_vif.network.recording import RecordingInterface
from ironic_vif.network.registry import interface_of
from ironic_vif.network.task import Task

_SYNONYMS = {"deploy": "active", "undeploy": "deleted"}
# verb: (the states that allow it, the state that it leads to)
_VERBS = {
    "manage": ((State.ENROLL, State.AVAILABLE, State.ADOPT_FAILED), State.MANAGEABLE),
    "provide": ((State.MANAGEABLE,), State.AVAILABLE),
    "active": ((State.AVAILABLE, State.DEPLOY_FAILED), State.DEPLOYING),
    "adopt": ((State.MANAGEABLE, State.ADOPT_FAILED), State.ADOPTING),
    "deleted": ((State.ACTIVE, State.DEPLOYING, State.DEPLOY_FAILED), State.DELETING),
}
_FAILURES: dict[str, State] = {
    State.DEPLOYING: State.DEPLOY_FAILED,
    State.ADOPTING: State.ADOPT_FAILED,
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
    _enter(task, next_state)
    if next_state == State.DELETING:
        network.move(task, Target.NONE, [])
        for attachment in list(task.attachments):
            if not attachment.leaving:
                progress.detach(task, attachment, task.caller)
    elif next_state == State.DEPLOYING and _lacks_vif(task):
        _enter(task, State.DEPLOY_FAILED, _no_vif(task))
    elif next_state in _FAILURES:
        network.move(task, Target.TENANT, [])


def follow_network(task: Task) -> None:
    """End a passing provision state once the network has settled."""
    node = task.node
    state = node.provision_state
    if node.network_state == NetworkState.CHANGING:
        return
    if state == State.DELETING:
        node.instance_uuid, node.instance_info = None, {}
        _enter(task, State.MANAGEABLE if node.retired else State.AVAILABLE)
    elif state not in _FAILURES:
        return
    elif node.network_state == NetworkState.FAILED:
        _enter(task, _FAILURES[state], node.network_reason)
    elif node.network_target != Target.TENANT:
        _enter(task, _FAILURES[state], f"The network target became {node.network_target}.")
    elif state == State.DEPLOYING and _lacks_vif(task):
        _enter(task, State.DEPLOY_FAILED, _no_vif(task))
    else:
        _enter(task, State.ACTIVE)


def _lacks_vif(task: Task) -> bool:
    return isinstance(interface_of(task.node), RecordingInterface) and not any(
        not attachment.temporary and not attachment.leaving for attachment in task.attachments
    )


def _no_vif(task: Task) -> str:
    return f"No VIF was bound, as node {task.node.uuid} has none attached."


def _enter(task: Task, state: State, error: str | None = None) -> None:
    node = task.node
    node.provision_state, node.last_error, node.provision_updated_at = state, error, utcnow()
    task.note(Action.PROVISION_STATE, state=state, reason=error)
