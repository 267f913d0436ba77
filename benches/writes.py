"""What has been written to Postgres."""

from collections import Counter
from typing import NamedTuple

from rig import Rig, print_table, until

BACKENDS = "SELECT count(*) FROM pg_stat_activity WHERE datname = 'bench'"
ROWS = """SELECT json_object_agg(relname, ARRAY[n_tup_ins, n_tup_upd, n_tup_del])
    FROM pg_stat_user_tables"""
WAL = "SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint"
TRANSACTIONS = "SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint"
CHANGES = ("Inserted", "Updated", "Deleted")


class Writes(NamedTuple):
    rows: Counter[tuple[str, str]]
    wal_bytes: int
    transactions: int


async def writes(rig: Rig) -> Writes:
    """Only while the system is stopped, since a backend may keep its counts until it ends."""

    async def have_ended() -> bool:
        return not rig.query("postgres", BACKENDS)

    await until(have_ended, "Postgres's backends to end")
    rows = {
        (table, change): count
        for table, counts in (rig.query("bench", ROWS) or {}).items()
        for change, count in zip(CHANGES, counts, strict=True)
    }
    return Writes(
        Counter(rows), rig.query("bench", WAL), rig.query("bench", TRANSACTIONS)
    )


def print_writes(before: Writes, after: Writes, runs: int) -> None:
    rows = after.rows - before.rows
    if not rows:
        return
    print(
        f"A Run writes {rows.total() / runs:.1f} rows",
        f"and {(after.wal_bytes - before.wal_bytes) / runs:,.0f} bytes of WAL,",
        f"in {(after.transactions - before.transactions) / runs:.2f} transactions.\n",
    )
    tables = sorted(
        {table for (table, _), count in rows.items() if count / runs >= 0.01}
    )
    print_table(
        ["Rows a Run", *CHANGES],
        [
            [table, *(f"{rows[table, change] / runs:.2f}" for change in CHANGES)]
            for table in tables
        ],
    )
