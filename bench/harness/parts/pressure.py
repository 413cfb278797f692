"""What one caller's load costs another, and what large requests cost in memory."""

import resource
import secrets
import statistics
import threading
import time
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from ..clients import Http, Putlog, Refused, Send, checked, result_of
from ..engines import Database
from ..report import bold_if, figure, table, tickets
from ..settings import CALLER, Json, config_file, helpdesk
from ..timing import once

SLOW_CALLS = 64
GOAL_RATIO = 5
SAMPLES = 500
# No index serves it, and no row matches.
SLOW = ("list_tickets", {"search": "no such words"})

REQUESTS = 32
GOAL_MIB = 150
CAP_MIB = 512
# With the space after each comma, each is close to 1 MB.
LARGE: dict[str, Json] = {
    "330,000 zeros": {"where": [0] * 330_000},
    "One text": {"search": "x" * 1_000_000},
    "12,000 objects, within the limit of values": {"where": [{"column": "x" * 68}] * 12_000},
}


def keep_in_flight(calls: list[Send]) -> None:
    """Sends each call again as soon as it ends. The threads end with the server."""

    def repeat(send: Send) -> None:
        with suppress(Refused, OSError):
            while True:
                send()

    for send in calls:
        threading.Thread(target=repeat, args=[send], daemon=True).start()
    time.sleep(1)


def sample(send: Send) -> tuple[float, float, int]:
    """The median and the longest milliseconds of calls a little apart, and the number that were answered."""
    times, answered = [], 0
    for _ in range(SAMPLES):
        time.sleep(0.01)
        reply, spent = once(send)
        times.append(spent)
        with suppress(Refused):
            answered += "record" in result_of(reply)
    return statistics.median(times), max(times), answered


def fairness(db: Database) -> list[str]:
    busy, other = secrets.token_hex(24), secrets.token_hex(24)
    tokens = [{"token": token, "caller": CALLER | {"id": at}} for at, token in enumerate([busy, other])]
    with Putlog(db.address, config_file(helpdesk() | {"auth": {"tokens": tokens}})).http() as server:
        show = checked(Http(server.port, other).call("show_ticket", {"id": 1}))
        idle, *_ = sample(show)
        slow = once(checked(Http(server.port, busy).call(*SLOW)))[1]
        keep_in_flight([Http(server.port, busy).call(*SLOW) for _ in range(SLOW_CALLS)])
        median, longest, answered = sample(show)
    ratio = bold_if(median > GOAL_RATIO * idle, figure(median / idle))
    count = bold_if(answered < SAMPLES, f"{answered} of {SAMPLES}")
    return [db.engine, figure(slow), figure(idle), figure(median), ratio, figure(longest), count]


def memory(db: Database, arguments: Json) -> float:
    with Putlog(db.address, config_file(helpdesk())).http("--no-auth") as server:
        # The allocator reserves far more addresses than it uses, so the cap is on top of those that it has.
        cap = server.status_mib("VmData") + CAP_MIB
        resource.prlimit(server.pid, resource.RLIMIT_DATA, (int(cap) << 20,) * 2)

        def refused(send: Send) -> None:
            with suppress(Refused):
                result_of(send())
                raise AssertionError("a call that should be refused was answered")

        with ThreadPoolExecutor(REQUESTS) as threads:
            list(threads.map(refused, [Http(server.port).call("list_tickets", arguments) for _ in range(REQUESTS)]))
        checked(Http(server.port).call("show_ticket", {"id": 1}))
        return server.status_mib("VmHWM")


def run(databases: list[Database], _: Namespace) -> None:
    title = f"`show_ticket` beside another caller's {SLOW_CALLS} slow calls, at {tickets(databases)}, in milliseconds."
    head = ["Engine", "A slow call", "Idle median", "Busy median", "Ratio", "Busy longest", "Answered"]
    table(f"{title} Bold is over {GOAL_RATIO} times, or unanswered.", head, [fairness(db) for db in databases])

    peaks = {name: memory(databases[0], arguments) for name, arguments in LARGE.items()}
    rows = [[name, bold_if(peak > GOAL_MIB, figure(peak))] for name, peak in peaks.items()]
    table(f"{REQUESTS} requests of 1 MB at once. Bold is over {GOAL_MIB} MiB.", ["Arguments", "Peak MiB"], rows)
