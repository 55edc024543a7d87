"""The one function that brings a node to its goals. Requests, events and timers all run it.

It must survive these races:

- A crash at any point. Intent is committed before each outside write, and a leased
  node stays due, so another conductor runs this again from the stored facts.
- A request for the same node. It commits without waiting; our next commit then raises
  Stale, and we start over with its intent included.
- A conductor that was paused and woke. Its commit raises Stale, and the PUT that it had
  committed to names a revision which the new owner has moved past.
- An event, early, late or false. It only makes us read the port.
"""

from oslo_log import log

from ironic_vif.conductor.plan import plan
from ironic_vif.db.engine import ConstraintBroken
from ironic_vif.db.snapshot import Stale
from ironic_vif.model import errors
from ironic_vif.model.records import Attachment, Caller
from ironic_vif.model.states import Action, Goal
from ironic_vif.network.task import NeedsWorker, Task
from ironic_vif.neutron.session import NeutronTimedOut

LOG = log.getLogger(__name__)

# These end the pass; they say nothing about the attachment.
_INTERRUPTIONS = (
    Stale,
    ConstraintBroken,
    NeedsWorker,
    errors.DatabaseUnavailable,
    errors.OutcomeUnknown,
)


def converge(task: Task) -> None:
    """Take every step that is possible now. The caller stores the result."""
    done: set[tuple[str, str]] = set()
    while True:
        plan(task)
        due = [each for each in due_attachments(task) if (each.uuid, each.goal) not in done]
        if not due:
            return
        # Leaving goes first: it frees MAC addresses and switch slots.
        attachment = min(due, key=lambda each: each.goal == Goal.WIRED)
        done.add((attachment.uuid, attachment.goal))
        _advance(task, attachment)


def due_attachments(task: Task) -> list[Attachment]:
    now = task.db.now()
    return [
        attachment
        for attachment in task.attachments
        if attachment.vif_id in task.hints
        or (attachment.next_try_at is not None and attachment.next_try_at <= now)
    ]


def _advance(task: Task, attachment: Attachment) -> None:
    before = attachment.state
    try:
        if task.node.managed:
            task.interface.advance(task, attachment)
        else:
            task.interface.observe(task, attachment)
    except _INTERRUPTIONS:
        raise
    except errors.Error as error:
        _handle(task, attachment, error)
    except Exception:
        LOG.exception("The network interface failed on VIF %s", attachment.vif_id)
        _handle(task, attachment, errors.Error("The network interface failed; see the log."))
    if event := task.hints.get(attachment.vif_id or ""):
        note_event(task, attachment, before, *event)


def note_event(task: Task, attachment: Attachment, before: str, by: Caller, name: str) -> None:
    """Record an event if it led to a change."""
    if attachment.state != before or attachment not in task.attachments:
        task.note(Action.EVENT, attachment, by, state=None, reason=name)


def _handle(task: Task, attachment: Attachment, error: errors.Error) -> None:
    LOG.warning("VIF %s on node %s: %r", attachment.vif_id, task.node.uuid, error)
    if attachment.settled:
        # Only a read failed; the sweep will come by again.
        return
    passing = isinstance(error, errors.NeutronUnavailable)
    # There is no giving up on leaving the wire.
    if (
        not task.node.managed
        or attachment.leaving
        or (attachment.goal == Goal.HELD and attachment.accepted and _unsure(attachment, passing))
    ):
        task.retry_later(attachment, error)
    elif not passing:
        task.fail(attachment, error)
    elif task.overdue(attachment):
        task.fail(attachment, errors.BindingTimedOut(f"The binding ran out of time. {error}"))
    elif attachment.accepted or attachment.temporary or attachment.awaits_switch:
        task.retry_later(attachment, error)
    elif isinstance(error, NeutronTimedOut) and attachment.fence is not None:
        task.fail(attachment, errors.BindingTimedOut(str(error)))
    else:
        # A caller waits for this attach, and is better served by a quick 503.
        task.fail(attachment, error)


def _unsure(attachment: Attachment, passing: bool) -> bool:
    return passing or attachment.wired or attachment.fence is not None
