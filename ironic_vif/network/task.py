"""The work on one node: its snapshot, who asked, and the moves of an attachment's record."""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

from ironic_vif.conf import CONF
from ironic_vif.db import snapshot as snapshots
from ironic_vif.db.engine import Database
from ironic_vif.model import errors, selection
from ironic_vif.model.keys import without_legacy_key
from ironic_vif.model.records import (
    Attachment,
    Caller,
    HistoryEntry,
    Json,
    Nic,
    Node,
    Port,
    Portgroup,
)
from ironic_vif.model.states import DETACHED, Action, Goal, Target, VifState
from ironic_vif.network import registry
from ironic_vif.neutron.client import NeutronClient
from ironic_vif.neutron.port import NeutronPort

if TYPE_CHECKING:
    from ironic_vif.network.base import NetworkInterface

FIRST_RETRY_SECONDS = 0.5
# These change while work merely goes on, which is no reason to wake those who wait for it.
_PROGRESS = frozenset({"lease_holder", "due_at", "next_try_at", "seen", "fence"})

# VIFs to read now, due or not, each with the sender and name of the event that asked for it.
Hints = dict[str, tuple[Caller, str] | None]


class Pace(Enum):
    """How long the thread that runs a task can afford to block."""

    BATCH = auto()  # among many nodes: no outside call and no commit of its own
    REQUEST = auto()  # on an RPC thread: no waiting for a switch
    WORKER = auto()


class NeedsWorker(Exception):
    """The next step is too slow for this thread."""


class Repeat(Exception):
    """Store and converge what was begun, then run the request again."""


@dataclass(frozen=True)
class Services:
    """What a conductor lends to its tasks."""

    db: Database
    neutron: NeutronClient | None
    conductor_uuid: str
    on_commit: Callable[[str, list[HistoryEntry], bool], None]


