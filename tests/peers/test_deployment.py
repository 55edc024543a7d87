"""Deploy by the manual, break each thing that the doctor checks, and upgrade the last release."""

import contextlib
import json
import shutil

import pytest

from tests.compat import release
from tests.doctor.findings import failing_in_metrics, failures
from tests.manual import steps
from tests.peers.by_the_manual import PASSWORD, Deployment, Site
from tests.support import processes
from tests.support.fake_switch import FakeSwitch
from tests.support.http import eventually
from tests.support.relay import Relay

UNITS = API, CONDUCTOR = "ironic-vif-api", "ironic-vif-conductor"


@pytest.fixture(scope="module")
def site(keystone, neutron, clients, relay):
    with Site(keystone, neutron, clients) as running, relay.leading_to(running.url):
        yield running


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A build leaves files in its source directory."""
    copy = tmp_path_factory.mktemp("clone")
    for name in ("ironic_vif", "etc"):
        shutil.copytree(processes.PROJECT_ROOT / name, copy / name)
    for name in ("setup.cfg", "pyproject.toml", "README.rst"):
        shutil.copy(processes.PROJECT_ROOT / name, copy)
    return copy


def bind(lab, **node):
    node, vif = lab.live_node(**node), lab.vif()
    lab.neutron.wait_for_agent(node)
    lab.attach(node, vif).ok()
    assert lab.neutron_port(vif)["status"] == "ACTIVE"
    return node, vif


class WithoutRevisions(Relay):
    """A proxy before Neutron, which cannot itself be run without this extension."""

    def answer(self, method, path, headers, body):
        status, headers, text = super().answer(method, path, headers, body)
        return status, headers, text.replace('"revision-if-match"', '"another"')


@pytest.fixture(scope="class")
def switch():
    with FakeSwitch() as running:
        yield running


@pytest.fixture(scope="class")
def running(site, clone, switch):
    options = {"neutron": {"timeout": 5, "event_timeout": 4}, **switch.section(mode="verify")}
    with Deployment(site, clone, options, switch.env) as deployment:
        deployment.wait_until(deployment.is_healthy)
        yield deployment


class TestTheDoctor:
    @pytest.fixture
    def named(self, running):
        """Waits until the doctor fails that check in those words. Afterwards all must pass."""

        def check(name, words, *flags):
            found = eventually(
                lambda: words in (f := failures(running.cli, *flags)).get(name, "") and f, 90
            )
            return found.keys()

        yield check
        # An outage may have lost an earlier test's event, and only the next event clears that.
        eventually(lambda: failures(running.cli, "--probe") == {}, 120)
        assert PASSWORD not in running.log()

    @staticmethod
    @contextlib.contextmanager
    def restarted(deployment, changes=None):
        def restart(options):
            deployment.configure(options)
            deployment.systemctl("restart", *UNITS)
            deployment.wait_until(lambda: deployment.api.get("/").ok())

        try:
            restart(changes)
            yield
        finally:
            restart(None)

    @pytest.mark.ci
    def test_the_shipped_files_start_and_bind_a_vif(self, running):
        assert "is not an option" not in running.output + running.log()

        lines = running.cli.ok("doctor", "--probe").splitlines()

        assert {line.split()[0] for line in lines} == {"ok"}
        assert {line.split()[1] for line in lines} == {
            *("database", "broker", "conductor", "keystone", "events", "switch", "service_network"),
            *("neutron_address", "neutron_login", "neutron_roles", "neutron_extensions"),
        }
        node, _ = bind(running.lab)
        running.lab.set_target(node, "cleaning")
        running.lab.set_target(node, "none")
        assert running.api.get("/metrics", headers={"X-Auth-Token": None}).status == 401

    def test_the_database(self, site, named):
        site.database.process.stop()
        assert named("database", "not available") == {"database"}
        site.database.start()

        site.mariadb('mariadb -e "SET GLOBAL read_only = 1"')
        named("database", "read-only")
        site.mariadb('mariadb -e "SET GLOBAL read_only = 0"')

        change = "mariadb -e \"ALTER USER ironic_vif IDENTIFIED BY '{}'; KILL USER ironic_vif\""
        site.mariadb(change.format("another"))
        named("database", "refuses this service's login")
        site.mariadb(change.format("PASSWORD"))

    def test_the_broker(self, site, named):
        site.rabbitmqctl("rabbitmqctl stop_app")
        named("broker", "could not be reached")
        site.rabbitmqctl(
            "rabbitmqctl start_app",
            "rabbitmqctl change_password ironic-vif another",
            "rabbitmqctl close_all_connections test",
        )
        named("broker", "refuses this service's login")
        site.rabbitmqctl("rabbitmqctl change_password ironic-vif PASSWORD")

    def test_the_conductor(self, running, named):
        (host,) = [
            each["hostname"] for each in running.api.get("/v1/conductors").ok()["conductors"]
        ]
        running.systemctl("stop", CONDUCTOR)
        named(f"conductor {host}", "has stopped")
        running.systemctl("start", CONDUCTOR)

    def test_neutrons_address(self, keystone, neutron, named):
        neutron.processes[0].pause()
        try:
            named("neutron_address", "did not answer in time")
        finally:
            neutron.processes[0].resume()
        try:
            keystone.register("network", f"http://127.0.0.1:{processes.free_port()}")
            assert named("neutron_address", "could not be reached") == {"neutron_address"}
            keystone.register("network", keystone.url)
            named("neutron_address", "may not be Neutron")
            keystone.unregister("network")
            named("neutron_address", "address is not known")
            with WithoutRevisions() as proxy, proxy.leading_to(neutron.url):
                keystone.register("network", proxy.url)
                named("neutron_extensions", "revision-if-match")
        finally:
            keystone.register("network", neutron.url)

    def test_the_login_for_neutron(self, keystone, running, named):
        node, vif = running.lab.live_node(), running.lab.vif()
        wrong = {**keystone.service_user, "auth_section": None, "password": "wrong"}

        with self.restarted(running, {"neutron": wrong}):
            refused = "Keystone refuses this service's login in [neutron]"
            eventually(lambda: all(refused in unit.log() for unit in running.units.values()))
            assert "neutron_login" in failing_in_metrics(running.metrics_url)
            named("neutron_login", refused)
            running.wait_until(running.is_healthy)
            assert refused in running.lab.attach(node, vif).error["faultstring"]

    def test_the_login_for_tokens(self, site, keystone, running, named):
        # The API remembers this token, and not the other.
        running.api.get("/v1/nodes").ok()
        stranger = keystone.client(site.url, keystone.admin, system=True)
        keystone.process.pause()
        try:
            assert "Keystone could not be reached" in stranger.get("/v1/nodes").error["faultstring"]
            checks = running.api.get("/v1/doctor").ok()["checks"]
        finally:
            keystone.process.resume()
        outage = {
            each["check"] for each in checks if "Keystone could not be reached" in each["detail"]
        }
        assert outage == {"keystone", "neutron_login"}

        site.openstack("openstack user set --password another ironic-vif")
        named("api", "Keystone refuses this service's login in [keystone_authtoken]")
        site.openstack("openstack user set --password PASSWORD ironic-vif")

    def test_the_roles(self, site, named):
        site.openstack("openstack role remove --project service --user ironic-vif service")
        assert named("neutron_roles", "lacks the role service") == {"neutron_roles"}
        site.openstack("openstack role add --project service --user ironic-vif service")

    def test_a_service_network(self, neutron, named):
        path = f"/v2.0/networks/{neutron.networks['provisioning']}"
        neutron.api.put(path, {"network": {"name": "renamed"}}).ok()
        try:
            named("service_network cleaning", "0 networks named 'provisioning'")
        finally:
            neutron.api.put(path, {"network": {"name": "provisioning"}}).ok()

    def test_the_notifier(self, relay, running, named):
        with relay.losing_events():
            bind(running.lab)
            assert named("events", "No event came") == {"events"}
        running.cli.ok("doctor", "--probe")

    def test_a_switch(self, switch, named):
        switch.down = True
        assert named(f"switch {switch.name}", "connection was lost") == {f"switch {switch.name}"}
        switch.down = False


@pytest.mark.ci
def test_an_upgrade_from_the_last_release_writes_to_no_bound_port(site, clone, keystone, tmp_path):
    release.extract(tmp_path, (), release.FIRST_RELEASE)
    # That release could not use the file's auth_section.
    own_login = {"neutron": {**keystone.service_user, "auth_section": None}}
    with Deployment(site, tmp_path, own_login) as deployment:
        deployment.wait_until(deployment.is_healthy)
        lab = deployment.lab
        assert deployment.api.get("/v1/doctor").status == 404
        node, vif = bind(lab)
        bonded, on_bond, cleaned = lab.node(), lab.vif(), lab.live_node()
        lab.group(bonded, members=2, mode="802.3ad")
        lab.neutron.wait_for_agent(bonded, cleaned)
        lab.set_target(bonded, "tenant")
        lab.attach(bonded, on_bond).ok()
        (temporary,) = lab.set_target(cleaned, "cleaning")["service_ports"]
        ports = [vif, on_bond, temporary["id"]]
        before = json.dumps(list(map(lab.neutron_port, ports)))

        with Relay() as proxy, proxy.leading_to(lab.neutron.url):
            quick = {"conductor": {"sweep_interval": 0.5}}
            deployment.configure({**quick, "neutron": {"endpoint_override": proxy.url}})
            site.mariadb(*steps.blocks("backup", "MariaDB")[0])
            deployment.follow("Upgrade", clone)
            deployment.wait_until(deployment.is_healthy)

            eventually(lambda: failures(deployment.cli) == {})
            for each, target in ((node, "tenant"), (bonded, "tenant"), (cleaned, "cleaning")):
                lab.set_target(each, target)
            deployment.cli.ok("audit")
            assert list(map(lab.vif_state, ports)) == 3 * ["active"]
            assert set(proxy.methods) == {"GET"}
            assert json.dumps(list(map(lab.neutron_port, ports))) == before

            lab.detach(node, vif).ok()
            lab.assert_unbound(vif)
            assert "PUT" in proxy.methods
            lab.set_target(cleaned, "none")
