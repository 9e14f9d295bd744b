"""Changing a cache's store behind its daemon's back."""

import sqlite3
from contextlib import closing


def change(kiln, statement, *values):
    """Stops the daemon, and runs an SQL statement on its store."""
    kiln.stop()
    with closing(sqlite3.connect(kiln.cache / "cache.db")) as store, store:
        store.execute(statement, values)


def age(kiln, key, days):
    statement = "UPDATE entries SET used_ms = used_ms - ? WHERE key = ?"
    change(kiln, statement, days * 86_400_000, bytes.fromhex(key))


def damage(kiln, key, column="packed"):
    """Drops the last byte of an entry's code or source."""
    statement = (
        f"UPDATE payloads SET {column} = substr({column}, 1, length({column}) - 1)"
        " WHERE id = (SELECT id FROM entries WHERE key = ?)"
    )
    change(kiln, statement, bytes.fromhex(key))
