"""The client's commands, run by a shell as the manual's pages show them."""

import json
import os
import subprocess
import sys

import pytest
import yaml

from tests.manual import steps
from tests.support import processes
from tests.support.cli import Cli
from tests.support.fake_switch import FakeSwitch
from tests.support.http import eventually
from tests.support.switch_nodes import node_on

pytestmark = pytest.mark.slow

CABLING = """\
node,rack,mac,switch,switch port
r1-01,r1,52:54:00:00:01:01,leaf3a,Ethernet1/1
r1-02,r1,52:54:00:00:01:02,leaf3a,Ethernet1/2
r1-07,r1,52:54:00:00:01:07,leaf3a,Ethernet1/7
r2-07,r2,52:54:00:00:02:07,leaf3a,Ethernet1/17
"""
NODES = ("r1-01", "r1-02", "r1-07", "r2-07")


class Site:
    def __init__(self, service, directory):
        self.lab, self.neutron, self.directory = service.lab, service.neutron, directory
        self.cli = Cli(service.url, OS_NETWORK_ENDPOINT_OVERRIDE=service.neutron.url)
        path = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"
        self.env = {**self.cli.env, "PATH": path}
        (directory / "cabling.csv").write_text(CABLING)
        self.blue = self.lab.network(name="blue")
        self.lab.subnet(self.blue, gateway_ip="192.0.2.1")
        self.lab.network(name="storage", **{"provider:segmentation_id": 200})
        address = [{"ip_address": "192.0.2.17"}]
        self.web = self.lab.vif(name="web-1", network_id=self.blue, fixed_ips=address)

    def follow(self, page, heading):
        """Run the section's first example. Gives each command's output."""
        block = steps.blocks(page, heading)[0]
        return [steps.run([each], env=self.env, cwd=self.directory) for each in block]

    def enrol(self):
        self.cli.ok("import", "-", "--network-interface", "neutron", input=CABLING)

    def go_live(self, node):
        self.lab.attach(node, self.web if node == "r1-01" else self.lab.vif()).ok()
        self.lab.set_target(node, "tenant")


@pytest.fixture
def site(start_service, tmp_path):
    with FakeSwitch("lab") as switch:
        switch.set("p1", 999)
        config = {"conductor": {"sweep_interval": 0.5}, **switch.section()}
        made = Site(start_service(config, env=switch.env), tmp_path)
        made.switch = switch
        yield made


def named(output):
    return [node for node in NODES if node in output]


def test_import_and_export(site):
    dry_run, _, _ = site.follow("inventory", "Import and export")

    assert "4 nodes" in dry_run
    nodes = site.lab.api.get("/v1/nodes/detail").ok()["nodes"]
    assert {each["name"]: each["network_interface"] for each in nodes} == dict.fromkeys(
        NODES, "neutron"
    )
    assert "Nothing to change" in site.cli.ok("import", site.directory / "fleet.csv")


def test_changing_live_nodes(site):
    site.enrol()
    for node in NODES[:2]:
        site.go_live(node)
    (site.directory / "cabling.csv").write_text(CABLING.replace("Ethernet1", "Ethernet2"))
    [(command, shown)] = steps.session("inventory", "Changing live nodes")

    ours, theirs = os.openpty()
    with open(ours, "r+b", 0) as screen, open(theirs, "r+b", 0) as terminal:
        screen.write(b"\n")
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        options = {"env": site.env, "cwd": site.directory, "timeout": 120, **streams}
        subprocess.run(["sh", "-c", command], check=False, **options)
        printed = screen.read(10_000).decode()

    assert " ".join(shown.split()) in " ".join(printed.split())
    assert site.lab.links("r1-01")[0]["port_id"] == "Ethernet1/1"


