"""How long the console's searches take in a large database."""

import asyncio
import hashlib
import statistics
import time

from copies import top_up
from ours import Countersign
from psycopg import sql
from rig import Rig, print_table

ROUNDS = 9
# Copies share the original's words, so each also gets one of its own and one that a thousandth of them have.
OWN_WORDS = """UPDATE {table} SET words = words || ({mark} || 'order' || left(md5(id), 8) || ' '
    || {mark} || 'name' || lpad((abs(hashtext(id)) % 1000)::text, 3, '0'))::tsvector"""
# The copies' ids spread over the years from 1970.
OWN_TIMES = "UPDATE runs SET created_at = to_timestamp(('x' || substr(id, 5, 12))::bit(48)::bigint / 1000.0)"
OLDEST = "SELECT 'order' || left(md5(min(id)), 8) FROM {table}"


async def fill(system: Countersign, runs: int, pending: int) -> dict[str, str]:
    """Gives each table's oldest word."""
    rig, rare = system.rig, {}
    for deployment, wanted in (("free", runs), ("held", pending)):
        original = await system.start(deployment, "Please refund the broken kettle")
        await asyncio.to_thread(top_up, rig, original, wanted)
    rig.query("bench", OWN_TIMES)
    mark = hashlib.sha256(b"bench").hexdigest()[:4]
    for name in ("runs", "approvals"):
        table = sql.Identifier(name)
        rig.query("bench", sql.SQL(OWN_WORDS).format(table=table, mark=mark))
        rig.query("bench", sql.SQL("VACUUM ANALYZE {}").format(table))
        rare[name] = rig.query("bench", sql.SQL(OLDEST).format(table=table))
    return rare


async def timed(system: Countersign, label: str, path: str) -> list[str]:
    times = []
    for _ in range(ROUNDS):
        began = time.monotonic()
        answer = await system.send(f"/v1/{path}", None, "GET")
        times.append((time.monotonic() - began) * 1000)
    found = f"{answer['total']:,}" if "total" in answer else ""
    return [label, found, f"{statistics.median(times):.0f}", f"{max(times):.0f}"]


async def search(rig: Rig, runs: int = 100_000, pending: int = 5_000) -> None:
    system = Countersign(rig)
    await system.set_up()
    async with system.running():
        rare = await fill(system, runs, pending)
        inbox = "action-approvals?total=true&status=pending"
        real = "runs?total=true&simulated=false"
        own = "me/conversations?total=true"
        searches = {
            "Approvals that need me": f"{inbox}&needs_me=true",
            "Approvals, by a word that one has": f"{inbox}&q={rare['approvals']}",
            "Approvals, by a word that all have": f"{inbox}&needs_me=true&q=note",
            "Runs, by a word that one has": f"{real}&q={rare['runs']}",
            "Runs, by a common word and a rare one": f"{real}&q=kettle+name007",
            "Runs, by a word that all have": f"{real}&q=kettle",
            "Runs, by the start of 100,000 words": f"{real}&q=ord",
            "Runs, by a word that a tenth have": f"{real}&q=name1",
            "Runs, by requester and a deployment whose Runs are the oldest": f"{real}&deployment=held&requester=user:bench",
            "Runs, by date": f"{real}&since=1971-01-01T00:00:00Z&before=1971-02-01T00:00:00Z",
            "Runs that wait": f"{real}&status=waiting",
            "Runs that failed": f"{real}&status=failed",
            "Runs with an unknown outcome": f"{real}&unsettled=true",
            "One person's conversations, if all are theirs": own,
            "The same, by a word": f"{own}&q={rare['runs']}",
            "The home page": "overview",
        }
        rows = [await timed(system, *each) for each in searches.items()]
    print_table(["Search", "Total", "Median, ms", "Slowest"], rows)
