from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api.common import add, new_id, provision, remove, replace
from tests.support.lab import fresh_name


@pytest.fixture
def path(lab):
    return f"/v1/nodes/{lab.node(network_interface='noop')}"


def test_a_node_reads_back_as_it_was_given(api):
    given = {
        "uuid": new_id(),
        "name": fresh_name(),
        "driver": "redfish",
        "deploy_interface": "direct",
        "description": "Räck 7 🛠 ",
        "extra": {"a": [1, 1.5, True, None, {"é": 2**70}]},
        "network_data": {"links": []},
        "shard": "s1",
        "instance_name": "web",
    }
    created = api.post("/v1/nodes", {**given, "conductor_group": "East"})

    assert created.status == 201
    assert api.get(created.headers["Location"]).ok() == created.json
    assert created.json == {**created.json, **given, "conductor_group": "east"}
    assert created.json["power_state"] is None
    assert api.get(created.json["links"][1]["href"]).ok()["uuid"] == given["uuid"]
    assert api.get(f"/v1/nodes/{given['uuid'].upper().replace('-', '')}").status == 200


def test_names_differ_by_case(api, lab):
    name = fresh_name("abc")
    lower, upper = lab.node(name=name), lab.node(name=name.upper())

    assert api.get(f"/v1/nodes/{name}").ok()["uuid"] == lower
    assert api.get(f"/v1/nodes/{name.upper()}").ok()["uuid"] == upper


@pytest.mark.parametrize("name", ["detail", "states", "..", "a b", "", "x" * 256, "0" * 32, "a\n"])
def test_a_name_that_no_url_could_reach_is_refused(api, name):
    assert api.post("/v1/nodes", {"driver": "ipmi", "name": name}).status == 400


def test_a_name_may_end_in_json(api, lab):
    name = f"{fresh_name()}.json"
    node = lab.node(name=name)

    for version in ("1.90", "1.91"):
        assert api.get(f"/v1/nodes/{name}", version=version).ok()["uuid"] == node


def test_secrets_are_neither_stored_nor_logged(api, lab, service):
    secret = fresh_name("hunter")
    info = {
        "ipmi_password": secret,
        "snmp_auth_key": secret,
        "nested": [{"token": secret}],
        "redfish_address": f"https://root:{secret}@bmc.example/redfish",
        "idrac_address": f"https://root:a/{secret}@bmc.example/redfish",
        "deploy_kernel": f"https://swift.example/k?temp_url_sig={secret}&temp_url_expires=1",
        "kernel_append_params": f'nofb rootpwd="{secret}" quiet',
        "ipmi_username": "root",
    }
    path = f"/v1/nodes/{lab.node(driver_info=info)}"
    patch = [
        add("/instance_info", {"configdrive": secret, "root_gb": 10}),
        replace("/driver_info/ipmi_password", secret),
        remove("/driver_info/snmp_auth_key"),
    ]
    node = api.patch(path, patch).ok()

    assert node["instance_info"] == {"root_gb": 10}
    assert node["driver_info"] == {
        "nested": [{}],
        "redfish_address": "https://bmc.example/redfish",
        "idrac_address": "https://bmc.example/redfish",
        "deploy_kernel": "https://swift.example/k?temp_url_expires=1",
        "kernel_append_params": "nofb quiet",
        "ipmi_username": "root",
    }
    assert secret not in service.log()


def test_concurrent_patches_lose_nothing(api, path):
    def put(number):
        api.patch(path, [add(f"/extra/k{number}", number)]).ok()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(put, range(32)))

    assert api.get(path).ok()["extra"] == {f"k{number}": number for number in range(32)}


def test_only_one_of_many_rivals_gets_the_node(api, path):
    def claim(_):
        return api.patch(path, [add("/instance_uuid", new_id())]).status

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(claim, range(8))) == [200] + [409] * 7


@pytest.mark.parametrize(
    "bad",
    [
        remove("/extra/absent"),
        remove("/driver"),
        replace("/driver", "nonesuch"),
        replace("/uuid", "2f1b3c1e-0000-4000-8000-000000000000"),
        add("/chassis_uuid", "2f1b3c1e-0000-4000-8000-000000000000"),
        add("/provision_state", "active"),
        add("/driver/0", "x"),
        add("/protected_reason", "why"),
        {"op": "add", "path": "/name"},
        {"op": "move", "path": "/name", "from": "/owner"},
    ],
)
def test_a_patch_with_one_bad_step_changes_nothing(api, path, bad):
    before = api.get(path).ok()

    assert api.patch(path, [add("/extra/a", 1), bad]).status == 400
    assert api.get(path).ok() == before


def test_a_patch_tells_true_from_one_and_reads_escaped_keys(api, path):
    api.patch(path, [add("/extra/a~1b", 1)]).ok()

    assert api.patch(path, [replace("/extra/a~1b", True)]).ok()["extra"]["a/b"] is True
    assert api.patch(path, [remove("/extra")]).ok()["extra"] == {}


def test_reset_interfaces_clears_the_labels(api, path):
    api.patch(path, [add("/boot_interface", "pxe")]).ok()
    reset = f"{path}?reset_interfaces=true"

    assert api.patch(reset, [add("/extra/a", 1)]).status == 400
    assert api.patch(reset, [replace("/driver", "ipmi")]).ok()["boot_interface"] is None


