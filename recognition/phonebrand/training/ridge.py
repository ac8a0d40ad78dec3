"""Ridge regression, as a kernel and a bias."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import Ridge

from phonebrand.state import Floats


def fit_ridge(rows: Floats, targets: NDArray[Any], penalty: float) -> tuple[Floats, Floats]:
    ridge = Ridge(penalty).fit(rows, targets.astype(np.float32))
    return ridge.coef_.reshape(-1, rows.shape[1]).T, ridge.intercept_
