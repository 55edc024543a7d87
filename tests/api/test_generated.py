"""Requests that are nearly right meet no internal error, and get the answers that are documented.

IRONIC_VIF_TEST_REQUESTS sets how many the slow variant sends.
"""

import collections
import json
import os
import re
import urllib.parse

import hypothesis
import pytest
from hypothesis import strategies as st

from ironic_vif.api.routes import ROUTES
from ironic_vif.api.schemas import nics, nodes
from tests.api.common import new_id
from tests.api.contract import Contract
from tests.support.lab import fresh_mac

REQUESTS = int(os.environ.get("IRONIC_VIF_TEST_REQUESTS", "1000"))
BATCH = 50

ODD_TEXTS = [
    "",
    " ",
    "0",
    "-1",
    "1e9",
    "9" * 30,
    "x" * 300,
    "é🛠",
    "\0",
    "\ud800",
    "%",
    "a/b",
    "..",
    "\n",
]
ODD_VALUES = [None, True, False, 0, -1, 2**64, 1.5, [], {}, [[]], [None], {"a": {}}, *ODD_TEXTS]
WORDS = [
    *("true", "false", "1", "asc", "desc", "id", "uuid", "name", "extra", "description", "ipmi"),
    *("noop", "flat", "neutron", "standalone", "none", "tenant", "cleaning", "active", "ready"),
    *("manage", "provide", "deleted", "physnet1", "CUSTOM_A", "network.bind_port", "uuid,name"),
]
FIELDS = {
    "nodes": [*nodes.PATCHABLE.fields, "uuid"],
    "ports": list(nics.NEW_PORT.fields),
    "portgroups": list(nics.NEW_PORTGROUP.fields),
    "chassis": ["uuid", "description", "extra"],
}
KEYS = [
    *("id", "port_uuid", "portgroup_uuid", "physical_network", "target", "reason", "traits"),
    *("managed", "vifs", "dhcp_options", "opt_name", "opt_value", "vif_port_id", "client-id"),
    *("port_id", "switch_id", "hostname", "event", "events", "mac_address", "status", "dry_run"),
]
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


class Requests:
    """Requests that are mostly right, so that they get past the first check."""

    def __init__(self, lab, random, noise):
        self.random = random
        self.noise = noise
        interface = random.choice(["neutron", "flat", "standalone", "noop"])
        chassis = lab.api.post("/v1/chassis", {}).ok()["uuid"]
        node, vif = lab.node(network_interface=interface), lab.vif()
        group = lab.group(node, members=1)
        self.known = {"node": node, "vif": vif, "portgroup": group, "chassis": chassis}
        self.known.update(port=lab.port(node), trait="CUSTOM_A", entry=new_id(), hostname="serve")
        lab.attach(node, vif).ok()
        self.spare_vif = lab.vif()

    def word(self):
        pools = [WORDS, WORDS, ODD_TEXTS, [*self.known.values(), self.spare_vif], [fresh_mac()]]
        return self.random.choice(self.random.choice(pools))

    def value(self, depth=0):
        pick, roll = self.random.choice, self.random.random()
        if roll < 0.45:
            return self.word()
        if roll < 0.75 or depth > 1:
            return pick(pick([ODD_VALUES, ODD_VALUES, self.noise]))
        item = {pick(KEYS): self.value(depth + 1) for _ in range(pick([1, 1, 2, 3]))}
        return pick([item, item, [item]])

    def body(self, route):
        pick, node = self.random.choice, self.known["node"]
        last, fields = route.path.rpartition("/")[2], FIELDS.get(route.path.split("/")[-2], KEYS)
        if self.random.random() < 0.1:
            return self.value()
        if route.method == "PATCH":
            tail = pick(["", "", "", "/0", "/-", "/~", f"/{pick(KEYS)}", "/a/b"])
            step = {"op": pick(["add", "replace", "remove"]), "path": f"/{pick(fields)}{tail}"}
            return [{**step, "value": self.value()} for _ in range(pick([1, 1, 2]))]
        if route.method in ("GET", "DELETE"):
            return None
        event = {"event": "network.bind_port", "port_id": self.known["vif"], "status": "ACTIVE"}
        right = {
            "nodes": {"driver": "ipmi"},
            "ports": {"node_uuid": node, "address": fresh_mac()},
            "portgroups": {"node_uuid": node},
            "vifs": {"id": self.spare_vif},
            "events": {"events": [{**event, "mac_address": fresh_mac(), pick(KEYS): self.value()}]},
            "inventory": {"nodes": [self.inventory_entry()]},
            "traits": {"traits": [self.word()]},
            "provision": {"target": pick(["manage", "provide", "active", "deleted"])},
            "network": {"target": pick(["none", "tenant", "cleaning"])},
        }.get(last, {})
        spoilt = [
            pick(pick([FIELDS.get(last, KEYS), list(right) or KEYS]))
            for _ in range(pick([0, 1, 1]))
        ]
        return {**right, **{key: self.value() for key in spoilt}}

    def inventory_entry(self):
        pick = self.random.choice
        group, port = {}, {"address": fresh_mac(), "portgroup": pick([None, 0])}
        node = {
            "uuid": pick([self.known["node"], new_id()]),
            "ports": [port],
            "portgroups": [group],
        }
        record, kind = pick(
            [(node, "nodes"), (group, "portgroups"), (port, "ports"), ({}, "ports")]
        )
        record[pick([*FIELDS[kind], "mirror", "managed", "traits"])] = self.value()
        return node

    def target(self, route):
        def quote(text):
            return urllib.parse.quote(text, safe="", errors="surrogatepass")

        def fill(match):
            right = self.random.random() < 0.9 and self.known.get(match[1])
            return quote(right or self.word())

        names = [
            name
            for name in route.declaration.query
            if self.random.random() < 2 / (3 + len(route.declaration.query))
        ]
        query = {name: quote(self.word()) for name in names}
        if query.keys() & {"wait", "timeout"}:
            query["timeout"] = "0"
        text = "&".join(f"{name}={value}" for name, value in query.items())
        return f"{re.sub(r'{(.*?)}', fill, route.path)}?{text}"


