"""Markdown on standard output, and progress on standard error."""

import sys
from collections.abc import Iterable, Sequence


def progress(message: str) -> None:
    print(message, file=sys.stderr)


def paragraph(text: str) -> None:
    print(text, end="\n\n", flush=True)


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    """The columns after the first `text_columns` hold figures, and are set to the right."""
    lines = [columns, *rows]
    widths = [max(3, *map(len, cells)) for cells in zip(*lines, strict=True)]
    lines.insert(1, ["-" * (width - 1) + ("-" if i < text_columns else ":") for i, width in enumerate(widths)])

    def render(cells: Sequence[str]) -> str:
        padded = (cell.ljust(widths[i]) if i < text_columns else cell.rjust(widths[i]) for i, cell in enumerate(cells))
        return f"| {' | '.join(padded)} |"

    paragraph(f"### {title}")
    paragraph("\n".join(map(render, lines)))


class Verdicts:
    """What is printed last: each target, and the runs that do not count."""

    def __init__(self) -> None:
        self._targets: list[list[str]] = []
        self.voids: list[str] = []
        self.missed = False

    def target(self, work: str, target: str, measured: str, met: bool) -> None:
        self._targets.append([work, target, measured, "yes" if met else "**no**"])
        self.missed |= not met

    def void(self, run: str, cause: Exception) -> None:
        self.voids.append(f"{run}: {cause}")
        progress(f"VOID {self.voids[-1]}")

    def print(self) -> None:
        if self._targets:
            table("Targets", ["Work", "Target", "Measured", "Met"], self._targets, text_columns=4)
        if self.voids:
            paragraph("### Void runs")
            paragraph("\n".join(f"- {void}" for void in self.voids))
