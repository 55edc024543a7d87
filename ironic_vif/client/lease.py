"""What commands say of a change of lessee."""

from ironic_vif.model.records import Json

# From here on, the service's `lessee_has_vifs` speaks to a caller of the API.
_ADVICE = " Detach them first, or give vifs "


def with_advice(message: str, advice: str) -> str:
    """A refusal for the last lessee's VIFs gets the command's own advice. Any other stays."""
    cause, found, _ = message.partition(_ADVICE)
    return f"{cause} {advice}" if found else message


def out_of_service(node: Json) -> str | None:
    """Why this row of the fleet, in detail, is not for a new lessee."""
    return "retired" if node["retired"] else "in maintenance" if node["maintenance"] else None
