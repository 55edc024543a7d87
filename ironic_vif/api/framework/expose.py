"""The decorator that declares a handler. Pecan, WSME, the hooks and OpenAPI all read from it."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import pecan
import wsme.api
from wsmeext.pecan import wsexpose

from ironic_vif.api.access import lookup
from ironic_vif.api.framework import errors
from ironic_vif.api.request import context
from ironic_vif.api.request.route import Declaration
from ironic_vif.api.schemas.types import Field
from ironic_vif.model import faults
from ironic_vif.model.errors import Invalid

Handler = Callable[..., Any]

# In place of a rule: the route needs no credentials.
PUBLIC: tuple[str, ...] = ()


class expose(Declaration):
    """Expose a handler through wsexpose. Its docstring describes it in the OpenAPI document.

    The handler is given the RequestContext, and the checked body if it declares one. It returns
    a value of the type `answer`, or a wsme.api.Response with one of the statuses in `also`, or
    with `media_types` a whole WebOb response.
    The path's and the query's values are on the context and not in the signature, where
    Pecan and WSME would let the query string or a key of the body replace them.
    """

    def __call__(self, handler: Handler) -> Handler:
        declared = self

        # Pecan and WSME need the controller's parameter to be called self.
        def as_text(self: object) -> Any:
            return handler(self, context.current())

        def without_body(self: object) -> Any:
            return declared._run(lambda request: handler(self, request))

        def with_body(self: object, body: Any = None) -> Any:
            return declared._run(lambda request: handler(self, request, declared._checked(body)))

        options: dict[str, Any] = {"status_code": self.status, "rest_content_types": ("json",)}
        if self.media_types:
            decorate, run = pecan.expose(), as_text
        elif self.body is None:
            decorate, run = wsexpose(self.answer, **options), without_body
        else:
            decorate, run = wsexpose(self.answer, body=self.body, **options), with_body
        exposed: Handler = decorate(functools.wraps(handler)(run))
        # Pecan inspects the handler for each request, which a stored signature makes cheaper.
        signature = inspect.signature(exposed, follow_wrapped=False)
        vars(exposed).update(declaration=self, __signature__=signature)
        return exposed

    def _checked(self, body: Any) -> Any:
        """WSME has checked a complex type, unless it is absent. It passes a Field through."""
        if body is None and self.body_is_optional:
            return None
        if isinstance(self.body, Field):
            return self.body.parse("The body", body)
        if body is None:
            raise Invalid("The body must be a JSON object.")
        return body

    def _run(self, handler: Callable[[context.RequestContext], Any]) -> Any:
        # WSME would show an exception's text, and log each 503 as a bug.
        request = context.current()
        try:
            result = handler(request)
            lookup.reauthorize_read(request)
            if isinstance(result, wsme.api.Response):
                result.return_type = self.answers[result.status_code]
            return result
        except Exception as failure:
            error = errors.for_client(request, failure)
            body = errors.ErrorBody(error_message=faults.message(error))
            return wsme.api.Response(body, error.status, return_type=errors.ErrorBody)
