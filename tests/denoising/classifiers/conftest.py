import functools

import numpy as np
import pytest

from grainlab.denoising import features
from grainlab.images.bundled import BUNDLED
from grainlab.noise import salt_pepper


@pytest.fixture(scope="session")
def pixels():
    """Features and true labels of a noisy photograph: the paper's two, or with the centre's."""

    @functools.cache
    def table(name, density, centre):
        noisy, mask = salt_pepper(BUNDLED[name](), density=density, rng=np.random.default_rng(0))
        chosen = [features.norm, features.median] + [features.centre] * centre
        return np.hstack([feature(noisy) for feature in chosen]), mask.ravel().astype(int)

    return table
