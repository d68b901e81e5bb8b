"""Formats figures and tables."""

from collections.abc import Sequence

TIME_UNITS = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")]


def duration(seconds: float) -> str:
    rounded = float(f"{seconds:.3g}")
    size, unit = next(((size, unit) for size, unit in TIME_UNITS if rounded >= size), TIME_UNITS[-1])
    return f"{rounded / size:#.3g}".rstrip(".") + f" {unit}"


def verdict(met: bool) -> str:
    return "yes" if met else "**no**"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Padded, so that it also reads well in a terminal."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * width for width in widths]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in [header, rule, *rows])
