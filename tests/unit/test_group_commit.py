"""Saves that share one SQLite transaction end as each would have alone."""

import concurrent.futures

import pytest
import sqlalchemy as sa

from ironic_vif.db import schema, snapshot
from ironic_vif.db.engine import ConstraintBroken
from ironic_vif.db.queries.history import HistoryFilter, search
from ironic_vif.model import errors
from ironic_vif.model.records import Attachment, HistoryEntry
from tests.support.http import eventually


def renamed(db, old, new):
    loaded = snapshot.load(db, old)
    loaded.node.name = new
    loaded.history.append(HistoryEntry(node_uuid=loaded.node.uuid, reason=new))
    return [loaded]


def save_as_one_group(db, *saves):
    """Each save is a tuple of arguments. Gives the kind of exception that each raised."""
    group, futures = snapshot._writer(db), []
    with concurrent.futures.ThreadPoolExecutor(len(saves)) as pool, group._turn:
        for arguments in saves:
            futures.append(pool.submit(snapshot.save, db, *arguments))
            eventually(lambda: len(group._queued) == len(futures))
    return [future.exception() and type(future.exception()) for future in futures]


def stored(db):
    """The nodes' names, and the renamings that history tells of."""
    with db.read() as connection:
        names = connection.scalars(sa.select(schema.nodes.c.name).order_by("id")).all()
    return "".join(names), "".join(
        entry.reason for entry in search(db, HistoryFilter(), limit=9)[0]
    )


def test_a_group_takes_one_transaction(db):
    saves, commits = [(renamed(db, name, name.upper()),) for name in "abc"], []
    sa.event.listen(db.engine, "commit", commits.append)

    assert save_as_one_group(db, *saves) == [None, None, None]

    assert len(commits) == 1
    assert stored(db) == ("ABC", "ABC")


@pytest.mark.parametrize(
    ("old", "new", "not_after", "refusal"),
    [
        pytest.param("a", "X", None, snapshot.Stale, id="the same node"),
        pytest.param("b", "X", 0, snapshot.TooLate, id="too late"),
        pytest.param("b", "A", None, ConstraintBroken, id="a name that is taken"),
    ],
)
def test_a_refused_save_writes_nothing_and_fails_no_other(db, old, new, not_after, refusal):
    saves = (renamed(db, "a", "A"),), (renamed(db, old, new), not_after), (renamed(db, "c", "C"),)

    assert save_as_one_group(db, *saves) == [None, refusal, None]

    assert stored(db) == ("AbC", "AC")


def test_an_unconfirmed_commit_is_told_to_all_and_not_repeated(db, monkeypatch):
    saves, write = [(renamed(db, name, name.upper()),) for name in "ab"], db.write

    def unconfirmed(work):
        write(work)
        raise errors.OutcomeUnknown("The commit was not confirmed.")

    with monkeypatch.context() as patch:
        patch.setattr(db, "write", unconfirmed)
        assert save_as_one_group(db, *saves) == 2 * [errors.OutcomeUnknown]

    assert stored(db) == ("ABc", "AB")


def test_a_database_that_is_away_is_waited_for_once(db, monkeypatch):
    saves, tries = [(renamed(db, name, name.upper()),) for name in "abc"], []

    def away(work):
        tries.append(work)
        raise errors.DatabaseUnavailable("The database is not available.")

    monkeypatch.setattr(db, "write", away)

    assert save_as_one_group(db, *saves) == 3 * [errors.DatabaseUnavailable]
    assert len(tries) == 1


def holding(loaded, vif_id):
    loaded[0].attachments.append(Attachment(node_uuid=loaded[0].node.uuid, vif_id=vif_id))
    return loaded


def test_of_two_nodes_that_take_one_vif_the_first_wins(db):
    saves = [(holding(renamed(db, name, name.upper()), "blue"),) for name in "ab"]

    assert save_as_one_group(db, *saves) == [None, ConstraintBroken]

    assert stored(db) == ("Abc", "A")


def test_a_vif_leaves_one_node_before_it_joins_another(db):
    snapshot.save(db, holding([snapshot.load(db, "a")], "blue"))
    leaving = renamed(db, "a", "A")
    leaving[0].attachments.clear()

    outcomes = save_as_one_group(db, (holding(renamed(db, "b", "B"), "blue"),), (leaving,))

    assert (outcomes, stored(db)) == ([None, None], ("ABc", "AB"))
