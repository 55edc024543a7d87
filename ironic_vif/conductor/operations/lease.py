"""A lease does not pass with the last lessee's VIFs on the node."""

from ironic_vif.model import declared, errors
from ironic_vif.network import progress, replacing
from ironic_vif.network.recording import RecordingInterface
from ironic_vif.network.task import Task


def require_vacated(task: Task, lessee: str | None) -> None:
    """For a request that changes the lessee, and says nothing of the VIFs."""
    node = task.node
    # An observed node's records only follow what its manager has done.
    if not node.managed or (lessee or None) == (node.lessee or None):
        return
    if isinstance(task.interface, RecordingInterface):
        staying = declared.staying(task.attachments)
        left = [each.name for each in staying if each.lessee not in (None, lessee)]
    else:
        left = [each["id"] for each in task.interface.vif_list(task)] if node.lessee else []
    if left:
        raise errors.LesseeHasVifs(
            f"Node {node.name or node.uuid} still has its lessee's VIFs: {', '.join(left)}. "
            "Detach them first, or give vifs with the lessee in one request for its network."
        )
    if node.lessee:
        progress.clear_the_way(task)


def require_in_service(task: Task) -> None:
    node = task.node
    if node.maintenance or node.retired:
        state = "retired" if node.retired else "in maintenance"
        raise errors.NodeWithheld(
            f"Node {node.name or node.uuid} is {state}, so it is not given to a new lessee."
        )


def pass_on_vifs(task: Task) -> None:
    """The request that has changed the lessee names these VIFs as the new one's."""
    for each in declared.staying(task.attachments):
        if each.lessee not in (None, task.node.lessee):
            each.lessee, each.project = task.node.lessee, replacing.claim_id(task, each.name)
    progress.clear_the_way(task)
