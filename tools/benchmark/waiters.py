"""How soon an event ends a wait, and what a thousand waits do to other requests."""

import asyncio
import json
import time

from ironic_vif.model.states import Target
from tests.support.http import eventually
from tools.benchmark import site, traffic
from tools.benchmark.figures import figure, memory_mb, percentile

SAMPLES = 200
WAITERS = 1000
OTHER_REQUESTS = 300
EVENTS_PER_BATCH = 100
# Long enough for a request to have parked itself.
SETTLE_SECONDS = 0.03
WAITER_P99_MS = {"embedded": 50, "split": 150}
ATTACH_P99_MS = 100


def _wait_for_active(vif):
    return traffic.request("GET", f"/v1/vifs/{vif}?wait=active&timeout=120")


def _is_active(answer):
    return answer.ok and json.loads(answer.body)["state"] == "active"


async def _wake_one_by_one(service, waits):
    """For each (request, VIF, preparation): ms from sending the event until the answer."""
    waiter, sender = traffic.Connection(service.url), traffic.Connection(service.url)
    delays = []
    for request, vif, prepare in waits:
        waiting = asyncio.create_task(waiter.send(request))
        await asyncio.sleep(SETTLE_SECONDS)
        await asyncio.to_thread(prepare, vif)
        if waiting.done():
            raise RuntimeError(f"A wait ended before its event: {waiting.result()}")
        event = await sender.send(traffic.events([vif]))
        _, answer = traffic.all_ok([event, await waiting])
        if answer.body and not _is_active(answer):
            raise RuntimeError(f"A wait ended in the wrong state: {answer}")
        delays.append(1000 * (answer.ended - event.began))
    waiter.close()
    sender.close()
    return delays


def _attaches(service, count):
    """Attaches to live nodes, each on a switch that finishes only when it is told to."""
    nodes, ports = site.machines(count, network_target=Target.TENANT)
    site.seed(service, nodes, ports)
    vifs = site.fresh_vifs(service.lab, count)
    service.neutron.configure(bind_delay=site.NO_POLL_SECONDS)

    def finish_bind(vif):
        eventually(lambda: service.lab.neutron_port(vif)["binding:vif_type"] == "other")
        # The service reads the port once after its write, and must find it DOWN.
        time.sleep(SETTLE_SECONDS)
        service.neutron.force(vif, status="ACTIVE")

    for node, vif in zip(nodes, vifs, strict=True):
        yield traffic.attach(node.uuid, vif), vif, finish_bind


async def _crowd(service, vifs):
    waits = list(map(_wait_for_active, vifs))
    waiting = asyncio.create_task(traffic.closed_loop(service.url, waits, len(waits)))
    await asyncio.sleep(4)
    node = service.api.get(f"/v1/vifs/{vifs[0]}").ok()["node_uuid"]
    others = await traffic.closed_loop(service.url, [traffic.list_vifs(node)] * OTHER_REQUESTS)
    memory = memory_mb(service)
    starts = range(0, len(vifs), EVENTS_PER_BATCH)
    batches = [traffic.events(vifs[start : start + EVENTS_PER_BATCH]) for start in starts]
    sent = traffic.all_ok(await traffic.closed_loop(service.url, batches))
    answers = await waiting
    return traffic.all_ok(others), memory, sent[0].began, answers


def _measure(name, size):
    with site.running(**site.DEPLOYMENTS[name]) as service:
        single = site.seed_unconfirmed(service, size(SAMPLES))
        many = site.seed_unconfirmed(service, size(WAITERS))
        for what, waits, limit in (
            ("waiter", ((_wait_for_active(v), v, id) for v in single), WAITER_P99_MS[name]),
            ("attach", _attaches(service, size(SAMPLES // 2)), ATTACH_P99_MS),
        ):
            delays = asyncio.run(_wake_one_by_one(service, waits))
            yield figure(f"{name}: event to {what}'s answer, ms", delays)
            yield figure(f"{name}: the same at p99", percentile(delays, 0.99), at_most=limit)
        others, memory, began, answers = asyncio.run(_crowd(service, many))
    what = f"{name}: {len(many)} waiters"
    yield figure(f"{what}, answered active", sum(map(_is_active, answers)), at_least=len(many))
    yield figure(f"{what}, s until the last", max(each.ended for each in answers) - began)
    yield figure(f"{what}, MB", memory)
    meanwhile = [answer.ms for answer in others]
    yield figure(f"{what}, ms for a list meanwhile", meanwhile)
    yield figure(f"{what}, the same at p99", percentile(meanwhile, 0.99))


def waiters(size):
    """From an event to the answer of a waiting request, embedded and split."""
    for name in site.DEPLOYMENTS:
        yield from _measure(name, size)
