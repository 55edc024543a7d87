"""What the API and the built-in server share: an error's body, and two WSGI keys."""

import json

from ironic_vif.model import errors

# A key of the WSGI environment. The server sets it to have the API refuse a request.
OVERLOADED = "ironic_vif.overloaded"
# Another, for the socket of the request's connection.
SOCKET = "ironic_vif.socket"


def message(error: errors.Error) -> str:
    """The value of `error_message`, which Ironic's clients expect to be JSON within JSON."""
    return json.dumps(
        {
            "faultcode": "Server" if error.status >= 500 else "Client",
            "faultstring": str(error),
            "debuginfo": None,
            "code": error.code,
        }
    )


def body(error: errors.Error) -> bytes:
    return json.dumps({"error_message": message(error)}, separators=(",", ":")).encode()


def too_large(limit: int) -> errors.TooLarge:
    return errors.TooLarge(f"The body is larger than {limit} bytes.")
