"""A node's provision state follows its network."""

from ironic_vif.model import declared
from ironic_vif.model.records import utcnow
from ironic_vif.model.states import Action, NetworkState, Target
from ironic_vif.model.states import ProvisionState as State
from ironic_vif.network.recording import RecordingInterface
from ironic_vif.network.registry import interface_of
from ironic_vif.network.task import Task

_FAILURES: dict[str, State] = {
    State.DEPLOYING: State.DEPLOY_FAILED,
    State.ADOPTING: State.ADOPT_FAILED,
}


def follow_network(task: Task) -> None:
    """End a passing provision state once the network has settled."""
    node = task.node
    state = node.provision_state
    if node.network_state == NetworkState.CHANGING:
        return
    if state == State.DELETING:
        node.instance_uuid, node.instance_info = None, {}
        enter(task, State.MANAGEABLE if node.retired else State.AVAILABLE)
    elif state not in _FAILURES:
        return
    elif node.network_state == NetworkState.FAILED:
        enter(task, _FAILURES[state], node.network_reason)
    elif node.network_target != Target.TENANT:
        enter(task, _FAILURES[state], f"The network target became {node.network_target}.")
    elif state == State.DEPLOYING and (reason := no_vif_to_deploy(task)):
        enter(task, State.DEPLOY_FAILED, reason)
    else:
        enter(task, State.ACTIVE)


def no_vif_to_deploy(task: Task) -> str | None:
    """The reason for a failed deployment, if the node has no VIF."""
    keeps_vifs = isinstance(interface_of(task.node), RecordingInterface)
    if keeps_vifs and not declared.staying(task.attachments):
        return f"No VIF was bound, as node {task.node.uuid} has none attached."
    return None


def enter(task: Task, state: State, error: str | None = None) -> None:
    node = task.node
    node.provision_state, node.last_error, node.provision_updated_at = state, error, utcnow()
    task.note(Action.PROVISION_STATE, state=state, reason=error)