def test_selecting_attaching_waiting_and_searching(site):
    lab = site.lab
    site.enrol()
    node_on(lab, site.switch, "p1", name="lab-1")

    site.follow("client", "Attaching")
    attached = {each["node_name"]: each for each in lab.api.get("/v1/vifs").ok()["vifs"]}
    assert attached["r1-01"]["id"] == site.web
    assert attached["r1-02"]["network"]["name"] == "blue"
    parent = f"/v1/vifs/{attached['r1-02']['id']}"
    assert [each["vlan"] for each in eventually(lambda: lab.api.get(parent).ok()["subports"])] == [
        200
    ]
    assert site.switch.vlans("p1")[1] == {200}

    by_address, by_cable, by_vlan = site.follow("client", "Searching")
    assert (named(by_address), named(by_cable), named(by_vlan)) == (["r1-01"], ["r1-01"], ["r1-02"])

    lease = [{"op": "add", "path": "/lessee", "value": "5f0c"}]
    lab.api.patch("/v1/nodes/r1-02", lease).ok()
    _, listed = site.follow("client", "Selecting nodes")
    assert {lab.node_network(node)["target"] for node in NODES} == {"cleaning"}
    assert named(listed) == ["r1-02"]

    for node in NODES[:3]:
        while len(lab.vifs(node)) < 2:
            lab.port(lab.api.get(f"/v1/nodes/{node}").ok()["uuid"])
            lab.attach(node, lab.vif()).ok()
        lab.set_target(node, "tenant", wait=False)
    site.follow("client", "Waiting")
    networks = [lab.node_network(node) for node in NODES[:3]]
    assert {(each["target"], each["state"]) for each in networks} == {("tenant", "ready")}


def test_tenant_networks(site):
    for name in ("lab-1", "gw-1"):
        node_on(site.lab, site.switch, site.switch.add_port(), name=name)

    *_, shown = site.follow("tenant-networks", "Make and use a network")
    site.follow("tenant-networks", "Your own router or DHCP server")

    assert "lab-1 lab-1-private, 10.0.0.10" in shown
    config = site.cli.ok("network-config", "gw-1", "--netplan")
    assert ("10.0.0.1/24" in config, "10.1.0.1/24" in config, "via" in config) == (
        True,
        True,
        False,
    )


def test_one_file_sets_up_a_tenant(site):
    node_on(site.lab, site.switch, "p1", name="lab-1")

    site.cli.ok("apply", processes.PROJECT_ROOT / "doc/source/examples/tenant.yaml")

    private, storage = (each["vlan"] for each in site.cli.rows("network", "list"))
    assert site.switch.vlans("p1") == (private, {storage})


def test_network_config(site):
    site.enrol()
    site.go_live("r1-01")

    site.follow("network-config", "Network config for a server")

    network_data = json.loads((site.directory / "network_data.json").read_text())
    assert network_data["links"][0]["ethernet_mac_address"] == "52:54:00:00:01:01"
    netplan = yaml.safe_load((site.directory / "50-network.yaml").read_text())
    [nic] = netplan["network"]["ethernets"].values()
    assert nic["match"]["macaddress"] == "52:54:00:00:01:01"


def test_audit_and_repair(site):
    site.enrol()
    stale = site.lab.vif(mac_address="52:54:00:00:01:07")
    [audit, repair], *_ = steps.blocks("audit", "Audit and repair")

    found = processes.attempt("sh", "-c", audit, env=site.env)
    plan = steps.run([repair], env=site.env)

    assert (found.returncode, named(found.stdout)) == (4, ["r1-07"])
    assert stale in plan
    assert site.lab.neutron_port(stale)["mac_address"] == "52:54:00:00:01:07"


def test_the_statuses_of_an_attach_in_the_openapi_document(api):
    [(_, shown)] = steps.session("api", "The OpenAPI document")
    attach = api.get("/openapi.json").ok()["paths"]["/v1/nodes/{node}/vifs"]["post"]

    assert sorted(attach["responses"]) == json.loads(shown.splitlines()[-1])
