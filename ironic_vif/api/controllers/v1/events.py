"""Events from Neutron, or from whatever configures the switches."""

from typing import Any

from wsme.api import Response
from wsme.types import wsattr

from ironic_vif.api.framework.controller import Controller
from ironic_vif.api.framework.expose import expose
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import fields
from ironic_vif.api.schemas.types import Base, Body, PassThrough, enum, nullable
from ironic_vif.conf import CONF
from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.rpc.rpcapi import ConductorAPI

# Handlers are plug-ins, so an event reaches the conductor as it was sent and is checked there.
_EVENT = PassThrough(
    {
        "type": "object",
        "description": "A network.* event needs port_id, mac_address and status.",
        "properties": {
            "event": {"type": "string", "examples": ["network.bind_port"]},
            "port_id": str,
            "mac_address": fields.MAC,
            "status": str,
            "generation": {
                **nullable(int),
                "description": "The VIF's generation. An event with another one is ignored.",
            },
            **dict.fromkeys(("device_id", "binding:host_id", "binding:vnic_type"), nullable(str)),
        },
        "required": ["event"],
        "additionalProperties": True,
    },
    "Event",
)
_EVENT_RESULT = PassThrough(
    {
        "type": "object",
        "description": "The keys of the event as it was sent, with its outcome.",
        "properties": {"code": {"enum": [200, 400]}, "status": enum("completed", "failed")},
        "required": ["code", "status"],
        "additionalProperties": True,
    },
    "EventResult",
)


class EventBatch(Body):
    """Events, in the order in which they happened."""

    events = wsattr(fields.unchecked_list(_EVENT), mandatory=True)


class EventResults(Base):
    """The outcome of each event. One that failed also has a `reason`."""

    events = wsattr([_EVENT_RESULT], mandatory=True)


class EventsController(Controller):
    @expose(also={207: EventResults}, rule="events:post", body=EventBatch)
    def post(self, context: RequestContext, batch: EventBatch) -> Response:
        """Post events.

        The answer is 204 if all are valid, 207 if some are, and 400 if none is.
        """
        events = batch.events
        if not events:
            raise errors.Invalid("events must hold at least one event.")
        if len(events) > CONF.api.max_events:
            raise errors.TooLarge(f"A request holds at most {CONF.api.max_events} events.")
        refusals = context.conductors.call(context.caller, ConductorAPI.events, events)
        if not any(refusals):
            return Response(None, 204)
        if all(refusals):
            raise errors.Invalid(f"No event is valid. The first: {refusals[0]}")
        return Response(EventResults(events=list(map(_result, events, refusals))), 207)


def _result(event: Any, refusal: str | None) -> Json:
    """The event with its outcome, as Nova reports its external events."""
    sent = event if isinstance(event, dict) else {}
    if refusal is None:
        return {**sent, "code": 200, "status": "completed"}
    return {**sent, "code": 400, "status": "failed", "reason": refusal}
