"""What an operation returns when earlier work on its node must end first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ironic_vif.model import declared, errors, lifecycle
from ironic_vif.model.records import Attachment
from ironic_vif.network import progress
from ironic_vif.network.task import Task


@dataclass(frozen=True)
class WaitFor:
    """The operation runs again when the work on these attachments has gone further."""

    attachments: Sequence[Attachment]
    # It has started that work itself, so its changes are stored. Otherwise they are dropped.
    started: bool = False

    def as_error(self, task: Task) -> errors.Unavailable:
        """The API waits and asks again after `node_busy`, but not behind a detach that is stuck."""
        for each in self.attachments:
            if each.leaving and (each.failed_tries or lifecycle.overdue(each, task.now())):
                if not declared.is_shown(task.caller.project, task.node, each):
                    return errors.DetachPending(declared.STILL_LEAVING)
                name = f"VIF {each.vif_id}" if each.vif_id else "A temporary port"
                return errors.DetachPending(
                    f"{name} is still being detached, which goes on by itself. "
                    f"{each.reason or ''}".strip()
                )
        return errors.NodeBusy(f"Node {task.node.uuid} is still busy with earlier work.")


def detach_first(task: Task, attachments: Iterable[Attachment]) -> WaitFor | None:
    """Detach these, and wait for that. None once they are gone. Call it before any other change."""
    remaining = list(attachments)
    if not task.node.managed:
        for attachment in remaining:
            progress.forget(task, attachment, "Forgotten, as the node is only observed.")
        return None
    staying = [attachment for attachment in remaining if not attachment.leaving]
    for attachment in staying:
        progress.detach(task, attachment, task.caller)
    return WaitFor(remaining, started=bool(staying)) if remaining else None
