"""Keystone tokens, checked by keystonemiddleware and judged by oslo.policy."""

import threading
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

import cachetools
import webob
from keystoneauth1 import exceptions
from keystonemiddleware import auth_token
from oslo_context import context
from oslo_log import log

from ironic_vif.api.auth.identity import Identity
from ironic_vif.conf import CONF
from ironic_vif.doctor import keystone
from ironic_vif.model import errors
from ironic_vif.policy import access, rules

LOG = log.getLogger(__name__)

CAUSE_SECONDS = 2
TIMEOUT_SECONDS = 10
# Nothing else of a request reaches the middleware, so no header can pose as its result.
_PASSED = ("HTTP_X_AUTH_TOKEN", "HTTP_X_SERVICE_TOKEN", "HTTP_OPENSTACK_IDENTITY_ACCESS_RULES")
_PLACE = ("REQUEST_METHOD", "SCRIPT_NAME", "PATH_INFO")


def _token_holder(environ: WSGIEnvironment) -> Identity:
    holder = context.RequestContext.from_environ(environ, overwrite=False)
    if not holder.project_id and holder.system_scope != "all":
        raise errors.Forbidden("The token must be scoped to a project or to the system.")
    name = holder.user_name or holder.user_id or ""
    return Identity(name, access.credentials_of(holder), environ["HTTP_X_AUTH_TOKEN"])


def _accept(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    start_response("204 No Content", [])
    return []


@cachetools.cached(cachetools.TTLCache(1, CAUSE_SECONDS), lock=threading.Lock())
def _why() -> str:
    """The middleware gives one answer for an outage and for a refusal of its own login."""
    return " ".join(keystone.problem() or ())


class Keystone:
    def __init__(self) -> None:
        rules.enforcer()
        for section, options in auth_token.list_opts():
            CONF.register_opts(options, section)
        # The library would wait for ever for a Keystone that hangs.
        CONF.set_default("http_connect_timeout", TIMEOUT_SECONDS, keystone.SECTION)
        CONF.set_default("http_request_max_retries", 1, keystone.SECTION)
        self._middleware = auth_token.AuthProtocol(
            _accept, {"oslo_config_config": CONF, "delay_auth_decision": False}
        )

    def __call__(self, environ: WSGIEnvironment, headers: dict[str, str]) -> Identity:
        probe = webob.Request.blank(
            "/", {k: environ[k] for k in (*_PASSED, *_PLACE) if k in environ}
        )
        token = probe.environ.get("HTTP_X_AUTH_TOKEN", "") + probe.environ.get(_PASSED[1], "")
        if not (token.isascii() and token.isprintable()):
            raise errors.Unauthorized("The token holds characters that no token has.")
        try:
            response = probe.get_response(self._middleware)
        except exceptions.ClientException as fault:
            LOG.warning("Keystone failed: %s", type(fault).__name__)
            response = webob.Response(status=503)
        if response.status_code == 401:
            if challenge := response.headers.get("WWW-Authenticate"):
                headers["WWW-Authenticate"] = challenge
            raise errors.Unauthorized("This request needs a valid Keystone token in X-Auth-Token.")
        if response.status_code != 204:
            raise errors.Unavailable(f"Keystone could not check the token. {_why()}".strip())
        return _token_holder(probe.environ)
