"""Logins, host keys, certificates, and a switch whose daemons stop."""

import pathlib

import pytest

from tests.support import processes
from tests.support.fake_switch import CLOSED
from tests.support.http import eventually
from tests.support.switch_nodes import attach, node_on
from tests.support.vifs import refusal
from tests.support.wire.fabric import Leaf

PASSWORD = "s3cr$et-of-the-switch"


@pytest.fixture
def ssh_leaf():
    with Leaf("Leaf1", "generic-switch") as leaf:
        yield leaf


@pytest.fixture
def ovsdb_leaf():
    with Leaf("leaf1", "ovsdb") as leaf:
        yield leaf


def assert_unreachable(lab, switch, words):
    port = switch.add_port()

    reply = lab.attach(node_on(lab, switch, port), "web", vlan=100)

    assert refusal(reply) == (503, "switch_unavailable")
    assert words in reply.error["faultstring"]
    assert switch.vlans(port) == CLOSED
    return reply


@pytest.mark.parametrize("known", ["none", "another"])
def test_a_host_key_is_checked(start_service, ssh_leaf, known):
    section, directory = ssh_leaf.section(uplinks=""), ssh_leaf.ovs.directory
    host = (directory / "known_hosts").read_text().split()[0]
    other = f"{host} {(directory / 'user_key.pub').read_text()}"
    (directory / "known_hosts").write_text(other if known == "another" else "")

    service = start_service(section, neutron=False)

    assert_unreachable(service.lab, ssh_leaf, "host key is unknown or has changed")


def test_a_refused_password_is_named_but_shown_and_kept_nowhere(start_service, ssh_leaf):
    login = {"use_keys": None, "key_file": None, "password": PASSWORD, "secret": PASSWORD}
    config = {**ssh_leaf.section(uplinks="", **login), "DEFAULT": {"debug": True}}
    service = start_service(config, neutron=False, database="sqlite", mode="embedded")

    reply = assert_unreachable(service.lab, ssh_leaf, "refused the SSH login")

    shown = reply.text + service.api.get("/v1/switches/Leaf1").text + service.log()
    service.stop()
    database = pathlib.Path(service.config["database"]["connection"].partition(":///")[2])
    stored = b"".join(path.read_bytes() for path in database.parent.glob(f"{database.name}*"))
    assert b"Leaf1" in stored
    assert PASSWORD[5:].encode() not in shown.encode() + stored


def test_one_ssh_login_serves_many_changes_and_a_lost_one_is_made_again(start_service, ssh_leaf):
    lab = start_service(ssh_leaf.section(uplinks=""), neutron=False).lab
    node = node_on(lab, ssh_leaf, port := ssh_leaf.add_port())
    for _ in range(3):
        lab.detach(node, attach(lab, node, 100)).ok()
    assert ssh_leaf.sshd.log().count("Accepted publickey") == 1

    ssh_leaf.sshd.kill()
    ssh_leaf.sshd.start().wait_until(lambda: ssh_leaf.sshd.log().count("Server listening") == 2)

    attach(lab, node, 101)
    assert ssh_leaf.vlans(port) == (101, set())


@pytest.mark.parametrize("leaf", ["ovsdb_leaf", "ssh_leaf"])
def test_a_database_that_its_daemon_does_not_apply_confirms_nothing(start_service, request, leaf):
    switch = request.getfixturevalue(leaf)
    lab = start_service(switch.section(uplinks="", timeout=5), neutron=False).lab
    node = node_on(lab, switch, port := switch.add_port())
    lab.detach(node, attach(lab, node, 100)).ok()

    switch.ovs.daemon.pause()

    assert refusal(lab.attach(node, "web", vlan=100)) == (503, "switch_unavailable")
    switch.ovs.daemon.resume()
    eventually(lambda: lab.vif_state("web") is None)
    assert "active" not in [each["state"] for each in lab.history(vif="web")]
    assert switch.vlans(port) == CLOSED


def test_ovsdb_over_tls_and_across_a_restart_of_its_server(start_service, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    processes.run(
        *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=lab"),
        *("-keyout", key, "-out", certificate),
    )
    files = {"ovsdb_key_file": key, "ovsdb_cert_file": certificate, "ovsdb_ca_file": certificate}
    with Leaf("leaf1", "ovsdb") as switch:
        # Run outside the switch's namespace, it listens on this machine's loopback.
        server, address = switch.ovs.database, f"{processes.free_port()}:127.0.0.1"
        server.kill()
        server.argv = server.argv[len(switch.prefix) :]
        server.argv += map(str, (f"--remote=pssl:{address}", "-p", key, "-c", certificate))
        server.argv += ["-C", str(certificate)]
        server.start()
        connection = "ssl:{1}:{0}".format(*address.split(":"))
        eventually(
            lambda: processes.attempt("ovs-vsctl", "show", env=switch.ovs.env).returncode == 0
        )
        config = {"switch": files, **switch.section(uplinks="", connection=connection)}
        lab = start_service(config, neutron=False).lab
        node = node_on(lab, switch, port := switch.add_port())
        vif = attach(lab, node, 100)
        assert switch.vlans(port) == (100, set())

        server.kill()
        server.start()

        lab.detach(node, vif)
        eventually(lambda: lab.vifs(node) == [])
        assert switch.vlans(port) == CLOSED
