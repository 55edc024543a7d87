"""The decorators that declare a handler. Pecan, WSME, the hooks and OpenAPI all read from them."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict, Unpack

import pecan
import wsme.api
from wsmeext.pecan import wsexpose

from ironic_vif.api.access import lookup
from ironic_vif.api.framework import errors
from ironic_vif.api.request import context
from ironic_vif.api.request.route import Declaration
from ironic_vif.api.schemas import fields
from ironic_vif.api.schemas.types import Body, Field, Schema
from ironic_vif.model.errors import Error, Invalid

Handler = Callable[..., Any]

# In place of a rule: the route needs no credentials.
PUBLIC: tuple[str, ...] = ()


class Details(TypedDict, total=False):
    # The microversion that brought the route, and what an older one is told.
    since: int
    too_old: type[Error]
    body: Field | type[Body]
    body_is_optional: bool
    # The request headers that the handler reads.
    headers: Mapping[str, Field]
    # For each status that has a Location header, what that leads to.
    location: Mapping[int, str]
    # Errors whose status does not follow from the rest of the declaration.
    raises: Sequence[type[Error]]
    # Any query is let through unread, where an unknown parameter would be refused.
    ignores_query: bool


def expose(
    answer: object = None,
    *,
    rule: str | tuple[str, ...],
    status: int | None = None,
    also: Mapping[int, object] | None = None,
    query: Mapping[str, Field] | None = None,
    **details: Unpack[Details],
) -> Callable[[Handler], Handler]:
    """Expose a handler through wsexpose. Its docstring describes it in the OpenAPI document.

    The handler is given the RequestContext, and the checked body if it declares one. It returns
    a value of the type `answer`, or a wsme.api.Response with one of the statuses in `also`.
    The path's and the query's values are on the context and not in the signature, where
    Pecan and WSME would let the query string or a key of the body replace them.
    """
    usual = status or (204 if answer is None else 200)

    def decorate(handler: Handler) -> Handler:
        declared = _declare(handler, rule, {usual: answer, **(also or {})}, query, **details)

        def without_body(self: object) -> Any:
            return _run(declared, lambda request: handler(self, request))

        def with_body(self: object, body: Any = None) -> Any:
            return _run(declared, lambda request: handler(self, request, _checked(declared, body)))

        options: dict[str, Any] = {"status_code": usual, "rest_content_types": ("json",)}
        if declared.body is not None:
            options["body"] = declared.body
        run = functools.wraps(handler)(without_body if declared.body is None else with_body)
        exposed: Handler = wsexpose(answer, **options)(run)
        # Pecan inspects the handler for each request, which a stored signature makes cheaper.
        signature = inspect.signature(exposed, follow_wrapped=False)
        vars(exposed).update(declaration=declared, __signature__=signature)
        return exposed

    return decorate


def expose_text(
    *media_types: str,
    rule: str | tuple[str, ...],
    statuses: Sequence[int] = (200,),
    **details: Unpack[Details],
) -> Callable[[Handler], Handler]:
    """Expose a handler whose answer is no typed JSON. It returns a whole WebOb response."""

    def decorate(handler: Handler) -> Handler:
        @functools.wraps(handler)
        def run(self: object) -> Any:
            return handler(self, context.current())

        answers = dict.fromkeys(statuses, fields.ANYTHING)
        exposed: Handler = pecan.expose()(run)
        vars(exposed)["declaration"] = _declare(
            handler, rule, answers, media_types=media_types, **details
        )
        return exposed

    return decorate


def _declare(
    handler: Handler,
    rule: str | tuple[str, ...],
    answers: Mapping[int, object],
    query: Mapping[str, Field] | None = None,
    **details: Any,
) -> Declaration:
    rules = (rule,) if isinstance(rule, str) else rule
    parameters = Schema(None, "This route's query", **(query or {}))
    return Declaration(handler.__doc__ or "", rules, answers, parameters, **details)


def _checked(declared: Declaration, body: Any) -> Any:
    """WSME has checked a complex type, unless it is absent. It passes a Field through."""
    if body is None and declared.body_is_optional:
        return None
    if isinstance(declared.body, Field):
        return declared.body.parse("The body", body)
    if body is None:
        raise Invalid("The body must be a JSON object.")
    return body


def _run(declared: Declaration, handler: Callable[[context.RequestContext], Any]) -> Any:
    # Errors are translated here: WSME would show an exception's text, and log each 503 as a bug.
    request = context.current()
    try:
        result = handler(request)
        lookup.confirm_read(request)
        if isinstance(result, wsme.api.Response):
            result.return_type = declared.answers[result.status_code]
        return result
    except Exception as failure:
        status, body = errors.answer(request, failure)
        return wsme.api.Response(body, status, return_type=errors.ErrorBody)
