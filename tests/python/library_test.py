"""Products, order, sets, statistics, transforms and linear algebra: one expression, for NumPy and for shoal."""

import numpy as np
import pytest
import shoal.array as sa

pytestmark = pytest.mark.usefixtures("client")

_rng = np.random.default_rng(0)
HOST = {
    "v": _rng.normal(size=6),
    "tall": _rng.normal(size=(14, 6)),
    "square": _rng.normal(size=(6, 6)),
    "cube": _rng.normal(size=(3, 6, 6)),
    "z": _rng.normal(size=(6, 6)) + 1j * _rng.normal(size=(6, 6)),
    "single": _rng.normal(size=20).astype(np.float32),
    "ints": _rng.integers(0, 5, size=14),
    "holes": np.array([[2, np.nan, 1, 2], [np.nan, 0, 7, 1], [3, 4, 1, np.nan]]),
}


def evaluate(expression, xp):
    arrays = HOST if xp is np else {name: sa.asarray(values, chunks=4) for name, values in HOST.items()}
    result = eval(expression, {**vars(xp), "fft": xp.fft, "np": np, **arrays})
    return result if isinstance(result, tuple) else (result,)


def assert_as_numpy(expression, in_numpy=None):
    for ours, theirs in zip(evaluate(expression, sa), evaluate(in_numpy or expression, np), strict=True):
        assert isinstance(ours, sa.ndarray)
        tolerance = 1e-5 if "single" in expression else 1e-9
        np.testing.assert_allclose(ours.compute(), theirs, rtol=tolerance, atol=tolerance, strict=True)


def each(lines):
    return pytest.mark.parametrize(
        "expression", [part.strip() for part in lines.replace("\n", ";").split(";") if part.strip()]
    )


@each("""
    matmul(cube, v); matmul(tall, square, out=tall * 0); matmul(ints, ints, dtype=float)
    matvec(cube, v); vecmat(z, cube[0])
    dot(cube, square); dot(2, v); dot([1, 2], [3, 4]); vdot(z, square); inner(cube, tall); inner(v, 2.0); outer(tall, v)
    tensordot(cube, square); tensordot(v, v, 0); tensordot(cube, tall, (1, 1)); tensordot(cube, z, ([2, 1], [0, 1]))
    vecdot(z, cube); vecdot(square, v, axis=0); matrix_transpose(cube); kron(tall, v); kron(2.0, v); kron(v[0], v[1])
    einsum("ij, kj -> ik", tall, square, optimize=True); einsum("...ii", cube); einsum("i,i", ints, ints, dtype=float)
    einsum(tall, [0, 30], square, [30, 2]); einsum(cube, [..., 0, 1], [1, ..., 0])
    cross(tall[:, :3], v[:3]); cross(cube, cube[:, ::-1], axis=0); cross(cube, v[:3], axisa=0, axisc=1)
    trace(cube); trace(cube, -1, 2, 1); trace(square, dtype=np.float32).astype(np.float16)
""")
def test_products_match_numpy(expression):
    assert_as_numpy(expression)


@each("""
    sort(holes); sort(tall, axis=None); argsort(ints, kind="stable"); argsort(tall, 0); lexsort((tall[:, 0], ints))
    partition(v, 2)[2]; argpartition(v, -2)[-2]; isin(ints, [1, 3]); isin(holes, ints, invert=True); isin(3, ints)
    searchsorted(sort(v), tall); searchsorted(ints, 2, "right", argsort(ints))
    digitize(ints, [1, 2, 4]); digitize(ints, [1, 2, 4], True); digitize(ints, [4, 2, 1]); digitize(ints, [4, 2], True)
    unique(ints); unique(holes, True, True, True); unique(holes, equal_nan=False); unique(ints, return_counts=True)
    unique_all(ints); unique_counts(ints); unique_inverse(ints[:, None]); sort(unique_values(holes))
    union1d(ints, [9, 1]); intersect1d(ints, holes); setdiff1d(ints, [1, 2]); setdiff1d(v, v[:2], True)
""")
def test_order_and_sets_match_numpy(expression):
    assert_as_numpy(expression)


@each("""
    median(tall); median(cube, (0, 2), keepdims=True); nanmedian(holes, 1); median(holes, axis=0)
    quantile(tall, 0.3); quantile(tall, [[0.1, 0.2], [0.5, 1]], 0, keepdims=True); quantile(ints, 0.4, method="lower")
    quantile(ints, [0, 1])
    quantile(single, 0.3); quantile(single, [0.3]); nanquantile(holes, asarray([0.2, 0.9]), axis=1)
    percentile(ints, [25, 50], method="midpoint"); nanpercentile(holes, 40); percentile(single, [25, 50])
    cov(tall); cov(v); cov(tall, rowvar=False, bias=True); cov(v, square, ddof=2); corrcoef(v, v**2); corrcoef(z)
    bincount(ints); bincount(ints, minlength=9); bincount(ints, tall[:, 0], 2); bincount(ints > 2); bincount(ints[:0])
    histogram(tall); histogram(single, 4); histogram(ints, [0, 1, 3]); histogram(tall, 5, (-1, 1), density=True)
    histogram(ints, 4, weights=ints); histogram(holes, [1, 2, 4], weights=tall[:3, :4]); histogram(v[:0], 2)
    histogram(v, 3, (v.min(), v.max())); histogram(v * 0); histogram_bin_edges(v, 3)
""")
def test_statistics_match_numpy(expression):
    assert_as_numpy(expression)


