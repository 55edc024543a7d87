"""Neutron with OVN, where a bare-metal port is ACTIVE only while a gateway chassis claims it."""

import pytest

from tests.support.http import eventually
from tests.support.lab import Lab, fresh_mac, fresh_name
from tests.support.peers.ovn import OvnNeutron
from tests.support.relay import Relay
from tests.support.service import Service
from tests.support.vifs import ASYNC, record


@pytest.fixture(scope="module")
def service():
    with (
        Relay() as relay,
        OvnNeutron(relay.url) as neutron,
        Service(neutron.client_config()) as running,
        relay.leading_to(running.url),
    ):
        running.lab = Lab(running.api, neutron)
        yield running


@pytest.fixture
def neutron(lab):
    return lab.neutron


@pytest.fixture
def gateway(neutron):
    with neutron.gateway() as running:
        yield running


class Bind:
    """A live node, and a VIF on a new network, as OVN picks the gateways for each network."""

    def __init__(self, lab, **fields):
        self.lab, self.switch_port = lab, fresh_name("eth")
        self.node = lab.live_node(self.switch_port, **fields)
        self.vif = lab.vif(network_id=lab.network())

    def verbs(self):
        return {command.split()[0] for command in self.lab.neutron.commands(self.switch_port)}

    def wait_for(self, state, reason=""):
        def shown():
            vif = record(self.lab.api, self.vif)
            assert (vif["state"], reason in (vif["reason"] or "")) == (state, True), vif
            return vif

        return eventually(shown, 90)


def conditions(vif):
    return {each["type"]: each["status"] for each in vif["conditions"]}


def test_a_node_that_does_not_wait_for_active_needs_no_gateway(lab):
    """First, as Neutron may make a port ACTIVE just after another test's chassis has gone."""
    bind = Bind(lab, driver_info={"wait_for_active": False})

    lab.attach(bind.node, bind.vif).ok()

    assert bind.verbs() == {"plug"}
    assert lab.neutron_port(bind.vif)["status"] == "DOWN"
    assert conditions(bind.wait_for("active"))["port_active"] is False


def test_a_bind_and_an_unbind(lab, gateway):
    bind = Bind(lab)

    lab.attach(bind.node, bind.vif).ok()

    assert bind.verbs() == {"plug"}
    found = conditions(bind.wait_for("active"))
    assert (found["bound"], found["port_active"], found["dhcp"]) == (True, True, None)
    lab.detach(bind.node, bind.vif).ok()
    lab.assert_unbound(bind.vif)
    assert bind.verbs() == {"plug", "delete"}


def test_a_bind_names_the_missing_gateway_and_ends_when_one_comes(lab, neutron):
    bind = Bind(lab)

    lab.attach(bind.node, bind.vif, ASYNC).ok()

    found = conditions(bind.wait_for("binding", "gateway chassis"))
    assert (found["bound"], found["port_active"]) == (True, False)
    with neutron.gateway():
        bind.wait_for("active")
    assert bind.verbs() == {"plug"}


def test_a_vif_outlasts_a_restart_of_the_controller_with_no_unbind(lab, gateway):
    bind = Bind(lab)
    lab.attach(bind.node, bind.vif).ok()

    gateway.stop_controller()
    bind.wait_for("error", "gateway chassis")
    gateway.controller.start()

    bind.wait_for("active")
    assert bind.verbs() == {"plug"}


def test_a_trunk_is_on_the_switch_when_it_is_active_and_may_grow(lab, neutron, gateway):
    bind = Bind(lab)
    first, second = (lab.vif(network_id=lab.network()) for _ in range(2))
    trunk = lab.trunk(bind.vif, {501: first})

    lab.attach(bind.node, bind.vif).ok()

    assert f"add network 501 to trunk {bind.switch_port}" in neutron.commands(bind.switch_port)
    lab.add_subports(trunk, {502: second}).ok()
    lab.set_target(bind.node, "tenant")
    eventually(lambda: len(bind.wait_for("active")["subports"]) == 2, 90)
    assert "delete" not in bind.verbs()


def test_ovn_finds_the_keys_of_a_vtep(lab, neutron):
    vtep = {"vtep-logical-switch": "ls1", "vtep-physical-switch": "tor1"}
    node, vif = lab.node(driver_info={"wait_for_active": False}), lab.vif()
    port = {"node_uuid": node, "address": fresh_mac(), "local_link_connection": lab.link(**vtep)}
    lab.api.post("/v1/ports", port, version="1.90").ok()
    lab.set_target(node, "tenant")

    lab.attach(node, vif).ok()

    assert neutron.central.nbctl("lsp-get-type", vif) == "vtep"
    options = neutron.central.nbctl("lsp-get-options", vif).split()
    assert set(options) >= {f"{key}={value}" for key, value in vtep.items()}


def test_a_service_port_gets_four_stateful_ipv6_addresses(lab, gateway):
    network = lab.network()
    lab.subnet(network, "2001:db8::/64", ip_version=6, ipv6_address_mode="dhcpv6-stateful")
    node = lab.live_node(driver_info={"cleaning_network": network})

    lab.set_target(node, "cleaning")

    [port] = lab.neutron_ports(host=node)
    assert len({each["ip_address"] for each in port["fixed_ips"]}) == 4
