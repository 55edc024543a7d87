"""Change an engine in ways for which oslo.db has no argument, through SQLAlchemy's plug-ins."""

import sqlalchemy as sa
from sqlalchemy.dialects import plugins


class EnginePlugin(sa.CreateEnginePlugin):
    @classmethod
    def added_to(cls, url: sa.URL) -> sa.URL:
        name = f"{cls.__module__}.{cls.__name__}"
        plugins.register(name, cls.__module__, cls.__name__)
        return url.update_query_dict({"plugin": name}, append=True)

    def update_url(self, url: sa.URL) -> sa.URL:
        return url
