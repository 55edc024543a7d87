"""Run an audit in the API's own process."""

import threading

from ironic_vif.api.request.context import RequestContext
from ironic_vif.audit.survey import Survey
from ironic_vif.db.queries import nodes as queries
from ironic_vif.model import errors
from ironic_vif.model.findings import Finding
from ironic_vif.neutron import session
from ironic_vif.neutron.client import api_client

QUEUE_SECONDS = 60

# Audits of many nodes queue, so that they cannot crowd out attaches here or in Neutron.
_running = threading.Semaphore(2)


def survey(context: RequestContext) -> Survey:
    neutron = api_client("audit") if session.configured() else None
    return Survey(context.db, neutron, context.identity.project)


def audit(context: RequestContext, project: str | None, nodes: list[str] | None) -> list[Finding]:
    """Audit these nodes, or all; in either case only the project's."""
    checks = survey(context)
    if nodes is not None and len(nodes) <= 1:
        return checks.nodes(queries.uuids(context.db, project, among=nodes))
    with context.waiters.limiter.admit():
        if not _running.acquire(timeout=QUEUE_SECONDS):
            raise errors.Overloaded("Other audits are still running.")
        try:
            uuids = queries.uuids(context.db, project)
            if nodes is not None:
                return checks.nodes(sorted(set(uuids) & set(nodes)))
            return [*checks.nodes(uuids), *(() if project else checks.of_no_node())]
        finally:
            _running.release()
