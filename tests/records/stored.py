"""Reach into a service's database, to make what no request can."""

import sqlalchemy as sa


def execute(service, statement):
    engine = sa.create_engine(service.config["database"]["connection"], poolclass=sa.NullPool)
    with engine.begin() as connection:
        connection.execute(statement)