def test_an_active_node_is_guarded(api, lab):
    node = lab.node(network_interface="noop", resource_class="gold")
    path = f"/v1/nodes/{node}"
    assert api.patch(path, [add("/protected", True)]).status == 409
    provision(api, node, "manage", "provide", "active")

    assert api.delete(path).status == 409
    for field in ("resource_class", "boot_interface"):
        assert api.patch(path, [add(f"/{field}", "other")]).status == 409
    api.patch(path, [add("/protected", True), add("/protected_reason", "mine")]).ok()
    api.put(f"{path}/maintenance", {"reason": "fan"}).ok()
    assert api.get(path).ok()["maintenance_reason"] == "fan"
    assert api.delete(path).error["code"] == "node_protected"
    assert api.patch(path, [add("/protected", False)]).ok()["protected_reason"] is None
    assert api.delete(path).status == 204
    assert api.get(path).status == 404


def test_the_interface_stays_while_a_vif_is_attached(api, lab):
    node, vif = lab.node(), lab.vif()
    lab.port(node)
    lab.attach(node, vif).ok()
    patch = [replace("/network_interface", "noop")]

    assert api.patch(f"/v1/nodes/{node}", patch).status == 409
    lab.detach(node, vif).ok()
    assert api.patch(f"/v1/nodes/{node}", patch).ok()["network_interface"] == "noop"


@pytest.mark.parametrize("target", ["tenant", "provisioning"])
def test_deleting_a_node_leaves_nothing_in_neutron(api, lab, target):
    node, vif = lab.node(), lab.vif()
    lab.port(node)
    lab.attach(node, vif).ok()
    lab.set_target(node, target)
    assert lab.neutron_ports(host=node)

    assert api.delete(f"/v1/nodes/{node}").status == 204
    assert lab.neutron_ports(host=node) == []
    assert lab.history(node=node)[-1]["action"] == "node_deleted"


def test_children(api, lab):
    tag = fresh_name()
    parent = lab.node(resource_class=tag, name=tag)
    child = lab.node(resource_class=tag, parent_node=tag)

    def listed(more=""):
        return [n["uuid"] for n in api.get(f"/v1/nodes?resource_class={tag}{more}").ok()["nodes"]]

    assert api.get(f"/v1/nodes/{parent}/children").ok()["children"] == [child]
    assert listed() == [parent]
    assert listed("&include_children=true") == [parent, child]
    assert listed(f"&parent_node={parent}") == [child]
    assert api.patch(f"/v1/nodes/{parent}", [add("/parent_node", child)]).status == 400
    api.delete(f"/v1/nodes/{parent}").ok()
    assert listed() == [child]


def test_traits(api, path):
    api.put(f"{path}/traits", {"traits": ["HW_CPU_X86_VMX", "CUSTOM_B", "CUSTOM_B"]}).ok()
    api.put(f"{path}/traits/CUSTOM_A").ok()
    api.delete(f"{path}/traits/CUSTOM_B").ok()

    assert api.delete(f"{path}/traits/CUSTOM_B").status == 404
    assert api.put(f"{path}/traits/lower").status == 400
    assert api.put(f"{path}/traits", {"traits": [f"CUSTOM_{n}" for n in range(51)]}).status == 400
    assert api.get(f"{path}/traits").ok() == {"traits": ["CUSTOM_A", "HW_CPU_X86_VMX"]}
    api.delete(f"{path}/traits").ok()
    assert api.get(path).ok()["traits"] == []


def test_a_chassis_stays_while_it_has_nodes(api, lab):
    chassis = api.post("/v1/chassis", {"description": "old"}).ok()["uuid"]
    path, node = f"/v1/chassis/{chassis}", lab.node(chassis_uuid=chassis)

    assert api.post("/v1/chassis", {"uuid": chassis}).status == 409
    assert api.patch(path, [replace("/description", "new")]).ok()["description"] == "new"
    assert [each["uuid"] for each in api.get(f"{path}/nodes").ok()["nodes"]] == [node]
    assert api.delete(path).status == 400
    assert api.patch(f"/v1/nodes/{node}", [remove("/chassis_uuid")], version="1.24").status == 406
    api.patch(f"/v1/nodes/{node}", [remove("/chassis_uuid")]).ok()
    assert [api.delete(path).status, api.get(path).status] == [204, 404]


def test_conductors_and_shards(api, lab):
    shard = fresh_name()
    node = lab.node(shard=shard)
    host = api.get(f"/v1/nodes/{node}").ok()["conductor"]

    assert api.get(f"/v1/conductors/{host}").ok()["alive"] is True
    assert host in [each["hostname"] for each in api.get("/v1/conductors").ok()["conductors"]]
    assert len(api.get(f"/v1/nodes?shard={shard},x&conductor={host}").ok()["nodes"]) == 1
    assert api.get(f"/v1/nodes?shard={shard}&conductor=other").ok()["nodes"] == []
    assert {"name": shard, "count": 1} in api.get("/v1/shards").ok()["shards"]


def test_validate_speaks_only_for_the_network(api, lab):
    results = api.get(f"/v1/nodes/{lab.node()}/validate").ok()

    assert results["network"]["result"] is False
    assert (results["power"]["result"], results["deploy"]["result"]) == (None, None)
