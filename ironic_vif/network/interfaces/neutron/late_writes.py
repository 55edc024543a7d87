"""Keep track of each write that may still change a switch port.

A port whose revision has moved proves that Neutron committed a write, not that the switch is done.
So a slow reply is awaited. After a reply that is lost, the switch ports are held down: until the
write can no longer land, nothing is bound on them, and its VIF does not count as off them.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from enum import Enum, auto
from typing import TypeVar

from ironic_vif.conf import CONF
from ironic_vif.db import cluster, hold_downs
from ironic_vif.model import errors, port_refs, wiring
from ironic_vif.model.records import Attachment, HoldDown, Json, SwitchWrite, new_uuid
from ironic_vif.model.states import Goal
from ironic_vif.network.registry import interface_of
from ironic_vif.network.results import Failed, Result, Retry, Waiting
from ironic_vif.network.task import Task
from ironic_vif.neutron import session
from ironic_vif.neutron.failures import NeutronFailed
from ironic_vif.neutron.port import NeutronPort
from ironic_vif.switch import registry

T = TypeVar("T")


class _Reply(Enum):
    """What became of Neutron's reply to a write."""

    AWAITED = auto()
    DONE = auto()
    REFUSED = auto()
    LOST = auto()


def send(
    task: Task,
    attachment: Attachment,
    write: Callable[[float], T],
    seconds: float,
    links: Sequence[Json],
    revision: int | None,
    *,
    binds: bool,
) -> T:
    """Commit a record of the write, then send it. `write` is given its time limit."""
    limit = session.late_write_timeout()
    sender = task.services.conductor_uuid
    record = SwitchWrite(new_uuid(), sender, list(links), binds, revision, task.now() + limit)
    attachment.switch_writes = [*(attachment.switch_writes or ()), record]
    task.commit()
    wake = functools.partial(
        task.services.recheck, {task.node.uuid: {attachment.vif_id or "": None}}
    )
    return task.neutron.slow_writes.send(record.id, lambda: write(limit), seconds, wake)


def review(
    task: Task, attachment: Attachment, port: NeutronPort | None, *, must_bind: bool = False
) -> Result | None:
    """Learn what became of earlier writes, from a port just read. None if the work may go on."""
    if not attachment.switch_writes:
        return None
    replies = [(write, *_reply_to(task, write)) for write in attachment.switch_writes]
    done = [write for write, reply, _ in replies if reply is _Reply.DONE]
    kept, result = [], None
    for write, reply, error in replies:
        overtaken = any(_rules_out(later, write) for later in done)
        landed = write.landed or (not overtaken and _has_landed(write, port))
        if reply in (_Reply.DONE, _Reply.REFUSED) or landed is False or task.now() >= write.until:
            if landed and must_bind and (refusal := _refusal(attachment, write, error, port)):
                result = refusal
            _forget(task, write)
        elif landed and write.binds and port and port.active and port.links == write.links:
            # Neutron makes a port ACTIVE only once the switch is done.
            _forget(task, write)
        else:
            if landed and reply is _Reply.AWAITED:
                result = result or _await_reply(attachment, write)
            elif landed and not write.holds:
                _hold_down(task, attachment, write)
            holding = write.holds or bool(landed and reply is _Reply.LOST)
            kept.append(replace(write, landed=bool(landed), holds=holding))
    attachment.switch_writes = kept or None
    return None if attachment.settled else result


def _reply_to(task: Task, write: SwitchWrite) -> tuple[_Reply, BaseException | None]:
    neutron = task.services.neutron
    reply = neutron.slow_writes.reply(write.id) if neutron else None
    if reply is None:
        others = {each.uuid for each in cluster.alive(task.db)} - {task.services.conductor_uuid}
        return _Reply.AWAITED if write.sender in others and not write.holds else _Reply.LOST, None
    if not reply.done():
        return _Reply.AWAITED, None
    error = reply.exception()
    if error is None:
        # A delete tells whether it was the one that found the port.
        return _Reply.DONE if reply.result() else _Reply.REFUSED, None
    lost = isinstance(error, errors.NeutronUnavailable) and not isinstance(error, NeutronFailed)
    return _Reply.LOST if lost else _Reply.REFUSED, error


def _rules_out(done: SwitchWrite, other: SwitchWrite) -> bool:
    """Whether Neutron would have refused this write, had the other been committed unseen.

    A delete names no revision, so it also succeeds after an update.
    """
    return done.revision is not None or other.revision is None


