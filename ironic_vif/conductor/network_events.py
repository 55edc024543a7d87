"""The network.* events, as Neutron's notifier sends them."""

import contextlib
import functools
from collections import defaultdict

from ironic_vif.conductor import goals
from ironic_vif.conductor.events import EventContext, EventHandler
from ironic_vif.conductor.known_events import SaysActive, merge_hints
from ironic_vif.conductor.reconcile import note_event
from ironic_vif.db import attachments, inventory
from ironic_vif.model import addresses, errors, selection
from ironic_vif.model.records import Attachment, Caller, Json, Node, Port, Portgroup
from ironic_vif.network import progress, registry
from ironic_vif.network.task import Hints, Task
from ironic_vif.policy.access import NotAllowed

_NAMES = ("network.bind_port", "network.unbind_port", "network.delete_port")
_NODE_KEYS = ("device_id", "binding:host_id")
_OPTIONAL = (*_NODE_KEYS, "binding:vnic_type")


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
        if type(event.get("generation")) not in (int, type(None)):
            raise errors.Invalid("The event's generation must be a whole number or null.")

    def handle(self, context: EventContext, events: list[Json]) -> None:
        ids = [addresses.canonical_id(event["port_id"]) for event in events]
        holders = attachments.holders(context.db, set(ids))
        hints: dict[str, Hints] = defaultdict(dict)
        trusted: dict[str, list[tuple[str, Json]]] = defaultdict(list)
        for vif_id, event in zip(ids, events, strict=True):
            if holder := holders.get(vif_id):
                if registry.get(holder.network_interface).trusts_events:
                    trusted[holder.node_uuid].append((vif_id, event))
                elif event.get("generation") in (None, holder.generation):
                    hint: Hints = {vif_id: _hint(context.caller, event)}
                    hints[holder.node_uuid] = merge_hints(hints[holder.node_uuid], hint)
        others = {
            vif_id: event
            for vif_id, event in zip(ids, events, strict=True)
            if vif_id not in holders
        }
        for subport, parent in attachments.parents(context.db, others).items() if others else ():
            hints[parent.node_uuid][parent.vif_id or ""] = (
                context.caller,
                others[subport]["event"],
            )
        if len(events) > sum(map(len, trusted.values())):
            context.heard_neutron()
        if hints:
            context.hint(hints)
        for node_uuid, batch in trusted.items():
            with contextlib.suppress(errors.NodeNotFound, NotAllowed):
                context.change_node(node_uuid, functools.partial(_apply, batch))


def _hint(sender: Caller, event: Json) -> tuple[Caller, str]:
    if (event["event"], event["status"]) == ("network.bind_port", "ACTIVE"):
        return SaysActive(sender, event["event"])
    return sender, event["event"]


def _apply(events: list[tuple[str, Json]], task: Task) -> None:
    for vif_id, event in events:
        attachment = task.attachment(vif_id)
        if attachment and _is_about(task, attachment, event):
            before = attachment.state
            progress.act(task, attachment, task.interface.apply_event(task, attachment, event))
            note_event(task, attachment, before, task.caller, event["event"])
            goals.update(task)


def _is_about(task: Task, attachment: Attachment, event: Json) -> bool:
    """A late event may tell of the VIF's earlier bind, or of its time on another NIC."""
    return (
        event.get("generation") in (None, attachment.generation)
        and not _names_another_nic(task, attachment, event)
        and not _names_another_node(task, event)
    )


def _names_another_nic(task: Task, attachment: Attachment, event: Json) -> bool:
    mac = addresses.parse_mac(event["mac_address"]) or ""
    if mac == attachment.address or not attachment.nic_uuid:
        return False
    # A port that has left the bond is still one of the links to clear.
    applied = [port for port in task.ports if port.local_link_connection in attachment.links]
    members = selection.members(task.nic(attachment), task.ports)
    if mac in {port.address for port in (*members, *applied)}:
        return False
    return any(inventory.holders(task.db, kind, "address", [mac]) for kind in (Port, Portgroup))


def _names_another_node(task: Task, event: Json) -> bool:
    named = {addresses.canonical_id(event[key]) for key in _NODE_KEYS if event.get(key)}
    named -= {task.node.uuid, task.node.name}
    return any(inventory.holders(task.db, Node, field, named) for field in ("uuid", "name"))
