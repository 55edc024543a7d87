"""Events from Neutron, or from whatever configures the switches."""

from typing import Any

from ironic_vif.api.call import Call
from ironic_vif.api.web import shapes
from ironic_vif.api.web.reply import Reply
from ironic_vif.conf import CONF
from ironic_vif.model import errors
from ironic_vif.model.records import Json

_BATCH = shapes.Shape("The body", ("events",), events=shapes.LIST)


def _result(event: Any, refusal: str | None) -> Json:
    """The event with its outcome, as Nova reports its external events."""
    sent = event if isinstance(event, dict) else {}
    if refusal is None:
        return {**sent, "code": 200, "status": "completed"}
    return {**sent, "code": 400, "status": "failed", "reason": refusal}


def post(call: Call) -> Reply:
    events = _BATCH.parse(call.body)["events"]
    if not events:
        raise errors.Invalid("events must hold at least one event.")
    if len(events) > CONF.api.max_events:
        raise errors.TooLarge(f"A request holds at most {CONF.api.max_events} events.")
    refusals = call.conductors.call(
        call.caller, lambda context: call.conductors.rpc.events(context, events)
    )
    if not any(refusals):
        return Reply(204)
    if all(refusals):
        raise errors.Invalid(f"No event is valid. The first: {refusals[0]}")
    return Reply(207, {"events": list(map(_result, events, refusals))})
