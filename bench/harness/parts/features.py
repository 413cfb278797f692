"""Each kind of call over stdio, beside hand-written SQL for the same answer."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from .. import answers
from ..cases import EXTENSION, Case, cases, smallest
from ..clients import Client, Putlog, Refused, result_of
from ..engines import Database
from ..report import Cells, bold_if, figure, say, side_by_side, tickets
from ..settings import config_file, helpdesk
from ..timing import once, race

GOAL = 1.5
# The data is in memory after loading, so a run as long as this gains nothing from another before it.
LONG_MS = 1000


def with_cursor(case: Case, client: Client) -> Case:
    if case.after_page is None:
        return case
    before = result_of(client.call(case.tool, case.arguments | {"page": case.after_page})())
    return replace(case, arguments=case.arguments | {"cursor": before["next_cursor"]})


def measure(case: Case, client: Client, db: Database, seconds: float) -> list[float]:
    """Milliseconds for Putlog, and for the fastest SQL."""
    call, statements = client.call(case.tool, case.arguments), [case.sql, *case.or_sql]
    reply, ours = once(call)
    first_runs = [once(partial(db.run, sql)) for sql in statements]
    for rows, _ in first_runs:
        answers.check(case.name, result_of(reply), rows)
    theirs = min(time for _, time in first_runs)
    if min(ours, theirs) < LONG_MS and ours < 5 * LONG_MS:
        contenders = [sql for sql, (_, time) in zip(statements, first_runs, strict=True) if time < 2 * theirs + 5]
        ours, *times = race([call, *map(db.prepare, contenders)], seconds)
        theirs = min(times)
    return [ours, theirs]


def explain(case: Case, putlog: Putlog, db: Database) -> None:
    print(f"== {case.name}, on {db.engine}", putlog.explain(case.tool, case.arguments), sep="\n")
    for sql in (case.sql, *case.or_sql):
        plan = (" | ".join(map(str, row)) for row in db.run(f"{db.explain} {sql}"))
        print("Hand-written:", " ".join(sql.split()), *plan, sep="\n  ", end="\n\n")


def results(db: Database, options: Namespace) -> Iterator[tuple[str, Cells]]:
    putlogs = [Putlog(db.address, config_file(config)) for config in (helpdesk(), helpdesk(tickets=EXTENSION))]
    with putlogs[0].stdio() as plain, putlogs[1].stdio() as extended:
        ours, theirs = measure(smallest(), plain, db, options.seconds * 3)
        fixed = ours - theirs
        if not options.explain:
            yield "The fixed cost of a call", {db.engine: figure(fixed), "Its SQL": ""}
        for case in cases(db):
            if options.only.lower() not in case.name.lower():
                continue
            client = extended if case.extended else plain
            try:
                case = with_cursor(case, client)
                if options.explain:
                    explain(case, putlogs[case.extended], db)
                    continue
                ours, theirs = measure(case, client, db, options.seconds)
                yield (
                    case.name,
                    {db.engine: bold_if(ours > GOAL * theirs + fixed, figure(ours)), "Its SQL": figure(theirs)},
                )
            except (Refused, answers.Mismatch) as cause:
                say(cause)
                outcome = "timed out" if "timeout" in str(cause) else "failed"
                yield case.name, {db.engine: f"**{outcome}**", "Its SQL": ""}


def run(databases: list[Database], options: Namespace) -> None:
    title = f"Milliseconds at {tickets(databases)}. Bold is over {GOAL} times the SQL plus the fixed cost."
    side_by_side(title, "Call", (results(db, options) for db in databases))
