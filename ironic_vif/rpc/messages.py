"""The shapes that cross RPC. No token is among them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Generic, Literal, NamedTuple, Self, TypeVar, cast

from ironic_vif.model import errors
from ironic_vif.model.records import Attachment, Caller, Json

T = TypeVar("T")
NicKind = Literal["port", "portgroup"]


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


@dataclass(frozen=True)
class Context:
    """Who asks, and until when."""

    caller: Caller
    # On the database's clock. After it, the caller may have been told that nothing happened.
    deadline: float

    def as_json(self) -> Json:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Json) -> Self:
        return cls(Caller(**data["caller"]), data["deadline"])


@dataclass(frozen=True)
class Reply(Generic[T]):
    """A conductor's answer: an error, or a result and the work that is still to be awaited."""

    result: T | None = None
    pending: Sequence[Pending] = ()
    # The UUID of the node that the request named, if it was found.
    node: str | None = None
    error: errors.Error | None = None

    def unwrap(self) -> T:
        """Return the result, or raise the error."""
        if self.error:
            raise self.error
        return cast(T, self.result)

    def as_json(self) -> Json:
        if self.error:
            error = {"code": self.error.code, "message": str(self.error)}
            return {"error": error, "node": self.node}
        return {"result": self.result, "pending": list(self.pending), "node": self.node}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        if error := data.get("error"):
            return cls(error=errors.from_code(error["code"], error["message"]), node=data["node"])
        return cls(data["result"], [Pending(*each) for each in data["pending"]], data["node"])
