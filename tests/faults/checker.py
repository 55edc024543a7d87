"""Compare what clients were told with the store and with Neutron."""

import collections
import threading

import sqlalchemy as sa

from tests.support.fake_neutron import SERVICE_NETWORK_IDS
from tests.support.fake_neutron.binding import is_bound
from tests.support.http import eventually

# What a client may believe of a VIF on its node.
ATTACHED, ABSENT, LEAVING, UNSURE = "attached", "absent", "leaving", "unsure"
SETTLE_SECONDS = 90
NEUTRONS_OWN_MACS = "fa:16:"


class Beliefs:
    """One node's. Only one client works on a node, so its answers have an order."""

    def __init__(self, node, vifs):
        self.node = node
        self.vifs = dict.fromkeys(vifs, ABSENT)
        self.targets = {"none"}
        self.rest_until = 0


class Checker:
    """Each method that takes a reply takes None for a request that got no answer."""

    def __init__(self, lab):
        self.lab = lab
        self.violations = []
        self._lock = threading.Lock()
        self._holders = {}

    def expect(self, holds, kind, detail):
        if not holds:
            self.violations.append(f"{kind}: {detail}")

    def attached(self, beliefs, vif, reply):
        before, where = beliefs.vifs[vif], f"{vif} on {beliefs.node}"
        if reply and reply.status in (204, 409):
            self.expect(reply.status == 409 or before != ATTACHED, "lost attach", where)
            self.expect(reply.status == 204 or before in (ATTACHED, UNSURE), "false 409", where)
            beliefs.vifs[vif] = ATTACHED
            with self._lock:
                holder = self._holders.setdefault(vif, beliefs.node)
            self.expect(holder == beliefs.node, "VIF on two NICs", f"{where} and on {holder}")
        elif _unknown(reply) and before != ATTACHED:
            beliefs.vifs[vif] = UNSURE

    def detaching(self, beliefs, vif):
        with self._lock:
            if self._holders.get(vif) == beliefs.node:
                del self._holders[vif]

    def detached(self, beliefs, vif, reply):
        before = beliefs.vifs[vif]
        if _unknown(reply):
            beliefs.vifs[vif] = UNSURE if before == ATTACHED else before
        elif reply.status in (204, 400):
            where = f"{vif} on {beliefs.node}"
            self.expect(reply.status == 204 or before != ATTACHED, "lost attach", where)
            beliefs.vifs[vif] = ABSENT
            host = self.lab.neutron_port(vif)["binding:host_id"]
            self.expect(host != beliefs.node, "leaked port", f"{where}, after its detach")
        elif reply.error["code"] == "detach_pending":
            beliefs.vifs[vif] = LEAVING

    def moved(self, beliefs, target, reply):
        if _unknown(reply):
            beliefs.targets.add(target)
        elif reply.status == 202:
            beliefs.targets = {target}

    def listed(self, beliefs, vifs):
        for vif, belief in beliefs.vifs.items():
            where = f"{vif} on {beliefs.node}"
            self.expect(belief != ATTACHED or vif in vifs, "lost attach", where)
            self.expect(belief != ABSENT or vif not in vifs, "attached after an error", where)

    def saw_network(self, beliefs, network):
        node, target = beliefs.node, network["target"]
        self.expect(target in beliefs.targets, "lost move", f"{node} has the target {target}")
        self.expect(network["state"] != "failed", "failed", f"{node}: {network['reason']}")
        if network["state"] != "ready":
            return
        wired = network["vifs"] if target == "tenant" else network["service_ports"]
        self.expect(wired or target in ("none", "tenant"), "not ready", f"{node} has no port")
        expected = {(item["id"], "ACTIVE", item["address"]) for item in wired}
        bound = [port for port in self.lab.neutron_ports(node) if is_bound(port)]
        found = {(port["id"], port["status"], port["mac_address"]) for port in bound}
        self.expect(found == expected, "not ready", f"{node} has {found}, not {expected}")

    def at_the_end(self, all_beliefs, database_url):
        """Once the faults are over, everything must settle, and the three must agree."""
        lab, records = self.lab, collections.defaultdict(list)

        def settled():
            return not lab.api.get("/v1/fleet?state=changing").ok()["nodes"]

        try:
            eventually(settled, SETTLE_SECONDS)
        except AssertionError:
            self.expect(False, "stuck", lab.api.get("/v1/fleet?state=changing").text)
        for beliefs in all_beliefs:
            network = lab.node_network(beliefs.node)
            self.saw_network(beliefs, network)
            beliefs.vifs = {v: ABSENT if b == LEAVING else b for v, b in beliefs.vifs.items()}
            self.listed(beliefs, lab.vifs(beliefs.node))
            for record in network["vifs"] + network["service_ports"]:
                records[record["id"]].append(record)
        for vif, found in records.items():
            self.expect(len(found) == 1, "VIF on two NICs", vif)
            self.expect(lab.neutron_port(vif), "lost port", vif)
        try:
            # A create that landed late is looked for a while longer, and then deleted.
            eventually(lambda: not self._leaks(records), 15)
        except AssertionError:
            self.expect(False, "leaked port", self._leaks(records))
        for violation in lab.neutron.violations():
            self.expect(False, "node on two networks", violation)
        with sa.create_engine(database_url, poolclass=sa.NullPool).connect() as connection:
            slots = connection.scalar(sa.text("SELECT COUNT(*) FROM switch_slots"))
        self.expect(slots == 0, "stuck", f"{slots} switch slots are still taken")

    def _leaks(self, records):
        return [
            port
            for port in self.lab.neutron_ports()
            if port["id"] not in records
            if port["binding:host_id"]
            or port["binding:profile"]
            or not port["mac_address"].startswith(NEUTRONS_OWN_MACS)
            or port["network_id"] in SERVICE_NETWORK_IDS.values()
        ]


def _unknown(reply):
    return reply is None or (reply.status == 503 and reply.error["code"] == "outcome_unknown")
