"""The network.* events, as Neutron's notifier sends them."""

import contextlib
import functools
from collections import defaultdict

from ironic_vif.conductor import goals
from ironic_vif.conductor.events import REPORT, EventContext, EventHandler
from ironic_vif.conductor.reconcile import note_event
from ironic_vif.db import attachments, inventory
from ironic_vif.db.attachments import Holder
from ironic_vif.db.engine import Database
from ironic_vif.model import addresses, errors, selection
from ironic_vif.model.records import Attachment, Json, Node, Port, Portgroup
from ironic_vif.network import progress, registry
from ironic_vif.network.registry import interface_of
from ironic_vif.network.task import Rechecks, Task
from ironic_vif.policy.access import Access, NotAllowed

_NAMES = ("network.bind_port", "network.unbind_port", "network.delete_port")
_NODE_KEYS = ("device_id", "binding:host_id")
_OPTIONAL = (*_NODE_KEYS, "binding:vnic_type")
# Sent for a bond that has no address. A project could enrol a NIC with it to block those events.
_NO_MAC = "00:00:00:00:00:00"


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
        access = Access(context.caller.credentials)
        rechecks: dict[str, Rechecks] = defaultdict(dict)
        trusted: dict[str, list[tuple[str, Json]]] = defaultdict(list)
        maybe_subports, from_neutron = {}, False
        for vif_id, event in zip(ids, events, strict=True):
            found = holders.get(vif_id, [])
            reading = [each for each in found if not _trusts(each)]
            from_neutron |= bool(reading) or not found
            if not reading:
                maybe_subports[vif_id] = event
            for holder in reading:
                if event.get("generation") in (None, holder.generation):
                    rechecks[holder.node_uuid][vif_id] = context.caller, event["event"]
            if len(reading) < len(found):
                # To the sender, a VIF on which it may not report is not there.
                own = [each for each in found if access.allows(REPORT, each)]
                if (meant := _meant(context.db, own, event)) and _trusts(meant):
                    trusted[meant.node_uuid].append((vif_id, event))
        parents = attachments.parents(context.db, maybe_subports) if maybe_subports else {}
        for subport, parent in parents.items():
            name = maybe_subports[subport]["event"]
            rechecks[parent.node_uuid][parent.vif_id or ""] = context.caller, name
        if from_neutron:
            context.heard_neutron()
        if rechecks:
            context.recheck(rechecks)
        for node_uuid, batch in trusted.items():
            with contextlib.suppress(errors.NodeNotFound, NotAllowed):
                context.change_node(node_uuid, functools.partial(_apply, batch))


def _trusts(holder: Holder) -> bool:
    return registry.get(holder.network_interface).trusts_events


def _meant(db: Database, holders: list[Holder], event: Json) -> Holder | None:
    """Projects may have the same id. None unless the event tells which VIF it is about."""
    holders = [each for each in holders if event.get("generation") in (None, each.generation)]
    if len(holders) > 1:
        mac, names = [addresses.parse_mac(event["mac_address"]) or ""], _node_names(event)
        clues = (
            (Port, "address", mac),
            (Portgroup, "address", mac),
            (Node, "uuid", names),
            (Node, "name", names),
        )
        nodes = {each.node_uuid for clue in clues for each in inventory.holders(db, *clue).values()}
        holders = [each for each in holders if each.node_uuid in nodes]
    return holders[0] if len(holders) == 1 else None


def _node_names(event: Json) -> set[str]:
    return {addresses.canonical_id(event[key]) for key in _NODE_KEYS if event.get(key)}


def _apply(events: list[tuple[str, Json]], task: Task) -> None:
    for vif_id, event in events:
        attachment = task.attachment(vif_id)
        if attachment and not attachment.waiting and _is_about(task, attachment, event):
            before = attachment.state
            progress.apply_result(
                task, attachment, interface_of(task.node).apply_event(task, attachment, event)
            )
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
    if mac in (attachment.address, _NO_MAC) or not attachment.nic_uuid:
        return False
    # A port that has left the bond is still one of the links to clear.
    applied = [port for port in task.ports if port.local_link_connection in attachment.links]
    members = selection.members(task.nic(attachment), task.ports)
    if mac in {port.address for port in (*members, *applied)}:
        return False
    return any(inventory.holders(task.db, kind, "address", [mac]) for kind in (Port, Portgroup))


def _names_another_node(task: Task, event: Json) -> bool:
    named = _node_names(event) - {task.node.uuid, task.node.name or task.node.uuid}
    return any(inventory.holders(task.db, Node, field, named) for field in ("uuid", "name"))
