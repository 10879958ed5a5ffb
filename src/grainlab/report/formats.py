"""A table of text cells as Markdown and as LaTeX."""

from collections.abc import Iterable, Mapping

from grainlab.report.text import for_latex, for_markdown

Cells = Mapping[str, list[str]]

MAX_ROWS = 80
"""The most rows that a page or the terminal shows. CSV and LaTeX files have them all."""


def rows_of(cells: Cells) -> list[tuple[str, ...]]:
    """The rows of a table that is kept by column."""
    return list(zip(*cells.values(), strict=True))


def markdown(cells: Cells) -> str:
    """A pipe table."""

    def line(row: Iterable[str]) -> str:
        return "| " + " | ".join(map(for_markdown, row)) + " |"

    rows = rows_of(cells)
    lines = [line(cells), "|" + "---|" * len(cells), *map(line, rows[:MAX_ROWS])]
    if len(rows) > MAX_ROWS:
        lines += ["", f"The first {MAX_ROWS} of {len(rows):,} rows; the CSV file has them all."]
    return "\n".join(lines)


def latex(cells: Cells) -> str:
    """A ``tabular`` for the booktabs package. A column of sentences wraps."""

    def line(row: Iterable[str]) -> str:
        return " & ".join(map(for_latex, row)) + r" \\"

    kinds = ["p{7cm}" if max(map(len, column)) > 45 else "l" for column in cells.values()]
    head = [rf"\begin{{tabular}}{{{''.join(kinds)}}}", r"\toprule", line(cells), r"\midrule"]
    return "\n".join([*head, *map(line, rows_of(cells)), r"\bottomrule", r"\end{tabular}", ""])