class Task:
    def __init__(
        self,
        services: Services,
        snapshot: snapshots.Snapshot,
        caller: Caller,
        pace: Pace = Pace.WORKER,
    ) -> None:
        self.services = services
        self.snapshot = snapshot
        self.caller = caller
        self.pace = pace
        self.hints: Hints = {}
        # Ports read after the snapshot was, and so no older than it.
        self.neutron_ports: dict[str, NeutronPort | None] = {}
        # Attachments whose outcome the caller must hear.
        self.awaited: list[Attachment] = []
        self.others: list[Task] = []
        # The first commit is refused after this time, and reported through on_stored.
        self.store_by: float | None = None
        self.on_stored: Callable[[], None] | None = None

    @property
    def node(self) -> Node:
        return self.snapshot.node

    @property
    def ports(self) -> list[Port]:
        return self.snapshot.ports

    @property
    def portgroups(self) -> list[Portgroup]:
        return self.snapshot.portgroups

    @property
    def attachments(self) -> list[Attachment]:
        return self.snapshot.attachments

    @property
    def db(self) -> Database:
        return self.services.db

    @property
    def interface(self) -> "NetworkInterface":
        return registry.get(self.node.network_interface)

    @property
    def neutron(self) -> NeutronClient:
        if self.pace is Pace.BATCH:
            raise NeedsWorker
        if self.services.neutron is None:
            raise errors.NeutronUnavailable("This conductor has no [neutron] configuration.")
        return self.services.neutron

    def neutron_port(self, vif_id: str) -> NeutronPort | None:
        if vif_id not in self.neutron_ports:
            self.neutron_ports[vif_id] = self.neutron.port(vif_id)
        return self.neutron_ports[vif_id]

    def attachment(self, vif_id: str) -> Attachment | None:
        return next((each for each in self.attachments if each.vif_id == vif_id), None)

    def attachments_on(self, nic: Nic) -> list[Attachment]:
        return [each for each in self.attachments if each.nic_uuid == nic.uuid]

    def nic(self, attachment: Attachment) -> Nic:
        nics: Iterable[Nic] = self.ports if attachment.port_uuid else self.portgroups
        for nic in nics:
            if nic.uuid == attachment.nic_uuid:
                return nic
        # NICs are read later than the node, and this one went in between.
        raise snapshots.Stale

    def also(self, node_uuid: str) -> "Task":
        """Another node, whose changes are stored in the same transaction."""
        for task in (self, *self.others):
            if task.node.uuid == node_uuid:
                return task
        other = Task(self.services, snapshots.load(self.db, node_uuid), self.caller, self.pace)
        self.others.append(other)
        return other

    def hold(self, nic: Nic, vif_id: str | None, vif: Json, purpose: str) -> Attachment:
        """Add a record for a VIF on this NIC."""
        attachment = Attachment(
            node_uuid=self.node.uuid,
            port_uuid=nic.uuid if isinstance(nic, Port) else None,
            portgroup_uuid=None if isinstance(nic, Port) else nic.uuid,
            address=nic.address,
            purpose=purpose,
            vif_id=vif_id,
            vif=vif,
        )
        self.attachments.append(attachment)
        self.aim(attachment, Goal.HELD, self.caller)
        return attachment

    def aim(self, attachment: Attachment, goal: str, by: Caller | None = None) -> None:
        """Begin work towards a goal. The present goal may be given again, to redo it."""
        now = self.db.now()
        slow = self.node.network_target != Target.NONE or any(a.wired for a in self.attachments)
        allowed = CONF.conductor.change_timeout
        if slow:
            released = goal == Goal.RELEASED
            allowed = CONF.conductor.unbind_wait if released else CONF.conductor.bind_timeout
        # An attach that has run out of time may already have been answered so.
        if attachment.accepted or goal == Goal.RELEASED or not self.overdue(attachment):
            attachment.deadline = now + allowed
        attachment.goal = goal
        attachment.next_try_at = attachment.started_at = now
        attachment.failed_tries = 0
        attachment.queued_on = None
        attachment.asked_by = by or attachment.asked_by
        if goal == Goal.RELEASED:
            attachment.state = VifState.DETACHING
        elif goal == Goal.WIRED:
            attachment.failure = attachment.reason = attachment.sent = None
        elif attachment.wired:
            attachment.state = VifState.UNBINDING

    def overdue(self, attachment: Attachment) -> bool:
        return attachment.deadline is not None and self.db.now() >= attachment.deadline

    def settle(
        self, attachment: Attachment, state: str, *, wired: bool, reason: str | None = None
    ) -> None:
        """The work on this attachment has ended."""
        self._free_slots(attachment)
        attachment.wired = wired
        attachment.next_try_at = attachment.queued_on = None
        attachment.failed_tries = 0
        if attachment.accepted or state != VifState.ATTACHED:
            attachment.state = state
        if state == VifState.ACTIVE:
            attachment.failure = None
        if reason or not attachment.failure:
            attachment.reason = reason

    def off_the_wire(self, attachment: Attachment) -> None:
        """The VIF is confirmed unbound, which completes a detach or a move away."""
        if attachment.leaving:
            self.drop(attachment)
        else:
            self.settle(attachment, VifState.ATTACHED, wired=False)

    def look_again(self, attachment: Attachment, seconds: float) -> None:
        """The work goes on elsewhere."""
        now = self.db.now()
        attachment.next_try_at = now + seconds
        if attachment.deadline and attachment.deadline > now:
            attachment.next_try_at = min(attachment.next_try_at, attachment.deadline)
        attachment.failed_tries = 0

    def retry_later(self, attachment: Attachment, error: errors.Error) -> None:
        tries = attachment.failed_tries
        pause = min(FIRST_RETRY_SECONDS * 2 ** min(tries, 20), CONF.conductor.poll_interval)
        self.look_again(attachment, pause * random.uniform(0.5, 1))
        attachment.failed_tries = tries + 1
        if not attachment.failure:
            attachment.reason = str(error)
        if attachment.state != VifState.BINDING:
            self._free_slots(attachment)

    def fail(self, attachment: Attachment, error: errors.Error) -> None:
        """Give up an attach or a bind, and begin to undo it."""
        attachment.failure, attachment.reason = error.code, str(error)
        if not attachment.accepted and not attachment.temporary:
            self.aim(attachment, Goal.RELEASED)
            self.note(Action.ATTACH_FAILED, attachment, code=error.code, reason=str(error))
        elif attachment.goal == Goal.WIRED and self.node.moved_by:
            self.fail_move(str(error))
        else:
            self.settle(attachment, VifState.ERROR, wired=attachment.wired, reason=str(error))

    def fail_move(self, reason: str) -> None:
        self.node.network_failure = self.node.network_failure or reason
        for other in self.attachments:
            if other.goal == Goal.WIRED and not other.accepted and not other.temporary:
                self.fail(other, errors.BindingFailed(f"The node's network failed: {reason}"))

    def drop(self, attachment: Attachment, reason: str | None = None) -> None:
        """Delete the record and free the NIC. Nothing of it may be left outside."""
        self._free_slots(attachment)
        if attachment.via_extra or attachment.portgroup_uuid:
            self._vacate(self.nic(attachment), attachment)
        self.attachments.remove(attachment)
        if attachment.accepted or attachment.temporary or not attachment.nic_uuid:
            self.note(Action.DETACH, attachment, state=DETACHED, reason=reason)
        else:
            self.note(Action.VIF_STATE, attachment, state=DETACHED, reason="The attach was undone.")

    def _vacate(self, nic: Nic, attachment: Attachment) -> None:
        if attachment.via_extra:
            nic.extra = without_legacy_key(nic.extra)
        if isinstance(nic, Portgroup) and nic.dynamic:
            for port in selection.members(nic, self.ports):
                port.portgroup_uuid = None
            self.portgroups.remove(nic)

    def wait_for(self, attachments: Iterable[Attachment]) -> None:
        """End the request for now: it must wait until the work on these has ended."""
        for attachment in attachments:
            if attachment.leaving and (attachment.failed_tries or self.overdue(attachment)):
                name = f"VIF {attachment.vif_id}" if attachment.vif_id else "A temporary port"
                raise errors.DetachPending(
                    f"{name} is still being detached, which goes on by itself. "
                    f"{attachment.reason or ''}".strip()
                )
        raise errors.NodeBusy(f"Node {self.node.uuid} is still busy with earlier work.")

    def release_first(self, attachments: Iterable[Attachment]) -> None:
        """Return only if these are gone. Call it before changing anything else."""
        remaining = list(attachments)
        if not self.node.managed:
            for attachment in remaining:
                self.drop(attachment, "Forgotten, as the node is only observed.")
        elif staying := [attachment for attachment in remaining if not attachment.leaving]:
            for attachment in staying:
                self.release(attachment)
            raise Repeat
        elif remaining:
            self.wait_for(remaining)

    def release(self, attachment: Attachment) -> None:
        if attachment.accepted or attachment.leaving or attachment.temporary:
            if attachment.accepted:
                attachment.failure = attachment.reason = None
            self.aim(attachment, Goal.RELEASED, self.caller)
        else:
            text = f"VIF {attachment.vif_id} was detached before its attach had ended."
            self.fail(attachment, errors.AttachCancelled(text))

    def _free_slots(self, attachment: Attachment) -> None:
        if attachment.wired and not attachment.settled:
            self.snapshot.slots_to_free.add(attachment.uuid)

    def entry(
        self,
        action: str,
        attachment: Attachment | None = None,
        by: Caller | None = None,
        **details: Any,
    ) -> HistoryEntry:
        node = self.node
        if attachment:
            by = by or (attachment.asked_by if self._at_work(attachment) else None)
            details = {
                "attachment_uuid": attachment.uuid,
                "purpose": attachment.purpose,
                "vif_id": attachment.vif_id,
                "port_uuid": attachment.port_uuid,
                "portgroup_uuid": attachment.portgroup_uuid,
                "address": attachment.address,
                "state": attachment.state,
                **details,
            }
        by = by or self.caller
        return HistoryEntry(
            action=action,
            node_uuid=node.uuid,
            node_name=node.name,
            owner=node.owner,
            lessee=node.lessee,
            caller=by.name,
            request_id=by.request_id,
            conductor=CONF.host,
            **details,
        )

    def _at_work(self, attachment: Attachment) -> bool:
        """Whether a change is the work of the request that last aimed it, or came unasked."""
        stored = self.snapshot.stored
        return bool(
            not attachment.settled
            or stored(attachment, "next_try_at")
            or stored(attachment, "started_at") != attachment.started_at
        )

    def note(
        self,
        action: str,
        attachment: Attachment | None = None,
        by: Caller | None = None,
        **details: Any,
    ) -> None:
        """Add to the history, in the transaction of the change."""
        self.snapshot.history.append(self.entry(action, attachment, by, **details))

    def commit(self, *, keep_lease: bool = True) -> None:
        """Store what has changed. Do so before any outside write. Raises Stale."""
        if self.pace is Pace.BATCH:
            raise NeedsWorker
        self.node.lease_holder = self.services.conductor_uuid if keep_lease else None
        save([self])

    def _prepare(self) -> list[float]:
        """Complete the snapshot for saving, and return the times by which that must be."""
        stored = self.snapshot.stored
        noted = {(entry.attachment_uuid, entry.state) for entry in self.snapshot.history}
        deadlines = [self.store_by]
        for attachment in self.attachments:
            state = attachment.state
            if state != stored(attachment, "state") and (attachment.uuid, state) not in noted:
                self.note(Action.VIF_STATE, attachment, reason=attachment.reason)
            if attachment.accepted and stored(attachment, "accepted") is False:
                deadlines.append(None if attachment.temporary else attachment.deadline)
        tries = [each.next_try_at for each in self.attachments if each.next_try_at is not None]
        # A leased node is always due, so that it is found if its conductor dies.
        self.node.due_at = 0 if self.node.lease_holder else min(tries, default=None)
        return [deadline for deadline in deadlines if deadline is not None]

    def _has_news(self) -> bool:
        snapshot = self.snapshot
        return bool(
            snapshot.changed_beyond(_PROGRESS)
            or snapshot.slots_to_free
            or any(a.settled and snapshot.stored(a, "next_try_at") for a in self.attachments)
        )


def save(tasks: list[Task]) -> None:
    """Store these tasks in one transaction, leaving their leases as they are."""
    tasks = [each for task in tasks for each in (task, *task.others)]
    deadlines = [deadline for task in tasks for deadline in task._prepare()]
    news = [
        (task.node.uuid, task.snapshot.history, bool(task.snapshot.slots_to_free))
        for task in tasks
        if task._has_news()
    ]
    snapshots.save(tasks[0].db, [task.snapshot for task in tasks], min(deadlines, default=None))
    for task in tasks:
        on_stored, task.on_stored, task.store_by, task.others = task.on_stored, None, None, []
        if on_stored:
            on_stored()
    for item in news:
        tasks[0].services.on_commit(*item)
