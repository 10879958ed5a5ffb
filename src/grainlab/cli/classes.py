"""What ``grainlab segment`` says about the classes that it found."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from grainlab.checks import InputError
from grainlab.images.files import atomic
from grainlab.report.text import for_csv
from grainlab.segmentation.jobs import Summary


def class_table(summary: Summary, marks: Sequence[str]) -> str:
    """One page's classes, for the terminal."""
    total = summary.areas.sum() + summary.unclassified
    lines = [f"class {'centre':>11} {'pixels':>11} {'share':>7}" + "  scribble" * bool(marks)]
    for k, (centre, area) in enumerate(zip(summary.centres, summary.areas, strict=True)):
        own = [name for name, label in zip(marks, summary.marks, strict=True) if label == k]
        lines.append(
            f"{k:5} {centre:11.5g} {area:11} {area / total:7.1%}  {' '.join(own)}".rstrip()
        )
    if missing := summary.unclassified:
        lines.append(f" none {'':11} {missing:11} {missing / total:7.1%}")
    return "\n".join(lines)


def check_table(path: Path, *, overwrite: bool) -> None:
    """Refuse a name for `write_table`, before any work."""
    if path.suffix.lower() != ".csv" or path.is_dir():
        raise InputError(f"{path}: the table must be a file whose name ends in .csv")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: exists already; pass --overwrite to replace it")


def write_table(path: Path, files: Mapping[Path, Sequence[Summary]]) -> None:
    """Write a CSV file with a row for each class on each page of each file."""
    with (
        atomic(path) as draft,
        draft.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(["file", "page", "class", "centre", "pixels", "share"])
        for source, pages in files.items():
            name = for_csv(source.as_posix())
            for number, page in enumerate(pages, start=1):
                total = page.areas.sum() + page.unclassified
                for k, (centre, area) in enumerate(zip(page.centres, page.areas, strict=True)):
                    writer.writerow([name, number, k, f"{centre:.7g}", area, f"{area / total:.7g}"])
