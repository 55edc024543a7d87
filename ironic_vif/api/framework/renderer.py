"""Write answers as compact JSON."""

import json

from wsme.rest.json import tojson

from ironic_vif.api.framework import errors
from ironic_vif.model import faults
from ironic_vif.model.records import Json

JSON = "application/json"


class JsonRenderer:
    """Pecan's renderer for what wsexpose returns. WSME's own writes errors in another shape."""

    def __init__(self, path: str, extra_vars: object) -> None:
        pass

    def render(self, template_path: str, namespace: Json) -> bytes:
        if "faultcode" in namespace:
            return faults.body(errors.from_wsme(namespace))
        answer = tojson(namespace["datatype"], namespace["result"])
        return json.dumps(answer, separators=(",", ":"), check_circular=False).encode()
