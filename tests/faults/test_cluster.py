"""Several processes on real servers, while one of them is away."""

import concurrent.futures
import configparser
import select

import pytest

from tests.api.common import connect
from tests.faults import hooks
from tests.support import private_servers, processes, servers
from tests.support.http import Client, eventually
from tests.support.lab import Lab
from tests.support.vifs import ASYNC, refusal

pytestmark = pytest.mark.servers

SPLIT = {"mode": "split", "database": "mariadb"}


def assert_works(lab):
    node, vif = lab.live_node(), lab.vif()
    lab.attach(node, vif).ok()
    assert (lab.vifs(node), lab.neutron_port(vif)["status"]) == ([vif], "ACTIVE")
    lab.detach(node, vif).ok()
    lab.assert_unbound(vif)


def test_a_paused_conductor_is_replaced_and_cannot_overwrite_newer_work(start_service):
    service = start_service({"conductor": {"lease_timeout": 2}}, conductors=2, **SPLIT)
    lab, (first, second) = service.lab, service.conductors
    second.stop()
    node, vif = lab.live_node(), lab.vif()
    stale_bind = service.neutron.hold("PUT", vif)
    lab.attach(node, vif, ASYNC).ok()
    stale_bind.wait()

    first.pause()
    second.env.update(hooks.environment("skew_clock", -3600))
    second.start()
    eventually(lambda: lab.vif_state(vif) == "active")
    # The broker would give the paused one every other request.
    with concurrent.futures.ThreadPoolExecutor() as pool:
        detaches = [pool.submit(lab.detach, node, vif) for _ in range(2)]
        eventually(lambda: lab.vif_state(vif) is None)
        assert stale_bind.release() == [412]
        first.resume()
    assert sorted(each.result().status for each in detaches) in ([204, 400], [204, 204])

    first.stop()
    lab.assert_unbound(vif)


def test_a_call_that_timed_out_does_not_run_later(start_service):
    service = start_service({"DEFAULT": {"rpc_call_timeout": 7}}, **SPLIT)
    lab, (conductor,) = service.lab, service.conductors
    node, vif = lab.live_node(), lab.vif()

    conductor.pause()
    with concurrent.futures.ThreadPoolExecutor() as pool:
        move = pool.submit(lab.api.put, f"/v1/nodes/{node}/network", {"target": "cleaning"})
        attach = pool.submit(lab.attach, node, vif)
        assert move.result().status == 503
        conductor.resume()
    assert attach.result().status == 503

    eventually(lambda: lab.vifs(node) == [])
    conductor.stop()
    assert lab.node_network(node)["target"] == "tenant"
    lab.assert_unbound(vif)


@pytest.mark.longest
def test_outages_of_the_database_and_the_broker(start_service):
    with private_servers.PostgreSQL() as database, private_servers.RabbitMQ() as broker:
        config = {
            "DEFAULT": {"transport_url": broker.url},
            "database": {"connection": database.url},
        }
        service = start_service(config, mode="split")
        api, node = service.api, service.lab.live_node()

        for server, code in ((database, "database_unavailable"), (broker, "conductor_unavailable")):
            server.process.kill()
            eventually(lambda: api.get("/healthcheck").status == 503)
            reply = service.lab.attach(node, service.lab.vif())
            assert (refusal(reply), reply.headers["Retry-After"]) == ((503, code), "2")
            service.apis[0].kill()
            service.apis[0].start().wait_until(lambda: api.get("/v1").ok())

            server.start()
            eventually(lambda: service.lab.vifs(node) == [], 60)
            assert_works(service.lab)
        service.kill()


def test_a_conductor_of_another_release_is_named_as_the_cause(start_service):
    service = start_service(env=hooks.environment("speak_rpc", "1.3"), neutron=False, **SPLIT)
    node = service.lab.node(network_interface="noop")

    reply = service.lab.attach(node, "web-1")

    assert refusal(reply) == (503, "conductor_unavailable")
    assert "runs another release" in reply.error["faultstring"]
    checks = service.lab.api.get("/v1/doctor").ok()["checks"]
    failed = [each["detail"] for each in checks if each["status"] == "failed"]
    assert failed == ["It runs another release."]


def production_queues():
    example = configparser.ConfigParser()
    example.read(processes.PROJECT_ROOT / "etc" / "ironic-vif.conf.production")
    return {"oslo_messaging_rabbit": dict(example["oslo_messaging_rabbit"])}


def test_the_production_example_makes_only_durable_queues(start_service):
    """RabbitMQ 4.3 refuses a shared queue that is not durable."""
    service = start_service(production_queues(), **SPLIT)

    assert_works(service.lab)

    broker = service.config["DEFAULT"]["transport_url"]
    assert set(servers.queues(broker, "durable")) == {"true"}


def test_quorum_queues_and_gunicorn(start_service):
    service = start_service(production_queues(), **SPLIT)
    service.apis[0].stop()
    port = processes.free_port()
    argv = [processes.command("gunicorn"), "--bind", f"127.0.0.1:{port}", "--no-control-socket"]
    argv += ["--workers", 2, "--threads", 16, "ironic_vif.wsgi:application"]
    env = {"IRONIC_VIF_CONFIG": str(service.config_file)}
    gunicorn = service.own_process(processes.Process("gunicorn", argv, service.directory, env))
    lab = Lab(Client(f"http://127.0.0.1:{port}"), service.neutron)
    service.neutron.configure(notify=lab.api.url, bind_delay=0.1)
    gunicorn.wait_until(lambda: lab.api.get("/healthcheck").status == 200)

    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(assert_works, [lab] * 6))

    cursor = lab.api.get("/v1/history").ok()["cursor"]
    with connect(lab.api.url) as waiter:
        target = f"/v1/history?after={cursor}&action=refusal&timeout=900"
        waiter.sendall(f"GET {target} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        assert not select.select([waiter], [], [], 1)[0]
        gunicorn.stop(timeout=20)
        assert (waiter.recv(12), gunicorn.returncode) == (b"HTTP/1.1 200", 0)
