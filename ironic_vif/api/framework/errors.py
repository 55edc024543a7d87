"""Every failure becomes one of the model's errors, and is answered in one shape."""

from oslo_log import log
from wsme.types import wsattr

from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas.types import Base, PassThrough, document, enum
from ironic_vif.model import errors
from ironic_vif.model.records import Json

LOG = log.getLogger(__name__)

RETRY_AFTER_SECONDS = 2
_INTERNAL = "An internal error occurred. The log has it by its request id."

_FAULT = document(
    "Fault",
    faultcode=enum("Client", "Server"),
    faultstring=str,
    debuginfo={"type": "null"},
    code={"type": "string", "description": "Names the cause, and never changes."},
)
_JSON_TEXT = PassThrough(
    {"type": "string", "contentMediaType": "application/json", "contentSchema": _FAULT}
)


class ErrorBody(Base):
    """The body of every error."""

    error_message = wsattr(_JSON_TEXT, mandatory=True)


def for_client(context: RequestContext, failure: Exception) -> errors.Error:
    """What a failure is answered with. An unexpected one's text goes only to the log."""
    if not isinstance(failure, errors.Error):
        LOG.error("A request failed unexpectedly", exc_info=failure)
        return errors.Error(_INTERNAL)
    if failure.status == 503:
        context.response_headers["Retry-After"] = str(RETRY_AFTER_SECONDS)
    return failure


def from_wsme(fault: Json) -> errors.Error:
    """What WSME reports when it cannot read a body. It has set the status, and logged a 500."""
    refused = fault["faultcode"] == "Client"
    return errors.Invalid(fault["faultstring"]) if refused else errors.Error(_INTERNAL)
