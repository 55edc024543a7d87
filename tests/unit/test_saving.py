"""A save writes all of its nodes, or none."""

import pytest
import sqlalchemy as sa

from ironic_vif.db import schema, snapshot
from ironic_vif.db.engine import ConstraintBroken
from ironic_vif.model.records import Attachment, HistoryEntry


def renamed(db, old, new):
    loaded = snapshot.load(db, old)
    loaded.node.name = new
    loaded.history.append(HistoryEntry(node_uuid=loaded.node.uuid, reason=new))
    return loaded


def stored(db):
    """The nodes' names, and the renamings that history tells of."""
    columns = schema.nodes.c.name, schema.history.c.reason
    rows = (db.lookup(sa.select(each).order_by(each.table.c.id)) for each in columns)
    return tuple("".join(text for (text,) in each) for each in rows)


def holding(loaded, vif_id):
    loaded.attachments.append(Attachment(node_uuid=loaded.node.uuid, vif_id=vif_id))
    return loaded


@pytest.mark.parametrize(
    ("old", "new", "not_after", "refusal"),
    [
        pytest.param("a", "X", None, snapshot.Stale, id="changed meanwhile"),
        pytest.param("b", "X", 0, snapshot.TooLate, id="too late"),
        pytest.param("b", "A", None, ConstraintBroken, id="a name that is taken"),
    ],
)
def test_a_refused_save_writes_nothing(db, old, new, not_after, refusal):
    both = [renamed(db, "c", "C"), renamed(db, old, new)]
    snapshot.save(db, [renamed(db, "a", "A")])

    with pytest.raises(refusal):
        snapshot.save(db, both, not_after)

    assert stored(db) == ("Abc", "A")


def test_a_vif_leaves_one_node_before_it_joins_another(db):
    snapshot.save(db, [holding(snapshot.load(db, "a"), "blue")])
    leaving = renamed(db, "a", "A")
    leaving.attachments.clear()

    snapshot.save(db, [holding(renamed(db, "b", "B"), "blue"), leaving])

    assert stored(db) == ("ABc", "AB")
