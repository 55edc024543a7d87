"""At a service target, the service ports follow the inventory."""

import pytest

from tests.api.common import add
from tests.support.fake_neutron import SERVICE_NETWORK_IDS
from tests.support.http import eventually
from tests.support.lab import link
from tests.support.vifs import event, mac_of, patch, post_events

CLEANING = SERVICE_NETWORK_IDS["cleaning"]


@pytest.fixture(autouse=True)
def never_on_two_networks(neutron):
    yield
    assert neutron.violations() == []


@pytest.fixture
def cleaning(lab, api):
    """A node in maintenance on the cleaning network, its PXE port and its other port."""
    node = lab.node()
    ports = lab.port(node), lab.port(node, pxe_enabled=False)
    api.put(f"/v1/nodes/{node}/maintenance", {}).ok()
    lab.set_target(node, "cleaning")
    return node, *ports


def assert_served(lab, node, *ports, network=CLEANING):
    """The node gets ready, with an ACTIVE Neutron port for exactly these NICs."""
    shown = lab.node_network(node, wait="ready")
    assert shown["state"] == "ready", shown
    assert sorted(each["port_uuid"] for each in shown["service_ports"]) == sorted(ports)
    found = lab.neutron_ports(device_id=node)
    assert sorted((each["mac_address"], each["network_id"], each["status"]) for each in found) == [
        (mac, network, "ACTIVE") for mac in sorted(mac_of(lab.api, port) for port in ports)
    ]
    return {each["port_uuid"]: each["id"] for each in shown["service_ports"]}


def assert_failed(lab, node, cause):
    shown = lab.node_network(node, wait="failed")
    assert (shown["state"], lab.neutron_ports(device_id=node)) == ("failed", [])
    assert cause in shown["reason"]


def test_a_port_comes_and_goes_without_disturbing_the_other(lab, api, cleaning):
    node, pxe, _ = cleaning
    first = assert_served(lab, node, pxe)

    added = lab.port(node)
    assert assert_served(lab, node, pxe, added)[pxe] == first[pxe]

    api.delete(f"/v1/ports/{added}").ok()
    assert assert_served(lab, node, pxe) == first


def test_without_a_pxe_port_the_node_is_failed_until_it_has_one(lab, api, cleaning):
    node, pxe, _ = cleaning

    api.delete(f"/v1/ports/{pxe}").ok()
    assert_failed(lab, node, "is not PXE-enabled")

    assert_served(lab, node, lab.port(node))


@pytest.mark.parametrize("order", [1, -1], ids=["off first", "on first"])
def test_swapping_pxe_enabled(lab, api, cleaning, order):
    node, pxe, other = cleaning
    for port, enabled in [(pxe, False), (other, True)][::order]:
        patch(api, f"/v1/ports/{port}", pxe_enabled=enabled).ok()
    assert_served(lab, node, other)


def test_a_port_that_moves_to_another_node_takes_that_nodes_network(lab, api, cleaning):
    node, pxe, _ = cleaning
    moving, other = lab.port(node), lab.node()
    stays = lab.port(other)
    lab.set_target(other, "inspection")
    assert_served(lab, node, pxe, moving)

    patch(api, f"/v1/ports/{moving}", node_uuid=other).ok()

    assert_served(lab, node, pxe)
    assert_served(lab, other, stays, moving, network=SERVICE_NETWORK_IDS["inspection"])


def test_a_recabled_port_keeps_its_service_port(lab, api, cleaning):
    node, pxe, _ = cleaning
    before, cable = assert_served(lab, node, pxe), link()

    patch(api, f"/v1/ports/{pxe}", local_link_connection=cable).ok()

    assert assert_served(lab, node, pxe) == before
    assert lab.neutron_port(before[pxe])["binding:profile"]["local_link_information"] == [cable]


def test_another_network_in_driver_info(lab, api, cleaning):
    node, pxe, _ = cleaning
    path, network = f"/v1/nodes/{node}", lab.network()

    patch(api, path, driver_info={"cleaning_network": network}).ok()
    assert_served(lab, node, pxe, network=network)

    patch(api, path, driver_info={}).ok()
    assert_served(lab, node, pxe)

    patch(api, path, driver_info={"cleaning_network": "nonesuch"}).ok()
    assert_failed(lab, node, "nonesuch")


@pytest.mark.parametrize("interface", ["flat", "noop"])
def test_a_new_interface_gets_its_service_ports(lab, api, interface):
    node = lab.node(network_interface=interface)
    port = lab.port(node)
    assert lab.set_target(node, "provisioning")["service_ports"] == []

    patch(api, f"/v1/nodes/{node}", network_interface="neutron").ok()

    assert_served(lab, node, port, network=SERVICE_NETWORK_IDS["provisioning"])


def test_a_port_whose_deletion_failed_is_put_back_by_the_target(lab, api, neutron, cleaning):
    node, pxe, _ = cleaning
    with neutron.outage():
        assert api.delete(f"/v1/ports/{pxe}").error["code"] == "detach_pending"
    assert_failed(lab, node, "is being deleted or moved")

    lab.set_target(node, "cleaning")

    assert_served(lab, node, pxe)


def test_standalone_service_ports_follow_too(lab, api):
    node = lab.node(network_interface="standalone")
    first = lab.port(node)
    lab.set_target(node, "cleaning", wait=False)

    def states():
        return {
            each["port_uuid"]: each["state"] for each in lab.node_network(node)["service_ports"]
        }

    (old,) = lab.node_network(node)["service_ports"]
    post_events(api, event(old["id"]))
    second = lab.port(node)
    assert states() == {first: "active", second: "binding"}
    patch(api, f"/v1/ports/{first}", pxe_enabled=False).ok()
    eventually(lambda: states() == {first: "detaching", second: "binding"})
    assert lab.node_network(node)["state"] == "changing"


def test_a_node_overrides_what_its_service_ports_are_made_of(lab, neutron):
    made = neutron.api.post("/v2.0/security-groups", {"security_group": {"name": "own"}})
    group = made.ok()["security_group"]["id"]
    node = lab.node(driver_info={"cleaning_network_security_groups": group, "add_all_ports": "yes"})
    ports = lab.port(node), lab.port(node, pxe_enabled=False)

    lab.set_target(node, "cleaning")

    assert_served(lab, node, *ports)
    assert [each["security_groups"] for each in lab.neutron_ports(device_id=node)] == [[group]] * 2


@pytest.mark.parametrize(
    ("key", "value"), [("add_all_ports", "often"), ("dhcpv6_stateful_address_count", 0)]
)
def test_a_bad_override_is_refused_by_name(lab, api, key, value):
    reply = api.patch(f"/v1/nodes/{lab.node()}", [add(f"/driver_info/{key}", value)])

    assert (reply.status, f"{key} in driver_info" in reply.error["faultstring"]) == (400, True)
