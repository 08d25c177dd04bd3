import numpy as np
import pytest
import shoal
import shoal.array as da
from numpy.testing import assert_allclose

pytestmark = pytest.mark.usefixtures("client")
CUBE = np.random.default_rng(0).normal(size=(4, 5, 3))


@pytest.fixture
def cube():
    return da.asarray(CUBE, chunks=(3, 2, 3))


def test_a_function_may_have_several_outputs_of_different_shapes_and_dtypes(cube):
    largest, order = da.apply_gufunc(lambda a: (a.max(-1), a.argsort(-1)), "(i)->(),(i)", cube)
    assert (largest.dtype, order.dtype, order.chunks) == (float, np.int64, cube.chunks)
    for result, expected in zip(shoal.compute(largest, order), (CUBE.max(-1), CUBE.argsort(-1)), strict=True):
        assert_allclose(result, expected)


@pytest.mark.parametrize("vectorize", [False, True])
def test_loop_axes_broadcast_between_arguments_with_different_core_axes(cube, vectorize):
    matrices = np.random.default_rng(1).normal(size=(4, 1, 2, 3))
    result = da.apply_gufunc(
        lambda m, v, k, shift: (m * v[..., None, :]).sum(-1) * k + shift,
        "(i,j),(j),()->(i)",
        da.asarray(matrices, chunks=(2, 1, 2, 3)),
        cube[0],
        2,
        shift=1,
        vectorize=vectorize,
    )
    assert_allclose(result.compute(), (matrices * CUBE[0][:, None]).sum(-1) * 2 + 1)


def test_vectorize_calls_the_function_with_only_the_core_axes(cube):
    result = da.apply_gufunc(lambda a, b: float(a[0] * b), "(i),()->()", cube, np.arange(5), vectorize=True)
    assert_allclose(result.compute(), CUBE[..., 0] * np.arange(5))


def test_a_new_core_axis_needs_output_sizes(cube):
    with pytest.raises(ValueError, match="output_sizes"):
        da.apply_gufunc(lambda a: a[..., :2], "(i)->(k)", cube)
    result = da.apply_gufunc(lambda a: a[..., :2], "(i)->(k)", cube, output_sizes={"k": 2}, output_dtypes="f4")
    assert_allclose(result.compute(), CUBE[..., :2].astype("f4"), strict=True)
    with pytest.raises(ValueError, match="returned shape"):
        da.apply_gufunc(lambda a: a, "(i)->(k)", cube, output_sizes={"k": 2}).compute()


def test_a_core_axis_in_several_chunks_needs_allow_rechunk(cube):
    with pytest.raises(ValueError, match="allow_rechunk"):
        da.apply_gufunc(lambda a: a.sum(), "(i,j,k)->()", cube)
    assert_allclose(da.apply_gufunc(lambda a: a.sum(), "(i,j,k)->()", cube, allow_rechunk=True).compute(), CUBE.sum())


def test_blocks_do_not_grow_when_a_core_axis_becomes_one_chunk():
    wide = da.asarray(np.arange(800.0).reshape(20, 40), chunks=(20, 10))
    result = da.apply_gufunc(np.diff, "(i)->(i)", wide, allow_rechunk=True, output_sizes={"i": 39})
    assert result.chunks == ((5, 5, 5, 5), (39,))
    assert_allclose(result.compute(), np.ones((20, 39)))


def test_axis_axes_and_keepdims_place_the_core_axes(cube):
    def apply(function, signature, **options):
        return da.apply_gufunc(function, signature, cube, allow_rechunk=True, **options).compute()

    assert_allclose(apply(lambda a: a.sum(-1), "(i)->()", axis=0), CUBE.sum(0))
    assert_allclose(apply(lambda a: a.sum(-1), "(i)->()", axes=[1], keepdims=True), CUBE.sum(1, keepdims=True))
    assert_allclose(apply(lambda a: a.cumsum(-1), "(i)->(i)", axis=-2), CUBE.cumsum(1))
    assert_allclose(apply(lambda a: a, "(i,j)->(i,j)", axes=[(2, 0), (0, 1)]), CUBE.transpose(2, 0, 1))


@pytest.mark.parametrize(
    ("signature", "second", "message"),
    [
        ("(i),(i)", np.ones(3), "not a gufunc's signature"),
        ("(i)->()", np.ones(3), "takes 1 arguments"),
        ("(i),(i)->()", np.ones(4), "different lengths"),
        ("(i),(i)->()", np.ones((2, 3)), "do not broadcast"),
        ("(i),(i,j)->()", np.ones(3), "too few axes"),
    ],
)
def test_arguments_that_do_not_suit_the_signature_are_refused(cube, signature, second, message):
    with pytest.raises(ValueError, match=message):
        da.apply_gufunc(np.vecdot, signature, cube, second)
