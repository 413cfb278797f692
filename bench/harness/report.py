"""Markdown tables on standard output, and progress on standard error."""

import sys
from collections.abc import Iterable, Sequence

from .engines import Database

Cells = dict[str, str]


def say(*words: object) -> None:
    print(*words, file=sys.stderr, flush=True)


def figure(value: float) -> str:
    """Three significant digits, or the whole number."""
    return f"{value:,.{0 if value >= 99.95 else 1 if value >= 9.995 else 2 if value >= 0.1 else 3}f}"


def bold_if(missed: bool, text: str) -> str:
    return f"**{text}**" if missed else text


def table(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [f"| {' | '.join(row)} |" for row in (head, *rows)]
    print(f"{title}\n", lines[0], "|---" * len(head) + "|", *lines[1:], sep="\n", end="\n\n", flush=True)


def side_by_side(title: str, subject: str, measured: Iterable[Iterable[tuple[str, Cells]]]) -> None:
    """A table with a group of columns for each item of `measured`, which gives each row's name and its cells."""
    rows: dict[str, dict[tuple[int, str], str]] = {}
    for group, results in enumerate(measured):
        for name, cells in results:
            say(f"  {name}:", ", ".join(f"{head} {cell}" for head, cell in cells.items()))
            rows.setdefault(name, {}).update({(group, head): cell for head, cell in cells.items()})
    columns = list(dict.fromkeys(column for cells in rows.values() for column in cells))
    body = ([name, *(cells.get(column, "") for column in columns)] for name, cells in rows.items())
    if rows:
        table(title, [subject, *(head for _, head in columns)], body)


def tickets(databases: Sequence[Database]) -> str:
    return f"{databases[0].size:,} tickets"
