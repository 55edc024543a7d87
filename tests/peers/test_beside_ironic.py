"""Nova talks to a real Ironic, whose plug-in hands the network to the service."""

import concurrent.futures
import copy
import os

import pytest
import yaml

from tests.api.common import provision, replace
from tests.manual import steps
from tests.support import processes
from tests.support.cli import Cli
from tests.support.http import eventually
from tests.support.lab import Lab, fresh_mac, fresh_name
from tests.support.peers.ironic import with_plugin
from tests.support.peers.nova import NovaError

PLUGIN = {"driver": "ironic-vif-lab", "network_interface": "ironic-vif"}
STOCK = {"driver": "lab", "network_interface": "neutron"}


@pytest.fixture(scope="module")
def service(deploy):
    with deploy({"DEFAULT": {"enabled_hardware_types": "lab,manual-management"}}) as running:
        yield running


@pytest.fixture(scope="module")
def ironic(service, neutron, relay):
    with (
        with_plugin(neutron.client_config(), service.url) as running,
        relay.leading_to(running.url, events_to=service.url),
    ):
        running.lab = Lab(running.api, neutron)
        yield running
        # Ironic only logs a sweep that crashes, and most tests would pass without one.
        assert "Failed to call periodic 'ironic_vif" not in running.log()


@pytest.fixture
def cli(service, ironic, tmp_path):
    cloud = {"auth_type": "none", "baremetal_endpoint_override": ironic.url}
    (tmp_path / "clouds.yaml").write_text(yaml.dump({"clouds": {"old": cloud}}))
    return Cli(service.url, OS_CLIENT_CONFIG_FILE=str(tmp_path / "clouds.yaml"))


@pytest.fixture
def enrol(ironic, neutron):
    def make(*switch_ports, kind=PLUGIN, bond=False, name=None):
        theirs = ironic.lab
        node = theirs.node(name=name or fresh_name(), **kind)
        for port_id in switch_ports:
            link = theirs.link(port_id=port_id)
            theirs.port(node, local_link_connection=link, pxe_enabled=port_id == switch_ports[0])
        if bond:
            theirs.group(node, members=2, mode="802.3ad")
        provision(ironic.api, node, "manage")
        reach(ironic, node, "manageable")
        provision(ironic.api, node, "provide")
        reach(ironic, node, "available")
        ironic.api.put(f"/v1/nodes/{node}/states/power", {"target": "power off"}).ok()
        reach(ironic, node, "available")
        neutron.wait_for_agent(node)
        return node

    return make


def reach(ironic, node, state):
    def arrived():
        now = ironic.api.get(f"/v1/nodes/{node}").ok()
        assert (now["provision_state"], now["reservation"]) == (state, None), now["last_error"]
        return now

    return eventually(arrived, 60)


def deployed(nova, ironic, node, *vifs):
    # Ironic makes the instance's project the node's lessee, which the audit holds ports to.
    instance = nova.instance(ironic.url, node, ironic.lab.neutron_port(vifs[0])["project_id"])
    instance.prepare_for_spawn()
    instance.prepare_networks(*vifs)
    instance.spawn(*vifs)
    reach(ironic, node, "active")
    return instance


def switch(ironic, node, kind):
    path = f"/v1/nodes/{node}"
    eventually(lambda: ironic.api.put(f"{path}/maintenance", {}).status == 202)
    changes = [replace(f"/{field}", value) for field, value in kind.items()]
    eventually(lambda: ironic.api.patch(path, changes).ok())
    eventually(lambda: ironic.api.delete(f"{path}/maintenance").status == 202)


