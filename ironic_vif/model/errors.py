"""Errors that reach a client. A code is part of the API and never changes."""

import contextlib
from collections.abc import Iterator
from typing import ClassVar

# Of an error's text or a reason. Either may echo what a client sent.
MOST_CHARACTERS = 2000
_GAP = " [...] "

BY_CODE: dict[str, type["Error"]] = {}


def shortened(text: str) -> str:
    """The middle goes, as the subject comes first and the cause often last."""
    if len(text) <= MOST_CHARACTERS:
        return text
    half = (MOST_CHARACTERS - len(_GAP)) // 2
    return f"{text[:half]}{_GAP}{text[-half:]}"


class Error(Exception):
    """Its text is written for the client: no traceback, SQL or token belongs in it."""

    status: ClassVar[int] = 500
    code: ClassVar[str] = "internal_error"
    # Which of a request's VIFs it is about. This does not cross RPC.
    vif_id: str | None = None

    def __init__(self, text: object = "") -> None:
        super().__init__(shortened(str(text)))

    def __init_subclass__(cls) -> None:
        BY_CODE.setdefault(cls.code, cls)


BY_CODE[Error.code] = Error


def from_code(code: str | None, message: str) -> Error:
    """Rebuild an error that crossed RPC or was stored."""
    return BY_CODE.get(code or "", Error)(message)


@contextlib.contextmanager
def about(vif_id: str) -> Iterator[None]:
    """Make an error name the VIF, for a request that has several."""
    try:
        yield
    except Error as error:
        if vif_id not in str(error):
            error.args = (shortened(f"VIF {vif_id}: {error}"),)
        error.vif_id = vif_id
        raise


class Invalid(Error):
    status, code = 400, "invalid"


class NotSupported(Invalid):
    code = "not_supported"


class NetworkUnknown(Invalid):
    code = "network_unknown"


class NetworkAmbiguous(Invalid):
    code = "network_ambiguous"


class NoFreeAddress(Invalid):
    code = "no_free_address"


class AddressInUse(Invalid):
    code = "address_in_use"


class VifUnknown(Invalid):
    code = "vif_unknown"


class VifHeldElsewhere(Invalid):
    code = "vif_held_elsewhere"


class VifNotAttached(Invalid):
    code = "vif_not_attached"


class NoUsableNic(Invalid):
    code = "no_usable_nic"


class MacInUse(Invalid):
    code = "mac_in_use"


class VifDisabled(Invalid):
    code = "vif_disabled"


class VifIsSubport(Invalid):
    code = "vif_is_subport"


class SwitchPortInUse(Invalid):
    code = "switch_port_in_use"


class AttachCancelled(Invalid):
    code = "attach_cancelled"


class Unauthorized(Error):
    status, code = 401, "unauthorized"


class Forbidden(Error):
    status, code = 403, "forbidden"


class NodeProtected(Forbidden):
    code = "node_protected"


class NodeObserved(Forbidden):
    """Neither 400 nor 409, which Nova takes as a finished detach or attach."""

    code = "node_observed"


class NodeRestored(Forbidden):
    code = "node_restored"


class NotFound(Error):
    status, code = 404, "not_found"


class NodeNotFound(NotFound):
    code = "node_not_found"


class OutOfScope(NotFound):
    """One of Ironic's routes for power, boot, images or storage."""

    code = "out_of_scope"


class MethodNotAllowed(Error):
    status, code = 405, "method_not_allowed"


class NotAcceptable(Error):
    status, code = 406, "not_acceptable"


class RequestTimeout(Error):
    status, code = 408, "request_timeout"


class Conflict(Error):
    status, code = 409, "conflict"


class WrongState(Conflict):
    code = "wrong_state"


class NodeWithheld(Conflict):
    """In maintenance or retired, it is kept from a new lessee."""

    code = "node_withheld"


class LesseeHasVifs(Conflict):
    code = "lessee_has_vifs"


class NetworkInUse(Conflict):
    code = "network_in_use"


class QuotaExceeded(Conflict):
    code = "quota_exceeded"


class NoFreeVlan(Conflict):
    code = "no_free_vlan"


class Duplicate(Conflict):
    code = "duplicate"


class Outdated(Conflict):
    """A patch was computed from values that have changed since."""

    code = "outdated"


class VifAlreadyAttached(Conflict):
    code = "vif_already_attached"


class CursorLost(Error):
    """The history cannot go on from where a follower is."""

    status, code = 410, "cursor_lost"


class VifAmbiguous(Conflict):
    """Several projects have a VIF with this id."""

    code = "vif_ambiguous"


class PreconditionFailed(Error):
    status, code = 412, "precondition_failed"


class TooLarge(Error):
    status, code = 413, "too_large"


class UnsupportedMediaType(Error):
    status, code = 415, "unsupported_media_type"


class BindingFailed(Error):
    status, code = 502, "binding_failed"


class NeutronRefused(Error):
    status, code = 502, "neutron_refused"


class Unavailable(Error):
    status, code = 503, "unavailable"


class NeutronUnavailable(Unavailable):
    code = "neutron_unavailable"


class SwitchUnavailable(Unavailable):
    code = "switch_unavailable"


class DatabaseUnavailable(Unavailable):
    code = "database_unavailable"


class ConductorUnavailable(Unavailable):
    code = "conductor_unavailable"


class Overloaded(Unavailable):
    code = "overloaded"


class NodeBusy(Unavailable):
    """Earlier work must end first. The API waits for it and asks again."""

    code = "node_busy"


class DetachPending(Unavailable):
    code = "detach_pending"


class OutcomeUnknown(Unavailable):
    """The request may or may not have been stored."""

    code = "outcome_unknown"


class BindingTimedOut(Error):
    status, code = 504, "binding_timed_out"
