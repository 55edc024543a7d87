"""The state machine of a node's move. Nothing else changes the fields that store it.

All of it is pure. The manual draws `TRANSITIONS` in doc/source/lifecycle.rst.
"""

from enum import StrEnum

from ironic_vif.model.records import Caller, Node
from ironic_vif.model.states import NetworkState


class Move(StrEnum):
    IDLE = "idle"
    MOVING = "moving"
    REPAIRING = "repairing"
    FAILED = "failed"
    PAUSED = "paused"


class Trigger(StrEnum):
    MOVE = "move"
    REPAIR = "repair"
    SETTLE = "settle"
    BIND_FAILED = "bind_failed"
    PORT_LOST = "port_lost"
    OBSERVE = "observe"
    RESTORE = "restore"
    RESUME = "resume"


_NOT_PAUSED = (Move.IDLE, Move.MOVING, Move.REPAIRING, Move.FAILED)
# For each trigger, the states in which it has an effect, and the state that it leads to.
TRANSITIONS: dict[Trigger, tuple[tuple[Move, ...], Move]] = {
    Trigger.MOVE: (_NOT_PAUSED, Move.MOVING),
    Trigger.REPAIR: (_NOT_PAUSED, Move.REPAIRING),
    Trigger.SETTLE: ((Move.MOVING, Move.REPAIRING), Move.IDLE),
    Trigger.BIND_FAILED: ((Move.MOVING,), Move.FAILED),
    Trigger.PORT_LOST: ((Move.IDLE, Move.MOVING, Move.REPAIRING), Move.FAILED),
    Trigger.OBSERVE: ((Move.FAILED,), Move.IDLE),
    Trigger.RESTORE: (_NOT_PAUSED, Move.PAUSED),
    Trigger.RESUME: ((Move.PAUSED,), Move.IDLE),
}


def state(node: Node) -> Move:
    if node.restored:
        return Move.PAUSED
    if node.network_failure:
        return Move.FAILED
    if node.moved_by is None:
        return Move.IDLE
    return Move.REPAIRING if node.move_is_repair else Move.MOVING


def fire(node: Node, trigger: Trigger, reason: str | None = None) -> bool:
    """Follow the table; False if the state is not in the trigger's row. A failure has a reason."""
    sources, to = TRANSITIONS[trigger]
    if state(node) not in sources:
        return False
    node.restored = to is Move.PAUSED
    node.move_is_repair = to is Move.REPAIRING
    node.network_failure = reason if to is Move.FAILED else None
    if to is Move.IDLE:
        node.moved_by = None
    return True


def start(node: Node, by: Caller, *, repair: bool = False) -> None:
    if fire(node, Trigger.REPAIR if repair else Trigger.MOVE):
        node.network_state, node.moved_by = NetworkState.CHANGING, by


def settle(node: Node) -> None:
    """No work is under way. A failed move stays failed, but its caller has had the outcome."""
    fire(node, Trigger.SETTLE)
    node.moved_by = None


def show(node: Node, network_state: NetworkState, reason: str | None) -> None:
    """Set what users see, which sums up the move and the node's attachments."""
    node.network_state, node.network_reason = network_state, reason