@pytest.mark.ci
def test_an_instances_life_goes_through_the_service(lab, nova, ironic, enrol):
    node, first, second = enrol("eth0", bond=True), lab.vif(), lab.vif()

    instance = deployed(nova, ironic, node, first)
    instance.attach_interface(second)

    moves = [entry["state"] for entry in lab.history(node=node, action="target")]
    assert moves == ["provisioning", "none", "tenant"]
    assert [lab.vif_state(vif) for vif in (first, second)] == ["active", "active"]
    assert [port["status"] for port in lab.neutron_ports(host=node)] == ["ACTIVE", "ACTIVE"]
    links = {link.get("vif_id"): link for link in instance.network_metadata(first, second)["links"]}
    assert (links[first]["type"], links[second]["type"]) == ("bond", "phy")
    booted = ironic.api.get(f"/v1/nodes/{node}").ok()["driver_internal_info"]["network_data"]
    served = {e["vif"] for e in lab.history(node=node) if e["purpose"] == "provisioning"}
    assert {link["vif_id"] for link in booted["links"]} == served - {None}
    assert booted["networks"][0]["ip_address"].startswith("10.0.")

    instance.detach_interface(second)
    lab.assert_unbound(second)
    instance.destroy(first)
    reach(ironic, node, "available")

    lab.assert_unbound(first)
    assert ironic.lab.vifs(node) == lab.neutron_ports(device_id=node) == []
    eventually(lambda: ironic.api.delete(f"/v1/nodes/{node}").status == 204)
    eventually(lambda: lab.api.get(f"/v1/nodes/{node}").status == 404)


def test_four_attaches_at_once_all_end_attached(lab, nova, ironic, enrol):
    node = enrol("eth0", *(f"slow:1:{number}" for number in range(4)))
    first, *vifs = (lab.vif() for _ in range(5))
    instance = deployed(nova, ironic, node, first)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(instance.attach_interface, vifs))

    assert sorted(ironic.lab.vifs(node)) == sorted(lab.vifs(node)) == sorted([first, *vifs])
    assert [port["status"] for port in lab.neutron_ports(host=node)] == 5 * ["ACTIVE"]
    assert ironic.lab.attach(node, first).status == 409


def test_a_refused_binding_fails_the_deploy(lab, nova, ironic, enrol):
    node = enrol("fail")

    with pytest.raises(NovaError, match="could not bind"):
        deployed(nova, ironic, node, lab.vif())

    reach(ironic, node, "deploy failed")
    assert lab.neutron_ports(device_id=node) == []


