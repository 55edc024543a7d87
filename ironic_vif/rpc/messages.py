"""The shapes that cross RPC. No token is among them."""

from enum import StrEnum
from typing import NamedTuple, Self

from ironic_vif.model import errors
from ironic_vif.model.records import Attachment, Caller, Json


class Work(StrEnum):
    ATTACH = "attach"
    DETACH = "detach"
    REBIND = "rebind"


class Pending(NamedTuple):
    """Work that is stored but has not ended."""

    work: str
    uuid: str
    vif_id: str

    @classmethod
    def of(cls, attachment: Attachment) -> Self:
        work = Work.REBIND if attachment.accepted else Work.ATTACH
        return cls(
            Work.DETACH if attachment.leaving else work, attachment.uuid, attachment.vif_id or ""
        )


def make_context(caller: Caller, deadline: float) -> Json:
    return {
        "request_id": caller.request_id,
        "user": caller.name,
        "project": caller.project,
        "deadline": deadline,
    }


def read_context(context: Json) -> tuple[Caller, float]:
    return Caller(context["request_id"], context["user"], context["project"]), context["deadline"]


def failure(error: errors.Error) -> Json:
    return {"error": {"code": error.code, "message": str(error)}}


def error_in(reply: Json) -> errors.Error | None:
    error = reply.get("error")
    return errors.from_code(error["code"], error["message"]) if error else None
