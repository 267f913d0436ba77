"""Azure OpenAI, Bedrock and Vertex AI on loopback, in front of the mock model at MOCK_MODEL.

A request is passed on only if its maker's SDK would have written it the same way. botocore checks
signatures and reads back each event-stream frame, and google-auth checks a service account's JWT.
Every secret has "canary" in it, and a refusal quotes what it was sent. A test drives the rest:

    GET  /key.json  the service account's key file
    GET  /state     {faults, issued}: what the SDKs would not have sent, and how many tokens were given out
    POST /weather   {lifetime?, revoked?, disabled?, ending?} holds until the next one
"""

import base64
import json
import os
import re
import struct
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection, HTTPResponse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import httpx2
from anthropic import AnthropicBedrock, AnthropicVertex
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.eventstream import EventStreamBuffer
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth import jwt
from openai import AzureOpenAI, OpenAI
from openai.providers.bedrock import bedrock
from openai.providers.vertex import vertex

Json = dict[str, Any]

KEY = "key-canary"
AWS_REGION = "eu-west-1"
ROLES = {
    "AKIAUSER": Credentials("AKIAUSER", "secret/canary+1"),
    "ASIALAMBDA": Credentials("ASIALAMBDA", "secret/canary+2", "session/canary+2=="),
    "ASIATASK": Credentials("ASIATASK", "secret/canary+3", "session/canary+3=="),
}
ACCOUNT = "agents@acme-prod.iam.gserviceaccount.com"
PRIVATE_KEY = rsa.generate_private_key(public_exponent=65537, key_size=2048)
VERTEX = r"/v1/projects/acme-prod/locations/(global|europe-west4)/"
# The SDK has moved on to a later version of the API. These are what its release 1.3 sent.
VERSIONS = {"bedrock": "bedrock-2023-05-31", "vertex": "vertex-2023-10-16"}

state: Json = {"faults": [], "issued": 0}
weather: Json = {}


class Refusal(Exception):
    """Its arguments are the status and the body."""


def require(holds: object, fault: str) -> None:
    if not holds:
        state["faults"].append(fault)
        raise Refusal(400, {"message": fault})


class Unplugged(httpx2.BaseTransport):
    """Answers an SDK at once, and sends nothing."""

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        return httpx2.Response(200, json={})


def frame(kind: str, name: str, payload: Json) -> bytes:
    fields = {f":{kind}-type": name, ":content-type": "application/json"}
    fields[":message-type"] = kind
    headers = b"".join(
        struct.pack(f">B{len(k)}sBH", len(k), k.encode(), 7, len(v)) + v.encode()
        for k, v in fields.items()
    )
    body = json.dumps(payload).encode()
    whole = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    for part in (headers + body, b""):
        whole += struct.pack(">I", zlib.crc32(whole)) + part
    reader = EventStreamBuffer()
    reader.add_data(whole)
    assert [(it.headers, it.payload) for it in reader] == [(fields, body)]
    return whole