class TestIronicsSettings:
    """The same deployment with stock Ironic and with the plug-in."""

    COMPARED = ("network_id", "security_groups", "binding:vnic_type", "device_owner")

    @pytest.fixture
    def configure(self, ironic, neutron):
        before = copy.deepcopy(ironic.config)
        yield lambda **sections: ironic.restart(sections)
        ironic.config = before
        ironic.restart()

    @pytest.fixture
    def deploy_both(self, lab, nova, ironic, enrol):
        def summary(port):
            links = port["binding:profile"].get("local_link_information", [])
            return {
                **{key: port[key] for key in self.COMPARED},
                "addresses": len(port["fixed_ips"]),
                "switch_ports": [link["port_id"] for link in links],
                "vif_type": port["binding:vif_type"],
            }

        def deploy(kind, switch_ports, **fields):
            node, vif = enrol(*switch_ports, kind={**kind, **fields}), lab.vif()
            deployed(nova, ironic, node, vif)
            seen = ironic.api.get(f"/v1/nodes/{node}").ok()["driver_internal_info"]["service_ports"]
            ports = sorted(map(summary, seen), key=lambda each: each["switch_ports"])
            return [*ports, summary(lab.neutron_port(vif))]

        def both(*switch_ports, **fields):
            stock = deploy(STOCK, switch_ports, **fields)
            assert deploy(PLUGIN, switch_ports, **fields) == stock
            return stock

        return both

    def test_groups_addresses_and_all_ports(self, lab, neutron, configure, deploy_both):
        made = neutron.api.post("/v2.0/security-groups", {"security_group": {"name": "boot"}})
        group, network = made.ok()["security_group"]["id"], lab.network()
        stateful = dict.fromkeys(("ipv6_address_mode", "ipv6_ra_mode"), "dhcpv6-stateful")
        lab.subnet(network, "2001:db8:5::/64", ip_version=6, **stateful)
        configure(
            neutron={
                "provisioning_network": network,
                "provisioning_network_security_groups": group,
                "dhcpv6_stateful_address_count": 3,
                "add_all_ports": True,
            }
        )

        pxe, other, _ = deploy_both("eth0", "eth1")

        assert (pxe["security_groups"], pxe["addresses"], other["addresses"]) == ([group], 3, 0)

    def test_virtual_media_uses_all_ports(self, deploy_both):
        assert len(deploy_both("eth0", "eth1")) == 2
        assert len(deploy_both("eth0", "eth1", boot_interface="lab-media")) == 3

    def test_a_failed_binding_may_be_ignored(self, configure, deploy_both):
        configure(neutron={"fail_on_port_binding_failure": False})

        assert [port["vif_type"] for port in deploy_both("fail")] == ["binding_failed"] * 2

    @pytest.mark.parametrize("kind", [STOCK, PLUGIN], ids=["stock", "plugin"])
    def test_a_smart_nics_agent_is_awaited(self, lab, nova, ironic, enrol, configure, kind):
        configure(agent={"neutron_agent_max_attempts": 2, "neutron_agent_status_retry_interval": 1})
        node, host = enrol("eth0", kind=kind), fresh_name("nic")
        (port,) = ironic.api.get(f"/v1/nodes/{node}/ports").ok()["ports"]
        link = {"hostname": host, "port_id": "rep0"}
        changes = [replace("/is_smartnic", True), replace("/local_link_connection", link)]
        ironic.api.put(f"/v1/nodes/{node}/maintenance", {}).ok()
        eventually(lambda: ironic.api.patch(f"/v1/ports/{port['uuid']}", changes).ok())
        eventually(lambda: ironic.api.delete(f"/v1/nodes/{node}/maintenance").ok() or True)

        with pytest.raises(NovaError, match=f"Agent on host {host} failed to reach state up"):
            deployed(nova, ironic, node, lab.vif())

        assert lab.neutron_ports(host=host) == []


@pytest.mark.ci
def test_a_shipped_hardware_type_follows_its_ports(lab, ironic, enrol):
    node = enrol("eth0", kind={**PLUGIN, "driver": "ironic-vif-manual-management"})
    (port,), vif, mac = (
        ironic.api.get(f"/v1/nodes/{node}/ports").ok()["ports"],
        lab.vif(),
        fresh_mac(),
    )

    ironic.lab.attach(node, vif).ok()
    eventually(
        lambda: ironic.api.patch(f"/v1/ports/{port['uuid']}", [replace("/address", mac)]).ok()
    )

    assert lab.neutron_port(vif)["mac_address"] == mac
    assert lab.api.get(f"/v1/vifs/{vif}").ok()["port_uuid"] == port["uuid"]
    assert ironic.lab.attach(node, lab.vif()).status == 400
    lab.neutron.api.delete(f"/v2.0/ports/{vif}").ok()
    eventually(lambda: ironic.lab.vifs(node) == [])


def test_loading_the_plugin_loads_none_of_the_service(ironic):
    script = (
        "import sys, ironic.command, ironic.conf, ironic_vif.ironic_plugin.middleware\n"
        "from ironic_vif.ironic_plugin import hardware\n"
        "for kind in hardware.Redfish, hardware.Ipmi:\n"
        "    print(kind().supported_network_interfaces[0].__name__)\n"
        "print(*sorted({m.split('.')[1] for m in sys.modules if m.startswith('ironic_vif.')}))"
    )

    output = processes.run(ironic.home / "bin" / "python", "-c", script)

    assert output.split() == ["IronicVifNetwork"] * 2 + ["client", "ironic_plugin", "model"]


