"""The terms that lead to each node, written in the transaction that changes their record."""

from typing import Any

import sqlalchemy as sa

from ironic_vif.db import schema
from ironic_vif.model import search
from ironic_vif.model.records import Node

_terms, _nodes = schema.search_terms, schema.nodes
_NODE_ID = sa.select(_nodes.c.id).where(_nodes.c.uuid == sa.bindparam("_node")).scalar_subquery()
ADD = sa.insert(_terms).values(node_id=_NODE_ID).inline()
CLEAR = sa.delete(_terms).where(
    _terms.c.node_id == _NODE_ID, _terms.c.record_uuid == sa.bindparam("_record")
)


def key(record: search.Record) -> dict[str, Any]:
    """The parameters of CLEAR."""
    node = record.uuid if isinstance(record, Node) else record.node_uuid
    return {"_node": node, "_record": record.uuid}


def rows(record: search.Record) -> list[dict[str, Any]]:
    """The parameters of ADD."""
    same = {"_node": key(record)["_node"], "record_uuid": record.uuid}
    return [{**same, "term": term} for term in sorted(search.terms(record))]


_BEYOND = sa.select(_terms.c.node_id).where(_terms.c.node_id > sa.bindparam("after"))
# For one term the index is in the nodes' order, so a common term costs no more than a rare one.
_WITH_TERM = (
    _BEYOND.where(_terms.c.term == sa.bindparam("term"))
    .distinct()
    .order_by(_terms.c.node_id)
    .limit(sa.bindparam("most"))
)
# The sum keeps a database from walking all nodes in order, in the hope of early matches.
_node_id = (_terms.c.node_id + sa.literal_column("0")).label("found")
_SORTED = (
    sa.select(_node_id)
    .where(_node_id > sa.bindparam("after"))
    .distinct()
    .order_by(_node_id)
    .limit(sa.bindparam("most"))
)
_WITH_TERMS = _SORTED.where(_terms.c.term.in_(sa.bindparam("terms", expanding=True)))
_WITH_START = _SORTED.where(_terms.c.term.between(sa.bindparam("low"), sa.bindparam("high")))
_MOST_SINGLE_READS = 8
# A term has only printable ASCII, all of which sorts before this.
_LAST = "\x7f"


def candidates(
    connection: sa.Connection, lookup: search.Lookup, after: int, most: int
) -> list[int]:
    """The ids of the first nodes beyond `after` that the lookup leads to."""
    reads: list[tuple[sa.Executable, dict[str, Any]]] = [
        (_WITH_START, {"low": each, "high": each + _LAST}) for each in set(lookup.starts)
    ]
    if len(lookup.whole) > _MOST_SINGLE_READS:
        reads.append((_WITH_TERMS, {"terms": lookup.whole}))
    else:
        reads += [(_WITH_TERM, {"term": each}) for each in lookup.whole]
    found: set[int] = set()
    for statement, values in reads:
        found.update(connection.scalars(statement, {**values, "after": after, "most": most}))
    return sorted(found)[:most]
