"""A lease does not pass with the last lessee's VIFs on the node."""

from ironic_vif.model import declared, errors
from ironic_vif.model.declared import Kind, Step
from ironic_vif.model.records import Attachment
from ironic_vif.model.states import Action
from ironic_vif.network import progress, replacing
from ironic_vif.network.recording import RecordingInterface
from ironic_vif.network.registry import interface_of
from ironic_vif.network.task import Task


def require_vacated(task: Task, lessee: str | None) -> None:
    """For a request that changes the lessee, and says nothing of the VIFs."""
    node = task.node
    if (lessee or None) != (node.lessee or None):
        # The last lessee's VIFs could not be taken off it.
        progress.refuse_if_restored(task)
    # An observed node's records only follow what its manager has done.
    if not node.managed or (lessee or None) == (node.lessee or None):
        return
    require_none_of_others(task, lessee)
    if node.lessee:
        progress.wait_for_leaving_vifs(task)


def require_none_of_others(task: Task, lessee: str | None) -> None:
    node = task.node
    if isinstance(interface_of(task.node), RecordingInterface):
        left = [each.name for each in of_others(task, lessee)]
    else:
        is_taken = node.lessee not in (None, "", lessee)
        left = [each["id"] for each in interface_of(task.node).vif_list(task)] if is_taken else []
    if left:
        raise errors.LesseeHasVifs(
            f"Node {node.name or node.uuid} still has its lessee's VIFs: {', '.join(left)}. "
            "Detach them first, or give vifs with the lessee in one request for its network."
        )


def of_others(task: Task, lessee: str | None) -> list[Attachment]:
    return [e for e in declared.staying(task.attachments) if e.lessee not in (None, lessee)]


def require_in_service(task: Task) -> None:
    node = task.node
    if node.maintenance or node.retired:
        state = "retired" if node.retired else "in maintenance"
        raise errors.NodeWithheld(
            f"Node {node.name or node.uuid} is {state}, so it is not given to a new lessee."
        )


def pass_on_vifs(task: Task) -> list[Step]:
    """The request names these VIFs as the present lessee's. With none, they stay the last one's."""
    lessee, steps = task.node.lessee, []
    for each in of_others(task, lessee) if lessee else ():
        steps.append(Step(Kind.PASS, f"pass {each.name} on to {lessee}, as it is", vif=each.name))
        each.lessee, each.project = lessee, replacing.claim_id(task, each.name)
        task.note(Action.VIF_STATE, each, task.caller, reason="It passed to a new lessee.")
    return steps
