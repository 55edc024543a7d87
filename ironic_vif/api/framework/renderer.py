"""Write answers as compact JSON."""

import json

from wsme.rest.json import tojson

from ironic_vif.api.framework import errors
from ironic_vif.model.records import Json

JSON = "application/json"

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def encode(datatype: object, value: object) -> bytes:
    return _encode(tojson(datatype, value)).encode()


class JsonRenderer:
    """Pecan's renderer for what wsexpose returns. WSME's own writes errors in another shape."""

    def __init__(self, path: str, extra_vars: object) -> None:
        pass

    def render(self, template_path: str, namespace: Json) -> bytes:
        if "faultcode" in namespace:
            return encode(errors.ErrorBody, errors.from_wsme(namespace))
        return encode(namespace["datatype"], namespace["result"])
