"""Times as people give them."""

from datetime import UTC, datetime


def parse(text: str) -> datetime:
    """ISO 8601, in UTC unless it has an offset, in the form of `utcnow`. Raises ValueError."""
    try:
        given = datetime.fromisoformat(text)
        return given.astimezone(UTC).replace(tzinfo=None) if given.tzinfo else given
    except (ValueError, OverflowError):
        raise ValueError("must be a date or a time such as 2026-01-31T12:00:00Z") from None
