"""Assemble the WSGI application: middleware, Pecan and its hooks."""

from wsgiref.types import WSGIApplication

import pecan
import webob
from oslo_middleware.http_proxy_to_wsgi import HTTPProxyToWSGI

from ironic_vif.api.auth.basic import HttpBasic
from ironic_vif.api.auth.identity import Authenticator
from ironic_vif.api.auth.keystone import Keystone
from ironic_vif.api.auth.noauth import NoAuth
from ironic_vif.api.framework import hooks
from ironic_vif.api.framework.middleware import ContextMiddleware
from ironic_vif.api.framework.renderer import JsonRenderer
from ironic_vif.api.request.context import Backend
from ironic_vif.api.routes import CONTROLLERS, ROUTES
from ironic_vif.conf import CONF


def build(backend: Backend) -> WSGIApplication:
    app: WSGIApplication = pecan.Pecan(
        CONTROLLERS["/"],
        # Pecan runs these from the top before the handler, and from the bottom after it.
        hooks=[
            hooks.AccessLogHook(),
            hooks.HeadersHook(),
            hooks.ErrorHook(),
            hooks.VersionHook(),
            hooks.AuthenticationHook(_authenticator()),
            hooks.AcceptHook(),
            hooks.UrlHook(),
            hooks.PolicyHook(),
            hooks.BodyHook(),
        ],
        custom_renderers={"wsmejson": JsonRenderer},
        # It would take the node n.example.com for a file.
        guess_content_type_from_ext=False,
        # Pecan's own guards each attribute against bad UTF-8, which the middleware never shows it.
        request_cls=webob.Request,
    )
    app = ContextMiddleware(app, ROUTES, backend)
    if CONF.oslo_middleware.enable_proxy_headers_parsing:
        app = HTTPProxyToWSGI(app, CONF)
    return app


def _authenticator() -> Authenticator:
    if CONF.auth_strategy == "keystone":
        return Keystone()
    if CONF.auth_strategy == "http_basic":
        return HttpBasic(CONF.http_basic_auth_user_file, CONF.http_basic_roles_file)
    if CONF.http_basic_roles_file:
        raise ValueError("[DEFAULT] http_basic_roles_file needs auth_strategy = http_basic")
    return NoAuth()