@each("""
    fft.fft(z, 8, 0); fft.ifft(z, norm="ortho"); fft.rfft(single, norm=None); fft.irfft(z, 9); fft.hfft(z); fft.ihfft(v)
    fft.fft2(cube); fft.ifft2(z, (4, 7)); fft.rfft2(cube, axes=(0, 1)); fft.irfft2(z, norm="forward")
    fft.fftn(cube); fft.ifftn(cube, (5,), range(1)); fft.rfftn(cube); fft.irfftn(z)
    fft.fftfreq(7, 0.5); fft.rfftfreq(8); fft.fftshift(cube); fft.ifftshift(cube, axes=0)
""")
def test_transforms_match_numpy(expression):
    assert_as_numpy(expression)


@each("""
    linalg.norm(cube); linalg.norm(v, 1); linalg.norm(tall, 2); linalg.norm(tall, axis=0); linalg.norm(ints, np.inf)
    linalg.norm(cube, 1, (-1, 0), True); linalg.norm(z, "nuc"); linalg.vector_norm(cube, axis=(0, 1), ord=3)
    linalg.matrix_norm(cube, ord=-np.inf); linalg.cond(cube); linalg.cond(square, "fro")
    linalg.solve(cube, v); linalg.inv(z); linalg.det(cube); linalg.slogdet(z); linalg.pinv(tall, 0.5)
    linalg.lstsq(tall, tall[:, 0] ** 2)[:2]; linalg.lstsq(square, cube[0], rcond=-1)[:2]
    linalg.matrix_rank(tall); linalg.matrix_rank(cube, 1.5); linalg.matrix_rank(tall, rtol=0.5)
    linalg.cholesky(tall.T @ tall); linalg.cholesky(tall.T @ tall, upper=True); abs(linalg.qr(tall, "r"))
    matmul(*linalg.qr(tall, "complete")); linalg.svd(tall).S; linalg.svd(z, compute_uv=False)
    linalg.eigvalsh(z); linalg.eigvalsh(z, "U"); (lambda w, q: q * w @ q.conj().T)(*linalg.eigh(z, UPLO="U"))
    sort(linalg.eigvals(z)); sort(linalg.eig(z).eigenvalues); linalg.matrix_power(square, -2)
    linalg.multi_dot([v, square, tall.T]); linalg.multi_dot([tall, z, square, v]); linalg.outer(v, ints)
    linalg.diagonal(cube, offset=1); linalg.trace(cube); linalg.cross(cube, cube**2, axis=0)
""")
def test_linear_algebra_matches_numpy(expression):
    assert_as_numpy(expression)


@pytest.mark.parametrize(
    ("expression", "in_numpy"),
    [
        ("topk(tall, 3, axis=0)", "sort(tall, 0)[:-4:-1]"),
        ("topk(v, -9)", "sort(v)"),
        ("argtopk(tall, -2)", "argsort(tall)[:, :2]"),
        ("argsort(ints, descending=True)", "argsort(-ints, stable=True)"),
        ("bincount(ints, length=7)", "bincount(ints, minlength=7)"),
        ("sum_by_key(tall, ints)", "(arange(5)[:, None] == ints) @ tall"),
        ("min_by_key(tall, ints % 2, 2)", "stack([tall[ints % 2 == k].min(0) for k in (0, 1)])"),
        ("max_by_key(tall, ints % 2)", "stack([tall[ints % 2 == k].max(0) for k in (0, 1)])"),
        ("linalg.solve_triangular(square, v, lower=True)", "linalg.solve(tril(square), v)"),
        ("linalg.cholesky(tall.T @ tall, lower=False)", "linalg.cholesky(tall.T @ tall).T"),
        ("linalg.tsqr(tall, compute_svd=True).S", "linalg.svdvals(tall)"),
        ("(lambda u, s, vh: (u * s @ vh, vh.sum(1) > 0))(*linalg.svd_compressed(tall, 6))", "tall, ones(6, bool)"),
    ],
)
def test_names_that_numpy_lacks_match_their_definitions(expression, in_numpy):
    assert_as_numpy(expression, in_numpy)


@each("""
    dot(tall, square, out=cube); searchsorted(v, 0, "middle"); digitize(v, [0, 2, 1]); partition(v, 6)
    fft.fft(v, norm="x")
    quantile(v, 1.5); percentile(v, -1); bincount(ints - 1); histogram(holes); histogram(v, weights=ints); cov(cube)
    linalg.norm(cube, 2); linalg.norm(v, "fro"); linalg.outer(tall, v); linalg.eigh(z, "X"); matrix_transpose(v)
""")
def test_what_numpy_refuses_raises_at_once(expression):
    for xp in (np, sa):
        with pytest.raises(ValueError):
            evaluate(expression, xp)


@each("""
    quantile(v, 0.5, method="hazen"); quantile(v, 0.5, weights=v); cov(v, aweights=v); histogram(v, "auto")
    unique(tall, axis=0); linalg.qr(tall, "raw")
""")
def test_what_is_not_supported_says_so(expression):
    with pytest.raises(NotImplementedError, match="does not support"):
        evaluate(expression, sa)


@each("""
    linalg.inv(square * 0); linalg.cholesky(-tall.T @ tall); linalg.svdvals(holes)
    linalg.solve(tall, v); linalg.det(v)
""")
def test_a_bad_matrix_raises_numpys_error(expression):
    with pytest.raises(sa.linalg.LinAlgError):
        evaluate(expression, sa)[0].compute()
