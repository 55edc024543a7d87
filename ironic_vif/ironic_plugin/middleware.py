"""Lets an attach or a detach wait for a locked node, whatever its network interface.

Ironic answers 409 for a locked node, and Nova takes that as a finished attach. This sits
outside Ironic's authentication, so it acts only after a 409, which shows that the caller got in.
"""

import json
import random
import re
import time
from collections.abc import Iterable
from typing import Any

import webob
from ironic import objects
from ironic.common import context, exception
from oslo_config import cfg
from oslo_utils import uuidutils

from ironic_vif.ironic_plugin.options import OPTIONS

_ROUTES = {
    "POST": re.compile(r"/*(?:v1/+)?nodes/+([^/]+)/+vifs(?:\.json)?/*"),
    "DELETE": re.compile(r"/*(?:v1/+)?nodes/+([^/]+)/+vifs/+[^/]+/*"),
}
_POLL_SECONDS = 0.2
_RETRY_AFTER_SECONDS = 5


class WaitForLock:
    def __init__(self, app: Any) -> None:
        self._app = app

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        route = _ROUTES.get(environ["REQUEST_METHOD"])
        match = route.fullmatch(environ.get("PATH_INFO", "")) if route else None
        app = self._answer(webob.Request(environ), match[1]) if match else self._app
        return app(environ, start_response)  # type: ignore[no-any-return]

    def _answer(self, request: webob.Request, node: str) -> Any:
        deadline = time.monotonic() + OPTIONS.lock_wait
        # One byte more than Ironic takes is enough for it to refuse.
        request.body = request.body_file.read(cfg.CONF.api.max_json_body_size * 1024 + 1)
        reply = request.copy().get_response(self._app)
        while reply.status_code == 409 and time.monotonic() < deadline:
            if not _is_locked(node):
                reply = request.copy().get_response(self._app)
                if reply.status_code != 409:
                    return reply
                # Under a lock, a listed VIF may be half attached or half detached.
                if not _is_locked(node) and self._is_attached(request):
                    return reply
            time.sleep(random.uniform(0.5, 1.5) * _POLL_SECONDS)
        if reply.status_code == 409 and request.method == "POST" and not self._is_attached(request):
            reply.status_code = 503
            reply.headers["Retry-After"] = str(_RETRY_AFTER_SECONDS)
        return reply

    def _is_attached(self, request: webob.Request) -> bool:
        if request.method != "POST":
            return False
        listing = request.copy_get().get_response(self._app)
        try:
            vif_id = json.loads(request.body)["id"].lower()
            return any(vif["id"].lower() == vif_id for vif in json.loads(listing.body)["vifs"])
        except (ValueError, LookupError, TypeError):
            return False


def _is_locked(node: str) -> bool:
    """Read from the database, as the policy may hide a reservation from the caller."""
    find = objects.Node.get_by_uuid if uuidutils.is_uuid_like(node) else objects.Node.get_by_name
    try:
        return bool(find(context.get_admin_context(), node).reservation)
    except exception.NodeNotFound:
        return False
