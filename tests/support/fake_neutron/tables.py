"""Indexed tables with Neutron's filters and paging."""

import bisect
import collections
import itertools


class RefusalError(Exception):
    """An error answer in Neutron's shape."""

    def __init__(self, status, kind, message=""):
        super().__init__(message or kind)
        self.status = status
        self.body = {"NeutronError": {"type": kind, "message": str(self), "detail": ""}}


def bad_request(message):
    return RefusalError(400, "HTTPBadRequest", message)


class Table:
    """Rows are replaced, never changed, so a reader may keep one."""

    def __init__(self, kind, indexed):
        self.kind = kind
        self.rows = {}
        self._order = []
        self._indexes = {key: collections.defaultdict(set) for key in indexed}

    def find(self, ident):
        if not isinstance(ident, str) or ident not in self.rows:
            raise RefusalError(
                404,
                f"{self.kind}NotFound",
                f"{self.kind} {ident} could not be found.",
            )
        return self.rows[ident]

    def save(self, row):
        ident = row["id"]
        old = self.rows.get(ident)
        if old is None:
            bisect.insort(self._order, ident)
        for key, index in self._indexes.items():
            if old is not None and old[key] != row[key]:
                self._unindex(key, old)
            index[row[key]].add(ident)
        self.rows[ident] = row
        return row

    def remove(self, ident):
        row = self.rows.pop(ident)
        del self._order[bisect.bisect_left(self._order, ident)]
        for key in self._indexes:
            self._unindex(key, row)

    def having(self, key, value):
        return [self.rows[i] for i in self._indexes[key].get(value, ())]

    def select(self, filters, marker="", limit=None):
        """Rows in id order; ``filters`` maps a key to its allowed texts."""
        ids = self._candidates(filters)
        start = bisect.bisect_right(ids, marker)
        rows = (self.rows[ids[n]] for n in range(start, len(ids)))
        tests = [(key, set(values)) for key, values in filters.items()]
        matches = (row for row in rows if all(str(row.get(key)) in values for key, values in tests))
        return list(itertools.islice(matches, limit))

    def _candidates(self, filters):
        if "id" in filters:
            return sorted(self.rows.keys() & filters["id"])
        choices = [
            [index.get(value, ()) for value in filters[key]]
            for key, index in self._indexes.items()
            if key in filters
        ]
        if choices:
            best = min(choices, key=lambda sets: sum(map(len, sets)))
            # Walking the ordered ids is cheaper than sorting most of them.
            if sum(map(len, best)) * 4 <= len(self._order):
                return sorted(set().union(*best))
        return self._order

    def _unindex(self, key, row):
        index = self._indexes[key]
        index[row[key]].discard(row["id"])
        if not index[row[key]]:
            del index[row[key]]
