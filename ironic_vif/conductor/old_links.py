"""Keep a bind off a switch port that another of the node's VIFs has still to leave.

That VIF's unbind would clear the port again, as when the cables of two NICs are swapped. And until
then the two could want the port in different bonds.
"""

from ironic_vif.model import errors, wiring
from ironic_vif.model.records import Attachment, Json
from ironic_vif.model.states import Goal
from ironic_vif.network.results import Failed, Waiting
from ironic_vif.network.task import Task

POLL_SECONDS = 1.0


def in_the_way(task: Task, attachment: Attachment) -> Waiting | Failed | None:
    """Why a bind that has not begun cannot begin now."""
    if attachment.goal != Goal.WIRED or attachment.wired or attachment.settled:
        return None
    for other in task.attachments:
        if other.wired and (links := _to_be_cleared(task, other, attachment.links)):
            reason = f"VIF {other.vif_id} has not left {wiring.describe(links)} yet."
            if other.settled:
                remedy = "It is in error. Repair it, or ask for the node's target again."
                return Failed(errors.BindingFailed(f"{reason} {remedy}"))
            return Waiting(POLL_SECONDS, "get its switch port", reason)
    return None


def _to_be_cleared(task: Task, other: Attachment, links: list[Json]) -> list[Json]:
    """Those of these links that the other VIF must leave, as its NIC has changed under it."""
    shared = [link for link in links if wiring.is_among(link, other.links)]
    outdated = shared and wiring.differs(other.applied, task.wanted_wiring(other, Goal.WIRED))
    return shared if outdated else []
