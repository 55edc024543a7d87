"""Turn a request into stored intent, then converge as far as an RPC thread can afford."""

import contextlib
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ironic_vif.conductor.membership import Membership
from ironic_vif.conductor.plan import plan
from ironic_vif.conductor.workers import Workers, finish
from ironic_vif.db import history, snapshot
from ironic_vif.db.engine import ConstraintBroken
from ironic_vif.model import errors
from ironic_vif.model.records import Caller, Json
from ironic_vif.model.states import Action
from ironic_vif.network.task import NeedsWorker, Pace, Repeat, Services, Task, save
from ironic_vif.rpc.messages import Context, Pending, Reply, Work

CONSTRAINT_TRIES = 3
# Waiting longer for a turn would tie up RPC threads; the API does that waiting instead.
TURN_SECONDS = 1.0
_NOT_REFUSALS = (errors.NodeBusy, errors.Outdated, errors.DatabaseUnavailable)


@dataclass
class Request:
    context: Context
    node_ident: str
    run: Callable[[Task], Any]
    vif_id: str | None = None
    node_uuid: str | None = None


class Admission:
    def __init__(self, services: Services, workers: Workers, membership: Membership) -> None:
        self._services = services
        self._workers = workers
        self._membership = membership
        # Taking turns is not needed for safety; it spares rivals from redoing their reads.
        self._turns: weakref.WeakValueDictionary[str, threading.Lock] = (
            weakref.WeakValueDictionary()
        )
        self._turns_lock = threading.Lock()

    def load(self, node_ident: str, caller: Caller) -> Task:
        return Task(
            self._services, snapshot.load(self._services.db, node_ident), caller, Pace.REQUEST
        )

    def _load(self, request: Request) -> Task:
        task = self.load(request.node_ident, request.context.caller)
        request.node_uuid = task.node.uuid
        return task

    def admit(self, request: Request) -> Reply[Any]:
        try:
            return Reply(*self._admit(request), node=request.node_uuid)
        except errors.Error as error:
            return Reply(error=error, node=request.node_uuid)

    def _admit(self, request: Request) -> tuple[Any, list[Pending]]:
        broken = 0
        while self._services.db.now() < request.context.deadline:
            try:
                return self._try(request)
            except (snapshot.Stale, Repeat):
                continue
            except ConstraintBroken:
                # The operation's own checks should now see the rival, and name it.
                broken += 1
                if broken == CONSTRAINT_TRIES:
                    kind = errors.Overloaded if request.vif_id else errors.Duplicate
                    raise kind("The change clashes with another record.") from None
        raise errors.Overloaded("The request could not be stored in time. Nothing was changed.")

    def _try(self, request: Request) -> tuple[Any, list[Pending]]:
        with self._turns_lock:
            turn = self._turns.setdefault(request.node_ident, threading.Lock())
        if not turn.acquire(timeout=TURN_SECONDS):
            self._load(request)
            raise errors.NodeBusy("The node is busy with other requests.")
        with contextlib.ExitStack() as until_stored:
            until_stored.callback(turn.release)
            task = self._load(request)
            task.store_by, task.on_stored = request.context.deadline, until_stored.close
            try:
                result = request.run(task)
            except Repeat:
                self._store_and_converge(task)
                raise
            except errors.Error as error:
                if not isinstance(error, _NOT_REFUSALS):
                    self._record_refusal(task, request, error)
                raise
            awaited = [Pending.of(attachment) for attachment in task.awaited]
            if self._store_and_converge(task):
                awaited = [pending for pending in awaited if not _succeeded(task, pending)]
            return result, awaited

    def _store_and_converge(self, task: Task) -> bool:
        """True if the task is stored as it stands, so that the outcome can be read from it."""
        for each in (task, *task.others):
            plan(each)
        if not task.snapshot.dirty and not task.others:
            return True
        node_uuid = task.node.uuid
        if self._membership.leased_elsewhere(task.node):
            # The holder's next commit fails, and it then sees this intent.
            save([task])
            return False
        if not self._workers.claim(node_uuid):
            save([task])
            self._workers.kick(node_uuid)
            return False
        handed_on = False
        try:
            try:
                finish(task)
                return True
            except NeedsWorker:
                task.commit()
                handed_on = True
        except Exception:
            if task.on_stored:
                raise
            # The intent is stored, so only its outcome may be the answer.
            self._workers.kick(node_uuid)
        finally:
            if handed_on:
                self._workers.take_over(task)
            else:
                self._workers.release(node_uuid)
        return False

    def _record_refusal(self, task: Task, request: Request, error: errors.Error) -> None:
        details: Json = {"vif_id": request.vif_id, "code": error.code, "reason": str(error)}
        entry = task.entry(Action.REFUSAL, **details)
        with contextlib.suppress(errors.Unavailable):
            history.append(task.db, entry)
            self._services.on_commit(task.node.uuid, [entry], False)


def _succeeded(task: Task, pending: Pending) -> bool:
    record = next((each for each in task.attachments if each.uuid == pending.uuid), None)
    if pending.work == Work.ATTACH:
        return record is not None and record.accepted
    return record is None or record.settled
