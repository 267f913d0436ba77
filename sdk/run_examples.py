"""Runs each example against a real server, and checks that the docs show it as it is."""

import os
import subprocess
import sys
from pathlib import Path

from fixture import Api, installation, running_shop, set_up_refunds

SDK = Path(__file__).resolve().parent
EXPECTED = """\
Held: Refunds over $20 need a person's approval.
user: Refund order 7
assistant: I have refunded $42.00 for order 7.
"""


def check_docs() -> None:
    docs = (SDK.parent / "docs/sdks.md").read_text()
    for example in ("python/example.py", "typescript/example.ts"):
        if f"\n{(SDK / example).read_text()}```" not in docs:
            sys.exit(f"docs/sdks.md does not show sdk/{example} as it is.")
    if EXPECTED not in docs:
        sys.exit("docs/sdks.md does not show what the examples print.")


def create_key(api: Api, principal: str, role: str, acts_for: str) -> str:
    key = {"principal": principal, "roles": [role], "acts_for": [acts_for]}
    return str(api.send("POST", "/keys", key)["token"])


def main() -> None:
    check_docs()
    project = Path(sys.argv[1])
    commands = [
        [f"{project}/venv/bin/python", "-I", f"{SDK}/python/example.py"],
        ["node", f"{project}/example.js"],
    ]
    with (
        installation() as installed,
        running_shop() as shop_url,
        installed.serve("--allow-private-network") as url,
    ):
        api = Api(url, installed.create_admin_key())
        set_up_refunds(api, shop_url)
        environment = os.environ | {
            "COUNTERSIGN_URL": url,
            "STOREFRONT_KEY": create_key(api, "service:shop", "member", "customer:*"),
            "REVIEW_KEY": create_key(api, "service:review", "approver", "user:*"),
        }
        for count, command in enumerate(commands, start=1):
            printed = subprocess.check_output(
                command, env=environment, text=True, timeout=120
            )
            print(printed)
            assert printed == EXPECTED
            refunds = api.send("GET", "/action-calls?action=refund")["data"]
            assert [call["status"] for call in refunds] == ["succeeded"] * count

        for approval in api.send("GET", "/action-approvals")["data"]:
            assert approval["requester"] == "customer:42"
            assert [vote["principal"] for vote in approval["decisions"]] == ["user:bo"]


if __name__ == "__main__":
    main()
