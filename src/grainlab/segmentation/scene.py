"""The way into and out of every segmenter: checks, missing pixels, scribbles and class order."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Annotated

import numpy as np
from scipy import ndimage

from grainlab.checks import InputError, Rule
from grainlab.segmentation.result import Segmentation

Classes = Annotated[
    int, Rule("an integer from 2 to 255", lambda v: isinstance(v, Integral) and 2 <= v <= 255)
]
Fuzziness = Annotated[
    float, Rule("a number above 1", lambda v: isinstance(v, Real) and 1 < float(v) < np.inf)
]
Neighbourhood = Annotated[
    int,
    Rule(
        "an odd integer of at least 3",
        lambda v: isinstance(v, Integral) and int(v) >= 3 and v % 2 == 1,
    ),
]


class TooFewLevelsError(InputError):
    """An image has fewer grey levels than classes."""


@dataclass(frozen=True)
class Scene:
    """An image that is ready to be segmented.

    Attributes
    ----------
    grey : float32 array
        The image, with each missing pixel copied from the nearest known one.
    known : bool array
        Where the image is finite. Only these pixels shape the classes.
    marks : int16 array or None
        The class that a scribble gives each pixel, or -1.
    """

    grey: np.ndarray
    known: np.ndarray
    marks: np.ndarray | None
    n_classes: int

    @classmethod
    def of(cls, image: np.ndarray, n_classes: int, scribbles: np.ndarray | None = None) -> "Scene":
        """Check that an image can be split into so many classes."""
        if image.ndim != 2:
            raise InputError(f"the image must have two dimensions, got shape {image.shape}")
        grey = np.require(image, np.float32, ["C", "W", "E"])
        known = np.isfinite(grey)
        _check_levels(grey[known], n_classes)
        if not known.all():
            nearest = ndimage.distance_transform_edt(
                ~known, return_distances=False, return_indices=True
            )
            grey = grey[tuple(nearest)]
        marks = None if scribbles is None else _marks(np.asarray(scribbles), known, n_classes)
        return cls(grey, known, marks, n_classes)

    def marked_centres(self, grey: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """Start each scribbled class at its mean in `grey`, and the others at unclaimed centres."""
        if self.marks is None:
            return centres
        from scipy.optimize import linear_sum_assignment

        means = ndimage.mean(grey, self.marks, np.arange(self.marks.max() + 1))
        _, claimed = linear_sum_assignment(np.subtract.outer(means, centres) ** 2)
        return np.concatenate([means, np.delete(centres, claimed)])

    def result(
        self,
        memberships: np.ndarray,
        centres: np.ndarray,
        iterations: int,
        converged: bool,
        objective: tuple[float, ...] = (),
    ) -> Segmentation:
        """Sort the classes by centre and give each known pixel its likeliest one."""
        order = np.argsort(centres, kind="stable")
        if np.any(np.diff(order) < 0):
            memberships = memberships[order]
        labels = likeliest(memberships)
        if not self.known.all():
            labels[~self.known] = -1
            memberships *= self.known
        return Segmentation(labels, centres[order], memberships, iterations, converged, objective)


def likeliest(memberships: np.ndarray) -> np.ndarray:
    """`argmax` over the planes, without the transposed copy that NumPy would make."""
    labels = np.zeros(memberships.shape[1:], np.int16)
    best = memberships[0].copy()
    for k, plane in enumerate(memberships[1:], start=1):
        np.maximum(labels, (plane > best) * np.int16(k), out=labels)
        np.maximum(best, plane, out=best)
    return labels


def _check_levels(values: np.ndarray, n_classes: int) -> None:
    # A sample nearly always settles it, and spares sorting the whole image.
    if np.unique(values[:: values.size // 1000 + 1]).size >= n_classes:
        return
    count = np.unique(values).size
    if count == 0:
        raise TooFewLevelsError("the image has no finite pixel, so there is nothing to segment")
    if count == 1:
        raise TooFewLevelsError("the image is constant, so there is nothing to segment")
    if count < n_classes:
        raise TooFewLevelsError(
            f"{n_classes} classes were asked for, but the image has only {count} grey levels"
        )


def _marks(scribbles: np.ndarray, known: np.ndarray, n_classes: int) -> np.ndarray:
    """Number the scribbles' values from 0, with -1 for unmarked."""
    if scribbles.shape != known.shape:
        raise InputError(
            f"the scribbles must have the image's shape {known.shape}, got {scribbles.shape}"
        )
    marked = (scribbles != 0) & np.isfinite(scribbles) & known
    values, classes = np.unique(scribbles[marked], return_inverse=True)
    if values.size == 0:
        raise InputError("the scribbles mark no pixel: 0 is unmarked, each other value a class")
    if values.size > n_classes:
        raise InputError(
            f"the scribbles have {values.size} values besides 0, more than the {n_classes} "
            "classes; draw them with a hard-edged pencil and save them without loss"
        )
    marks = np.full(known.shape, -1, np.int16)
    marks[marked] = classes
    return marks
