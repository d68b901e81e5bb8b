"""Draws the ratios as an SVG: a row for each workload, a panel for each thread count, and bars that start at 1."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from harness.measure import Measurement
from harness.report import Results, thread_label

LABEL_WIDTH, AXIS_WIDTH, PANEL_WIDTH = 250, 260, 330
TOP, ROW_HEIGHT, BAR_HEIGHT = 76, 16, 10
TICKS = (0.5, 1, 2, 4)

# Mid tones on no background, since the page that shows an image may be light or dark whatever the system prefers.
STYLE = """
  text { font: 12px system-ui, sans-serif; fill: #767d86 }
  .title { font-weight: 600; font-size: 13px }
  .grid { stroke: #767d86; stroke-opacity: 0.3 }
  .ahead { fill: #3b8eea }
  .behind { fill: #e8833a }
"""


@dataclass(frozen=True)
class Axis:
    """Logarithmic, so that twice as fast and twice as slow look alike. Ratios beyond the ticks are clipped."""

    left: float

    def x(self, ratio: float) -> float:
        clipped = min(max(ratio, TICKS[0]), TICKS[-1])
        return self.left + AXIS_WIDTH * math.log(clipped / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])


def text(x: float, y: float, content: str, anchor: str = "start", style: str = "label") -> str:
    return f'<text class="{style}" x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}">{escape(content)}</text>'


def upright(x: float, top: float, bottom: float, style: str) -> str:
    return f'<path class="{style}" d="M{x:.1f} {top:.1f}V{bottom:.1f}"/>'


def bar(start: float, end: float, y: float, style: str) -> str:
    return (f'<rect class="{style}" x="{min(start, end):.1f}" y="{y - BAR_HEIGHT / 2:.1f}" '
            f'width="{max(abs(end - start), 1):.1f}" height="{BAR_HEIGHT}"/>')


def row_centres(measurements: Sequence[Measurement]) -> list[float]:
    """Leaves half a row between groups."""
    groups = list(dict.fromkeys(measurement.group for measurement in measurements))
    return [TOP + ROW_HEIGHT * (row + groups.index(measurement.group) / 2)
            for row, measurement in enumerate(measurements)]


def panel(axis: Axis, threads: int, measurements: Sequence[Measurement]) -> Iterator[str]:
    centres = row_centres(measurements)
    yield text(axis.x(1), TOP - 36, thread_label(threads), "middle", "title")
    for tick in TICKS:
        yield text(axis.x(tick), TOP - 19, f"{tick}×", "middle")
        yield upright(axis.x(tick), TOP - ROW_HEIGHT / 2, centres[-1] + ROW_HEIGHT / 2, "grid")
    for y, measurement in zip(centres, measurements):
        if ratio := measurement.ratio:
            yield bar(axis.x(1), axis.x(ratio), y, "ahead" if ratio >= 1 else "behind")
            yield text(axis.x(max(ratio, 1)) + 6, y, f"{ratio:.2f}")


def as_svg(results: Results) -> str:
    rows = next(iter(results.values()))
    centres = row_centres(rows)
    shapes = [text(10, 14, "The fastest peer's time divided by weft's: above 1, weft is faster", style="title"),
              *(text(LABEL_WIDTH - 12, y, row.workload, "end") for y, row in zip(centres, rows))]
    for index, (threads, measurements) in enumerate(results.items()):
        shapes += panel(Axis(LABEL_WIDTH + index * PANEL_WIDTH), threads, measurements)
    width, height = LABEL_WIDTH + len(results) * PANEL_WIDTH, round(centres[-1] + ROW_HEIGHT)
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">',
        f"<style>{STYLE}</style>", *shapes, "</svg>\n"])
