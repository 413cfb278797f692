"""The routes of bench/embedded: without Putlog, as a page's runtime calls them, and over MCP."""

import itertools
import json
from argparse import Namespace
from functools import partial

from ..cases import smallest
from ..clients import Http, Putlog, Send, checked, listening
from ..engines import Database
from ..report import figure, table
from ..settings import config_file, helpdesk
from ..timing import race_named

NOTE = {"text": "Hello"}
KEY = b"k" * 32


def requests(http: Http) -> dict[str, Send]:
    def plain(target: str, body: object = None, headers: dict[str, str] | None = None) -> Send:
        return partial(http.exchange, http.written(target, headers or {}, json.dumps(body).encode() if body else b""))

    def from_page(tool: str) -> dict[str, str]:
        return {"Accept": "application/json", "Putlog-Tool": tool, "Sec-Fetch-Site": "same-origin"}

    # Each write needs a key of its own, or it would be answered as a replay.
    headers = from_page("write_note") | {"Idempotency-Key": KEY.decode()}
    write, keys = http.written("POST /notes", headers, json.dumps(NOTE).encode()), itertools.count()
    row = smallest()
    return {
        "A read, without Putlog": plain("GET /plain/notes?text=Hello"),
        "A read, from a page": plain("GET /notes?text=Hello", None, from_page("read_note")),
        "A read, over MCP": checked(http.call("read_note", NOTE)),
        "A write, without Putlog": plain("POST /plain/notes", NOTE),
        "A write, from a page, guarded against replay": lambda: http.exchange(
            write.replace(KEY, b"%032d" % next(keys))
        ),
        "A write, over MCP": checked(http.call("write_note", NOTE)),
        "A page, without Putlog": plain("GET /plain/page"),
        "A page with a manifest of two actions": plain("GET /actions"),
        "A page with a manifest of three data tools": plain("GET /data"),
        "One row, from a page": plain(f"POST /_putlog/tools/{row.tool}", row.arguments, from_page(row.tool)),
        "One row, over MCP": checked(http.call(row.tool, row.arguments)),
    }


def run(databases: list[Database], options: Namespace) -> None:
    db = databases[0]
    putlog = Putlog(db.address, config_file(helpdesk()))
    with listening(lambda port: putlog.embedded("serve", str(port))) as server:
        sends = requests(Http(server.port))
        # The relay answers 200 whatever became of the call.
        assert json.loads(sends["One row, from a page"]())["status"] == "completed"
        rows = [[name, figure(time)] for name, time in race_named(sends, options.seconds * 3).items()]
    table(f"An application whose handlers do nothing, over HTTP, on {db.engine}.", ["Request", "Milliseconds"], rows)
