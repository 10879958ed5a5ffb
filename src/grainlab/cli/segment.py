"""``grainlab segment``."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grainlab.checks import InputError

if TYPE_CHECKING:
    from grainlab.segmentation.jobs import Summary

_MOST_IMPLIED = 8


def segment(
    inputs: Annotated[list[Path], typer.Argument(metavar="IN...", help="Image files or folders.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", help="The label image (.png or .tif), or a folder.")
    ],
    classes: Annotated[
        int | None,
        typer.Option(help="The number of classes. With --labels, by default one per value."),
    ] = None,
    method: Annotated[str, typer.Option(help="A segmenter from `grainlab list`.")] = "auto",
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A method's option, such as size=5."),
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(help="Scribbles: 0 is unmarked, and each other value or colour is a class."),
    ] = None,
    overlay: Annotated[
        Path | None, typer.Option(help="Also write the image with its classes drawn over it.")
    ] = None,
    memberships: Annotated[
        Path | None, typer.Option(help="Also write a float TIFF with one page per class.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace existing files.")] = False,
) -> None:
    """Split noisy images into classes by grey value, and print each class's centre and area."""
    from grainlab.cli.batch import Progress, run_batch
    from grainlab.compiling import announce_compiling
    from grainlab.images.batch import Job, plan_jobs
    from grainlab.segmentation.api import find_segmenter
    from grainlab.segmentation.jobs import plan_outputs, segment_file
    from grainlab.segmentation.pictures import read_scribbles

    announce_compiling()
    scribbles, marks = read_scribbles(labels) if labels else (None, [])
    if classes is None and len(marks) < 2:
        raise InputError("say how many classes to find, such as --classes 3")
    # A soft brush or a JPEG leaves many values, which must not each become a class.
    if len(marks) > (classes or _MOST_IMPLIED):
        raise InputError(
            f"{labels}: has {len(marks)} values besides 0; draw with a hard-edged pencil and "
            f"save without loss, or pass --classes {len(marks)}"
        )
    n_classes = len(marks) if classes is None else classes
    options = dict(map(_setting, settings or ()))
    find_segmenter(method, n_classes, options)
    plan = plan_jobs(
        inputs,
        plan_outputs(out, overlay, memberships, n_classes),
        overwrite=overwrite,
        also_read=[labels] if labels else [],
    )
    options["method"] = method

    def work(job: Job, progress: Progress) -> str:
        pages = segment_file(job, n_classes, scribbles, options, progress=progress)
        return "\n".join(
            f"{job.source}{f', page {number}' * (len(pages) > 1)} -> {job.targets['labels']}\n"
            + _table(summary, marks)
            for number, summary in enumerate(pages, start=1)
        )

    run_batch(plan, work)


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        raise InputError(f"--set takes NAME=NUMBER, such as size=5, got {text!r}") from None


def _table(summary: "Summary", marks: list[str]) -> str:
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
