"""The top of the tree: discovery, the OpenAPI document, monitoring, the page and /v1."""

import functools
from collections.abc import Sequence

import pecan

from ironic_vif.api.controllers import monitoring, page, v1
from ironic_vif.api.framework import openapi
from ironic_vif.api.framework.controller import Controller
from ironic_vif.api.framework.expose import PUBLIC, expose
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.request.route import Route
from ironic_vif.api.schemas.types import PassThrough
from ironic_vif.api.views import discovery
from ironic_vif.model.records import Json


class RootController(Controller):
    def __init__(self) -> None:
        super().__init__()
        self.routes: list[Route] = []
        self.v1 = v1.V1Controller()
        self.healthcheck = monitoring.HealthController()
        self.metrics = monitoring.MetricsController()
        self.ui = page.PageController(variable=("file", page.PageController()))
        pecan.route(self, "openapi.json", OpenApiController(self.routes))
        self.routes += self.mount()

    @expose(discovery.ROOT, rule=PUBLIC)
    def get(self, context: RequestContext) -> Json:
        """List the API's versions.

        It uses no database and no conductor, because Neutron cannot start without it.
        """
        return discovery.root(context)


class OpenApiController(Controller):
    def __init__(self, routes: Sequence[Route]) -> None:
        super().__init__()
        self._document = functools.cache(lambda: openapi.generate(routes, discovery.DESCRIPTION))

    @expose(PassThrough({"type": "object"}), rule=PUBLIC)
    def get(self, context: RequestContext) -> Json:
        """Describe the API in OpenAPI 3.1."""
        return {**self._document(), "servers": [{"url": context.base_url}]}
