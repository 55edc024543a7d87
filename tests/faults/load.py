"""Clients that attach, detach, move and read, and tell the checker every answer."""

import collections
import threading
import time

from tests.faults import checker
from tests.support.lab import link

NODES_PER_CLIENT = 6
VIFS_PER_PAIR = 5
TARGETS = ["none", "tenant", "tenant", "tenant", "provisioning", "cleaning"]
# A request whose API process died can still be stored for about this long.
REST_SECONDS = 25
SWITCHES = ["52:00:00:00:00:0a", "52:00:00:00:00:0b"]
STATUSES = {200, 202, 204, 400, 409, 502, 503, 504}


def enrol(lab, clients):
    """For each client, its nodes. Each node shares its VIFs with one of another client's."""
    fleets = [[] for _ in range(clients)]
    for pair in range(clients * NODES_PER_CLIENT // 2):
        vifs = [lab.vif() for _ in range(VIFS_PER_PAIR)]
        for side in (0, 1):
            node = lab.node()
            lab.port(node, local_link_connection=link(switch_id=SWITCHES[side]))
            bond = lab.group(node)
            for switch in SWITCHES:
                cable = link(switch_id=switch)
                lab.port(node, portgroup_uuid=bond, pxe_enabled=False, local_link_connection=cable)
            fleets[(2 * pair + side) % clients].append(checker.Beliefs(node, vifs))
    return fleets


class Load:
    def __init__(self, apis, judge):
        self._apis = apis
        self._judge = judge
        self._lock = threading.Lock()
        self.stop = threading.Event()
        self.answers = collections.Counter()
        self.longest = 0

    @property
    def operations(self):
        """A request that met an outage does not count."""
        with self._lock:
            return sum(n for key, n in self.answers.items() if key[0] not in "5n")

    def work(self, chance, fleet):
        steps = [self._attach] * 4 + [self._detach] * 3 + [self._move, self._list, self._look]
        while not self.stop.is_set():
            beliefs = chance.choice(fleet)
            if time.monotonic() < beliefs.rest_until:
                time.sleep(0.05)
            else:
                chance.choice(steps)(chance, beliefs)

    def _send(self, chance, beliefs, method, path, body=None):
        began = time.monotonic()
        try:
            reply = chance.choice(self._apis).request(
                method, f"/v1/nodes/{beliefs.node}/{path}", body
            )
        except ConnectionRefusedError:
            time.sleep(0.1)
            return self._send(chance, beliefs, method, path, body)
        except OSError:
            reply, key = None, "no answer"
            beliefs.rest_until = 0 if method == "GET" else time.monotonic() + REST_SECONDS
        else:
            key = (
                f"{reply.status} {reply.error['code']}"
                if reply.status >= 400
                else str(reply.status)
            )
            self._judge.expect(reply.status in STATUSES, "wrong status", reply.text)
        with self._lock:
            self.answers[key] += 1
            self.longest = max(self.longest, time.monotonic() - began)
        if reply and reply.status == 503:
            time.sleep(0.3)
        return reply

    def _vif(self, chance, beliefs, held):
        """Mostly one for which the request makes sense."""
        fitting = [v for v, belief in beliefs.vifs.items() if (belief != checker.ABSENT) == held]
        return chance.choice(fitting if fitting and chance.random() < 0.9 else list(beliefs.vifs))

    def _attach(self, chance, beliefs):
        vif = self._vif(chance, beliefs, held=False)
        self._judge.attached(beliefs, vif, self._send(chance, beliefs, "POST", "vifs", {"id": vif}))

    def _detach(self, chance, beliefs):
        vif = self._vif(chance, beliefs, held=True)
        self._judge.detaching(beliefs, vif)
        self._judge.detached(beliefs, vif, self._send(chance, beliefs, "DELETE", f"vifs/{vif}"))

    def _move(self, chance, beliefs):
        target = chance.choice(TARGETS)
        reply = self._send(chance, beliefs, "PUT", "network", {"target": target})
        self._judge.moved(beliefs, target, reply)

    def _list(self, chance, beliefs):
        reply = self._send(chance, beliefs, "GET", "vifs")
        if reply and reply.status == 200:
            self._judge.listed(beliefs, [vif["id"] for vif in reply.json["vifs"]])

    def _look(self, chance, beliefs):
        reply = self._send(chance, beliefs, "GET", "network")
        if reply and reply.status == 200:
            self._judge.saw_network(beliefs, reply.json)
