"""Loads a server through 16 connections."""

import subprocess
from collections.abc import Sequence

from .clients import Refused, Server
from .programs import ROOT


def load(server: Server, calls: Sequence[tuple[str, str]], seconds: int, rows: int | None = None) -> tuple[int, float]:
    """The calls answered, and the seconds that they took. load.lua explains `calls` and `rows`."""
    command = ["wrk", "-t1", "-c16", f"-d{seconds}s", "--timeout", "60s", "-s", str(ROOT / "bench/load.lua")]
    arguments = [str(rows or "any"), *(part for call in calls for part in call)]
    output = subprocess.check_output([*command, f"http://127.0.0.1:{server.port}/mcp", "--", *arguments], text=True)
    good, bad, elapsed, *sample = output.split("RESULT ")[1].split()
    if int(bad) or not int(good):
        raise Refused(f"{good} right replies and {bad} wrong ones, such as {' '.join(sample)}")
    return int(good), float(elapsed)
