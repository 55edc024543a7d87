"""The network.* events, as Neutron's notifier sends them."""

import contextlib
import functools
from collections import defaultdict

from ironic_vif.conductor.converge import note_event
from ironic_vif.conductor.events import EventContext, EventHandler
from ironic_vif.conductor.plan import plan
from ironic_vif.db import attachments
from ironic_vif.model import addresses, errors
from ironic_vif.model.records import Json
from ironic_vif.network import registry
from ironic_vif.network.task import Hints, Task

_NAMES = ("network.bind_port", "network.unbind_port", "network.delete_port")
_OPTIONAL = ("device_id", "binding:host_id", "binding:vnic_type")


class NetworkEvents(EventHandler):
    def validate(self, event: Json) -> None:
        if event["event"] not in _NAMES:
            raise errors.Invalid(f"{event['event'][:80]!r} is not one of {', '.join(_NAMES)}.")
        for key in ("port_id", "mac_address", "status"):
            if not isinstance(event.get(key), str) or not event[key]:
                raise errors.Invalid(f"The event needs {key}, as a string.")
        if addresses.parse_mac(event["mac_address"]) is None:
            raise errors.Invalid(f"mac_address {event['mac_address'][:80]!r} is not a MAC address.")
        for key in _OPTIONAL:
            if not isinstance(event.get(key), str | None):
                raise errors.Invalid(f"The event's {key} must be a string or null.")

    def handle(self, context: EventContext, events: list[Json]) -> None:
        ids = [addresses.canonical_id(event["port_id"]) for event in events]
        holders = attachments.holders(context.db, set(ids))
        hints: dict[str, Hints] = defaultdict(dict)
        trusted: dict[str, list[tuple[str, Json]]] = defaultdict(list)
        for vif_id, event in zip(ids, events, strict=True):
            if holder := holders.get(vif_id):
                if registry.get(holder.network_interface).trusts_events:
                    trusted[holder.node_uuid].append((vif_id, event))
                else:
                    hints[holder.node_uuid][vif_id] = (context.caller, event["event"])
        if hints:
            context.hint(hints)
        for node_uuid, batch in trusted.items():
            with contextlib.suppress(errors.NodeNotFound):
                context.change_node(node_uuid, functools.partial(_apply, batch))


def _apply(events: list[tuple[str, Json]], task: Task) -> None:
    for vif_id, event in events:
        if attachment := task.attachment(vif_id):
            before = attachment.state
            task.interface.apply_event(task, attachment, event)
            note_event(task, attachment, before, task.caller, event["event"])
            plan(task)
