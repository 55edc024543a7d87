"""The faults and records of the fake: other tests trust them to be real."""

import concurrent.futures

import pytest

from tests.contract.site import Site
from tests.support.fake_neutron import SERVICE_NETWORK_IDS, FakeNeutron
from tests.support.http import Client, eventually
from tests.support.relay import Relay

RENAME = {"port": {"name": "renamed"}}


@pytest.fixture
def fake():
    with FakeNeutron() as running:
        yield running


@pytest.fixture
def site(fake):
    with Relay() as relay:
        fake.configure(notify=relay.url)
        yield Site(fake, relay, hosts=("host-a", "host-b"))


@pytest.fixture
def client(fake):
    return Client(fake.url)


@pytest.mark.parametrize(("apply", "name"), [(False, ""), (True, "renamed")])
def test_an_error_with_and_without_effect(fake, site, client, apply, name):
    vif = site.vif()
    fake.fail("PUT", vif, status=500, apply=apply)
    assert client.put(f"/v2.0/ports/{vif}", RENAME).status == 500
    assert site.read(vif)["name"] == name


@pytest.mark.parametrize(("apply", "name"), [(False, ""), (True, "renamed")])
def test_a_dropped_connection(fake, site, client, apply, name):
    vif = site.vif()
    fake.fail("PUT", vif, drop=True, apply=apply)
    with pytest.raises(ConnectionError):
        client.put(f"/v2.0/ports/{vif}", RENAME)
    assert site.read(vif)["name"] == name


def test_a_rule_skips_and_runs_out(fake, client):
    fake.fail("GET", "/ports", status=503, skip=1, times=2)
    statuses = [client.get("/v2.0/ports").status for _ in range(4)]
    assert statuses == [200, 503, 503, 200]


def test_a_held_request_lands_after_its_sender_gave_up(fake, site):
    vif = site.vif()
    held = fake.hold("PUT", vif)
    with pytest.raises(TimeoutError):
        Client(fake.url, timeout=0.1).put(f"/v2.0/ports/{vif}", RENAME)
    held.wait()
    assert site.read(vif)["name"] == ""
    assert held.release() == [200]
    assert site.read(vif)["name"] == "renamed"


def test_a_held_reply(fake, site, client):
    vif = site.vif()
    held = fake.hold("PUT", vif, apply=True)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        put = pool.submit(client.put, f"/v2.0/ports/{vif}", RENAME)
        eventually(lambda: site.read(vif)["name"] == "renamed")
        assert not put.done()
        held.release()
    assert put.result().status == 200


def test_an_outage_spares_only_the_observer(fake, client):
    with fake.outage():
        with pytest.raises(ConnectionError):
            client.get("/v2.0/ports")
        fake.api.get("/v2.0/ports").ok()
    client.get("/v2.0/ports").ok()


def test_only_the_calls_of_others_are_recorded(fake, site, client):
    path = f"/v2.0/ports/{site.vif()}"
    client.get(path)
    client.put(path, RENAME)
    assert fake.calls() == [("GET", path, None), ("PUT", path, RENAME)]
    assert fake.writes() == [("PUT", path, RENAME)]


def test_events_can_be_turned_off_or_forced_before_the_reply(fake, site):
    fake.configure(events=False)
    silent = site.bound_vif()
    fake.configure(events=True, event_first=True)
    heard = site.bound_vif()
    assert len(site.relay.events_of(heard)) == 1
    assert site.relay.events_of(silent) == []


def test_the_peak_of_binds_in_flight_is_kept_by_switch(fake, site):
    fake.configure(port_delays={"stuck": 600})
    for switch, port_id in 3 * [("a", "stuck"), ("b", "quick")]:
        site.bound_vif(switch_id=switch, port_id=port_id)
    assert fake.peaks() == {"a/sw1": 3, "b/sw1": 1}


def test_a_host_on_a_service_network_and_another_is_a_violation(fake, site):
    cleaning = SERVICE_NETWORK_IDS["cleaning"]
    site.bound_vif()
    site.vif(network_id=site.lab.network(), **site.binding())
    site.vif(network_id=cleaning, **site.binding(port_id="fail"))
    site.vif(network_id=cleaning, **site.binding(site.other_host))
    assert fake.violations() == []
    site.vif(network_id=cleaning, **site.binding())
    assert [seen["host"] for seen in fake.violations()] == [site.host]
