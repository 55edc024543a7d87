"""Lists of ports and of portgroups, and the VIFs on them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TypeVar

import sqlalchemy as sa

from ironic_vif.db import schema
from ironic_vif.db.engine import Database
from ironic_vif.db.queries import conditions, paging
from ironic_vif.model.records import Json, Nic, Port, Portgroup

N = TypeVar("N", Port, Portgroup)

_nodes, _attachments = schema.nodes, schema.attachments
_VIFS_ON = {
    kind: sa.select(column, _attachments.c.purpose, _attachments.c.vif_id).where(
        column.in_(sa.bindparam("nics", expanding=True)),
        _attachments.c.accepted,
        _attachments.c.tag == 0,
        _attachments.c.vif_id.is_not(None),
    )
    for kind, column in (
        (Port, _attachments.c.port_uuid),
        (Portgroup, _attachments.c.portgroup_uuid),
    )
}


@dataclass
class NicFilter:
    equal: conditions.Equal = field(default_factory=list)
    description_contains: str | None = None
    # These two are about the NIC's node.
    shards: Collection[str] | None = None
    conductor_groups: Collection[str] | None = None


def page(
    db: Database, kind: type[N], project: str | None, wanted: NicFilter, page: paging.Page
) -> list[N]:
    table = schema.TABLE_OF[kind]
    where = conditions.equal(table, wanted.equal)
    if wanted.description_contains is not None:
        where.append(conditions.contains(table.c.description, wanted.description_contains))
    for column, values in (
        (_nodes.c.shard, wanted.shards),
        (_nodes.c.conductor_group, wanted.conductor_groups),
    ):
        if values is not None:
            where.append(conditions.on_nodes(table, column.in_(values)))
    return paging.read(db, kind, conditions.on_nodes_of(table, project), where, page)


def vifs_on(db: Database, project: str | None, nics: Collection[Nic]) -> dict[str, dict[str, str]]:
    """For each of these ports, or of these portgroups, its accepted, untagged VIFs by purpose."""
    found: dict[str, dict[str, str]] = {nic.uuid: {} for nic in nics}
    if nics:
        statement = _VIFS_ON[type(next(iter(nics)))]
        for condition in conditions.shown_to(project):
            statement = statement.where(condition)
        with db.read() as connection:
            for nic, purpose, vif_id in connection.execute(statement, {"nics": list(found)}).all():
                found[nic][purpose] = vif_id
    return found


def all_links(db: Database, project: str | None) -> list[Json]:
    """The local_link_connection of every port."""
    ports = schema.ports
    statement = sa.select(ports.c.local_link_connection)
    with db.read() as connection:
        return list(connection.scalars(statement.where(*conditions.on_nodes_of(ports, project))))
