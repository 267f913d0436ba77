"""Fills the database with copies of a real Run: all its rows, under ids of their own."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
from psycopg import sql
from rig import Json, Rig

# Each table, and the column that finds the original's rows.
TABLES = {
    "sessions": "id",
    "events": "session_id",
    "transcript_entries": "session_id",
    "runs": "session_id",
    "action_calls": "session_id",
    "approvals": "session_id",
    "jobs": "id",
}
SHARED = ("tenant_id", "deployment_id")
COLUMNS = """SELECT column_name, udt_name FROM information_schema.columns
    WHERE table_name = %s AND table_schema = current_schema() ORDER BY ordinal_position"""


def copy_table(url: str, table: str, run: Json, first: int, last: int) -> None:
    # The ids of one Run's records were made within a moment, and so start alike.
    start = run["id"].removeprefix("run_")[:7]
    with psycopg.connect(url, autocommit=True) as connection:
        values = [
            sql.SQL(
                "replace({0}::text, {1}, stem)::{2}"
                if kind in ("text", "_text") and name not in SHARED
                else "{0}"
            ).format(sql.Identifier(name), f"_{start}", sql.Identifier(kind))
            for name, kind in connection.execute(COLUMNS, [table])
        ]
        statement = sql.SQL(
            """WITH original AS MATERIALIZED (SELECT * FROM {table} WHERE tenant_id = 'bench' AND {key} IN ({session}, {run}))
            INSERT INTO {table} SELECT {values} FROM generate_series({first}, {last}) n,
            LATERAL (SELECT '_0' || lpad(to_hex(n), 6, '0') AS stem) renamed, original"""
        )
        names = {
            "table": sql.Identifier(table),
            "key": sql.Identifier(TABLES[table]),
            "values": sql.SQL(", ").join(values),
        }
        connection.execute(
            statement.format(
                **names, session=run["session"], run=run["id"], first=first, last=last
            )
        )
        connection.execute(sql.SQL("VACUUM ANALYZE {}").format(sql.Identifier(table)))


def top_up(rig: Rig, run: Json, wanted: int) -> None:
    """Until there are so many Runs with this one's status."""
    counting = sql.SQL("SELECT count(*) FROM runs WHERE status = {}").format(
        run["status"]
    )
    have = rig.query("bench", counting)
    with ThreadPoolExecutor(2) as pool:
        list(
            pool.map(
                lambda table: copy_table(
                    rig.url("bench"), table, run, have + 1, wanted
                ),
                TABLES,
            )
        )
    rig.query("bench", "CHECKPOINT")
