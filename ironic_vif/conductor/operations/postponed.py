"""What an operation returns when earlier work on its node must end first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ironic_vif.model import declared, errors, lifecycle
from ironic_vif.model.records import Attachment
from ironic_vif.network import progress
from ironic_vif.network.task import Task


@dataclass(frozen=True)
class Postponed:
    """The operation runs again when the work on these attachments has gone further."""

    behind: Sequence[Attachment]
    # It has begun that work itself, so its changes are stored. Otherwise they are dropped.
    begun: bool = False

    def answer(self, task: Task) -> errors.Unavailable:
        """The API waits and asks again after `node_busy`, but not behind a detach that is stuck."""
        for each in self.behind:
            if each.leaving and (each.failed_tries or lifecycle.overdue(each, task.now())):
                if not declared.is_shown(task.caller.project, task.node, each):
                    return errors.DetachPending(declared.STILL_LEAVING)
                name = f"VIF {each.vif_id}" if each.vif_id else "A temporary port"
                return errors.DetachPending(
                    f"{name} is still being detached, which goes on by itself. "
                    f"{each.reason or ''}".strip()
                )
        return errors.NodeBusy(f"Node {task.node.uuid} is still busy with earlier work.")


def until_detached(task: Task, attachments: Iterable[Attachment]) -> Postponed | None:
    """None once these are gone. Call it before changing anything else."""
    remaining = list(attachments)
    if not task.node.managed:
        for attachment in remaining:
            progress.forget(task, attachment, "Forgotten, as the node is only observed.")
        return None
    staying = [attachment for attachment in remaining if not attachment.leaving]
    for attachment in staying:
        progress.detach(task, attachment, task.caller)
    return Postponed(remaining, begun=bool(staying)) if remaining else None
