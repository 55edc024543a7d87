"""The documents by which clients find the API's versions and collections."""

from ironic_vif.api.request import versions
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas.types import array, document
from ironic_vif.api.views.attributes import LINKS, links
from ironic_vif.model.records import Json

DESCRIPTION = "Attaches virtual interfaces to bare-metal NICs, through Ironic's API."

_COLLECTIONS = {
    **dict.fromkeys(("nodes", "ports", "chassis", "vifs", "history"), 1),
    "portgroups": 23,
    "conductors": 49,
    "events": 54,
    "shards": 82,
}
_VERSION = document("Version", id=str, links=LINKS, status=str, min_version=str, version=str)
ROOT = document(
    "Root", name=str, description=str, default_version=_VERSION, versions=array(_VERSION)
)
V1 = document(
    "V1",
    _COLLECTIONS,
    id=str,
    links=LINKS,
    media_types=document(None, base=str, type=str),
    version=_VERSION,
    **dict.fromkeys(_COLLECTIONS, LINKS),
)


def _version(context: RequestContext) -> Json:
    return {
        "id": "v1",
        "links": [{"href": context.url(""), "rel": "self"}],
        "status": "CURRENT",
        "min_version": f"1.{versions.MINIMUM}",
        "version": f"1.{versions.MAXIMUM}",
    }


def root(context: RequestContext) -> Json:
    return {
        "name": "ironic-vif",
        "description": DESCRIPTION,
        "default_version": _version(context),
        "versions": [_version(context)],
    }


def v1(context: RequestContext) -> Json:
    return {
        "id": "v1",
        "links": [{"href": context.url(""), "rel": "self"}],
        "media_types": {
            "base": "application/json",
            "type": "application/vnd.openstack.ironic.v1+json",
        },
        "version": _version(context),
        **{
            name: links(context, f"{name}/")
            for name, since in _COLLECTIONS.items()
            if context.minor >= since
        },
    }
