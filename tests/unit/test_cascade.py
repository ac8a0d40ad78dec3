import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.datasets import make_blobs, make_classification
from sklearn.utils.estimator_checks import parametrize_with_checks

from phonebrand.classify.forests import Cascade
from phonebrand.learned import pack, unpack
from phonebrand.training.cascade import FORESTS, CascadeForestClassifier, _as_data
from phonebrand.training.folds import grouped_folds

ROWS, LABELS = make_classification(240, n_informative=6, n_classes=3, random_state=0)


def small(**options):
    return CascadeForestClassifier(**{"n_trees": 10, "random_state": 0} | options)


@parametrize_with_checks([small(n_trees=5, max_layers=2, n_folds=2)])
def test_scikit_learn_s_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", FORESTS)
@pytest.mark.parametrize("classes", [2, 3])
def test_a_saved_forest_predicts_as_the_one_that_was_fitted(kind, classes):
    rows = ROWS.astype(np.float32)
    fitted = FORESTS[kind](20, rows.shape[1], 0).fit(rows[:200], LABELS[:200] % classes)
    saved = _as_data(fitted).predict(rows[200:])
    assert np.allclose(saved, fitted.predict_proba(rows[200:]), atol=1e-5)


def test_a_cascade_comes_back_from_its_arrays():
    fitted = small(n_trees=5, random_state=0).fit(ROWS, LABELS)
    assert len(fitted.cascade_.layers) > 1
    loaded = Cascade.from_arrays(unpack(pack(fitted.cascade_.to_arrays())))
    assert np.array_equal(loaded.predict(ROWS), fitted.predict_proba(ROWS))


def test_it_grows_until_validation_stops_improving():
    fitted = small().fit(ROWS, LABELS)
    *kept, dropped = fitted.layer_scores_
    assert len(fitted.cascade_.layers) == len(kept)
    assert all(np.diff(kept) > 0)
    assert dropped <= kept[-1]
    easy = make_blobs(60, centers=[(0, 0), (50, 50)], random_state=0)
    assert small().fit(*easy).layer_scores_ == [1]


def test_views_of_one_photo_cannot_vouch_for_each_other():
    """The labels are random, so only a leak can beat chance."""
    random = np.random.default_rng(0)
    photos = np.arange(60).repeat(12)
    views = random.normal(size=(60, 8))[photos] + random.normal(0, 0.01, (720, 8))
    labels = random.permutation(60)[photos] % 3
    assert small().fit(views, labels).layer_scores_[0] > 0.95
    assert max(small().fit(views, labels, groups=photos).layer_scores_) < 0.55


def test_the_transformer_never_sees_a_view_of_a_held_out_photo():
    fits = []

    class Spy(TransformerMixin, BaseEstimator):
        def fit(self, rows, _):
            fits.append(np.bincount(rows[:, 0].astype(int), minlength=30))
            return self

        def transform(self, rows):
            return rows

    photos = np.arange(30).repeat(12)
    small(transformer=Spy(), n_folds=5).fit(photos[:, None], photos % 3, groups=photos)
    *by_fold, final = fits
    assert set(np.ravel(by_fold)) == {0, 12}
    assert (np.equal(by_fold, 0).sum(axis=0) == 1).all()
    assert (final == 12).all()


@pytest.mark.parametrize(("rarest", "folds"), [(30, 10), (4, 4), (2, 2)])
def test_there_are_fewer_folds_when_a_brand_is_rare(rarest, folds):
    labels = np.array(["apple"] * 30 + ["zte"] * rarest)
    assert len(grouped_folds(labels, np.arange(len(labels)), 10, seed=0)) == folds