def frames(events: Iterable[bytes]) -> Iterator[bytes]:
    """Anthropic's events as Bedrock sends them, each in pieces that split its prelude and its end."""
    for line in events:
        if not line.startswith(b"data: "):
            continue
        chunk = {"bytes": base64.b64encode(line[6:].strip()).decode(), "p": "abcdefg"}
        whole = frame("event", "chunk", chunk)
        ending = weather.pop("ending", None) if b"message_delta" in line else None
        if ending == "corrupt":
            whole = whole[:-1] + bytes([whole[-1] ^ 1])
        elif ending == "cut":
            yield whole[:40]
            return
        elif ending:
            yield frame("exception", ending, {"message": "The model gave up halfway."})
            return
        yield from (whole[:5], whole[5:-2], whole[-2:])


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        if self.path == "/key.json":
            self.reply(200, key_file())
        elif self.path == "/state":
            self.reply(200, state)
        elif self.headers["authorization"] == "container-canary":
            self.reply(200, task_credentials())
        else:
            self.reply(401, {"message": "No such task."})

    def do_POST(self) -> None:
        self.raw = self.rfile.read(int(self.headers["content-length"]))
        try:
            if self.path == "/token":
                return self.reply(200, access_token(dict(parse_qsl(self.raw.decode()))))
            body = json.loads(self.raw)
            if self.path == "/weather":
                weather.clear()
                weather.update(body)
                self.reply(200, {})
            elif self.path.startswith("/v1/projects/"):
                self.vertex(body)
            elif "azure-" in str(self.headers):  # Bedrock has the same paths.
                self.azure(body)
            else:
                self.bedrock(body)
        except Refusal as refusal:
            self.reply(*refusal.args)

    def azure(self, body: Json) -> None:
        key = self.headers["api-key"]
        entra = self.headers["authorization"] == f"Bearer azure-entra-{KEY}"
        if key != f"azure-{KEY}" and not entra:
            message = f"Access denied due to invalid subscription key {key}."
            raise Refusal(401, {"error": {"code": "401", "message": message}})
        route = "/chat/completions" if "messages" in body else "/responses"
        version = dict(parse_qsl(urlsplit(self.path).query)).get("api-version")
        if version:
            sdk = AzureOpenAI(azure_endpoint=URL, api_version=version, **OFFLINE)
        else:
            sdk = OpenAI(base_url=f"{URL}/openai/v1", **OFFLINE)
        self.compare(sdk, route, body)
        self.forward(f"/v1{route}", body)

    def bedrock(self, body: Json) -> None:
        sent = self.headers.get("authorization", "")
        if sent.startswith("AWS4-HMAC-SHA256 "):
            self.check_signature(sent)
        elif sent != f"Bearer {KEY}":
            raise Refusal(403, {"Message": f"Authentication failed for {sent}."})
        invoked = re.fullmatch(r"/model/([^/]+)/invoke(.*)", self.path)
        if not invoked:
            route = "/chat/completions" if "messages" in body else "/responses"
            provider = bedrock(endpoint="runtime", region=AWS_REGION, api_key=KEY)
            self.compare(OpenAI(provider=provider, http_client=UNPLUGGED), route, body)
            return self.forward(f"/v1{route}", body)
        plain = body | {"model": unquote(invoked[1]), "stream": bool(invoked[2])}
        plain["anthropic_version"] = VERSIONS["bedrock"]
        sdk = AnthropicBedrock(aws_region=AWS_REGION, base_url=URL, **OFFLINE)
        self.compare(sdk, "/v1/messages", plain)
        self.forward("/v1/messages", plain, framed=plain["stream"])

    def check_signature(self, sent: str) -> None:
        scope, names, signature = re.findall(r"=([^,]+)", sent)
        role, moment = ROLES[scope.split("/")[0]], self.headers["x-amz-date"]
        headers = {name: self.headers[name] for name in names.split(";")}
        needed = {"host"} | {n.lower() for n in self.headers if "x-amz-" in n.lower()}
        require(needed <= set(headers), f"{needed} must be signed")
        require(self.headers["x-amz-security-token"] == role.token, "a wrong token")
        age = datetime.now(UTC) - datetime.fromisoformat(moment)
        require(abs(age) < timedelta(minutes=5), f"signed at {moment}")
        request = AWSRequest("POST", URL + self.path, headers, self.raw)
        request.context["timestamp"] = moment
        signer = SigV4Auth(role, "bedrock", AWS_REGION)
        require(scope == signer.scope(request), f"the scope is {scope}")
        canonical = signer.canonical_request(request)
        expected = signer.signature(signer.string_to_sign(request, canonical), request)
        if signature != expected:
            message = f"The signature does not match. It should be of '{canonical}'"
            raise Refusal(403, {"message": message})

    def vertex(self, body: Json) -> None:
        sent = self.headers.get("authorization", "")
        issued = range(weather.get("revoked", 0), state["issued"])
        if sent not in [f"Bearer {KEY}", *(f"Bearer ya29.canary-{n}" for n in issued)]:
            message = f"Request had invalid authentication credentials: {sent}"
            error = {"code": 401, "message": message, "status": "UNAUTHENTICATED"}
            raise Refusal(401, [{"error": error}])
        if found := re.fullmatch(VERTEX + "publishers/google(/models/.+)", self.path):
            require("model" not in body, "the model is in the body")
            self.forward(f"/v1{found[2]}", body)
        elif re.fullmatch(VERTEX + "endpoints/openapi/chat/completions", self.path):
            self.forward("/v1/chat/completions", body)
        elif found := re.fullmatch(VERTEX + ".+/responses", self.path):
            provider = vertex(
                project="acme-prod", location=found[1], token_provider=lambda: KEY
            )
            sdk = OpenAI(provider=provider, http_client=UNPLUGGED)
            self.compare(sdk, "/responses", body)
            self.forward("/v1/responses", body)
        else:
            found = re.fullmatch(VERTEX + r"publishers/\w+/models/(.+):\w+", self.path)
            require(found, f"Vertex has no {self.path}")
            plain = body | {"model": unquote(found[2])}
            plain["anthropic_version"] = VERSIONS["vertex"]
            sdk = AnthropicVertex(
                project_id="acme-prod",
                region=found[1],
                access_token=KEY,
                base_url=f"{URL}/v1",
                http_client=UNPLUGGED,
            )
            self.compare(sdk, "/v1/messages", plain)
            self.forward("/v1/messages", plain)

    def compare(self, sdk: Any, route: str, body: Json) -> None:
        """Has the SDK write the request, and demands the same address, body and betas."""
        betas = self.headers["anthropic-beta"]
        options = {"headers": {"anthropic-beta": betas} if betas else {}}
        answer = sdk.post(route, body=body, options=options, cast_to=httpx2.Response)
        theirs = answer.request
        path, their_body = theirs.url.raw_path.decode(), json.loads(theirs.content)
        require(segments(self.path) == segments(path), f"{self.path} is not {path}")
        ours = json.loads(self.raw)
        differing = [n for n in ours | their_body if ours.get(n) != their_body.get(n)]
        require(not differing, f"{path}: the SDK differs in {differing}")
        require(betas == theirs.headers.get("anthropic-beta"), f"{path} has no betas")

    def forward(self, path: str, body: Json, framed: bool = False) -> None:
        stray = [n for n in ("x-api-key", "x-goog-api-key") if n in self.headers]
        require(not stray, f"{self.path} takes no {stray}")
        headers = {"content-type": self.headers["content-type"]}
        headers["anthropic-version"] = "2023-06-01"
        mock = HTTPConnection(urlsplit(os.environ["MOCK_MODEL"]).netloc)
        mock.request("POST", path, json.dumps(body), headers)
        answer: HTTPResponse = mock.getresponse()
        framed = framed and answer.status == 200
        self.send_response(answer.status)
        for name, value in answer.getheaders():
            if name == "content-type" and framed:
                value = "application/vnd.amazon.eventstream"
            if name not in ("content-length", "transfer-encoding", "date"):
                self.send_header(name, value)
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        with suppress(ConnectionError):
            for piece in frames(answer) if framed else answer:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
            self.wfile.write(b"0\r\n\r\n")

    def reply(self, status: int, body: object) -> None:
        text = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)


