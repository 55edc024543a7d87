"""Events in bulk, and then the cost of doing nothing with the VIFs that they made active."""

import time

import sqlalchemy as sa

from ironic_vif.db import schema
from ironic_vif.model.records import new_uuid
from ironic_vif.model.states import VifState
from tools.benchmark import site, traffic
from tools.benchmark.figures import cpu_seconds, figure, memory_mb

VIFS = 40_000
BATCH = 100
CLIENTS = 4
REPEATS = 8
SETTLE_SECONDS = 8
IDLE_SECONDS = 20
PATIENCE_SECONDS = 120


def _post(service, vifs):
    batches = [traffic.events(vifs[start : start + BATCH]) for start in range(0, len(vifs), BATCH)]
    return traffic.all_ok(traffic.send(service.url, batches, CLIENTS))


def _wait_until_stored(service, still_binding):
    table = schema.attachments
    count = sa.select(sa.func.count()).where(table.c.state == VifState.BINDING.value)
    give_up = time.monotonic() + PATIENCE_SECONDS
    with site.store(service) as connection:
        while time.monotonic() < give_up:
            if connection.scalar(count) <= still_binding:
                return
            time.sleep(0.1)
    raise RuntimeError("The events were not stored in time")


def _unknown(service, count):
    rates = [
        count / traffic.seconds(_post(service, [new_uuid() for _ in range(count)]))
        for _ in range(1 + REPEATS)
    ]
    yield figure("events of unknown ports taken a second", rates[1:], at_least=10_000)


def _confirmed(service, vifs):
    share, rates, cpu = len(vifs) // REPEATS, [], cpu_seconds(service)
    for start in range(0, len(vifs), share):
        began = _post(service, vifs[start : start + share])[0].began
        _wait_until_stored(service, len(vifs) - start - share)
        rates.append(share / (time.perf_counter() - began))
    cpu = cpu_seconds(service) - cpu
    with site.store(service) as connection:
        states = set(connection.scalars(sa.select(schema.attachments.c.state).distinct()))
    if states != {VifState.ACTIVE}:
        raise RuntimeError(f"The events left VIFs in the states {states}")
    yield figure("events confirmed and stored a second", rates, at_least=2000)
    yield figure("ms of CPU for each", 1000 * cpu / len(vifs))


def _idle(service, count, size):
    time.sleep(SETTLE_SECONDS)
    service.neutron.reset_calls()
    cpu, seconds = cpu_seconds(service), max(size(IDLE_SECONDS), 6)
    time.sleep(seconds)
    what = f"idle with {count:,} active VIFs"
    yield figure(f"{what}: % of a core", 100 * (cpu_seconds(service) - cpu) / seconds, at_most=2)
    calls = service.neutron.calls()
    yield figure(f"{what}: Neutron requests a second", len(calls) / seconds)
    ports = sum(call.path.count("id=") for call in calls)
    yield figure(f"{what}: ports swept a second", ports / seconds)
    yield figure(f"{what}: memory, MB", memory_mb(service), at_most=250)


def events(size):
    """Events in batches of 100, and idling with 40,000 active VIFs."""
    with site.running() as service:
        service.stop()
        vifs = site.seed_unconfirmed(service, size(VIFS))
        service.start()
        yield from _unknown(service, size(VIFS // 2))
        yield from _confirmed(service, vifs)
        yield from _idle(service, len(vifs), size)
