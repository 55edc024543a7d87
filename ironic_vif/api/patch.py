"""JSON Patch. The API computes the new values; a conductor stores them if the old ones stand."""

import json
import random
import time
from collections.abc import Callable, Collection, Mapping
from typing import Any

import jsonpatch

from ironic_vif.api import versions
from ironic_vif.api.call import Call
from ironic_vif.api.web import body, shapes
from ironic_vif.conf import CONF
from ironic_vif.model import errors
from ironic_vif.model.records import Json

_OPERATION = shapes.Shape(
    "A patch operation",
    ("op", "path"),
    op=shapes.one_of("add", "replace", "remove"),
    path=shapes.matching(r"(?s)/.{1,4096}", "a JSON pointer such as /extra/rack"),
    value=shapes.ANYTHING,
)
_FAILURES = (
    jsonpatch.JsonPatchException,
    jsonpatch.JsonPointerException,
    LookupError,
    TypeError,
    ValueError,
)


class Patch:
    def __init__(self, call: Call, shape: shapes.Shape, gates: Mapping[str, int]) -> None:
        """`shape` holds the fields that may be patched."""
        if not isinstance(call.body, list):
            raise errors.Invalid("The body must be a JSON Patch: a list of operations.")
        if len(call.body) > CONF.api.max_patch_operations:
            raise errors.TooLarge(
                f"A patch has at most {CONF.api.max_patch_operations} operations."
            )
        self._shape = shape
        self.operations = [_OPERATION.parse(operation) for operation in call.body]
        if any(step["op"] != "remove" and "value" not in step for step in self.operations):
            raise errors.Invalid("An add or replace operation must have a value.")
        self.fields = list(dict.fromkeys(step["path"].split("/")[1] for step in self.operations))
        if fixed := set(self.fields) - set(shape.kinds):
            raise errors.Invalid(
                f"{shapes.quoted(fixed)} cannot be patched. "
                f"These can: {', '.join(sorted(shape.kinds))}."
            )
        versions.require(call.minor, gates, self.fields)

    def apply(self, read: Callable[[str], Any]) -> Json:
        """The new value of each field that the patch touches; None if it was removed."""
        document = json.loads(json.dumps({field: read(field) for field in self.fields}))
        # Copied as well, because a later operation may change an earlier one's value.
        for step in json.loads(json.dumps(self.operations)):
            try:
                jsonpatch.apply_patch(document, [step], in_place=True)
            except _FAILURES:
                raise errors.Invalid(
                    f"Cannot {step['op']} {shapes.quoted([step['path']])}: there is no such place."
                ) from None
        # Small patches must not add up to what no single request could have sent.
        try:
            body.check_extent(json.dumps(document, ensure_ascii=False).encode())
        except RecursionError:
            raise errors.Invalid("The patched JSON is nested too deep.") from None
        return self._shape.parse(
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


def until_stored(call: Call, attempt: Callable[[], None]) -> None:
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
        call.read_again()
