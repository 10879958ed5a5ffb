"""What every classifier promises."""

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from grainlab.checks import InputError
from grainlab.denoising import classifiers

ESTIMATORS = [item for name in classifiers.__all__ if callable(item := getattr(classifiers, name))]
CLASSIFIERS = [kind for kind in ESTIMATORS if kind is not classifiers.TASOMClustering]


def seeded(kind):
    return kind(random_state=0) if "random_state" in kind().get_params() else kind()


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_passes_scikit_learns_checks(kind):
    check_estimator(kind(), on_skip=None)


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_tells_three_irises_apart(kind):
    assert cross_val_score(seeded(kind), *load_iris(return_X_y=True), cv=3).mean() > 0.8


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_degenerate_training_sets(kind):
    varied = np.random.default_rng(0).random((50, 2))
    for X in varied, np.zeros((50, 2)), np.full((1, 2), 0.3):
        for label in 0, 1:
            model = seeded(kind).fit(X, np.full(len(X), label))
            assert (model.predict(varied) == label).all()
    for X in np.zeros((2, 2)), np.full((50, 2), 0.3):
        model = seeded(kind).fit(X, np.arange(len(X)) % 2)
        assert set(model.predict(varied)) <= {0, 1}
        learned = [value for value in vars(model).values() if isinstance(value, np.ndarray)]
        assert all(np.isfinite(value).all() for value in learned)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_every_option_is_checked(kind):
    for name in kind().get_params().keys() - {"random_state"}:
        with pytest.raises(InputError, match=f"^{name} must be"):
            kind(**{name: -1}).fit([[0], [1]], [0, 1])
