"""Conductors and shards."""

from collections.abc import Collection
from datetime import UTC, datetime

from ironic_vif.api import resource
from ironic_vif.api.call import Call
from ironic_vif.api.web import shapes
from ironic_vif.api.web.routing import accepts
from ironic_vif.conf import CONF
from ironic_vif.db import cluster, inventory, schema
from ironic_vif.model import errors
from ironic_vif.model.records import Conductor, Json

_SUMMARY = ("hostname", "conductor_group", "alive")
_FIELDS = (*_SUMMARY, "drivers", "created_at", "updated_at")
_SORT_KEYS = {
    **dict.fromkeys(("id", "hostname", "conductor_group"), "host"),
    "created_at": "started_at",
    "updated_at": "seen_at",
}


def _time(seconds: float) -> str | None:
    return resource.timestamp(datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None))


def _view(call: Call, run: Conductor, fields: Collection[str]) -> Json:
    values = {
        "hostname": run.host,
        "conductor_group": "",
        "alive": cluster.is_alive(call.db, run),
        "drivers": CONF.enabled_hardware_types,
        "created_at": _time(run.started_at),
        "updated_at": _time(run.seen_at),
    }
    return {
        **{name: values[name] for name in fields},
        "links": call.links(f"conductors/{run.host}"),
    }


def _by_host(call: Call) -> dict[str, Conductor]:
    return {run.host: run for run in cluster.conductors(call.db)}


def _named(runs: dict[str, Conductor], host: str) -> Conductor:
    if host not in runs:
        raise errors.NotFound(f"Conductor {shapes.quoted([host])} could not be found.")
    return runs[host]


@accepts(**{**resource.LISTING, "marker": shapes.TEXT, "sort_key": shapes.one_of(*_SORT_KEYS)})
def conductors(call: Call) -> Json:
    fields = resource.chosen_fields(call, _FIELDS, _SUMMARY)
    key = _SORT_KEYS[call.query.get("sort_key", "id")]
    by_host = _by_host(call)
    runs = sorted(
        by_host.values(),
        key=lambda run: (getattr(run, key), run.host),
        reverse=call.query.get("sort_dir") == "desc",
    )
    start = runs.index(_named(by_host, call.query["marker"])) + 1 if "marker" in call.query else 0
    runs = runs[start : start + resource.page_size(call)]
    items = [_view(call, run, fields) for run in runs]
    return resource.with_next(call, "conductors", items, runs[-1].host if runs else None)


@accepts(fields=shapes.WORDS)
def conductor(call: Call) -> Json:
    run = _named(_by_host(call), call.path["hostname"])
    return _view(call, run, resource.chosen_fields(call, _FIELDS, _FIELDS))


def shards(call: Call) -> Json:
    """Nodes without a shard are counted under the name None, as in Ironic."""
    counts = inventory.count_by(call.db, schema.nodes.c.shard)
    named = sorted((str(shard), count) for shard, count in counts.items())
    return {"shards": [{"name": name, "count": count} for name, count in named]}
