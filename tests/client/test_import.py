import csv
import io
import json
import os
import subprocess

import pytest

from ironic_vif.client.inventory import rewiring
from tests.api.common import every_page
from tests.client.test_files import HEADER, SAMPLES
from tests.support import processes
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

    recabled = sheet(row(name, mac, port_id="new"))
    assert "Updated: 1 port." in cli.ok("import", "--yes", "-", input=recabled)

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


def test_an_old_driver_a_rack_and_a_switch_known_by_name(cli, lab, api):
    old, new = fresh_name(), fresh_name()
    lab.node(name=old, extra={"asset": 7})
    rows = [f"{name},{fresh_mac()},pxe_ssh,r4,leaf-a,{name}" for name in (old, new)]
    text = "\n".join(["hostname,mac,driver,rack,switch,switch port", *rows])

    done = cli("import", "--driver", "redfish", "-", input=text)

    assert (done.returncode, done.stderr.count("'ssh' is not enabled")) == (0, 2), done.stderr
    stored = [api.get(f"/v1/nodes/{name}").ok() for name in (old, new)]
    assert [(node["driver"], node["extra"]) for node in stored] == [
        ("fake-hardware", {"asset": 7, "rack": "r4"}),
        ("redfish", {"rack": "r4"}),
    ]
    assert lab.links(new) == [{"switch_info": "leaf-a", "port_id": new}]


def test_a_repeated_mac_is_one_problem(cli):
    mac = fresh_mac()

    done = cli("import", "-", input=sheet(row(fresh_name(), mac), row(fresh_name(), mac)))

    assert done.stderr.splitlines()[-1] == "Nothing was imported: - has 1 problem."


def test_a_new_mac_on_a_known_switch_port_replaces_the_old(cli, lab, api):
    name, (kept, old, new, more) = fresh_name(), (fresh_mac() for _ in range(4))

    def members(*pairs):
        rows = (row(name, mac, "bond0", port_id=f"{name}/{port}") for mac, port in pairs)
        cli.ok("import", "-", input=sheet(*rows))
        ports = api.get(f"/v1/portgroups/{name}-bond0/ports").ok()["ports"]
        return {port["address"]: port["uuid"] for port in ports}

    before = members((kept, 1), (old, 2))

    assert members((kept, 1), (new, 2)) == {kept: before[kept], new: before[old]}
    (entry,) = lab.history(node=name, action="inventory")
    assert (entry["port_uuid"], f"from {old} to {new}" in entry["reason"]) == (before[old], True)
    # The partitions of one NIC do share a switch port.
    assert members((new, 2), (more, 2)).keys() == {kept, new, more}


class LiveRack:
    def __init__(self, lab, count):
        self.lab, self.name = lab, fresh_name()
        self.macs = {f"{self.name}-{number}": fresh_mac() for number in range(count)}
        for number, (name, mac) in enumerate(self.macs.items()):
            node = lab.node(name=name)
            lab.port(node, address=mac, local_link_connection=self.link(number))
            lab.set_target(node, "tenant")
            lab.attach(node, lab.vif()).ok()

    def link(self, port):
        port_id = "fail" if port == "fail" else f"{self.name}/{port}"
        return {"switch_id": "52:00:00:00:00:0a", "switch_info": "sw1", "port_id": port_id}

    def sheet(self, *ports):
        pairs = zip(self.macs.items(), map(self.link, ports), strict=True)
        return sheet(*(row(*nic, port_id=link["port_id"]) for nic, link in pairs))

    def is_on(self, *ports):
        return [self.lab.links(node)[0] for node in self.macs] == list(map(self.link, ports))


def test_live_nodes_are_named_and_rewired_a_few_at_a_time(cli, lab):
    rack = LiveRack(lab, 4)
    first, _, third, fourth = rack.macs

    dry = cli("import", "--dry-run", "-", input=rack.sheet("a", 1, "c", "d"))
    assert f"3 live nodes: {first}, {third}, {fourth}." in dry.stderr
    refused = cli("import", "--no-interrupt", "-", input=rack.sheet("a", 1, 2, 3))
    assert (refused.returncode, f"-:2: Node {first}: Its traffic" in refused.stderr) == (1, True)
    assert rack.is_on(0, 1, 2, 3)

    stopped = cli(
        "import", "--yes", "--parallel", "2", "-", input=rack.sheet("fail", "b", "c", "d")
    )
    assert (stopped.returncode, "before 2 live nodes" in stopped.stderr) == (1, True)
    assert rack.is_on("fail", "b", 2, 3)

    # Those that swap their cables go together.
    cli.ok("import", "--yes", "--parallel", "1", "-", input=rack.sheet("fail", "b", 3, 2))
    for node in (third, fourth):
        assert lab.node_network(node, wait="ready")["state"] == "ready"
        assert lab.neutron.switch.carries(lab.links(node)[0]).untagged


