"""scikit-learn and SciPy on shoal arrays. They read SCIPY_ARRAY_API when imported, so each test is a program."""

import os
import textwrap

import pytest

# `check` runs a workload on NumPy arrays and on shoal arrays. While it runs on shoal's, only scalars may be fetched.
PRELUDE = """
import numpy as np
import shoal
import shoal.array as sa

client = shoal.Client(n_workers=2)
rng = np.random.default_rng(0)
labels = rng.integers(0, 3, 200)
x = rng.normal(size=(200, 6)) * np.arange(1, 7) + labels[:, None] * rng.normal(size=6)
y = x @ rng.normal(size=6) + rng.normal(size=200)

fetched = []
fetch = shoal._native.values


def recording(native, arrays, *options):
    fetched.extend(a.size for a in arrays)
    return fetch(native, arrays, *options)


shoal._native.values = recording


def check(work, *inputs):
    expected = work(*inputs)
    fetched.clear()
    found = work(*(sa.asarray(a, chunks=64) for a in inputs))
    assert max(fetched, default=0) <= 1, fetched
    for ours, theirs in zip(found, expected, strict=True) if isinstance(found, tuple) else [(found, expected)]:
        assert isinstance(ours, sa.ndarray), type(ours)
        np.testing.assert_allclose(ours.compute(), theirs, rtol=1e-7, atol=1e-9)

"""


@pytest.fixture
def run_with_dispatch(run_program):
    return lambda source: run_program(PRELUDE + textwrap.dedent(source), env={**os.environ, "SCIPY_ARRAY_API": "1"})


def test_scikit_learns_estimators_match_numpy_and_fetch_only_scalars(run_with_dispatch):
    run_with_dispatch("""
        import sklearn
        from sklearn import preprocessing
        from sklearn.decomposition import PCA
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
        from sklearn.linear_model import Ridge

        sklearn.set_config(array_api_dispatch=True)
        check(PCA(3, svd_solver="full").fit_transform, x)
        check(PCA(0.9, svd_solver="covariance_eigh", whiten=True).fit_transform, x)
        check(PCA(3, svd_solver="randomized", power_iteration_normalizer="QR", random_state=0).fit_transform, x)
        check(lambda x, y: Ridge(solver="svd").fit(x, y).predict(x), x, y)


        def discriminate(x, labels):
            model = LinearDiscriminantAnalysis().fit(x, labels)
            return model.predict(x), model.predict_proba(x), abs(model.transform(x))


        check(discriminate, x, labels)
        for name in ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "Normalizer"):
            check(getattr(preprocessing, name)().fit_transform, x)
    """)


def test_scipys_transforms_and_statistics_match_numpy_and_fetch_only_scalars(run_with_dispatch):
    run_with_dispatch("""
        from scipy import fft, stats

        for name in "fft ifft rfft irfft hfft ihfft fftn ifftn rfftn irfftn fft2 rfft2 fftshift ifftshift".split():
            check(getattr(fft, name), x)
        for name in "zscore skew kurtosis sem variation gmean hmean circmean tvar iqr rankdata".split():
            check(getattr(stats, name), abs(x))
        check(lambda x: stats.describe(x)[2:], x)
        check(lambda x: stats.moment(x, order=3), x)
        for name in ("ttest_ind", "pearsonr", "f_oneway", "mannwhitneyu"):
            check(getattr(stats, name), x[:, 0], y)
    """)
