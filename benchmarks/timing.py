"""How the benchmarks time and report."""

import time
from collections.abc import Callable, Iterable, Sequence


def seconds(job: Callable[[], object], *, budget: float = 2.0, most: int = 7) -> float:
    """The quickest of up to `most` runs. No run starts once `budget` seconds are spent."""
    times: list[float] = []
    while len(times) < most and sum(times) < budget:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def duration(time_taken: float) -> str:
    return f"{time_taken:.2f} s" if time_taken >= 1 else f"{time_taken * 1000:.3g} ms"


def ratio(peer: float, ours: float) -> str:
    """A peer's time, and how many times as fast treeviz is."""
    return f"{duration(peer)} ({peer / ours:.1f}×)"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