def test_a_script_and_the_route_interrupt_no_node_unasked(cli, lab, api):
    rack, new = LiveRack(lab, 2), fresh_name()
    first, second = rack.macs

    done = cli("import", "-", input=f"{rack.sheet('a', 'b')}\n{row(new)}")
    ports = [{"address": rack.macs[second], "local_link_connection": rack.link("b")}]
    body = {"nodes": [{"name": new}, {"name": second, "ports": ports}]}
    reply = api.post("/v1/inventory", body)

    assert (done.returncode, f"2 live nodes: {first}, {second}." in done.stderr) == (1, True)
    assert "--yes" in done.stderr
    assert (reply.status, f"{second}, which needs interrupt=true" in reply.text) == (400, True)
    assert (rack.is_on(0, 1), api.get(f"/v1/nodes/{new}").status) == (True, 404)
    tried = api.post("/v1/inventory?dry_run=true", body).ok()
    assert ([each["name"] for each in tried["interrupted"]], tried["problems"]) == ([second], [])
    api.post("/v1/inventory?interrupt=true", body).ok()
    assert rack.is_on(0, "b")


def test_the_copy_of_an_observed_node_follows_without_consent(api, lab):
    node, vif = lab.node(network_interface="standalone"), fresh_name()
    held = [{"id": vif, "port_uuid": lab.port(node)}]
    api.put(f"/v1/nodes/{node}/network", {"managed": False, "target": "tenant", "vifs": held}).ok()
    assert lab.node_network(node, wait="ready")["vifs"][0]["state"] == "active"

    entry = {"uuid": node, "mirror": {"target": "none", "vifs": held}}

    assert api.post("/v1/inventory", {"nodes": [entry]}).ok()["interrupted"] == []
    assert lab.node_network(node)["target"] == "none"


def test_on_a_terminal_it_asks_first(cli, lab, tmp_path):
    rack = LiveRack(lab, 1)
    (tmp_path / "new.csv").write_text(rack.sheet("new"))
    argv = [processes.command("ironic-vif"), "import", tmp_path / "new.csv"]

    for answer, status, port in ((b"\n", 1, 0), (b"y\n", 0, "new")):
        ours, theirs = os.openpty()
        with open(ours, "r+b", 0) as keyboard, open(theirs, "r+b", 0) as terminal:
            keyboard.write(answer)
            streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
            done = subprocess.run(argv, env=cli.env, timeout=120, check=False, **streams)
        assert (done.returncode, rack.is_on(port)) == (status, True)


def test_a_node_is_rewired_no_earlier_than_the_one_whose_port_it_takes():
    def live(name, old, new):
        cables = [{"switch_info": "sw1", "port_id": port} for port in (old, new)]
        return rewiring.LiveNode(
            {"ports": [{"local_link_connection": cables[1]}]}, "", name, cables[:1]
        )

    moves = ["a12", "b23", "c34", "x78", "y87"]

    found = rewiring.groups([live(*move) for move in moves], 1)

    assert ["".join(node.label for node in group) for group in found] == ["c", "b", "xy", "a"]


@pytest.mark.parametrize(
    ("kind", "field"),
    [("nodes", "name"), ("ports", "name"), ("portgroups", "name"), ("portgroups", "address")],
)
def test_two_records_that_change_to_one_value_are_a_problem(api, lab, kind, field):
    value, entries = fresh_mac() if field == "address" else fresh_name(), []
    for node in (lab.node(), lab.node()):
        port = api.get(f"/v1/ports/{lab.port(node)}").ok()
        changed = {
            "nodes": {field: value},
            "ports": {"ports": [{"address": port["address"], field: value}]},
            "portgroups": {"portgroups": [{"uuid": lab.group(node), field: value}]},
        }
        entries.append({"uuid": node, **changed[kind]})

    tried = api.post("/v1/inventory?dry_run=true", {"nodes": entries}).ok()

    assert [each["message"] for each in tried["problems"]] == [
        f"The {field} {value} is given twice."
    ]
    assert api.post("/v1/inventory", {"nodes": entries}).status == 400


def test_two_copies_that_hold_one_vif_are_refused(api, lab):
    vif, entries = fresh_name(), []
    for node in (lab.node(network_interface="standalone") for _ in range(2)):
        api.put(f"/v1/nodes/{node}/network", {"managed": False}).ok()
        held = [{"id": vif, "port_uuid": lab.port(node)}]
        entries.append({"uuid": node, "mirror": {"target": "none", "vifs": held}})

    assert api.post("/v1/inventory", {"nodes": entries}).status == 409
    assert [lab.vifs(each["uuid"]) for each in entries] == [[], []]


def test_a_node_is_not_handed_over_from_the_service_itself(api, lab, tmp_path):
    node = lab.node(network_interface="standalone")
    lab.port(node)
    vifs = [{"id": fresh_name(), "vlan": vlan, "tagged": vlan > 100} for vlan in (100, 200)]
    api.put(f"/v1/nodes/{node}/network", {"vifs": vifs}).ok()
    cloud = {"auth_type": "none", "baremetal_endpoint_override": api.url}
    (tmp_path / "clouds.yaml").write_text(json.dumps({"clouds": {"old": cloud}}))
    cli = Cli(api.url, OS_CLIENT_CONFIG_FILE=str(tmp_path / "clouds.yaml"))
    cli.ok("hand-back", node)

    done = cli("hand-over", "--from-cloud", "old", node)

    assert sorted(lab.vifs(node)) == sorted(vif["id"] for vif in vifs)
    assert (done.returncode, "not to an Ironic" in done.stderr) == (1, True)
