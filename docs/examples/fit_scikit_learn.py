"""Two fits whose transfers the report shows.

SCIPY_ARRAY_API=1 pytest --xpsim --xpsim-report=report.html docs/examples/fit_scikit_learn.py
"""

import array_api_strict as xp
import pytest
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression


@pytest.fixture
def data():
    arrays = make_classification(n_samples=500, n_features=10, n_informative=5, n_classes=3, random_state=0)
    with config_context(array_api_dispatch=True):
        yield [xp.asarray(array, device=xp.Device("device1")) for array in arrays]


def test_logistic_regression(data):
    LogisticRegression().fit(*data)


def test_pca(data):
    PCA(n_components=2, svd_solver="full").fit(*data)