def segments(path: str) -> list[str]:
    """The SDKs differ among themselves on whether to escape a colon."""
    return [unquote(segment) for segment in path.split("/")]


def key_file() -> Json:
    key = PRIVATE_KEY.private_bytes(
        pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()
    )
    return {
        "type": "service_account",
        "project_id": "acme-prod",
        "private_key_id": "0123abcd",
        "private_key": key.decode(),
        "client_email": ACCOUNT,
        "client_id": "1234567890",
        "token_uri": f"{URL}/token",
        "universe_domain": "googleapis.com",
    }


def access_token(form: dict[str, str]) -> Json:
    grant = "urn:ietf:params:oauth:grant-type:jwt-bearer"
    require(form.get("grant_type") == grant, "the grant's type is wrong")
    public_key = PRIVATE_KEY.public_key().public_bytes(
        pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo
    )
    audiences = [f"{URL}/token", "https://oauth2.googleapis.com/token"]
    claims = jwt.decode(form["assertion"], public_key, audience=audiences)
    scope = "https://www.googleapis.com/auth/cloud-platform"
    require((claims["iss"], claims["scope"]) == (ACCOUNT, scope), f"claims: {claims}")
    require(claims["exp"] - claims["iat"] <= 3600, "the JWT lasts over an hour")
    if weather.get("disabled"):
        error = {"error": "invalid_grant", "error_description": "Account not found."}
        raise Refusal(400, error)
    token = f"ya29.canary-{state['issued']}"
    state["issued"] += 1
    lifetime = weather.get("lifetime", 3599)
    return {"access_token": token, "expires_in": lifetime, "token_type": "Bearer"}


def task_credentials() -> Json:
    state["issued"] += 1
    role, end = ROLES["ASIATASK"], time.time() + weather.get("lifetime", 3599)
    return {
        "AccessKeyId": role.access_key,
        "SecretAccessKey": role.secret_key,
        "Token": role.token,
        "Expiration": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(end)),
    }


UNPLUGGED = httpx2.Client(transport=Unplugged())
OFFLINE: Json = {"api_key": KEY, "http_client": UNPLUGGED}
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
URL = f"http://127.0.0.1:{server.server_port}"
print(f"listening on {URL}")
server.serve_forever()
