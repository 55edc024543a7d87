"""Assemble the WSGI application."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import webob
from oslo_middleware import http_proxy_to_wsgi

from ironic_vif.api import auth
from ironic_vif.api.call import Backend
from ironic_vif.api.conductors import Conductors
from ironic_vif.api.dispatch import Dispatcher
from ironic_vif.api.routes import ROUTES
from ironic_vif.api.waiting import Waiting
from ironic_vif.conf import CONF
from ironic_vif.db.engine import Database


def build(db: Database, conductors: Conductors, waiting: Waiting) -> WSGIApplication:
    app: WSGIApplication = Dispatcher(ROUTES, Backend(db, conductors, waiting), auth.configured())
    proxy = http_proxy_to_wsgi.HTTPProxyToWSGI(None, CONF)
    if not CONF.oslo_middleware.enable_proxy_headers_parsing:
        return app

    def behind_proxy(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        proxy.process_request(webob.Request(environ))
        return app(environ, start_response)

    return behind_proxy
