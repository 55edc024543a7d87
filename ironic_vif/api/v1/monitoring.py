"""Health for load balancers, and metrics for Prometheus."""

import functools
import types
from collections.abc import Iterator
from typing import Any

import prometheus_client
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ironic_vif.api.call import Call
from ironic_vif.api.conductor_client import ConductorClient
from ironic_vif.api.web.reply import Reply
from ironic_vif.conf import CONF
from ironic_vif.db import cluster, inventory, schema
from ironic_vif.db.engine import Database
from ironic_vif.model import errors
from ironic_vif.model.states import VifState


@functools.cache
def _healthcheck(db: Database, conductors: ConductorClient) -> Any:
    """oslo.middleware's application, with our check after those that the operator configured."""
    from oslo_middleware.healthcheck import Healthcheck, pluginbase

    def check(server_port: int) -> pluginbase.HealthcheckResult:
        try:
            cluster.conductors(db)
            if conductors.available():
                return pluginbase.HealthcheckResult(True, "OK")
            return pluginbase.HealthcheckResult(False, "No conductor is available.")
        except errors.Unavailable as outage:
            return pluginbase.HealthcheckResult(False, str(outage))

    app: Any = Healthcheck(None, CONF)
    ours = types.SimpleNamespace(obj=types.SimpleNamespace(healthcheck=check))
    app._backends = [*app._backends, ours]
    return app


def health(call: Call) -> Reply:
    answer = _healthcheck(call.db, call.conductors).process_request(call.request)
    if answer is None:
        raise errors.Forbidden("The [healthcheck] options keep this client out.")
    return Reply(
        answer.status_code, answer.body, content_type=answer.headers.get("Content-Type", "")
    )


class _Store(Collector):
    def __init__(self, db: Database) -> None:
        self._db = db

    def collect(self) -> Iterator[Metric]:
        up = GaugeMetricFamily("ironic_vif_database_up", "Whether the database answers")
        try:
            counts = inventory.count_by(self._db, schema.attachments.c.state)
            began = inventory.oldest_unfinished_work(self._db)
            age = max(0.0, self._db.now() - began) if began else 0.0
        except errors.DatabaseUnavailable:
            up.add_metric([], 0)
            yield up
            return
        up.add_metric([], 1)
        yield up
        vifs = GaugeMetricFamily("ironic_vif_vifs", "VIFs in the fleet", labels=["state"])
        for state in VifState:
            vifs.add_metric([state.value], counts.get(state, 0))
        yield vifs
        yield GaugeMetricFamily(
            "ironic_vif_oldest_unfinished_work_seconds",
            "Age of the oldest attach, detach, bind or unbind that has not ended",
            value=age,
        )


def metrics(call: Call) -> Reply:
    text = prometheus_client.generate_latest() + prometheus_client.generate_latest(_Store(call.db))
    return Reply(200, text, content_type="text/plain; version=0.0.4; charset=utf-8")
