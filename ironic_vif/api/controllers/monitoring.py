"""Health for load balancers, and metrics for Prometheus."""

import prometheus_client
import webob

from ironic_vif.api import health
from ironic_vif.api.framework.controller import Controller
from ironic_vif.api.framework.expose import PUBLIC, expose
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas.fields import ANYTHING
from ironic_vif.doctor import fleet_metrics
from ironic_vif.model import errors

_PROMETHEUS = "text/plain; version=0.0.4; charset=utf-8"


class HealthController(Controller):
    @expose(
        ANYTHING,
        also={503: ANYTHING},
        media_types=("text/plain", "text/html", "application/json"),
        rule=PUBLIC,
        raises=[errors.Forbidden],
    )
    def get(self, context: RequestContext) -> webob.Response:
        """Tell whether the database and a conductor can be reached."""
        check = health.application(context.db, context.conductors)
        answer = check.process_request(webob.Request(context.environ))
        if not isinstance(answer, webob.Response):
            raise errors.Forbidden("The [healthcheck] options keep this client out.")
        return answer


class MetricsController(Controller):
    @expose(ANYTHING, media_types=["text/plain"], rule="metrics:get")
    def get(self, context: RequestContext) -> webob.Response:
        """Read the metrics in Prometheus's text format."""
        registry = fleet_metrics.registry(context.db, context.monitor)
        text = prometheus_client.generate_latest(registry)
        return webob.Response(text, headerlist=[("Content-Type", _PROMETHEUS)])
