"""How long faults hold work up, with default options."""

import time

from tests.support.http import eventually
from tests.support.vifs import ASYNC
from tools.benchmark import site
from tools.benchmark.figures import figure

REPEATS = 3


def _live_node_and_vif(lab, **link):
    node, vif = lab.node(), lab.vif()
    lab.port(node, local_link_connection=lab.link(**link))
    lab.set_target(node, "tenant")
    return node, vif


def _until_active(lab, vif):
    began = time.monotonic()
    eventually(lambda: lab.vif_state(vif) == "active", 60)
    return time.monotonic() - began


def _takeover(service):
    first, second = service.conductors
    second.stop()
    node, vif = _live_node_and_vif(service.lab)
    stuck = service.neutron.hold("PUT", vif)
    service.lab.attach(node, vif, ASYNC).ok()
    stuck.wait()
    second.start()
    path = "/v1/conductors/conductor-1"
    eventually(lambda: service.api.get(path).ok()["alive"])
    first.kill()
    seconds = _until_active(service.lab, vif)
    first.start()
    eventually(lambda: service.api.get("/v1/conductors/conductor-0").ok()["alive"])
    return seconds


def _lost_event(service, bind_seconds):
    node, vif = _live_node_and_vif(service.lab, port_id=f"late:{bind_seconds}")
    service.lab.attach(node, vif, ASYNC).ok()
    return _until_active(service.lab, vif) - bind_seconds


def recovery(size):
    """A conductor killed in mid-bind, and a binding whose event is lost."""
    with site.running(conductors=2, **site.SPLIT) as service:
        service.neutron.configure(notify=service.url)
        seconds = [_takeover(service) for _ in range(size(REPEATS))]
        yield figure("kill until another conductor has finished, s", seconds, at_most=15)
        service.neutron.configure(events=False)
        seconds = [_lost_event(service, 3 + 5 * step) for step in range(size(REPEATS))]
        yield figure("ACTIVE until a poll has noticed, s", seconds, at_most=10)
