"""Assemble the WSGI application."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import webob
from oslo_config import cfg

from ironic_vif.api import auth
from ironic_vif.api.call import Backend
from ironic_vif.api.conductor_client import ConductorClient
from ironic_vif.api.dispatch import Dispatcher
from ironic_vif.api.routes import ROUTES
from ironic_vif.api.waiters import Waiters
from ironic_vif.conf import CONF
from ironic_vif.db.engine import Database


def build(db: Database, conductors: ConductorClient, waiters: Waiters) -> WSGIApplication:
    app: WSGIApplication = Dispatcher(ROUTES, Backend(db, conductors, waiters), auth.configured())
    return _behind_proxy(app) if CONF.oslo_middleware.enable_proxy_headers_parsing else app


def _behind_proxy(app: WSGIApplication) -> WSGIApplication:
    # Imported late, and so with an option of its own, because it would slow every start.
    from oslo_middleware import http_proxy_to_wsgi

    options = cfg.ConfigOpts()
    proxy = http_proxy_to_wsgi.HTTPProxyToWSGI(None, options)
    options.set_override("enable_proxy_headers_parsing", True, "oslo_middleware")

    def as_forwarded(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        proxy.process_request(webob.Request(environ))
        return app(environ, start_response)

    return as_forwarded
