"""The store: oslo.db, SQLAlchemy Core and Alembic."""
