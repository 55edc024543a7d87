"""Alembic's entry point. The caller supplies the connection and its transaction."""

from alembic import context

from ironic_vif.db import schema

context.configure(
    connection=context.config.attributes["connection"], target_metadata=schema.metadata
)
context.run_migrations()
