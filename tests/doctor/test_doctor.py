"""The doctor, on fakes. tests/peers/test_deployment.py breaks the real things."""

import pytest

from tests.api.fake_keystone import FakeKeystone
from tests.doctor.findings import failing_in_metrics, failures
from tests.support import processes
from tests.support.cli import Cli
from tests.support.fake_switch import UPLINK, FakeSwitch
from tests.support.http import eventually

QUICK = {"neutron": {"event_timeout": 0.5}, "conductor": {"lease_timeout": 2}}


def test_a_sound_deployment_passes_with_no_write(start_service):
    service = start_service()

    lines = Cli(service.url).ok("doctor").splitlines()

    statuses = {line.split()[1]: line.split()[0] for line in lines}
    assert statuses.pop("events") == "unknown"
    assert statuses.keys() >= {"database", "conductor", "neutron_extensions", "service_network"}
    assert set(statuses.values()) == {"ok"}
    assert service.neutron.writes() == []


def test_findings_reach_the_log_and_the_metrics_unasked(start_service):
    port = processes.free_port()
    wrong = {"cleaning_network": "absent", "rescuing_network_security_groups": "none/such"}
    config = {"DEFAULT": {"doctor_interval": 0.2}, "conductor": {"metrics_port": port}}
    service = start_service({**config, "neutron": wrong})
    names = {"service_network cleaning", "service_network rescuing"}

    for url in (service.url, f"http://127.0.0.1:{port}"):
        eventually(lambda url=url: failing_in_metrics(url) == names)
    service.lab.network(name="absent")

    eventually(lambda: "service_network cleaning passes again" in service.log())
    assert service.apis[0].log().count("0 networks named 'absent'") == 1
    assert failures(Cli(service.url)) == {
        "service_network rescuing": "Neutron has no security group none/such."
    }


def test_an_outage_is_told_from_a_wrong_address(start_service):
    service = start_service(mode="embedded")
    cli, node, vif = Cli(service.url), service.lab.live_node(), service.lab.vif()

    with service.neutron.outage():
        assert failures(cli) == {"neutron_address": "Neutron could not be reached."}
    service.neutron.configure(lacks_extensions=["revision-if-match"])
    assert "revision-if-match" in failures(cli)["neutron_extensions"]

    with FakeKeystone() as other:
        service.restart({"neutron": {"endpoint_override": other.url}})
        assert "may not be Neutron" in failures(cli)["neutron_address"]
        assert "may not be Neutron" in service.lab.attach(node, vif).error["faultstring"]


def test_a_cut_notifier_is_seen_by_a_bind_and_by_the_probe(start_service):
    service = start_service(processes.merge_config(QUICK, {"conductor": {"poll_interval": 0.1}}))
    lab, cli = service.lab, Cli(service.url)
    service.neutron.configure(events=False)

    lab.attach(lab.live_node(), lab.vif()).ok()

    assert list(eventually(lambda: failures(cli))) == ["events"]
    service.neutron.configure(events=True)
    assert failures(cli, "--probe") == {}
    service.neutron.configure(events=False)
    assert list(failures(cli, "--probe")) == ["events"]
    assert len(lab.neutron_ports()) == 1


def test_each_switch_is_read_now(start_service):
    with FakeSwitch() as first, FakeSwitch() as second:
        config = {**first.section(), **second.section()}
        cli = Cli(start_service(config, neutron=False, env=first.env).url)
        assert failures(cli) == {}

        first.down = True
        del second.ports[UPLINK]

        found = failures(cli)
        assert found.keys() == {f"switch {first.name}", f"switch {second.name}"}
        assert f"no port {UPLINK}" in found[f"switch {second.name}"]


def test_a_service_that_is_away_is_a_failed_check():
    found = failures(Cli(f"http://127.0.0.1:{processes.free_port()}"))

    assert "cannot be reached" in found["api"]


@pytest.mark.servers
def test_an_event_counts_whichever_conductor_gets_it(start_service):
    service = start_service(QUICK, mode="split", database="mariadb", conductors=2)
    cli = Cli(service.url)

    for _ in range(3):
        assert failures(cli, "--probe") == {}
    (row,) = [each for each in cli.rows("doctor") if each["check"] == "neutron_address"]
    assert row["seen_by"] == ["api", "conductor-0", "conductor-1"]

    service.conductors[1].stop()
    assert list(failures(cli)) == ["conductor conductor-1"]
