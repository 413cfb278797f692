"""What it costs to tell who is calling, and to list that caller's tools. Neither depends on the engine."""

import secrets
from argparse import Namespace

from ..cases import smallest
from ..clients import Http, Putlog, checked, result_of
from ..engines import Database
from ..issuer import issuer
from ..report import figure, table
from ..settings import Json, config_file, helpdesk
from ..timing import race_named

STAFF = {"roles": ["admin", "agent"]}
VISIBILITY: dict[str, Json] = {
    "tickets": {"columns": {"amount": {"roles": "admin"}, "assignee": STAFF}},
    "customers": STAFF,
    "comments": STAFF,
    "open_tickets": STAFF,
    "tags": {"roles": "admin"},
}


def run(databases: list[Database], options: Namespace) -> None:
    db, seconds = databases[0], options.seconds * 3
    tokens = {role: secrets.token_hex(24) for role in ("admin", "agent", "guest")}
    static = [{"token": token, "caller": {"id": 9, "roles": [role]}} for role, token in tokens.items()]
    with issuer({"sub": "9", "roles": ["admin"]}) as (oauth, jwts):
        config = helpdesk(**VISIBILITY) | {"auth": {"tokens": static, "oauth": oauth}}
        with Putlog(db.address, config_file(config)).http() as server:
            lists = {
                role: checked(Http(server.port, token).request("tools/list", {})) for role, token in tokens.items()
            }
            rows = [
                [role.title(), str(len(result_of(lists[role]())["tools"])), f"{len(lists[role]()):,}", figure(time)]
                for role, time in race_named(lists, seconds).items()
            ]
            table("`tools/list` over HTTP.", ["Caller", "Tools", "Bytes", "Milliseconds"], rows)

            bearers = {"Static token": tokens["admin"]} | {f"JWT, {name}": token for name, token in jwts.items()}
            case = smallest()
            calls = {
                name: checked(Http(server.port, it).call(case.tool, case.arguments)) for name, it in bearers.items()
            }
            rows = [[name, figure(time)] for name, time in race_named(calls, seconds).items()]
            table(f"One row over HTTP, on {db.engine}.", ["Credential", "Milliseconds"], rows)