def fits(route, target):
    path = urllib.parse.unquote(target.partition("?")[0], errors="replace")
    return re.fullmatch(re.sub(r"{.*?}", "[^/]+", route.path), path)


@pytest.mark.parametrize("count", [500, pytest.param(REQUESTS, marks=pytest.mark.slow)])
def test_each_answer_is_as_documented_and_none_is_500(start_service, count):
    # The doctor's probe would otherwise wait seconds for each event.
    options = {"standalone": {"wait_for_events": False}, "neutron": {"event_timeout": 0}}
    service = start_service(options)
    contract = Contract(service.api.get("/openapi.json").ok())
    statuses, visited = collections.Counter(), set()

    @hypothesis.settings(max_examples=count // BATCH, phases=[hypothesis.Phase.generate])
    @hypothesis.given(st.randoms(use_true_random=True), st.lists(ANY_JSON, min_size=1, max_size=5))
    def run(random, noise):
        requests = Requests(service.lab, random, noise)
        # Deleting comes last, so that the other requests find their objects.
        weights = [3 if route.method in ("POST", "PUT", "PATCH") else 1 for route in ROUTES]
        routes = sorted(
            random.choices(ROUTES, weights, k=BATCH), key=lambda r: r.method == "DELETE"
        )
        for route in routes:
            target, body = requests.target(route), requests.body(route)
            version = random.choice(["latest", "latest", "latest", f"1.{random.randint(1, 115)}"])
            raw = None if body is None else json.dumps(body)
            reply = service.api.request(route.method, target, raw=raw, version=version)
            statuses[reply.status] += 1
            visited.add(route)
            assert reply.status != 500, (route.method, target, raw, version)
            assert reply.status < 400 or reply.error["code"] != "database_unavailable"
            # A word with a slash in it, or none at all, makes the path another route's.
            if fits(route, target):
                contract.check(route.method, route.path, reply)

    run()

    print(f"{statuses.total()} requests: {dict(sorted(statuses.items()))}")
    assert "Traceback" not in service.log()
    assert len(visited) >= 0.9 * len(ROUTES)
    assert sum(count for status, count in statuses.items() if status < 300) > statuses.total() / 5
