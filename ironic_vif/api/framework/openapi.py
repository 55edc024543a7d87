"""The OpenAPI 3.1 document, generated from what the controllers declare."""

import http
import inspect
import re
from collections.abc import Iterable, Iterator
from typing import Any

from wsme import types as wsme_types

from ironic_vif.api.framework.errors import ErrorBody
from ironic_vif.api.framework.renderer import JSON
from ironic_vif.api.request import versions
from ironic_vif.api.request.route import Route
from ironic_vif.api.schemas import fields, types
from ironic_vif.model import errors
from ironic_vif.model.records import Json

_PRIMITIVES = {str: "string", int: "integer", bool: "boolean"}
_VARIABLE = re.compile(r"\{(\w+)\}")
_SECURITY = {
    "keystone": {"type": "apiKey", "in": "header", "name": "X-Auth-Token"},
    "http_basic": {"type": "http", "scheme": "basic"},
}


def generate(routes: Iterable[Route], description: str) -> Json:
    """The document without `servers`, which depends on the request."""
    components = _Components()
    paths: dict[str, Json] = {}
    for route in routes:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, components)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "ironic-vif",
            "description": description,
            "version": f"1.{versions.MAXIMUM}",
        },
        # The empty choice is auth_strategy = noauth.
        "security": [*({name: []} for name in _SECURITY), {}],
        "paths": paths,
        "components": {**components.sections, "securitySchemes": _SECURITY},
    }


class _Components:
    """Turns types into JSON Schema, and gathers the parts that have names."""

    def __init__(self) -> None:
        self.sections: dict[str, Json] = {"schemas": {}, "parameters": {}, "responses": {}}

    def reference(self, section: str, name: str, definition: Json) -> Json:
        if self.sections[section].setdefault(name, definition) != definition:
            raise ValueError(f"Two {section} are named {name}")
        return {"$ref": f"#/components/{section}/{name}"}

    def schema(self, item: Any) -> Any:
        if isinstance(item, types.Field):
            schema = self.schema(item.json_schema)
            return self.reference("schemas", item.name, schema) if item.name else schema
        if wsme_types.iscomplex(item):
            return self.reference("schemas", item.__name__, self.schema(_complex(item)))
        if wsme_types.isarray(item):
            return self.schema(types.array(item.item_type))
        if isinstance(item, type):
            return {"type": _PRIMITIVES[item]}
        if isinstance(item, list):
            return [self.schema(each) for each in item]
        if isinstance(item, dict):
            return {key: self.schema(value) for key, value in item.items()}
        return item

    def content(self, item: object, media_types: Iterable[str] = ()) -> Json:
        return {each: {"schema": self.schema(item)} for each in media_types or [JSON]}


def _complex(datatype: type) -> Json:
    attributes = wsme_types.list_attributes(datatype)
    schema = {
        "type": "object",
        "description": inspect.getdoc(datatype),
        "properties": {
            each.name: each.datatype if each.mandatory else types.nullable(each.datatype)
            for each in attributes
        },
        "required": [each.name for each in attributes if each.mandatory],
    }
    return {**schema, "additionalProperties": False} if issubclass(datatype, types.Body) else schema


def _operation(route: Route, components: _Components) -> Json:
    declared = route.declaration
    summary, _, description = inspect.cleandoc(route.doc).partition("\n\n")
    if route.rules:
        rules = " or ".join(f"baremetal:{rule}" for rule in route.rules)
        description = f"{description}\n\nThe policy rule is {rules}.".strip()
    words = [word.replace("{", "by_") for word in re.findall(r"\{?\w+", route.path)] or ["root"]
    responses = {status: _answer(route, status, components) for status in declared.answers}
    for status in sorted(_error_statuses(route)):
        # A status that is declared with a body of its own keeps that.
        if declared.answers.get(status) is None:
            responses[status] = _error(status, components)
    operation: Json = {
        "operationId": "_".join([route.method.lower(), *words]),
        "tags": [words[1] if words[0] == "v1" and words[1:] else "service"],
        "summary": summary.rstrip("."),
        "description": description,
        "parameters": list(_parameters(route, components)),
        "responses": {str(status): responses[status] for status in sorted(responses)},
    }
    if declared.body is not None:
        operation["requestBody"] = {
            "required": not declared.body_is_optional,
            "content": components.content(declared.body),
        }
    if not route.rules:
        operation["security"] = []
    return operation


def _parameters(route: Route, components: _Components) -> Iterator[Json]:
    for name in _VARIABLE.findall(route.path):
        schema = components.schema(fields.IDENT)
        yield {"name": name, "in": "path", "required": True, "schema": schema}
    for place, declared in (
        ("query", route.declaration.query),
        ("header", route.declaration.headers),
    ):
        for name, field in declared.items():
            yield {"name": name, "in": place, "schema": components.schema(field)}
    if route.path.startswith("/v1"):
        first = max(route.since, versions.MINIMUM)
        served = [f"1.{minor}" for minor in range(versions.MAXIMUM, first - 1, -1)]
        header = {
            "name": versions.HEADER,
            "in": "header",
            "description": f"The microversion, from 1.{first}. Older ones have fewer fields.",
            "required": first > versions.MINIMUM,
            "schema": {"type": "string", "enum": ["latest", *served]},
        }
        yield components.reference("parameters", f"VersionFrom{first}", header)


def _answer(route: Route, status: int, components: _Components) -> Json:
    declared = route.declaration
    answer: Json = {"description": http.HTTPStatus(status).phrase}
    if (datatype := declared.answers[status]) is not None:
        answer["content"] = components.content(datatype, declared.media_types)
    if status in declared.location:
        location = {"description": declared.location[status], "schema": {"type": "string"}}
        answer["headers"] = {"Location": {**location, "required": True}}
    return answer


def _error_statuses(route: Route) -> set[int]:
    declared = route.declaration
    raised: list[type[errors.Error]] = [errors.Invalid, errors.NotAcceptable, errors.Error]
    raised += declared.raises
    if route.rules:
        raised += [errors.Unauthorized, errors.Forbidden, errors.Unavailable]
    if _VARIABLE.search(route.path) or declared.query.keys() & {"marker", "node"}:
        raised.append(errors.NotFound)
    if route.since > versions.MINIMUM:
        raised.append(declared.too_old)
    if route.method != "GET":
        raised += [errors.RequestTimeout, errors.TooLarge, errors.UnsupportedMediaType]
    return {error.status for error in raised}


def _error(status: int, components: _Components) -> Json:
    codes = sorted(code for code, error in errors.BY_CODE.items() if error.status == status)
    response: Json = {
        "description": f"{http.HTTPStatus(status).phrase}. Codes: {', '.join(codes)}.",
        "content": components.content(ErrorBody),
    }
    if status == errors.Unavailable.status:
        response["headers"] = {"Retry-After": {"required": True, "schema": {"type": "integer"}}}
    return components.reference("responses", f"Error{status}", response)
