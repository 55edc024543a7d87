"""The model switch's controls, and the settings that stand for other drivers."""

import pytest

from tests.contract.site import Site
from tests.contract.test_generic_switch import BOUND_DOWN
from tests.contract.test_neutron import ACTIVE, UNBIND
from tests.support.fake_neutron import FakeNeutron
from tests.support.http import Client, eventually
from tests.support.relay import Relay


@pytest.fixture(scope="module")
def running():
    with FakeNeutron() as fake, Relay() as relay:
        yield fake, Site(fake, relay, hosts=("host-a", "host-b"))


@pytest.fixture
def fake(running):
    fake, site = running
    fake.reset(notify=site.relay.url)
    return fake


@pytest.fixture
def site(running, fake):
    return running[1]


def test_a_held_plug_lands_after_the_commit_and_after_a_later_unplug(fake, site, background):
    (binding, link), vif = site.cabled(), site.vif()
    held = fake.switch.hold(link, "plug")
    background(site.update, vif, binding)
    held.wait()
    assert (site.state(vif), fake.switch.carries(link)) == (BOUND_DOWN, (None, {}))
    site.update(vif, UNBIND)
    assert held.release() == ["done"]
    assert fake.switch.commands(link) == [("unplug", vif), ("plug", vif)]
    assert fake.switch.carries(link).untagged == site.read(vif)["network_id"]


def test_a_held_unplug_clears_a_later_plug_of_another_network(fake, site, background):
    binding, link = site.cabled()
    old, new = site.vif(**binding), site.vif(network_id=site.lab.network())
    held = fake.switch.hold(link, "unplug")
    background(site.update, old, UNBIND)
    held.wait()
    site.update(new, binding)
    assert fake.switch.carries(link).untagged == site.read(new)["network_id"]
    held.release()
    assert (site.state(new), fake.switch.carries(link)) == (ACTIVE, (None, {}))


def test_a_write_goes_on_behind_a_proxy_that_gave_up(fake, site):
    (binding, link), vif = site.cabled(), site.vif()
    held = fake.switch.hold(link)
    fake.fail("PUT", vif, proxy_timeout=0)
    reply = Client(fake.url).put(f"/v2.0/ports/{vif}", {"port": binding})
    assert (reply.status, reply.json) == (504, None)
    held.wait()
    held.release()
    assert site.state(vif) == ACTIVE


def test_a_standing_proxy_gives_up_only_on_a_slow_request(fake, site):
    (binding, link), vif, client = site.cabled(), site.vif(), Client(fake.url)
    held = fake.switch.hold(link)
    fake.configure(proxy_timeout=0.01)
    assert client.put(f"/v2.0/ports/{vif}", {"port": binding}).status == 504
    held.release()
    fake.configure(proxy_timeout=60)
    assert client.put(f"/v2.0/ports/{vif}", {"port": UNBIND}).status == 200


def test_a_rule_meets_only_its_switch_port_and_action(fake, site):
    (binding, link), vif = site.cabled(), site.vif()
    fake.switch.refuse(link, "plug")
    fake.switch.delay(link, "unplug", 0.05)
    assert site.state(site.bound_vif(**{**link, "port_id": link["port_id"] + "0"})) == ACTIVE
    assert site.put(vif, binding).status == 500
    site.update(vif, UNBIND)
    plug, unplug = fake.switch.read([link])[0]["commands"]
    assert (plug["refused"], unplug["refused"]) == (True, False)
    assert unplug["landed"] - unplug["sent"] >= 0.05


def test_a_port_that_turns_active_late_is_plugged_within_its_request(fake, site):
    fake.configure(bind_delay=600)
    (binding, link), vif = site.cabled(), site.vif()
    site.update(vif, binding)
    assert (site.state(vif), fake.switch.commands(link)) == (BOUND_DOWN, [("plug", vif)])
    fake.switch.refuse(None, "plug")
    assert site.put(site.vif(), site.binding()).status == 500


def test_ports_are_down_while_there_is_no_gateway(fake, site):
    before = site.bound_vif()
    fake.configure(gateway=False)
    binding, link = site.cabled()
    during = site.vif(**binding)
    assert [site.state(before), site.state(during)] == [BOUND_DOWN] * 2
    assert fake.switch.commands(link) == [("plug", during)]
    fake.configure(gateway=True)
    assert [site.state(before), site.state(during)] == [ACTIVE] * 2
    statuses = [event["status"] for event in site.events_until_deletion(before)]
    assert statuses == ["ACTIVE", "DOWN", "ACTIVE", "DELETED"]


def test_subports_can_be_reported_late_or_never(fake, site):
    subports = {}
    for delay in (None, 600, 0.05):
        fake.configure(subport_delay=delay)
        (binding, link), parent, subport = site.cabled(), site.vif(), site.vif()
        site.lab.trunk(parent, {200: subport})
        site.update(parent, binding)
        assert fake.switch.carries(link).tagged == {200: site.read(subport)["network_id"]}
        subports[delay] = subport
    eventually(lambda: site.read(subports[0.05])["status"] == "ACTIVE")
    assert [site.read(subports[delay])["status"] for delay in (None, 600)] == ["DOWN", "DOWN"]
