"""JSON Patch. The API computes the new values; a conductor stores them unless outdated."""

import json
import random
import time
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

import jsonpatch

from ironic_vif.api.access import lookup
from ironic_vif.api.request import body, versions
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import fields
from ironic_vif.api.schemas.types import Field, Schema, quoted
from ironic_vif.conf import CONF
from ironic_vif.model import errors
from ironic_vif.model.records import Json

T = TypeVar("T")

_OPERATION = Schema(
    "PatchOperation",
    "A patch operation",
    ("op", "path"),
    op=fields.one_of("add", "replace", "remove"),
    path=fields.matching(r"/[\s\S]+", "a JSON pointer such as /extra/rack", longest=4097),
    value=fields.ANYTHING,
)
_FAILURES = (
    jsonpatch.JsonPatchException,
    jsonpatch.JsonPointerException,
    LookupError,
    TypeError,
    ValueError,
)


def _operations(value: Any) -> list[Json]:
    if not isinstance(value, list):
        raise errors.Invalid("The body must be a JSON Patch: a list of operations.")
    if len(value) > CONF.api.max_patch_operations:
        raise errors.TooLarge(f"A patch has at most {CONF.api.max_patch_operations} operations.")
    operations = [_OPERATION.validate(operation) for operation in value]
    if any(step["op"] != "remove" and "value" not in step for step in operations):
        raise errors.Invalid("An add or replace operation must have a value.")
    return operations


JSON_PATCH = Field(_operations, {"type": "array", "items": _OPERATION}, "JsonPatch")


class Patch:
    def __init__(
        self,
        context: RequestContext,
        operations: list[Json],
        schema: Schema,
        field_versions: Mapping[str, int],
    ) -> None:
        """`schema` holds the fields that may be patched."""
        self._schema = schema
        self.operations = operations
        self.fields = list(dict.fromkeys(step["path"].split("/")[1] for step in operations))
        if fixed := set(self.fields) - set(schema.fields):
            raise errors.Invalid(
                f"{quoted(fixed)} cannot be patched. These can: {', '.join(sorted(schema.fields))}."
            )
        versions.require(context.minor, field_versions, self.fields)

    def apply(self, read: Callable[[str], Any]) -> Json:
        """The new value of each field that the patch touches; None if it was removed."""
        document = json.loads(json.dumps({field: read(field) for field in self.fields}))
        # Copied as well, because a later operation may change an earlier one's value.
        for step in json.loads(json.dumps(self.operations)):
            try:
                jsonpatch.apply_patch(document, [step], in_place=True)
            except _FAILURES:
                raise errors.Invalid(
                    f"Cannot {step['op']} {quoted([step['path']])}: there is no such place."
                ) from None
        # Small patches must not add up to what no single request could have sent.
        try:
            body.check_extent(json.dumps(document, ensure_ascii=False).encode())
        except RecursionError:
            raise errors.Invalid("The patched JSON is nested too deep.") from None
        return self._schema.validate(
            {field: document.get(field) for field in self.fields}, partial=True
        )


def with_defaults(values: Json, blank: object) -> Json:
    """Null means the value that the field has in this new record."""
    return {
        name: getattr(blank, name) if value is None else value for name, value in values.items()
    }


def changed(record: object, values: Json) -> Json:
    # Compared as text, because Python holds 1, 1.0 and True to be equal.
    return {k: v for k, v in values.items() if repr(v) != repr(getattr(record, k))}


def expected(record: object, fields: Collection[str]) -> Json:
    return {name: getattr(record, name) for name in fields}


def until_stored(context: RequestContext, attempt: Callable[[], T]) -> T:
    """Repeat an attempt that lost a race against another change."""
    deadline = time.monotonic() + CONF.rpc_call_timeout
    pause = 0.002
    while True:
        try:
            return attempt()
        except errors.Outdated:
            if time.monotonic() > deadline:
                raise
        time.sleep(random.uniform(0, pause))
        pause = min(pause * 2, 0.2)
        lookup.reauthorize(context)
