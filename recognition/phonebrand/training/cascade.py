"""The cascade of forests (Tang et al., 2024, after Zhou and Feng's gcForest)."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, Self

import numpy as np
import treelite
from lightgbm import LGBMClassifier
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import log_loss
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from phonebrand.classify.forests import Cascade, Forest, Probabilities, layer_input, weighted
from phonebrand.progress import Track, silently
from phonebrand.training.folds import Fold, Rows, grouped_folds

_WEIGHT_STEPS = 4


def _random(trees: int, _: int, seed: int) -> Any:
    return RandomForestClassifier(trees, n_jobs=-1, random_state=seed)


def _completely_random(trees: int, _: int, seed: int) -> Any:
    return ExtraTreesClassifier(trees, max_features=1, n_jobs=-1, random_state=seed)


def _boosted(trees: int, columns: int, seed: int) -> Any:
    return LGBMClassifier(
        n_estimators=trees,
        reg_alpha=0.1,
        reg_lambda=1,
        # Few photos with many columns: small trees, each on a random forest's share of them.
        num_leaves=8,
        min_child_samples=5,
        colsample_bytree=columns**-0.5,
        max_bin=31,
        deterministic=True,
        force_col_wise=True,
        random_state=seed,
        verbose=-1,
    )


FORESTS: dict[str, Callable[[int, int, int], Any]] = {
    "random": _random,
    "boosted": _boosted,
    "completely_random": _completely_random,
}


class CascadeForestClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Layers of forests, each of which sees the features and the class probabilities of the last.

    Those probabilities are out-of-fold, over `n_folds` folds. A layer is added for as long as it
    raises their accuracy. The last layer's forests are weighted to give them the least log loss.

    `forests` names each layer's forests: `random`, `boosted` or `completely_random`. A
    `transformer` comes before them. It is fitted afresh in each fold, so it may use the labels.

    After fitting, `layer_scores_` has the accuracy of each layer tried, `cascade_` the layers
    kept, and `held_out_` their out-of-fold probabilities.
    """

    def __init__(
        self,
        forests: Sequence[str] = ("random", "boosted"),
        n_trees: int = 250,
        max_layers: int = 8,
        n_folds: int = 3,
        transformer: Any = None,
        random_state: Any = None,
    ) -> None:
        self.forests = forests
        self.n_trees = n_trees
        self.max_layers = max_layers
        self.n_folds = n_folds
        self.transformer = transformer
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, track: Track = silently
    ) -> Self:
        """Rows of one group, such as the views of one photo, are never split between folds."""
        rows, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        check_consistent_length(rows, groups)
        if not self.forests or set(self.forests) - set(FORESTS) or self.max_layers < 1:
            raise ValueError(f"A cascade needs a layer of forests, out of: {', '.join(FORESTS)}.")
        self.classes_, classes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("A cascade cannot be fitted on one class.")
        seed = check_random_state(self.random_state).randint(2**30)
        sources = np.arange(len(rows)) if groups is None else np.asarray(groups)
        folds = grouped_folds(classes, sources, self.n_folds, seed)

        def fit_transformer(fitted: Rows | slice) -> Any:
            unfitted = FunctionTransformer() if self.transformer is None else self.transformer
            return clone(unfitted).fit(rows[fitted], classes[fitted])

        transformers = [fit_transformer(fitted) for fitted, _ in track(folds, "Cross-validating")]
        self.transformer_ = fit_transformer(slice(None))
        self.layer_scores_: list[float] = []
        layers: list[list[Forest]] = []
        earlier = np.zeros((0, len(rows), len(self.classes_)))  # by forest, row and class
        for depth in range(self.max_layers):
            outputs = np.zeros((len(self.forests), *earlier.shape[1:]))
            for place in track(range(len(folds)), f"Growing layer {depth + 1}"):
                inputs = layer_input(transformers[place].transform(rows), earlier)
                outputs[:, folds[place][1]] = self._try_layer(inputs, classes, folds[place], seed)
            weights = _best_weights(outputs, classes)
            held_out = weighted(outputs, weights)
            self.layer_scores_.append(float(np.mean(held_out.argmax(axis=1) == classes)))
            if layers and self.layer_scores_[-1] <= self.layer_scores_[-2]:
                break
            inputs = layer_input(self.transformer_.transform(rows), earlier)
            layers.append(self._grow_layer(inputs, classes, seed))
            self.cascade_, self.held_out_ = Cascade(tuple(layers), weights), held_out
            if self.layer_scores_[-1] == 1:
                break
            earlier = outputs
        return self

    def predict_proba(self, X: ArrayLike) -> Probabilities:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float32, reset=False)
        return self.cascade_.predict(self.transformer_.transform(rows))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[likeliest]
        return labels

    def _grow_layer(self, rows: NDArray[Any], classes: NDArray[Any], seed: int) -> list[Forest]:
        forests = (
            FORESTS[kind](self.n_trees, rows.shape[1], seed + place)
            for place, kind in enumerate(self.forests)
        )
        return [_as_data(forest.fit(rows, classes)) for forest in forests]

    def _try_layer(
        self, rows: NDArray[Any], classes: NDArray[Any], fold: Fold, seed: int
    ) -> Probabilities:
        """Each forest's probabilities for the rows held out. A fold may lack a rare class."""
        fitted, held = fold
        present = np.unique(classes[fitted])
        found = np.zeros((len(self.forests), len(held), len(self.classes_)))
        if len(present) == 1:
            found[..., present] = 1
        else:
            layer = self._grow_layer(rows[fitted], classes[fitted], seed)
            found[..., present] = [forest.predict(rows[held]) for forest in layer]
        return found


def _as_data(fitted: Any) -> Forest:
    if isinstance(fitted, LGBMClassifier):
        return Forest(treelite.frontend.from_lightgbm(fitted.booster_).serialize_bytes())
    return Forest(treelite.sklearn.import_model(fitted).serialize_bytes())


def _best_weights(outputs: Probabilities, classes: NDArray[Any]) -> Probabilities:
    def loss(weights: Probabilities) -> float:
        mixed = weighted(outputs, weights).clip(1e-9)
        return float(log_loss(classes, mixed / mixed.sum(axis=1, keepdims=True)))

    grid = product(range(1, _WEIGHT_STEPS + 1), repeat=len(outputs))
    return min((np.divide(steps, sum(steps)) for steps in grid), key=loss)
