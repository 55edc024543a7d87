"""The database, in memory: the questions of ironic_vif.db, with its fence and its unique keys."""

import collections
import dataclasses
import operator

from ironic_vif.db import attachments, inventory, snapshot
from ironic_vif.db.engine import ConstraintBroken
from ironic_vif.model import links
from ironic_vif.model.records import Attachment, Node, Port, Portgroup, SwitchPort
from tests.simulation.switch_tables import SwitchTables

_VALUES = {
    kind: operator.attrgetter(*(field.name for field in dataclasses.fields(kind)))
    for kind in (Node, Port, Portgroup, Attachment, SwitchPort)
}


def _copy(record):
    kind = type(record)
    return kind(*_VALUES[kind](record))


@dataclasses.dataclass
class Stored:
    """One node's records as last committed. A commit replaces them, and none is ever changed."""

    node: Node
    attachments: list
    ports: list
    portgroups: list

    def nics(self, kind):
        return self.ports if kind is Port else self.portgroups

    def nic(self, attachment):
        nics = (*self.ports, *self.portgroups)
        return next(each for each in nics if each.uuid == attachment.nic_uuid)

    def switch_ports(self, attachment):
        """From the inventory, and not from the VIF's links, which are the service's own claim."""
        nic = attachment.nic_uuid
        return [
            port.local_link_connection["port_id"]
            for port in self.ports
            if nic and nic in (port.uuid, port.portgroup_uuid)
        ]


