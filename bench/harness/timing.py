"""Times rivals in turns, so that a busy moment slows them alike."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")
TURN_MS = 5


def once(run: Callable[[], T]) -> tuple[T, float]:
    """The result, and the milliseconds that it took."""
    start = time.perf_counter()
    result = run()
    return result, (time.perf_counter() - start) * 1000


def race(rivals: Sequence[Callable[[], object]], seconds: float) -> list[float]:
    """Each rival's median milliseconds, over about `seconds` each and at least one run. Warm them up first."""
    times: list[list[float]] = [[] for _ in rivals]
    turns, end = list(zip(rivals, times, strict=True)), time.perf_counter() + seconds * len(rivals)
    while not times[0] or time.perf_counter() < end:
        for run, found in turns:
            spent = 0.0
            while spent < TURN_MS:
                found.append(once(run)[1])
                spent += found[-1]
        turns.reverse()
    return list(map(statistics.median, times))


def race_named(rivals: Mapping[str, Callable[[], object]], seconds: float) -> dict[str, float]:
    return dict(zip(rivals, race(list(rivals.values()), seconds), strict=True))
