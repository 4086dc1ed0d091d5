"""Prints measurements as Markdown, a row as soon as it is known."""

from __future__ import annotations

from statistics import geometric_mean, median

from bench.timing import Comparison, total_of

COLUMN_WIDTH = 13


def print_cells(*cells: str) -> None:
    name, *figures = cells
    print(f"| {name:8} |", *(f"{cell:>{COLUMN_WIDTH}} |" for cell in figures), flush=True)


def print_titles(name: str, *titles: str) -> None:
    print_cells(name, *titles)
    print_cells("-" * 8, *["-" * (COLUMN_WIDTH - 1) + ":"] * len(titles))


def print_heading(ours: str, theirs: str) -> None:
    print_titles("query", f"{ours} ms", f"{theirs} ms", "speed-up", "its range", "first runs ms")


def print_comparison(comparison: Comparison) -> None:
    ours, theirs, speedups = comparison.ours, comparison.theirs, comparison.speedups
    print_cells(
        comparison.name,
        f"{1000 * ours.median:.1f}",
        f"{1000 * theirs.median:.1f}",
        f"{median(speedups):.2f}",
        f"{min(speedups):.2f}-{max(speedups):.2f}",
        f"{1000 * ours.first:.0f} / {1000 * theirs.first:.0f}",
    )


def print_summary(comparisons: list[Comparison]) -> None:
    print_comparison(total_of(comparisons))
    speedups = {each.name: median(each.speedups) for each in comparisons}
    worst = min(speedups, key=speedups.__getitem__)
    print(
        f"\nGeometric mean of the speed-ups: {geometric_mean(speedups.values()):.2f}."
        f" The lowest: {speedups[worst]:.2f}, for {worst}."
    )


def print_memory(name: str, idle_bytes: int, peak_bytes: int) -> None:
    print(
        f"Peak resident memory of {name}: {peak_bytes / 2**20:.0f} MiB"
        f" ({idle_bytes / 2**20:.0f} MiB before the first query)."
    )


def print_startup(seconds: list[float]) -> None:
    print(
        f"`hibana -e 'SELECT 1'` takes {1000 * median(seconds):.1f} ms from start to exit"
        f" (the median of {len(seconds)}; {1000 * min(seconds):.1f}-{1000 * max(seconds):.1f})."
    )
