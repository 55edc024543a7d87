"""oslo.messaging between API and conductor."""
