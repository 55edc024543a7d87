"""Keystone tokens, checked by keystonemiddleware and judged by oslo.policy."""

import threading
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

import cachetools
import webob
from keystoneauth1 import exceptions
from keystonemiddleware import auth_token
from oslo_context import context
from oslo_log import log
from oslo_policy.policy import Enforcer

from ironic_vif.api import policy
from ironic_vif.api.auth.identity import Identity
from ironic_vif.conf import CONF
from ironic_vif.doctor import keystone
from ironic_vif.model import errors
from ironic_vif.model.records import HistoryEntry, Node

LOG = log.getLogger(__name__)

CAUSE_SECONDS = 2
TIMEOUT_SECONDS = 10
# Nothing else of a request reaches the middleware, so no header can pose as its result.
_PASSED = ("HTTP_X_AUTH_TOKEN", "HTTP_X_SERVICE_TOKEN", "HTTP_OPENSTACK_IDENTITY_ACCESS_RULES")
_PLACE = ("REQUEST_METHOD", "SCRIPT_NAME", "PATH_INFO")


class _TokenHolder(Identity):
    restricted = True

    def __init__(self, enforcer: Enforcer, environ: WSGIEnvironment) -> None:
        holder = context.RequestContext.from_environ(environ, overwrite=False)
        super().__init__(holder.user_name or holder.user_id or "")
        self.scope = holder.project_id
        self.token = environ["HTTP_X_AUTH_TOKEN"]
        if not self.scope and holder.system_scope != "all":
            raise errors.Forbidden("The token must be scoped to a project or to the system.")
        self._enforcer = enforcer
        self._credentials: dict[str, Any] = {
            **holder.to_policy_values(),
            "project_name": holder.project_name,
        }
        self._decisions: dict[tuple[str, str | None, str | None], bool] = {}

    @property
    def project(self) -> str | None:
        whole_fleet = self.scope is None or self.allows("node:list_all", None)
        return None if whole_fleet else self.scope

    def allows(self, rule: str, node: Node | HistoryEntry | None) -> bool:
        owner, lessee = (node.owner, node.lessee) if node else (self.scope, self.scope)
        if (rule, owner, lessee) not in self._decisions:
            target = {**self._credentials, "node.owner": owner, "node.lessee": lessee}
            if CONF.rbac_service_role_elevated_access:
                target["config.service_project_name"] = CONF.rbac_service_project_name
            # oslo.policy compares as text, so a missing owner would match a missing project.
            target = {key: value for key, value in target.items() if str(value) != "None"}
            allowed = self._enforcer.authorize(f"baremetal:{rule}", target, self._credentials)
            self._decisions[rule, owner, lessee] = bool(allowed)
        return self._decisions[rule, owner, lessee]


def _accept(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    start_response("204 No Content", [])
    return []


@cachetools.cached(cachetools.TTLCache(1, CAUSE_SECONDS), lock=threading.Lock())
def _why() -> str:
    """The middleware gives one answer for an outage and for a refusal of its own login."""
    return " ".join(keystone.problem() or ())


class Keystone:
    def __init__(self) -> None:
        self._enforcer = policy.enforcer()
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
        return _TokenHolder(self._enforcer, probe.environ)
