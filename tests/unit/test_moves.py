"""The state machine of a node's move."""

import dataclasses

import pytest

from ironic_vif.model import moves
from ironic_vif.model.moves import TRANSITIONS, Move, Trigger
from ironic_vif.model.records import Caller, Node
from tests.unit import tables

ALICE, BOB = Caller("req-1", "alice"), Caller("req-2", "bob")
# Each state as a database may hold it. A restore by the last release left the other fields set.
STORED = [
    (Move.IDLE, {}),
    (Move.MOVING, {"moved_by": ALICE}),
    (Move.REPAIRING, {"moved_by": ALICE, "move_is_repair": True}),
    (Move.FAILED, {"moved_by": ALICE, "network_failure": "The first failure."}),
    (Move.FAILED, {"network_failure": "The first failure."}),
    (Move.PAUSED, {"restored": True}),
    (Move.PAUSED, {"restored": True, "moved_by": ALICE, "network_failure": "The first failure."}),
]


@pytest.mark.parametrize("trigger", Trigger)
@pytest.mark.parametrize(("source", "fields"), STORED)
def test_each_trigger_in_each_state(source, fields, trigger):
    node = Node(**fields)
    before, (sources, to) = dataclasses.replace(node), TRANSITIONS[trigger]
    assert moves.state(node) == source

    if trigger in (Trigger.MOVE, Trigger.REPAIR):
        moves.start(node, BOB, repair=trigger == Trigger.REPAIR)
    else:
        moves.fire(node, trigger, "The switch refused.")

    assert moves.state(node) == to if source in sources else node == before


def test_a_failed_move_keeps_its_caller_until_it_has_left_the_wire():
    node = Node()
    moves.start(node, ALICE)
    moves.fire(node, Trigger.BIND_FAILED, "The switch refused.")
    assert node.moved_by == ALICE

    moves.settle(node)

    assert (node.moved_by, node.network_failure) == (None, "The switch refused.")


def test_the_manual_draws_the_same_table():
    rows = [(set(sources), trigger, to, "") for trigger, (sources, to) in TRANSITIONS.items()]

    assert list(tables.drawn("move-transitions", Move)) == rows


def test_nothing_else_assigns_its_fields():
    fields = "network_state", "network_reason", "moved_by", "move_is_repair", "network_failure"

    assert tables.writers_of(*fields) == {"moves.py"}
    # A switch has a field of the same name.
    assert tables.writers_of("restored", but=("switch", "self._switch")) == {"moves.py"}
