"""A shop for the `payments` Skill to call, and a scripted stand-in for a model.

Orders 7 and 8 exist, and the API key is `shop-secret`. Refunds are printed as they
arrive and never deduplicated, so a second send would show.
"""

import argparse
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from uuid import uuid4

Json = dict[str, Any]

TOKEN = "shop-secret"
LOAD_SKILL = "countersign__load_skill"
ORDERS: dict[str, Json] = {
    "7": {"id": "7", "item": "Teapot", "cents": 4200},
    "8": {"id": "8", "item": "Mug", "cents": 900},
}


def say(text: str) -> Json:
    return {"role": "assistant", "content": text}


def call(tool: str, /, **arguments: object) -> Json:
    function = {"name": tool, "arguments": json.dumps(arguments)}
    tool_call = {"id": uuid4().hex, "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [tool_call]}


def scripted_turn(last: Json) -> Json:
    """Reads the order that the user names, refunds it in full, and reports."""
    if last["role"] == "user":
        if number := re.search(r"\d+", last["content"]):
            return call("payments__get_order", order_id=number[0])
        return say("Which order would you like refunded?")
    result = json.loads(last["content"])
    # After a reviewer's edit, the service's answer comes under `output`.
    result = result.get("output", result)
    if result.get("simulated"):
        return say("I have refunded it.")
    if "item" in result:
        return call("payments__refund", order_id=result["id"], cents=result["cents"])
    if "cents" in result:
        dollars = result["cents"] / 100
        return say(f"I have refunded ${dollars:.2f} for order {result['order_id']}.")
    attempt = result.get("last_action") or result.get("rejected_proposal") or result
    return say(f"I could not refund that. {attempt['error']['message']}")


def scripted_answer(request: Json) -> Json:
    """Also plays a Skill proposal's author and grader, and loads a Skill that is on offer."""
    tools = {
        tool["function"]["name"]: tool["function"] for tool in request.get("tools", [])
    }
    messages = request["messages"]
    if "submit_skill" in tools:
        return call(
            "submit_skill",
            name="damaged-goods",
            description="Use when a customer reports a damaged order.",
            instructions="Read the order, then refund what it cost.",
            task="Order 7 arrived broken.",
            rubric="The order is read, and refunded in full.",
        )
    if "submit_grade" in tools:
        passed = "payments.refund" in messages[-1]["content"]
        return call("submit_grade", passed=passed, explanation="Looked for a refund.")
    if loader := tools.get(LOAD_SKILL):
        if messages[-1]["role"] == "user":
            names = loader["parameters"]["properties"]["name"]["enum"]
            return call(LOAD_SKILL, name=names[0])
        if messages[-2]["tool_calls"][0]["function"]["name"] == LOAD_SKILL:
            return scripted_turn(messages[-3])
    return scripted_turn(messages[-1])


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if order := self.find_order(r"/orders/([^/]+)"):
            self.answer(200, order)

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path == "/v1/chat/completions":
            message = scripted_answer(body)
            # A rough count, so that budgets have something to measure.
            usage = {
                "prompt_tokens": len(json.dumps(body)) // 4,
                "completion_tokens": len(json.dumps(message)) // 4,
            }
            self.answer(200, {"choices": [{"message": message}], "usage": usage})
        elif order := self.find_order(r"/orders/([^/]+)/refunds"):
            refund = {"order_id": order["id"], "cents": body["cents"]}
            print(f"Refund: {json.dumps(refund)}", flush=True)
            self.answer(201, {"id": f"re_{uuid4().hex[:8]}", **refund})

    def find_order(self, route: str) -> Json | None:
        """Answers with an error itself when there is no order to return."""
        match = re.fullmatch(route, self.path)
        if self.headers["authorization"] != f"Bearer {TOKEN}":
            self.answer(401, {"error": "Wrong API key"})
        elif not match or match[1] not in ORDERS:
            self.answer(404, {"error": "No such order"})
        else:
            return ORDERS[match[1]]
        return None

    def answer(self, status: int, body: Json) -> None:
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: object) -> None:
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=9000)
    port = parser.parse_args().port
    try:
        with ThreadingHTTPServer(("127.0.0.1", port), Shop) as server:
            print(f"The shop is at http://127.0.0.1:{port}", flush=True)
            server.serve_forever()
    except OSError as error:
        parser.error(f"cannot listen on port {port}: {error.strerror}")
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
