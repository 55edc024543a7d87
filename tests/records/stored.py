"""Reach into a service's database, to make what no request can."""

import sqlalchemy as sa

from ironic_vif.db import schema


def _transaction(service):
    url = service.config["database"]["connection"]
    return sa.create_engine(url, poolclass=sa.NullPool).begin()


def execute(service, statement):
    with _transaction(service) as connection:
        result = connection.execute(statement)
        return result.all() if result.returns_rows else None


def dump(service, only=None):
    """Every row, as a database's own tool would copy it."""
    with _transaction(service) as connection:
        tables = [each for each in schema.metadata.sorted_tables if not only or each.name in only]
        return {each: connection.execute(each.select()).all() for each in tables}


def restore(service, dumped):
    with _transaction(service) as connection:
        for table in reversed(dumped):
            connection.execute(table.delete())
        for table, rows in dumped.items():
            for row in rows:
                connection.execute(table.insert().values(tuple(row)))
