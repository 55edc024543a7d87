"""The stock command line and SDK, at their default and their latest versions."""

import json

import openstack
import pytest

from tests.support import processes
from tests.support.http import LATEST
from tests.support.lab import fresh_mac, fresh_name


@pytest.fixture(scope="module", params=["noauth", "keystone"])
def service(request, deploy, keystone):
    secure = request.param == "keystone"
    with deploy(secure=secure) as running:
        if secure:
            admin = {k: v for k, v in keystone.admin.items() if not k.startswith("project")}
            running.cloud = {**admin, "system_scope": "all"}
        else:
            running.cloud = {"auth_type": "none", "endpoint": running.url}
        yield running


@pytest.mark.parametrize(
    ("service", "version"), [("noauth", None), ("keystone", "latest")], indirect=["service"]
)
def test_openstack_baremetal(service, lab, clients, version):
    settings = {**service.cloud, "baremetal_api_version": version}
    env = {f"OS_{key.upper()}": value for key, value in settings.items() if value}

    def run(words):
        return processes.run(clients / "openstack", "baremetal", *words.split(), env=env)

    def show(words):
        return json.loads(run(f"{words} -f json"))

    name, mac, vif = fresh_name(), fresh_mac(), lab.vif()
    node = show(f"node create --driver fake-hardware --name {name} --network-interface neutron")
    group = show(f"port group create --node {node['uuid']} --address {mac} --mode 802.3ad")
    port = show(
        f"port create {fresh_mac()} --node {node['uuid']} --port-group {group['uuid']} "
        f"--local-link-connection switch_id={fresh_mac()} --local-link-connection port_id=eth0"
    )
    assert [item["uuid"] for item in show(f"port list --long --node {name}")] == [port["uuid"]]

    run(f"node vif attach {name} {vif}")
    assert [item["id"] for item in show(f"node vif list {name}")] == [vif]
    assert lab.neutron_port(vif)["mac_address"] == mac

    run(f"node vif detach {name} {vif}")
    assert lab.vifs(name) == []
    lab.assert_unbound(vif)
    assert node["uuid"] in [item["uuid"] for item in show("node list --long")]


@pytest.mark.parametrize(
    "version", [{}, {"baremetal_default_microversion": LATEST}], ids=["default", "latest"]
)
def test_openstacksdk(service, lab, version):
    cloud = openstack.connect(
        load_yaml_config=False, load_envvars=False, **service.cloud, **version
    )
    baremetal, vif = cloud.baremetal, lab.vif()
    node = baremetal.create_node(
        name=fresh_name(), driver="fake-hardware", network_interface="neutron"
    )
    group = baremetal.create_port_group(node_id=node.id, address=fresh_mac())
    port = baremetal.create_port(
        node_id=node.id, address=fresh_mac(), local_link_connection=lab.link()
    )
    baremetal.update_port(port, port_group_id=group.id)
    assert [p.port_group_id for p in baremetal.ports(details=True, node=node.id)] == [group.id]
    assert baremetal.update_node(node, extra={"rack": 7}).extra == {"rack": 7}
    assert node.id in [listed.id for listed in baremetal.nodes(details=True, limit=1)]
    for verb, state in [("manage", "manageable"), ("provide", "available")]:
        moved = baremetal.set_node_provision_state(node, verb, wait=True, timeout=60)
        assert moved.provision_state == state

    baremetal.attach_vif_to_node(node, vif)
    assert baremetal.list_node_vifs(node) == [vif]
    assert baremetal.get_port_group(group).internal_info["tenant_vif_port_id"] == vif
    assert baremetal.detach_vif_from_node(node, vif) is True
    assert baremetal.detach_vif_from_node(node, vif) is False
    lab.assert_unbound(vif)

    baremetal.delete_node(node)
    assert baremetal.find_node(node.name) is None
    cloud.close()
