import copy
import pickle

import numpy as np
import pytest
import shoal.array as sa

pytestmark = pytest.mark.usefixtures("client")

SIZE = (20_000, 2)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("random", ()),
        ("uniform", (-1, 3)),
        ("uniform", ([0, 5], 6)),
        ("standard_normal", ()),
        ("normal", (2, 3)),
        ("normal", (np.array([0, 4]), [1, 2])),
        ("lognormal", (0, 0.5)),
        ("exponential", (2,)),
        ("exponential", ([1, 3],)),
        ("standard_exponential", ()),
        ("integers", (7,)),
        ("integers", ([-3, 10], [3, 12])),
        ("choice", (5,)),
        ("choice", ([1.0, 2.0, 9.0],)),
        ("multivariate_normal", ([1, 2], [[2, 1], [1, 3]])),
    ],
)
def test_a_draw_has_numpys_shape_dtype_and_moments(name, parameters):
    ours = getattr(sa.random.default_rng(1), name)(*parameters, size=SIZE).compute()
    theirs = getattr(np.random.default_rng(1), name)(*parameters, size=SIZE)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert np.all(abs(ours.mean(0) - theirs.mean(0)) < 0.05 * theirs.std(0))
    np.testing.assert_allclose(ours.std(0), theirs.std(0), rtol=0.05)


@pytest.mark.parametrize("seed", [3, [1, 2], 2**70, np.random.SeedSequence(4)])
def test_a_seed_fixes_the_values_whatever_the_chunks(seed):
    first = sa.random.default_rng(seed).normal(size=(9, 8), chunks=(4, 8))
    generator = sa.random.default_rng(seed)
    assert first.chunks == ((4, 4, 1), (8,))
    np.testing.assert_array_equal(first.compute(), generator.normal(size=(9, 8), chunks="auto").compute())
    assert not np.array_equal(first.compute(), generator.normal(size=(9, 8)).compute())


@pytest.mark.parametrize("make", [sa.random.default_rng, sa.random.RandomState])
def test_a_copy_of_a_generator_goes_on_from_the_same_draw(make):
    generator = make()
    generator.normal(size=3)
    copies = [copy.copy(generator), copy.deepcopy(generator), pickle.loads(pickle.dumps(generator))]
    expected = generator.normal(size=3).tolist()
    assert [each.normal(size=3).tolist() for each in copies] == [expected] * 3


def test_the_modules_functions_draw_from_the_stream_that_seed_starts():
    sa.random.seed(5)
    state = sa.random.RandomState(5)
    for draw in (lambda r: r.rand(2, 3), lambda r: r.randn(4, dtype=np.float32), lambda r: r.randint(3, 9, 5)):
        np.testing.assert_array_equal(draw(sa.random).compute(), draw(state).compute(), strict=True)
    assert sa.random.random().shape == ()


@pytest.mark.parametrize(("dtype", "low", "high"), [(np.uint8, 253, 255), (bool, 0, 1), (np.int32, -2, 0)])
def test_integers_reach_the_endpoint_in_their_dtype(dtype, low, high):
    drawn = sa.random.default_rng(0).integers(low, high, 200, dtype, endpoint=True).compute()
    np.testing.assert_array_equal(np.unique(drawn), np.arange(low, high + 1).astype(dtype), strict=True)


def test_choice_follows_its_probabilities_and_may_not_repeat():
    generator = sa.random.default_rng(0)
    assert set(generator.choice(4, 100, p=[0.5, 0, 0, 0.5]).compute()) == {0, 3}
    assert sorted(generator.choice(sa.arange(9), 9, replace=False).compute()) == list(range(9))
    assert generator.choice(sa.ones((2, 5)), 3, axis=1).shape == (2, 3)
    assert generator.choice([7]).compute() == 7
    assert generator.choice(sa.asarray(1)).compute() == 0


def test_shuffle_moves_whole_rows_and_views_see_it():
    rows = np.arange(60).reshape(30, 2)
    a = sa.asarray(rows, chunks=7)
    first_column = a[:, 0]
    sa.random.default_rng(0).shuffle(a)
    order = first_column.compute() // 2
    assert list(order) != sorted(order) == list(range(30))
    np.testing.assert_array_equal(a.compute(), rows[order])
    assert sorted(sa.random.permutation(20).compute()) == list(range(20))


@pytest.mark.parametrize(
    "draw",
    [
        lambda r: r.normal(0, -1),
        lambda r: r.normal(0, sa.asarray([1, -1])),
        lambda r: r.normal(np.zeros((2, 3)), size=3),
        lambda r: r.exponential([-1]),
        lambda r: r.randint(3, 3),
        lambda r: r.randint([1, 3], 3),
        lambda r: r.randint(300, dtype=np.uint8),
        lambda r: r.choice(3, 4, replace=False),
        lambda r: r.multivariate_normal([0, 0], [[1, 2], [2, 1]]),
        lambda r: r.default_rng(-1),
    ],
)
def test_bad_parameters_raise_at_once(draw):
    with pytest.raises(ValueError):
        draw(sa.random)


def test_a_complex_parameter_is_refused():
    with pytest.raises(TypeError, match="must be real"):
        sa.random.normal([1j])
