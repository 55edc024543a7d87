import os

import pytest

from tests.support.fake_neutron import FakeNeutron
from tests.support.lab import Lab, link
from tests.support.processes import PROJECT_ROOT
from tests.support.service import DEPLOYMENT, Service, neutron_config
from tests.support.vifs import ASYNC, record, refusal

EXAMPLE = PROJECT_ROOT / "doc/source/examples/traits.yaml"
BOTH = {"traits": ["CUSTOM_STORAGE", "CUSTOM_BONDED"]}


def options(path, **more):
    enable = {"enable_trait_based_networking": True, "trait_based_networking_config_file": path}
    return {"conductor": {**enable, **more}}


@pytest.fixture(scope="module")
def service():
    with FakeNeutron() as neutron:
        config = {**neutron_config(neutron.url), **options(EXAMPLE)}
        with Service(config, **DEPLOYMENT) as running:
            neutron.configure(notify=running.url)
            running.lab = Lab(running.api, neutron)
            yield running


@pytest.fixture
def lab(service):
    return service.lab


def groups(lab, node):
    return lab.api.get(f"/v1/nodes/{node}/portgroups/detail").ok()["portgroups"]


def members(lab, node):
    ports = lab.api.get(f"/v1/nodes/{node}/ports/detail").ok()["ports"]
    return [port["uuid"] for port in ports if port["portgroup_uuid"]]


def test_free_ports_are_bonded_for_the_life_of_the_attachment(lab):
    node, vif = lab.node(instance_info=BOTH), lab.vif()
    clover = [lab.port(node, vendor="clover") for _ in range(3)]
    lab.port(node, vendor="clover", available_for_dynamic_portgroup=False)
    lab.port(node, vendor="clover", physical_network="elsewhere")
    lab.port(node, category="storage")
    lab.set_target(node, "tenant")
    body = {"id": vif, "tags": ["fast"]}
    assert lab.api.post(f"/v1/nodes/{node}/vifs?dry_run=true", body).ok()["chosen"]["kind"] == (
        "portgroup"
    )
    assert groups(lab, node) == []

    lab.attach(node, vif, tags=["fast"]).ok()

    (group,) = groups(lab, node)
    assert group["dynamic_portgroup"] is True
    assert members(lab, node) == clover[1:]
    port = lab.neutron_port(vif)
    assert (port["status"], len(port["binding:profile"]["local_link_information"])) == ("ACTIVE", 2)
    assert port["binding:profile"]["local_group_information"]["id"] == group["uuid"]

    lab.detach(node, vif).ok()

    lab.assert_unbound(vif)
    assert (groups(lab, node), members(lab, node)) == ([], [])


def test_a_failed_bind_leaves_no_bond(lab):
    node, vif = lab.node(instance_info=BOTH), lab.vif()
    for name in ("eth0", "fail"):
        lab.port(node, vendor="clover", local_link_connection=link(port_id=name))
    lab.set_target(node, "tenant")

    assert refusal(lab.attach(node, vif, tags=["fast"])) == (502, "binding_failed")

    lab.assert_unbound(vif)
    assert (groups(lab, node), members(lab, node)) == ([], [])


def test_an_attach_waits_for_the_ports_of_a_bond_that_is_leaving(lab):
    node, old, new = lab.node(instance_info=BOTH), lab.vif(), lab.vif()
    ports = [lab.port(node, vendor="clover") for _ in range(2)]
    lab.set_target(node, "tenant")
    lab.attach(node, old, tags=["fast"]).ok()
    lab.neutron.fail("PUT", old, delay=0.5)
    lab.detach(node, old, ASYNC).ok()

    lab.attach(node, new, tags=["fast"]).ok()

    assert (lab.vifs(node), members(lab, node)) == ([new], ports)


def test_one_request_passes_a_bond_s_ports_to_the_next_vif(lab):
    node, old, new = lab.node(instance_info=BOTH), lab.vif(), lab.vif()
    ports = [lab.port(node, vendor="clover") for _ in range(2)]

    for vif in (old, new):
        lab.set_target(node, "tenant", vifs=[{"id": vif, "tags": ["fast"]}])

    lab.assert_unbound(old)
    assert (lab.vifs(node), members(lab, node), len(groups(lab, node))) == ([new], ports, 1)
    assert len(lab.neutron_port(new)["binding:profile"]["local_link_information"]) == 2


def test_actions_are_tried_in_order_and_a_miss_says_why(lab):
    node = lab.node(instance_info=BOTH)
    older, newer = (lab.port(node, category="storage") for _ in range(2))
    group = lab.group(node, members=1, category="storage")
    lab.port(node)

    chosen = []
    for vif in (lab.vif() for _ in range(3)):
        lab.attach(node, vif).ok()
        found = record(lab.api, vif)
        chosen.append(found["port_uuid"] or found["portgroup_uuid"])
    reply = lab.attach(node, lab.vif())

    assert chosen == [group, newer, older]
    assert refusal(reply) == (400, "no_usable_nic")
    assert "not chosen by the trait CUSTOM_BONDED or CUSTOM_STORAGE" in reply.text


def test_a_node_without_traits_keeps_the_ordinary_order(lab):
    node, vif = lab.node(instance_info={"traits": "CUSTOM_STORAGE"}), lab.vif()
    first = lab.port(node)
    lab.port(node, category="storage")

    lab.attach(node, vif).ok()

    assert record(lab.api, vif)["port_uuid"] == first


def test_the_file_is_followed_and_a_bad_one_stops_only_a_start(start_service, tmp_path):
    path = tmp_path / "traits.yaml"

    def define(expression, at):
        path.write_text(
            f"CUSTOM_DEFAULT_TBN_TRAIT:\n  actions:\n  - action: attach_port\n"
            f"    filter: {expression}\n"
        )
        os.utime(path, (at, at))

    def choice():
        reply = lab.api.post(f"/v1/nodes/{node}/vifs?dry_run=true", {"id": lab.vif()})
        return reply.ok()["chosen"]["uuid"]

    define("port.vendor == 'b'", 1)
    service = start_service(options(path, trait_based_networking_raise_when_no_match=False))
    lab = service.lab
    node = lab.node()
    a, b, c = (lab.port(node, vendor=vendor) for vendor in "abc")
    assert choice() == b
    define("port.vendor == 'none'", 2)
    assert choice() == a
    define("port.vendor == 'c'", 3)
    assert choice() == c
    define("port.vendor = 'a'", 4)
    assert choice() == c

    service.stop()
    service.start(wait=False)
    with pytest.raises(RuntimeError, match=r"traits.yaml: line 4: the filter cannot be read"):
        service.conductors[0].wait_until(lambda: False)
