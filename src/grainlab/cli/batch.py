"""The loop over files that ``denoise`` and ``segment`` share."""

import math
import sys
from collections.abc import Callable, Sequence
from functools import partial

import typer
from tqdm import tqdm

from grainlab.checks import InputError
from grainlab.images.batch import Job

Progress = Callable[[float], object]


def run_batch(plan: Sequence[Job | InputError], work: Callable[[Job, Progress], str]) -> None:
    """Do each job and print its text. A file that fails is named, and the exit status is 1.

    `work` reports its progress in pages.
    """
    headers = [job.header for job in plan if isinstance(job, Job)]
    total = sum(header.n_pages * math.prod(header.shape) for header in headers)
    bar = tqdm(total=total, unit="px", unit_scale=True, delay=2, mininterval=0.5, leave=False)

    def advance(job: Job, pages: float) -> None:
        bar.update(int(pages * math.prod(job.header.shape)))

    def attempt(job: Job) -> str | InputError:
        try:
            return work(job, partial(advance, job))
        except (InputError, OSError, MemoryError) as error:
            cause = str(error) or "out of memory"
            return InputError(f"{job.source}: {cause.removeprefix(f'{job.source}: ')}")

    failed = False
    with bar:
        for job in plan:
            outcome = attempt(job) if isinstance(job, Job) else job
            # `tqdm.write` would draw a bar that is still within its delay.
            if bar.format_dict["elapsed"] > bar.delay:
                bar.clear()
            if isinstance(outcome, InputError):
                failed = True
                print(f"error: {outcome}", file=sys.stderr)
            else:
                print(outcome, flush=True)
    if failed:
        raise typer.Exit(1)
