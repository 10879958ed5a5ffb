"""The segmentation trial: add noise, segment, and score against the reference labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import ndimage

from grainlab.checks import InputError
from grainlab.images.phantoms import CLASS_COUNTS, TRUE_LABELS
from grainlab.lab.config import Config
from grainlab.lab.targets import build, call
from grainlab.lab.tasks import Inputs, Outcome, Task, stream
from grainlab.segmentation.result import Segmentation
from grainlab.segmentation.rivals import fcm
from grainlab.segmentation.scene import Classes
from grainlab.segmentation.scores import match_labels, segmentation_scores
from grainlab.stopwatch import Stopwatch

_ROUNDING = 1e-6  # a smaller relative rise of the objective is float32 error


def _pin_classes(config: Config) -> dict[str, Any]:
    """Unless told otherwise, look for as many classes as an image truly has, or else two."""
    if config["n_classes"] is None:
        return {"n_classes": CLASS_COUNTS.get(str(config["image"]), 2)}
    return {}


@dataclass(frozen=True)
class _Problem:
    inputs: Inputs
    noisy: np.ndarray
    reference: np.ndarray
    levels: np.ndarray


def _pose(config: Config, inputs: Inputs, model: None) -> _Problem:
    clean, n_classes = inputs["image"].pixels, config["n_classes"]
    rng = stream(config["seed"], inputs["image"], "image noise")
    noisy, _ = call(build(config["noise"]), clean.copy(), rng=rng)
    if CLASS_COUNTS.get(config["image"]) == n_classes:
        reference = TRUE_LABELS[config["image"]]()
        levels = ndimage.mean(clean, reference, range(n_classes))
    else:
        plain = fcm(clean, n_classes)
        reference, levels = plain.labels, plain.centres
    return _Problem(inputs, noisy, reference, levels)


def _segment(config: Config, problem: _Problem) -> Outcome:
    image, n_classes = problem.inputs["image"], config["n_classes"]
    method, clock = build(config["segmenter"]), Stopwatch()
    noisy, rng = problem.noisy.copy(), stream(config["seed"], image, "segmenter")
    with clock("segment_s"):
        found = call(method, noisy, n_classes, rng=rng)
    labels = np.asarray(getattr(found, "labels", found))
    if labels.shape != noisy.shape or not np.isin(labels, range(n_classes)).all():
        raise InputError(f"the segmenter must give each pixel a label from 0 to {n_classes - 1}")
    labels = labels.astype(np.intp)
    scores = segmentation_scores(problem.reference, problem.levels, labels)
    pictures = {
        "clean": image.pixels,
        "noisy": problem.noisy,
        "reference": problem.levels[problem.reference],
        "segmented": problem.levels[match_labels(problem.reference, labels)],
    }
    return Outcome(scores | _progress(found) | clock.seconds, pictures)


def _progress(found: object) -> dict[str, float]:
    """How the method's loop went; `descent` is the share of its steps that raised no objective."""
    progress = dict.fromkeys(("iterations", "converged", "descent"), np.nan)
    if isinstance(found, Segmentation):
        progress |= {"iterations": found.iterations, "converged": float(found.converged)}
        if len(found.objective) > 1:
            objective = np.array(found.objective)
            progress["descent"] = float(np.mean(np.diff(objective) <= _ROUNDING * objective[:-1]))
    return progress


TASK = Task(
    prepare=_pose,
    evaluate=_segment,
    images=("image",),
    methods=("segmenter",),
    metrics=(
        *("accuracy", "psnr", "misclassified", "majority"),
        *("iterations", "converged", "descent", "segment_s"),
    ),
    evaluated=("segmenter",),
    limits={"n_classes": Classes},
    pin=_pin_classes,
)
