"""Conductors, each shown by its latest run."""

from collections.abc import Collection

from ironic_vif.api.framework.controller import Controller
from ironic_vif.api.framework.expose import expose
from ironic_vif.api.request import paging
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import fields
from ironic_vif.api.schemas.types import array, document, quoted
from ironic_vif.api.views import attributes, resource
from ironic_vif.conf import CONF
from ironic_vif.db import cluster
from ironic_vif.model import errors
from ironic_vif.model.records import Conductor, Json, moment

_SUMMARY = {"hostname": str, "conductor_group": str, "alive": bool}
_FIELDS = {
    **_SUMMARY,
    "drivers": array(str),
    "created_at": attributes.TIME,
    "updated_at": attributes.TIME,
}
_CONDUCTOR = document("Conductor", _FIELDS, **_FIELDS, links=attributes.LINKS)
_SORT_KEYS = {
    **dict.fromkeys(("id", "hostname", "conductor_group"), "host"),
    "created_at": "started_at",
    "updated_at": "seen_at",
}


class ConductorsController(Controller):
    @expose(
        document("ConductorPage", ["next"], conductors=array(_CONDUCTOR), next=str),
        rule="conductor:get",
        query={
            **resource.LIST_PARAMETERS,
            "marker": fields.TEXT,
            "sort_key": fields.one_of(*_SORT_KEYS),
        },
    )
    def get(self, context: RequestContext) -> Json:
        """List conductors."""
        chosen = resource.chosen_fields(context, _FIELDS, _SUMMARY)
        page = paging.requested(context, _SORT_KEYS[context.query.get("sort_key", "id")])
        by_host = _by_host(context)
        runs = sorted(
            by_host.values(),
            key=lambda run: (getattr(run, page.sort_key), run.host),
            reverse=page.descending,
        )
        start = 0 if page.marker is None else runs.index(_named(by_host, page.marker)) + 1
        runs = runs[start : start + page.limit]
        return {
            "conductors": [_item(context, run, chosen) for run in runs],
            **paging.next_link(context, runs, "host"),
        }


class ConductorController(Controller):
    @expose(_CONDUCTOR, rule="conductor:get", query=resource.SHOW_PARAMETERS)
    def get(self, context: RequestContext) -> Json:
        """Show a conductor."""
        run = _named(_by_host(context), context.path["hostname"])
        return _item(context, run, resource.chosen_fields(context, _FIELDS, _FIELDS))


def _by_host(context: RequestContext) -> dict[str, Conductor]:
    return {run.host: run for run in cluster.conductors(context.db)}


def _named(runs: dict[str, Conductor], host: str) -> Conductor:
    if host not in runs:
        raise errors.NotFound(f"Conductor {quoted([host])} could not be found.")
    return runs[host]


def _item(context: RequestContext, run: Conductor, chosen: Collection[str]) -> Json:
    values = {
        "hostname": run.host,
        "conductor_group": "",
        "alive": cluster.is_alive(context.db, run),
        "drivers": CONF.enabled_hardware_types,
        "created_at": attributes.timestamp(moment(run.started_at)),
        "updated_at": attributes.timestamp(moment(run.seen_at)),
    }
    return {
        **{name: values[name] for name in chosen},
        "links": attributes.links(context, f"conductors/{run.host}"),
    }
