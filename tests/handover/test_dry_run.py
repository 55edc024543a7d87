"""Seeded requests, right and wrong: the dry runs agree with the real one, and change nothing."""

import collections
import os
import random

import pytest

from tests.handover.racks import put
from tests.records import stored
from tests.support.fake_switch import CLOSED
from tests.support.lab import PHYSNET

SEEDS = int(os.environ.get("IRONIC_VIF_DRY_RUN_SEEDS", "1"))
REQUESTS = 50
# The others change by themselves, or tell of the refusal.
_TABLES = ("nodes", "ports", "portgroups", "attachments", "switch_ports", "intervals")


def _vif(chance, rack, nics):
    vif = {"id": f"{rack.name}-{chance.choice('abcdef')}", "vlan": chance.choice(range(100, 104))}
    for share, key, values in (
        (0.4, "tagged", [True]),
        (0.3, "dns", [["192.0.2.1"], ["192.0.2.2"], ["192.0.2.3"], ["nonsense"]]),
        (0.15, "port_uuid", nics),
        (0.15, "physical_network", [PHYSNET, "physent1"]),
        (0.06, "vlan", [300, 10, None]),
    ):
        if chance.random() < share:
            vif[key] = chance.choice(values)
    return vif


def _request(chance, rack, row, nics):
    body = {"target": chance.choice(["tenant"] * 6 + ["none", "cleaning", "rescuing"])}
    if chance.random() < 0.3:
        body["lessee"] = chance.choice(["acme", "bolt", None])
    if chance.random() < 0.8:
        kept = [each["vif"] for each in row["vifs"] if chance.random() < 0.6]
        kept = [{**each, "gateway": chance.choice(["192.0.2.8", "192.0.2.9"])} for each in kept]
        body["vifs"] = kept + [_vif(chance, rack, nics) for _ in range(chance.randrange(3))]
    if len(body) > 1 and chance.random() < 0.3:
        del body["target"]
    elif body["target"] == "cleaning" and chance.random() < 0.5:
        body["dhcp_options"] = [{"opt_name": "67", "opt_value": chance.choice("xy")}]
    return body


def _everything(service, rack, uuid):
    """The node's rows, and the switch."""
    rows = {
        table.name: [row for row in found if uuid in row]
        for table, found in stored.dump(service, _TABLES).items()
    }
    return rows, dict(rack.switch.ports)


def _live(network):
    records = network["vifs"] + network["service_ports"]
    return {(each["id"], each["generation"]) for each in records if each["state"] == "active"}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_dry_run_agrees_with_the_request(service, rack, lab, seed):
    chance, outcomes = random.Random(seed), collections.Counter()
    nodes = rack.add(2, nics=2)
    for _ in range(REQUESTS):
        row = rack.rows()[node := chance.choice(nodes)]
        nics = [each["uuid"] for each in lab.api.get(f"/v1/nodes/{node}/ports").ok()["ports"]]
        body = _request(chance, rack, row, nics)
        old, history = lab.node_network(node), lab.history(node=node)
        before = _everything(service, rack, row["uuid"])

        dry = put(lab, node, dry_run=True, **body)
        many = lab.api.post("/v1/fleet/dry_run", {"nodes": [{"node": row["uuid"], **body}]})
        assert (_everything(service, rack, row["uuid"]), lab.history(node=node)) == (
            before,
            history,
        )
        real = put(lab, node, **body)

        (plan,) = many.ok()["nodes"]
        if real.status != 202:
            outcomes[real.error["code"]] += 1
            assert (dry.status, dry.error) == (real.status, real.error), body
            assert plan["error"]["message"] == real.error["faultstring"]
            assert _everything(service, rack, row["uuid"]) == before, body
            continue
        steps, new = dry.ok()["steps"], lab.node_network(node, wait="ready")
        outcomes.update(step["action"] for step in steps)
        assert (new["state"], plan["steps"]) == ("ready", steps), (body, new)
        assert bool(steps) == (rack.rows()[node]["etag"] != row["etag"]), (body, steps)
        assert any(step["interrupts"] for step in steps) == bool(_live(old) - _live(new)), body
        _check_result(rack, node, body, steps, new)
    assert outcomes.keys() >= {"attach", "detach", "change", "move", "invalid", "no_usable_nic"}


def _check_result(rack, node, body, steps, network):
    vifs = {each["id"]: each for each in network["vifs"]}
    assert network["lessee"] == body.get("lessee", network["lessee"])
    if "vifs" in body:
        assert {i: each["vif"] for i, each in vifs.items()} == {v["id"]: v for v in body["vifs"]}
    for step in steps:
        assert step["action"] != "attach" or vifs[step["vif"]]["address"] == step["address"]
    if network["target"] != "cleaning":
        for port, found in zip(rack.ports[node], rack.wire(node), strict=True):
            on_it = [e for e in vifs.values() if port in (k["port_id"] for k in e["links"])]
            native = next((each["vlan"] for each in on_it if not each["tagged"]), CLOSED[0])
            assert found == (native, {each["vlan"] for each in on_it if each["tagged"]})
