"""In whose name a conductor's thread works."""

from oslo_context.context import RequestContext, generate_request_id

from ironic_vif.model.records import Caller


def own_caller() -> Caller:
    """The caller of work that nobody asked for."""
    return Caller(generate_request_id(), "conductor")


def log_as(caller: Caller) -> None:
    """Mark this thread's log lines and Neutron requests with the caller's request id."""
    RequestContext(request_id=caller.request_id, user_id=caller.name, project_id=caller.project)
