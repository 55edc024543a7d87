"""How a client learns of the API: version discovery and the OpenAPI document."""

import functools
from collections.abc import Callable, Sequence

from ironic_vif.api.framework import openapi
from ironic_vif.api.framework.controller import Controller
from ironic_vif.api.framework.expose import PUBLIC, expose
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.request.route import Route
from ironic_vif.api.schemas.types import PassThrough
from ironic_vif.api.views import discovery
from ironic_vif.model.records import Json


class RootController(Controller):
    @expose(discovery.ROOT, rule=PUBLIC)
    def get(self, context: RequestContext) -> Json:
        """List the API's versions.

        It uses no database and no conductor, because Neutron cannot start without it.
        """
        return discovery.root(context)


class V1Controller(Controller):
    @expose(discovery.V1, rule=PUBLIC)
    def get(self, context: RequestContext) -> Json:
        """List the microversions and the collections of version 1."""
        return discovery.v1(context)


class OpenApiController(Controller):
    def __init__(self, routes: Callable[[], Sequence[Route]]) -> None:
        super().__init__()
        self._document = functools.cache(lambda: openapi.generate(routes(), discovery.DESCRIPTION))

    @expose(PassThrough({"type": "object"}), rule=PUBLIC)
    def get(self, context: RequestContext) -> Json:
        """Describe the API in OpenAPI 3.1."""
        return {**self._document(), "servers": [{"url": context.base_url}]}
