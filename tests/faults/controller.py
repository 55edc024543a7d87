"""The controller of the standalone nodes: true to its contract, but slow and repetitive."""

import collections
import sched
import threading
import time

from tests.support.fake_neutron.switch import SwitchPort, command, switch_port_of

LAGS = [0, 0, 0.02, 0.1, 0.5]
REPEATS_AFTER = [0.1, 0.3, 1, 3]
PAUSE = 0.02
NO_MAC = "00:00:00:00:00:00"
WORK = {"binding": "plug", "unbinding": "unplug", "detaching": "unplug"}


def network_of(vif):
    """Each tenant VIF has a network of its own."""
    return vif["id"] if vif["purpose"] == "tenant" else vif["purpose"]


class Controller:
    """One thread does all its work, so its own commands are never reordered."""

    def __init__(self, apis, chance):
        self._apis, self._chance = apis, chance
        self._ports = collections.defaultdict(SwitchPort)
        self._lock = threading.Lock()
        self._agenda = sched.scheduler()
        self._served = set()
        self._cursor = 0
        self.stop = threading.Event()

    def read(self, links):
        with self._lock:
            return [self._ports[switch_port_of(link)].view() for link in links]

    def run(self, nodes):
        while not self.stop.wait(PAUSE):
            self._follow(nodes)
            self._agenda.run(blocking=False)

    def _follow(self, nodes):
        reply = self._request("GET", f"/v1/history?after={self._cursor}")
        if not reply or reply.status != 200:
            return
        for entry in reply.json["history"]:
            if entry["node_uuid"] in nodes and entry["vif"] and entry["state"] in WORK:
                self._later(self._chance.choice(LAGS), self._serve, entry["vif"])
        self._cursor = reply.json["cursor"]

    def _serve(self, ident):
        reply = self._request("GET", f"/v1/vifs/{ident}")
        if not reply or reply.status >= 500:
            self._later(0.3, self._serve, ident)
            return
        vif = reply.json
        action = reply.status == 200 and WORK.get(vif["state"])
        if not action or (ident, vif["generation"]) in self._served:
            return
        self._served.add((ident, vif["generation"]))
        with self._lock:
            for link in vif["links"]:
                self._ports[switch_port_of(link)].land(command(action, ident, network_of(vif)))
        event = {
            "event": "network.bind_port" if action == "plug" else "network.unbind_port",
            "status": "ACTIVE" if action == "plug" else "DOWN",
            "port_id": ident,
            "mac_address": vif["address"] or NO_MAC,
            "generation": vif["generation"],
        }
        first = self._chance.choice(LAGS)
        self._later(first, self._report, event)
        for after in self._chance.sample(REPEATS_AFTER, self._chance.randint(0, 2)):
            self._later(first + after, self._report, event)

    def _report(self, event):
        reply = self._request("POST", "/v1/events", {"events": [event]})
        if not reply or reply.status >= 500:
            self._later(0.3, self._report, event)
        else:
            reply.ok()

    def _later(self, seconds, function, argument):
        self._agenda.enterabs(time.monotonic() + seconds, 0, function, (argument,))

    def _request(self, method, path, body=None):
        try:
            return self._chance.choice(self._apis).request(method, path, body)
        except OSError:
            return None
