"""Calls with and without row and column rules, for the same answer."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..cases import where
from ..clients import Putlog, result_of
from ..engines import Database
from ..report import Cells, bold_if, figure, side_by_side, tickets
from ..settings import CALLER, Json, config_file, helpdesk
from ..timing import race

GOAL = 0.10
# It holds for every ticket, which the database can't know.
CLEARED = "priority <= {caller.clearance}"
ROW = {"rows": CLEARED}
COLUMN = {"columns": {"amount": {"visible_when": CLEARED}}}
BOTH = {"tickets": ROW | COLUMN}
TENANT = {"tickets": {"rows": "customer_id = {caller.customer_id}"}}


@dataclass
class Case:
    name: str
    rules: dict[str, Json]
    tool: str
    arguments: Json
    # The row rule's condition as an argument, for the call without rules.
    as_filter: Json = field(default_factory=dict)


def cases(size: int) -> list[Case]:
    customer, ticket = {"customer_id": CALLER["customer_id"]}, size // 2 + 4
    cleared = where("priority", "at_most", CALLER["clearance"])
    sums = {"resource": "tickets", "group_by": ["status"], "measures": ["sum:amount"]}
    inherited = {"tickets": ROW, "comments": {"rows_via": "ticket"}}
    return [
        Case("No rules on either side, for the noise", {}, "list_tickets", customer),
        Case("Show, row and column rules", BOTH, "show_ticket", {"id": ticket}),
        Case("Filter by foreign key, row rule", {"tickets": ROW}, "list_tickets", customer),
        Case("Filter by foreign key, column rule", {"tickets": COLUMN}, "list_tickets", customer),
        Case("Filter by foreign key, both", BOTH, "list_tickets", customer),
        Case("Filter by foreign key, both, against the row rule as a filter", BOTH, "list_tickets", customer, cleared),
        Case("A tenant's rule, against the same filter", TENANT, "list_tickets", {}, customer),
        Case("First page, both, against the row rule as a filter", BOTH, "list_tickets", {}, cleared),
        Case(
            "Sort by the ruled column, against the row rule as a filter",
            BOTH,
            "list_tickets",
            {"sort": "amount"},
            cleared,
        ),
        Case("Sum of the ruled column, against the row rule as a filter", BOTH, "aggregate_records", sums, cleared),
        Case("Comments under their ticket's rule", inherited, "list_comments", {"ticket_id": ticket}),
    ]


def results(db: Database, options: Namespace) -> Iterator[tuple[str, Cells]]:
    for case in cases(db.size):
        if options.only.lower() not in case.name.lower():
            continue
        free, ruled = (Putlog(db.address, config_file(helpdesk(**rules))) for rules in ({}, case.rules))
        filtered = case.arguments | case.as_filter
        if options.explain:
            print(f"== {case.name}, on {db.engine}: without rules", free.explain(case.tool, filtered), sep="\n")
            print("== With them", ruled.explain(case.tool, case.arguments), sep="\n")
            continue
        with free.stdio() as free_client, ruled.stdio() as ruled_client:
            calls = [free_client.call(case.tool, filtered), ruled_client.call(case.tool, case.arguments)]
            replies = [result_of(call()) | {"filtered_by": None, "next_cursor": None} for call in calls]
            assert replies[0] == replies[1], f"{case.name}: the answers differ: {replies}"
            without, under = race(calls, options.seconds * 3)
        cost = under / without - 1
        yield case.name, {db.engine: figure(without), "Rules add": bold_if(cost > GOAL, f"{cost:z.0%}")}


def run(databases: list[Database], options: Namespace) -> None:
    title = f"Milliseconds without rules at {tickets(databases)}, and what rules add. Bold is over {GOAL:.0%}."
    side_by_side(title, "Call", (results(db, options) for db in databases))
