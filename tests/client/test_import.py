import csv
import io

import pytest

from tests.api.common import every_page
from tests.client.test_files import HEADER, SAMPLES
from tests.support.cli import Cli
from tests.support.lab import fresh_mac, fresh_name


def fleet(api):
    """All that is stored, but for what depends on the time or the URL."""
    left_out = {"created_at", "updated_at", "links", "ports", "portgroups", "states", "volume"}
    return {
        item["uuid"]: {key: value for key, value in item.items() if key not in left_out}
        for kind in ("nodes", "portgroups", "ports")
        for item in every_page(api, f"/v1/{kind}/detail", kind)
    }


def row(node, mac=None, bond="", physnet="physnet1", port_id=None):
    link = f"52:00:00:00:00:0a,sw1,{port_id or fresh_name('eth')}"
    return f"{node},{mac or fresh_mac()},{physnet},{link},{bond},true"


def sheet(*rows):
    return "\n".join([HEADER, *rows])


def test_the_samples_import_once_and_every_export_gives_the_same_fleet(start_service):
    service = start_service()
    api, cli = service.api, Cli(service.url)
    for sample in SAMPLES.iterdir():
        assert "Created" in cli.ok("import", sample)
        assert "Nothing to change" in cli.ok("import", sample)
    formula = {"op": "add", "path": "/description", "value": "=HYPERLINK(1)"}
    api.patch("/v1/nodes/a-1", [formula]).ok()
    api.put("/v1/nodes/a-2/network", {"managed": False}).ok()
    before = fleet(api)

    assert len(before) == 6 + 3 + 11
    assert {"a-1-bond0", "a-2-bond0"} <= {item["name"] for item in before.values()}
    assert api.get("/v1/nodes/d-1").ok()["driver"] == "ipmi"
    assert "hunter2" not in str(before) + service.log()
    for form in ("yaml", "json", "csv", "tsv"):
        exported = cli.ok("export", "-f", form)
        for node in api.get("/v1/nodes").ok()["nodes"]:
            api.delete(f"/v1/nodes/{node['uuid']}").ok()
        cli.ok("import", "-", input=exported)
        assert fleet(api) == before
        assert api.get("/v1/nodes/a-2/network").ok()["managed"] is False
    cells = [cell for line in csv.reader(io.StringIO(exported), delimiter="\t") for cell in line]
    assert "'=HYPERLINK(1)" in cells


def test_every_problem_is_named_and_nothing_changes(cli, lab, api):
    taken, good, mixed = fresh_mac(), fresh_name(), fresh_name()
    holder = lab.node()
    lab.port(holder, address=taken)
    many = [row(f"{good}-{number}") for number in range(400)]
    bad = [
        row(good, "52:54:00"),
        row(good, taken),
        row("no spaces"),
        row(mixed, bond="bond0"),
        row(mixed, bond="bond0", physnet="physnet2"),
    ]

    done = cli("import", "-", input=sheet(*many, *bad))

    assert done.returncode == 1
    problems = done.stderr.splitlines()
    assert [line.split(":")[1] for line in problems[:-1]] == ["402", "403", "404", "406"]
    causes = ["'52:54:00'", holder, "'no spaces'", "physnet2", "4 problems"]
    assert all(cause in line for cause, line in zip(causes, problems, strict=True))
    assert api.get(f"/v1/nodes/{good}-0").status == 404


def test_a_dry_run_and_an_interrupted_import(cli, api):
    name = fresh_name()
    rows = [row(f"{name}-{number // 2}") for number in range(6)]

    assert "Created: 3 nodes, 6 ports." in cli.ok("import", "--dry-run", "-", input=sheet(*rows))
    assert api.get(f"/v1/nodes/{name}-0").status == 404
    cli.ok("import", "-", input=sheet(*rows[:3]))
    assert "Created: 1 node, 3 ports." in cli.ok("import", "-", input=sheet(*rows))


def test_a_changed_cable_reaches_the_live_vif(cli, lab):
    name, mac, vif = fresh_name(), fresh_mac(), lab.vif()
    cli.ok("import", "--network-interface", "neutron", "-", input=sheet(row(name, mac)))
    lab.set_target(name, "tenant")
    lab.attach(name, vif).ok()

    assert "Updated: 1 port." in cli.ok("import", "-", input=sheet(row(name, mac, port_id="new")))

    assert lab.node_network(name, wait="ready")["state"] == "ready"
    (link,) = lab.neutron_port(vif)["binding:profile"]["local_link_information"]
    assert link["port_id"] == "new"


@pytest.mark.parametrize(
    "bad",
    [
        {"ports": [{"address": "52:54:00:00:00:01", "portgroup": 0}]},
        {"ports": [{"address": "52:54:00:00:00:01", "is_smartnic": True}]},
        {"name": "x", "driver": "unknown"},
        {},
        7,
    ],
)
def test_the_route_stores_all_or_nothing(api, bad):
    name = fresh_name()

    reply = api.post("/v1/inventory", {"nodes": [{"name": name}, bad]})

    assert reply.status == 400
    assert reply.error["faultstring"].startswith("nodes/1")
    assert api.get(f"/v1/nodes/{name}").status == 404
