"""The tables of ironic_vif.db.switches, in memory."""

import copy
import dataclasses
import itertools

from ironic_vif.db.switches import Request, VifStates
from ironic_vif.model.records import Switch, SwitchPort
from ironic_vif.model.states import Goal, VifState


class SwitchTables:
    QUESTIONS = (
        *("named", "writers", "take_over", "ports", "port"),
        *("vif_states", "waiting", "requests", "request", "store"),
    )

    def __init__(self, store):
        self._store = store
        self._switches, self._ports, self._requests = {}, {}, {}
        self._ids = itertools.count(1)

    def of_node(self, uuid):
        return [each for each in self._ports.values() if each.node_uuid == uuid]

    def keys_after(self, snapshots):
        saved = {s.node.uuid: s.switch_ports for s in snapshots if SwitchPort in s._lists}
        others = [each for each in self._ports.values() if each.node_uuid not in saved]
        return [(each.switch, each.port_id) for each in itertools.chain(others, *saved.values())]

    def save(self, snapshot):
        """Only what has changed is written, as a switch's writer sets other fields meanwhile."""
        if SwitchPort in snapshot._lists:
            rows = self.of_node(snapshot.node.uuid)
            old = {each.uuid: self._ports.pop(each.uuid) for each in rows}
            for each in snapshot.switch_ports:
                stored = old.get(each.uuid, each)
                self._ports[each.uuid] = dataclasses.replace(stored, **snapshot._changes(each))

    def enrol(self, settings):
        for each in settings:
            self._switches.setdefault(each.name, Switch(each.name, each))

    def claim_device(self, name, device):
        self._switches[name].device = device

    def named(self, names):
        return {name: copy.copy(each) for name, each in self._switches.items() if name in names}

    def writers(self):
        return {name: each.writer for name, each in self._switches.items()}

    def take_over(self, name, former, writer):
        if taken := self._switches[name].writer == former:
            self._switches[name].writer = writer
        return taken

    def ports(self, switch=None):
        return [copy.copy(each) for each in self._ports.values() if switch in (None, each.switch)]

    def port(self, switch, port_id):
        return next((each for each in self.ports(switch) if each.port_id == port_id), None)

    def vif_states(self, switch):
        nodes = {each.node_uuid for each in self.ports(switch)}
        found = {(e.node_uuid, e.vif_id): e for e in self._store.records() if e.node_uuid in nodes}
        return VifStates(
            {key for key, each in found.items() if each.state == VifState.ERROR},
            {key for key, each in found.items() if each.goal == Goal.WIRED and not each.settled},
            set(),
        )

    def waiting(self):
        queued = {(each.switch, each.queued) for each in self._ports.values() if each.queued}
        return queued | {(switch, ident) for ident, (switch, _) in self._requests.items()}

    def requests(self, switch):
        return [
            Request(ident, port) for ident, (on, port) in self._requests.items() if on == switch
        ]

    def request(self, wanted):
        self._requests.update((next(self._ids), each) for each in wanted)

    def store(self, switch, marked=(), answered=(), served=(), strays=None):
        self._store.before_commit()
        if self._switches[switch.name].writer != switch.writer:
            return False
        self._switches[switch.name] = copy.copy(switch)
        for port in marked:
            if row := self._ports.get(port.uuid):
                row.in_effect = port.in_effect
        for port in answered:
            if (row := self._ports.get(port.uuid)) and row.queued == port.queued:
                row.queued, row.refusal = None, port.refusal
        for ident in served:
            self._requests.pop(ident, None)
        self._store.before_commit()
        return True
