"""Route events to handlers, which stevedore loads by the prefix of an event's name."""

import abc
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import stevedore

from ironic_vif import metrics
from ironic_vif.db.engine import Database
from ironic_vif.model import errors
from ironic_vif.model.records import Caller, Json
from ironic_vif.network.task import Rechecks, Task

NAMESPACE = "ironic_vif.event_handlers"
# The policy rule that a sender needs on a node for its event to change it.
REPORT = "node:vif:report"


@dataclass(frozen=True)
class EventContext:
    """What a handler may use."""

    caller: Caller
    db: Database
    # Run a function on a node's task, then store and reconcile it. It may run more than once.
    # Raises NodeNotFound or Forbidden if the policy keeps the sender from that node.
    change_node: Callable[[str, Callable[[Task], None]], object]
    # Reconcile these nodes soon, by UUID, with a step for each VIF that is named.
    recheck: Callable[[dict[str, Rechecks]], None]
    # Record that Neutron's notifier has reached us.
    heard_neutron: Callable[[], None] = lambda: None


class EventHandler(abc.ABC):
    """Takes the events whose names begin with its entry point's. One instance serves all."""

    @abc.abstractmethod
    def validate(self, event: Json) -> None:
        """Raise Invalid if the event is malformed. Unknown keys should be let through."""

    @abc.abstractmethod
    def handle(self, context: EventContext, events: list[Json]) -> None:
        """Act on the valid events of one request, which come in the order sent."""


class EventRouter:
    def __init__(self) -> None:
        manager: stevedore.ExtensionManager[EventHandler] = stevedore.ExtensionManager(
            NAMESPACE, invoke_on_load=True
        )
        self._handlers = {each.name: each.obj for each in manager if each.obj}

    def route(self, context: EventContext, events: list[Any]) -> list[str | None]:
        """Handle the valid events. For each event, None or why it is not valid."""
        valid: dict[str, list[Json]] = defaultdict(list)
        problems: list[str | None] = []
        for event in events:
            try:
                valid[self._validate(event)].append(event)
                problems.append(None)
            except errors.Invalid as problem:
                problems.append(str(problem))
        taken = problems.count(None)
        metrics.EVENTS.labels("valid").inc(taken)
        metrics.EVENTS.labels("invalid").inc(len(events) - taken)
        for prefix, batch in valid.items():
            self._handlers[prefix].handle(context, batch)
        return problems

    def _validate(self, event: Any) -> str:
        name = event.get("event") if isinstance(event, dict) else None
        if not isinstance(name, str):
            raise errors.Invalid("An event must be an object whose key 'event' is a string.")
        prefix = name.partition(".")[0]
        if prefix not in self._handlers:
            known = ", ".join(f"{each}.*" for each in sorted(self._handlers))
            raise errors.Invalid(f"No handler takes the event {name[:80]!r}. Known: {known}.")
        self._handlers[prefix].validate(event)
        return prefix
