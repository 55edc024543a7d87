"""Questions about attachments that reach beyond one node."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from ironic_vif.db import schema
from ironic_vif.db.engine import Database
from ironic_vif.model.records import Attachment
from ironic_vif.model.states import Goal

_table, _slots = schema.attachments, schema.switch_slots
_WITH_ID = sa.select(_table).where(_table.c.vif_id == sa.bindparam("vif"))
_BY_VIF = _WITH_ID.where(_table.c.project == sa.bindparam("project"))
_PROGRESS = sa.select(
    _table.c.goal == Goal.RELEASED.value,
    _table.c.next_try_at.is_(None),
    *_table.c["accepted", "failed_tries", "failure", "reason", "started_at", "deadline"],
).where(_table.c.uuid == sa.bindparam("uuid"))
_HOLDERS = (
    sa.select(
        *_table.c["vif_id", "node_uuid", "generation"],
        *schema.nodes.c["network_interface", "owner", "lessee"],
    )
    .join_from(_table, schema.nodes)
    .where(_table.c.vif_id.in_(sa.bindparam("vifs", expanding=True)))
)
_PARENTS = (
    sa.select(schema.subports.c.vif_id.label("subport"), _table)
    .join_from(schema.subports, _table, schema.subports.c.attachment_uuid == _table.c.uuid)
    .where(schema.subports.c.vif_id.in_(sa.bindparam("vifs", expanding=True)))
    .order_by(_table.c.updated_at)
)
_SETTLED = (
    sa.select(*_table.c["id", "vif_id", "node_uuid", "port_digest"])
    .where(
        _table.c.id > sa.bindparam("after"),
        _table.c.next_try_at.is_(None),
        _table.c.port_digest.is_not(None),
        sa.func.coalesce(_table.c.started_at, 0) < sa.bindparam("before"),
    )
    .order_by(_table.c.id)
    .limit(sa.bindparam("limit"))
)
_SLOTS = sa.select(*_slots.c["switch", "slot", "attachment_uuid"]).where(
    _slots.c.switch.in_(sa.bindparam("switches", expanding=True))
)
_QUEUED = (
    sa.select(_table.c.vif_id, _table.c.node_uuid, _table.c.queued_on)
    .where(_table.c.queued_on.is_not(None))
    .order_by(_table.c.started_at)
)


class Settled(NamedTuple):
    id: int
    vif_id: str
    node_uuid: str
    port_digest: str


class Progress(NamedTuple):
    """What tells a waiter how the work on an attachment stands."""

    leaving: bool
    settled: bool
    accepted: bool
    failed_tries: int
    failure: str | None
    reason: str | None
    started_at: float | None
    deadline: float | None


class Holder(NamedTuple):
    node_uuid: str
    generation: int
    network_interface: str
    owner: str | None
    lessee: str | None


class Queued(NamedTuple):
    vif_id: str
    node_uuid: str
    switch: str


def by_vif(db: Database, vif_id: str, project: str) -> Attachment | None:
    rows = db.lookup(_BY_VIF, {"vif": vif_id, "project": project})
    return Attachment(*rows[0]) if rows else None


def with_id(db: Database, vif_id: str) -> list[Attachment]:
    """Each project's attachment of a VIF with this id."""
    return [Attachment(*row) for row in db.lookup(_WITH_ID, {"vif": vif_id})]


def progress(db: Database, uuid: str) -> Progress | None:
    rows = db.lookup(_PROGRESS, {"uuid": uuid})
    return Progress(*rows[0]) if rows else None


def holders(db: Database, vif_ids: Collection[str]) -> dict[str, list[Holder]]:
    """For each of these ids that is attached, the nodes that have a VIF with it."""
    found: dict[str, list[Holder]] = {}
    for vif, *rest in db.lookup(_HOLDERS, {"vifs": list(vif_ids)}):
        found.setdefault(vif, []).append(Holder(*rest))
    return found


def parents(db: Database, vif_ids: Collection[str]) -> dict[str, Attachment]:
    """For each of these ids that is a trunk's subport, the attachment of the parent port."""
    rows = db.lookup(_PARENTS, {"vifs": list(vif_ids)})
    return {subport: Attachment(*rest) for subport, *rest in rows}


def settled(db: Database, after: int, before: float, limit: int) -> list[Settled]:
    """The next attachments that Neutron knows and whose last work began before this time."""
    rows = db.lookup(_SETTLED, {"after": after, "before": before, "limit": limit})
    return [Settled(*row) for row in rows]


def slots(db: Database, switches: Collection[str]) -> dict[str, dict[int, str]]:
    """For each switch, the slots that are taken, each with its attachment's UUID."""
    found: dict[str, dict[int, str]] = {switch: {} for switch in switches}
    for switch, slot, uuid in db.lookup(_SLOTS, {"switches": list(switches)}):
        found[switch][slot] = uuid
    return found


def queued(db: Database) -> list[Queued]:
    """Attachments that wait for a slot, the longest waiting first."""
    return [Queued(*row) for row in db.lookup(_QUEUED)]
