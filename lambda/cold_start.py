"""Times the API function from exec to its first authenticated response, on a local Postgres.

Lambda's runtime API and Secrets Manager are played on loopback. After lambda/build.sh and cargo build:

    python3 lambda/cold_start.py
"""

import argparse
import base64
import json
import os
import queue
import statistics
import subprocess
import tempfile
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SECRETS = {"key": base64.b64encode(os.urandom(32)).decode()}
EVENTS: queue.Queue[object] = queue.Queue()
ANSWERS: queue.Queue[tuple[float, int]] = queue.Queue()


class Aws(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        # The second request of each process gets no event, and the process is killed.
        if not EVENTS.empty():
            self.answer(EVENTS.get())

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "SecretId" in body:
            self.answer({"SecretString": SECRETS[body["SecretId"]]})
        else:
            ANSWERS.put((time.perf_counter(), body["statusCode"]))

    def answer(self, body: object) -> None:
        self.send_response(200)
        self.send_header("lambda-runtime-aws-request-id", "request")
        self.send_header("lambda-runtime-deadline-ms", str(int(time.time() + 30) * 1000))
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_: object) -> None:
        pass


def cold_start(bootstrap: Path, aws: str, key: str) -> float:
    headers = {"host": "localhost", "authorization": f"Bearer {key}", "countersign-version": "2026-08-27"}
    context = {"timeEpoch": 1, "http": {"method": "GET", "path": "/v1/me"}}
    EVENTS.put({"version": "2.0", "rawPath": "/v1/me", "headers": headers, "requestContext": context})
    environment = {
        "AWS_LAMBDA_FUNCTION_NAME": "api",
        "AWS_LAMBDA_FUNCTION_VERSION": "1",
        "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": "512",
        "AWS_LAMBDA_RUNTIME_API": aws,
        "AWS_ENDPOINT_URL": f"http://{aws}",
        "AWS_REGION": "eu-west-1",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "COUNTERSIGN_DATABASE_URL_SECRET": "url",
        "COUNTERSIGN_MASTER_KEY_SECRET": "key",
        "COUNTERSIGN_WORKER_FUNCTION": "worker",
    }
    started = time.perf_counter()
    with subprocess.Popen([bootstrap], env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            answered, status = ANSWERS.get(timeout=10)
        finally:
            process.kill()
    if status != 200:
        raise SystemExit(f"the function answered {status}")
    return (answered - started) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--zip", default=ROOT / "target/lambda/countersign-api/bootstrap.zip")
    parser.add_argument("--countersign", default=ROOT / "target/debug/countersign")
    arguments = parser.parse_args()
    pipe = subprocess.PIPE
    with (
        subprocess.Popen([arguments.countersign, "private-postgres"], stdin=pipe, stdout=pipe, text=True) as postgres,
        ThreadingHTTPServer(("127.0.0.1", 0), Aws) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        SECRETS["url"] = postgres.stdout.readline().strip() if postgres.stdout else ""
        create_key = [arguments.countersign, "admin", "create-key", "--tenant=t", "--principal=user:t", "--role=admin"]
        key = subprocess.check_output(create_key, env={"DATABASE_URL": SECRETS["url"]}, text=True).strip()
        bootstrap = Path(zipfile.ZipFile(arguments.zip).extract("bootstrap", folder))
        bootstrap.chmod(0o755)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        times = sorted(cold_start(bootstrap, f"127.0.0.1:{server.server_port}", key) for _ in range(30))
        server.shutdown()
    print(f"{len(times)} starts: median {statistics.median(times):.1f} ms, from {times[0]:.1f} to {times[-1]:.1f}")


if __name__ == "__main__":
    main()
