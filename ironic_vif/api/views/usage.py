"""An interval of usage."""

from datetime import datetime

from ironic_vif.api.schemas.types import array, document, enum, nullable
from ironic_vif.api.views import attributes
from ironic_vif.api.views.attributes import TIME, Attribute, timestamp
from ironic_vif.api.views.history import NETWORK_ATTRIBUTE
from ironic_vif.model.records import Interval, Json
from ironic_vif.model.states import Held

_ATTRIBUTES = {
    "kind": Attribute(lambda each: each.kind, enum(*Held)),
    **attributes.stored(Interval, "uuid node_uuid node_name owner lessee vlan address"),
    "vif": Attribute(lambda each: each.vif_id, nullable(str)),
    "network": NETWORK_ATTRIBUTE,
    "start": Attribute(lambda each: timestamp(each.started_at), TIME),
    "end": Attribute(lambda each: timestamp(each.ended_at), nullable(TIME)),
}
_TYPES = {name: each.type for name, each in _ATTRIBUTES.items()}
_INTERVAL = document("Interval", **_TYPES, seconds={"type": "number"})
PAGE = document("UsagePage", ["next"], usage=array(_INTERVAL), next=str)


def interval(
    record: Interval, since: datetime | None, until: datetime | None, now: datetime
) -> Json:
    """Its `seconds` are those that lie in the period, and have passed."""
    start = max(record.started_at, since or datetime.min)
    end = min(record.ended_at or now, until or datetime.max)
    shown = {name: attribute.read(record) for name, attribute in _ATTRIBUTES.items()}
    return {**shown, "seconds": max((end - start).total_seconds(), 0.0)}
