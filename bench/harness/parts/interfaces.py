"""A small and a large call through each interface."""

import json
import subprocess
from argparse import Namespace
from collections.abc import Iterator
from functools import partial

from ..cases import smallest
from ..clients import Http, Putlog, result_of, running
from ..engines import Database
from ..report import Cells, figure, side_by_side, tickets
from ..settings import Json, config_file, helpdesk
from ..timing import race

CALLS = {
    "One row": (smallest().tool, smallest().arguments),
    "100 records": ("list_tickets", {"customer_id": 7, "limit": 100}),
}


def in_library(putlog: Putlog, tool: str, arguments: Json, seconds: float) -> tuple[float, Json]:
    with running(putlog.embedded("time", tool, json.dumps(arguments), str(seconds)), stdout=subprocess.PIPE) as process:
        milliseconds, result = process.communicate()[0].splitlines()
        return float(milliseconds), json.loads(result)


def results(db: Database, seconds: float) -> Iterator[tuple[str, Cells]]:
    putlog = Putlog(db.address, config_file(helpdesk()))
    with putlog.stdio() as stdio, putlog.http("--no-auth") as server:
        for name, call in CALLS.items():
            library, answer = in_library(putlog, *call, seconds)
            sends, command = [stdio.call(*call), Http(server.port).call(*call)], partial(putlog.call, *call)
            assert [*(result_of(send()) for send in sends), json.loads(command())] == [answer] * 3
            times = [library, *race(sends, seconds), *race([command], seconds)]
            heads = ["Library", "Stdio", "HTTP", "`putlog call`"]
            yield f"{name}, {db.engine}", dict(zip(heads, map(figure, times), strict=True))


def run(databases: list[Database], options: Namespace) -> None:
    title = f"Milliseconds by interface at {tickets(databases)}. `putlog call` is the whole process."
    side_by_side(title, "Call", [(row for db in databases for row in results(db, options.seconds * 3))])
