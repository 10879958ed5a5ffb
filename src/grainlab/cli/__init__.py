"""The ``grainlab`` command. Each command imports what it needs only when it runs."""

import logging
import sys

import typer

from grainlab.checks import InputError
from grainlab.cli import browse, denoise, experiments, segment, train

app = typer.Typer(
    help="Experiments on noisy images: detect, restore, segment, sweep and compare.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command("reproduce")(experiments.reproduce)
app.command("run")(experiments.run)
app.command("search")(experiments.search)
app.command("report")(experiments.report)
app.command("ui")(browse.ui)
app.command("list")(browse.list_all)
app.command("denoise")(denoise.denoise)
app.command("segment")(segment.segment)
app.command("train")(train.train)


def main() -> None:
    """Run a command, turning the errors that a user can mend into one line."""
    logger = logging.getLogger("grainlab")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        app()
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