def _has_landed(write: SwitchWrite, port: NeutronPort | None) -> bool | None:
    """Whether Neutron committed the write. None if it has not, but still may."""
    if port is None:
        return True
    if write.revision is None or port.revision is None or port.revision <= write.revision:
        return None
    if write.binds:
        return port.links == write.links and port.vif_type != "binding_failed"
    return not (port.bound and port.links == write.links)


def _refusal(
    attachment: Attachment,
    write: SwitchWrite,
    error: BaseException | None,
    port: NeutronPort | None,
) -> Result | None:
    """Neutron's own 500 after it committed a bind means that the switch's driver failed."""
    failed = isinstance(error, NeutronFailed) and error.http_status == 500
    if failed and write.binds and attachment.goal == Goal.WIRED and port and not port.active:
        place = wiring.describe(write.links)
        return Failed(errors.BindingFailed(f"VIF {port.id} could not be bound to {place}. {error}"))
    return None


def _await_reply(attachment: Attachment, write: SwitchWrite) -> Result:
    work = "configuring" if write.binds else "clearing"
    reason = (
        f"Neutron is still {work} {wiring.describe(write.links)}. "
        f"Its reply is awaited until {_clock(write.until)}."
    )
    if attachment.goal == Goal.WIRED:
        return Waiting(CONF.conductor.poll_interval, "get Neutron's reply", reason)
    # As a failure, so that a caller who waits for the VIF to leave is told now.
    return Retry(errors.NeutronUnavailable(reason))


def _hold_down(task: Task, attachment: Attachment, write: SwitchWrite) -> None:
    keys = port_refs.index_keys(registry.configured().by_section(write.links))
    if write.binds:
        # When a late plug ends, Neutron makes the port ACTIVE, whichever binding it has by then.
        keys.add(_vif_key(attachment))
    task.snapshot.new_hold_downs += [HoldDown(write.id, key, write.until) for key in keys]


def _vif_key(attachment: Attachment) -> str:
    """Stands for whichever switch port this VIF is bound to."""
    return port_refs.digest([attachment.vif_id])


def _forget(task: Task, write: SwitchWrite) -> None:
    if write.holds:
        task.snapshot.ended_hold_downs.append(write.id)
    if neutron := task.services.neutron:
        task.when_stored.append(functools.partial(neutron.slow_writes.forget, write.id))


def unbinds_have_landed(task: Task, attachment: Attachment) -> None:
    """The switch was seen cleared, so hold-downs end early, unless a bind may still come."""
    writes = attachment.switch_writes or ()
    if all(write.landed and not write.binds for write in writes):
        for write in writes:
            _forget(task, write)
        attachment.switch_writes = None


def held_down(task: Task, attachment: Attachment, links: Sequence[Json]) -> Waiting | None:
    """Whether a bind on these links must wait for a write whose reply was lost."""
    keys, now = port_refs.search_keys(registry.configured().by_section(links)), task.now()
    if keys:
        keys.add(_vif_key(attachment))
    found = [*task.snapshot.new_hold_downs, *(hold_downs.on(task.db, keys, now) if keys else ())]
    ends = [
        hold.until
        for hold in found
        if hold.switch_port in keys and hold.write_id not in task.snapshot.ended_hold_downs
    ]
    if (until := max(ends, default=now)) <= now:
        return None
    attachment.has_slot = False
    reason = (
        f"The reply to an earlier write for this VIF or for {wiring.describe(links)} was lost. "
        f"The bind waits until {_clock(until)}, when that write can no longer land."
    )
    return Waiting(min(until - now, CONF.conductor.poll_interval), "get its switch port", reason)


def may_still_land(task: Task, attachment: Attachment, *, only_binds: bool) -> Result | None:
    """Whether leaving the wire must wait for a write of this VIF whose reply was lost.

    An unbind must not overtake a bind, as Neutron would never unplug that port again.
    """
    lost = [w for w in attachment.switch_writes or () if w.holds and (w.binds or not only_binds)]
    if not (lost and interface_of(task.node).wires_ports):
        return None
    attachment.has_slot = False
    reason = (
        f"Neutron's reply to a write for {wiring.describe(lost[-1].links)} was lost. The VIF may "
        f"be on it until {_clock(lost[-1].until)}, when that write can no longer land."
    )
    if attachment.goal == Goal.WIRED:
        return Waiting(CONF.conductor.poll_interval, "get its switch port", reason)
    return Retry(errors.NeutronUnavailable(reason))


def _clock(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%H:%M:%S} UTC"
