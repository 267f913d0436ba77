"""What Postgres allows with no runtime: each step is one prepared statement that writes a row and an event."""

import json
import math
import re
import subprocess

from rig import Rig

SCHEMA = """
CREATE TABLE runs (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, version int NOT NULL);
CREATE TABLE events (run bigint, seq int, body jsonb NOT NULL, PRIMARY KEY (run, seq));
"""
EVENT = f"INSERT INTO events SELECT id, version, '{json.dumps({'text': 'x' * 200})}' FROM r RETURNING run"
FIRST = f"WITH r AS (INSERT INTO runs (version) VALUES (0) RETURNING id, version) {EVENT} \\gset\n"
NEXT = f"WITH r AS (UPDATE runs SET version = version + 1 WHERE id = :run RETURNING id, version) {EVENT};\n"


def runs_per_second(rig: Rig, steps: int, clients: int, seconds: float) -> float:
    url = rig.fresh_database("bench")
    rig.query("bench", SCHEMA)
    flags = f"-n -M prepared -f - -j 1 -c {clients} -T {math.ceil(seconds)}".split()
    report = subprocess.check_output(
        [rig.postgres_programs / "pgbench", *flags, url],
        input=FIRST + NEXT * (steps - 1),
        text=True,
    )
    return float(re.findall(r"tps = ([\d.]+)", report)[0])