class Store:
    """It is the `db` of the service's code. `seams` routes each question to a method here."""

    def __init__(self, clock):
        self.now = clock.monotonic
        self.nodes = {}
        self.runs = {}
        self.slots_taken = {}
        self.holds = []
        self.switches = SwitchTables(self)
        self.history = collections.defaultdict(list)
        # Called before and after a commit, the latter with the node before, after and its history.
        self.before_commit = lambda: None
        self.after_commit = lambda before, after, entries: None

    def enrol(self, node, ports, portgroups):
        self.nodes[node.uuid] = Stored(node, [], ports, portgroups)

    def records(self):
        return [each for stored in self.nodes.values() for each in stored.attachments]

    def load(self, uuid):
        stored = self.nodes[uuid]
        return snapshot.Snapshot(self, _copy(stored.node), list(map(_copy, stored.attachments)))

    def load_many(self, uuids):
        return list(map(self.load, uuids))

    def load_list(self, kind, snapshots):
        for each in snapshots:
            uuid = each.node.uuid
            rows = (
                self.switches.of_node(uuid) if kind is SwitchPort else self.nodes[uuid].nics(kind)
            )
            each._lists[kind] = list(map(_copy, rows))
            each._remember(each._lists[kind])

    def save(self, snapshots, not_after=None):
        self.before_commit()
        for each in snapshots:
            if each.node.generation != self.nodes[each.node.uuid].node.generation:
                raise snapshot.Stale
        slots = self._slots_after(snapshots)
        self._check_keys(snapshots)
        if not_after is not None and self.now() > not_after:
            raise snapshot.TooLate
        self.slots_taken = slots
        for change in [self._write(each) for each in snapshots]:
            self.after_commit(*change)
        self.before_commit()

    def _slots_after(self, snapshots):
        freed = [uuid for each in snapshots for uuid in each.slots_to_free()]
        slots = {key: holder for key, holder in self.slots_taken.items() if holder not in freed}
        for row in (row for each in snapshots for row in each._slots_to_take()):
            if (row["switch"], row["slot"]) in slots:
                raise ConstraintBroken
            slots[row["switch"], row["slot"]] = row["attachment_uuid"]
        return slots

    def _check_keys(self, snapshots):
        nodes = {**self.nodes, **{each.node.uuid: each for each in snapshots}}
        records = [record for each in nodes.values() for record in each.attachments]
        keys = [each.vif_id for each in records if each.vif_id]
        holding = [each for each in records if each.nic_uuid and each.holds_nic]
        keys += [(each.nic_uuid, each.purpose, each.tag) for each in holding]
        keys += self.switches.keys_after(snapshots)
        if len(set(keys)) < len(keys):
            raise ConstraintBroken

    def _write(self, saved):
        before, entries = self.nodes[saved.node.uuid], saved.history
        if saved.new_holds or saved.lifted_holds:
            self.holds = [
                hold
                for hold in self.holds + saved.new_holds
                if hold.write_id not in saved.lifted_holds and hold.until > self.now()
            ]
        for entry in entries:
            self.append(entry)
        self.switches.save(saved)
        saved._saved()
        nics = [
            list(map(_copy, saved._lists[kind])) if kind in saved._lists else before.nics(kind)
            for kind in (Port, Portgroup)
        ]
        after = Stored(_copy(saved.node), list(map(_copy, saved.attachments)), *nics)
        self.nodes[saved.node.uuid] = after
        return before, after, entries

    def append(self, entry):
        if entry.attachment_uuid:
            self.history[entry.vif_id].append(entry)

    def of_vif(self, vif_id):
        return reversed(self.history[vif_id])

    def by_vif(self, vif_id, project=""):
        """No node here has a project."""
        return next((each for each in self.records() if each.vif_id == vif_id), None)

    def progress(self, uuid):
        for each in self.records():
            if each.uuid == uuid:
                return attachments.Progress(
                    *(getattr(each, field) for field in attachments.Progress._fields)
                )
        return None

    def holders(self, vif_ids):
        return {
            each.vif_id: [
                attachments.Holder(uuid, each.generation, stored.node.network_interface, None, None)
            ]
            for uuid, stored in self.nodes.items()
            for each in stored.attachments
            if each.vif_id in vif_ids
        }

    def parents(self, vif_ids):
        return {}

    def settled(self, after, before, limit):
        return [
            attachments.Settled(0, each.vif_id, each.node_uuid, each.port_digest)
            for each in self.records()
            if each.settled and each.port_digest and (each.started_at or 0) < before
        ]

    def slots(self, switches, holder=""):
        found = {}
        for switch in sorted(switches):
            taken = {slot: by for (name, slot), by in self.slots_taken.items() if name == switch}
            found[switch] = attachments.Slots(set(taken), holder in taken.values())
        return found

    def queued(self):
        waiting = sorted((a for a in self.records() if a.queued_on), key=lambda a: a.started_at)
        return [attachments.Queued(a.vif_id, a.node_uuid, a.queued_on) for a in waiting]

    def holds_on(self, switch_ports, now):
        return [each for each in self.holds if each.switch_port in switch_ports if each.until > now]

    def nodes_on(self, ports, but, *, disturbed):
        found = (a for a in self.records() if a.wired and links.port_keys(a.links) & set(ports))
        calm = ("active", "binding") if disturbed else ()
        return sorted({a.node_uuid for a in found if a.state not in calm} - {but})

    def inventory_holders(self, kind, field, values):
        return {
            getattr(record, field): inventory.Holder(record.uuid, uuid)
            for uuid, stored in self.nodes.items()
            for record in ([stored.node] if kind is Node else stored.nics(kind))
            if getattr(record, field) in values
        }

    def refuse_duplicate(self, record, fields):
        """The clients repeat no name and no address."""

    def join(self, conductor):
        self.runs.pop(conductor.host, None)
        self.runs[conductor.host] = conductor

    def beat(self, conductor, seen_at):
        conductor.seen_at = seen_at

    def conductors(self):
        return self.runs.values()

    def due_nodes(self, live_others, limit):
        now = self.now()
        return [
            uuid
            for uuid, stored in self.nodes.items()
            if stored.node.due_at is not None and stored.node.due_at <= now
            if stored.node.lease_holder not in live_others
        ]