def test_a_live_fleet_is_adopted_and_handed_back_with_no_write(lab, nova, ironic, enrol, cli):
    nodes = [enrol("eth0", kind=STOCK, bond=bond) for bond in (True, False)]
    vifs = [lab.vif() for _ in nodes]
    instances = [deployed(nova, ironic, *pair) for pair in zip(nodes, vifs, strict=True)]
    eventually(lambda: all(lab.neutron_port(vif)["status"] == "ACTIVE" for vif in vifs))
    before = list(map(lab.neutron_port, vifs))

    cli.ok("import", "--from-cloud", "old")
    assert "Nothing to change" in cli.ok("import", "--from-cloud", "old")
    eventually(lambda: list(map(lab.vif_state, vifs)) == ["active", "active"])
    assert lab.detach(nodes[0], vifs[0]).error["code"] == "node_observed"
    cli.ok("hand-over", "--from-cloud", "old", *nodes)
    for node in nodes:
        switch(ironic, node, PLUGIN)
        eventually(
            lambda n=node: "ironic_vif_plugin" in lab.api.get(f"/v1/nodes/{n}").ok()["extra"]
        )
        network = lab.node_network(node)
        assert (network["managed"], network["target"], network["state"]) == (
            True,
            "tenant",
            "ready",
        )
        cli.ok("audit", node)
    for node in nodes:
        switch(ironic, node, STOCK)
    cli.ok("hand-back", *nodes)

    assert list(map(lab.neutron_port, vifs)) == before
    assert [ironic.lab.vifs(node) for node in nodes] == [[vif] for vif in vifs]
    instances[0].destroy(vifs[0])
    assert lab.neutron_port(vifs[0])["binding:vif_type"] == "unbound"


def test_the_manuals_commands(lab, ironic, enrol, clients, tmp_path):
    node = enrol("eth0", kind=STOCK, name="n1")
    urls = {
        "baremetal_endpoint_override": ironic.url,
        "baremetal_vif_endpoint_override": lab.api.url,
    }
    cloud = {"auth_type": "none", **urls}
    (tmp_path / "clouds.yaml").write_text(yaml.dump({"clouds": {"prod": cloud}}))
    env = {"PATH": f"{clients}{os.pathsep}{os.environ['PATH']}", "OS_CLOUD": "prod"}

    for heading, kind in [
        ("1. Observe", STOCK),
        ("4. Hand over one node, then the rest", PLUGIN),
        ("5. Go back", STOCK),
    ]:
        (commands,) = steps.blocks("beside-ironic", heading)
        for command in commands:
            done = processes.attempt(
                "sh", "-c", command.replace("redfish", "lab"), env=env, cwd=tmp_path
            )
            # The audit covers what other tests have left too.
            assert done.returncode in ((0, 4) if "audit" in command else (0,)), done.stderr

        theirs = ironic.api.get(f"/v1/nodes/{node}").ok()
        assert theirs | kind | {"maintenance": False} == theirs
        assert lab.node_network(node)["managed"] == (kind is PLUGIN)


def test_a_node_in_a_passing_state_is_not_handed_over(lab, ironic, enrol, cli):
    node = enrol("eth0", kind=STOCK)
    provision(ironic.api, node, "active")
    reach(ironic, node, "deploy failed")

    done = cli("hand-over", "--from-cloud", "old", node)

    assert (done.returncode, "deploy failed" in done.stderr) == (1, True)
    assert lab.api.get(f"/v1/nodes/{node}").status == 404


def test_the_audit_finds_what_ironics_failed_detach_left(lab, nova, neutron, ironic, enrol, cli):
    node, vif = enrol("eth0", kind=STOCK), lab.vif()
    deployed(nova, ironic, node, vif)
    cli.ok("import", "--from-cloud", "old")
    cli.ok("audit", node)

    ironic.restart({"neutron": {"endpoint_override": f"http://127.0.0.1:{processes.free_port()}"}})
    try:
        assert ironic.lab.detach(node, vif).status == 500
    finally:
        ironic.restart(neutron.client_config())
    assert ironic.lab.vifs(node) == []
    cli.ok("import", "--from-cloud", "old")

    (finding,) = cli.rows("audit", node)
    assert (finding["kind"], finding["vif"], finding["repair"]) == ("unrecorded_binding", vif, None)
    assert lab.neutron_port(vif)["binding:host_id"] == node
