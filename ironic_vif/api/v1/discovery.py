"""Version discovery. It uses no database and no conductor: Neutron cannot start without it."""

from ironic_vif.api import versions
from ironic_vif.api.call import Call
from ironic_vif.model.records import Json

_COLLECTIONS = {
    **dict.fromkeys(("nodes", "ports", "chassis", "vifs", "history"), 1),
    "portgroups": 23,
    "conductors": 49,
    "events": 54,
    "shards": 82,
}


def _version(call: Call) -> Json:
    return {
        "id": "v1",
        "links": [{"href": call.url(""), "rel": "self"}],
        "status": "CURRENT",
        "min_version": f"1.{versions.MINIMUM}",
        "version": f"1.{versions.MAXIMUM}",
    }


def root(call: Call) -> Json:
    return {
        "name": "ironic-vif",
        "description": "Attaches virtual interfaces to bare-metal NICs, through Ironic's API.",
        "default_version": _version(call),
        "versions": [_version(call)],
    }


def v1(call: Call) -> Json:
    return {
        "id": "v1",
        "links": [{"href": call.url(""), "rel": "self"}],
        "media_types": {
            "base": "application/json",
            "type": "application/vnd.openstack.ironic.v1+json",
        },
        "version": _version(call),
        **{
            name: call.links(f"{name}/")
            for name, since in _COLLECTIONS.items()
            if call.minor >= since
        },
    }
