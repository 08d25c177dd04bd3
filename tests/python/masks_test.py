import numpy as np
import pytest
import shoal.array as da

VALUES = np.random.default_rng(5).normal(size=(30, 20))


def tasks_run(client):
    return sum(worker["tasks_run"] for worker in client.scheduler_info()["workers"].values())


def spelled_twice(xp, a, b):
    a[a > 0] = xp.log(a[a > 0])


def two_arrays(xp, a, b):
    m = abs(b) < 1
    a[m] = a[m] ** 2 - np.float32(3) * b[m]


def in_place(xp, a, b):
    a[b < 0] *= -2
    a[a > 1] += b[a > 1]


def through_a_view(xp, a, b):
    part = a[3:9, ::-2].T
    part[part < 0] = -part[part < 0] / b.max()


def changed_in_between(xp, a, b):
    m = a > 0
    old = a[m]
    a[...] = b
    a[m] = old + a[m]


def narrowed(xp, a, b):
    whole = (a * 10).astype(np.int16)
    whole[b > 0] = b[b > 0] * 7.5
    a[...] = whole


@pytest.mark.parametrize("step", [spelled_twice, two_arrays, in_place, through_a_view, changed_in_between, narrowed])
def test_assigning_a_function_of_selected_elements_waits_for_nothing(client, step):
    expected, a, b = VALUES.copy(), da.from_array(VALUES, chunks=7), da.from_array(VALUES[::-1], chunks=(11, 4))
    step(np, expected, VALUES[::-1])
    before = tasks_run(client)
    step(da, a, b)
    assert tasks_run(client) == before
    np.testing.assert_allclose(a.compute(), expected, rtol=1e-14)


def other_mask(xp, a, b):
    a[a > 0] = b[b > 0]


def other_threshold(xp, a, b):
    a[a > 0.0] = b[a > 1e-300] + a[a > 0.0]


def mask_changed_in_between(xp, a, b):
    m = a > 0
    chosen = a[m]
    m[...] = m[::-1].copy()
    a[m] = chosen


def selection_changed(xp, a, b):
    chosen = a[a > 0]
    doubled = chosen * 2
    chosen[::2] = 0
    chosen += doubled
    a[a > 0] = chosen


def beside_an_ordinary_array(xp, a, b):
    chosen = a[a > 0]
    a[a > 0] = chosen * 2 + xp.arange(len(chosen))


def unselected_exponents(xp, a, b):
    powers = (a * 3).astype(np.int64)
    a[powers > 0] = 2 ** powers[powers > 0]


def long_chain(xp, a, b):
    chosen = a[a > 0]
    for _ in range(300):
        chosen = chosen + 1
    a[a > 0] = chosen


def many_selections(xp, a, b):
    kept = [a[a > limit] for limit in np.linspace(-1, 1, 20).tolist()]
    a[0] = [float(each.sum()) for each in kept]


@pytest.mark.parametrize(
    "step",
    [
        other_mask,
        other_threshold,
        mask_changed_in_between,
        selection_changed,
        beside_an_ordinary_array,
        unselected_exponents,
        long_chain,
        many_selections,
    ],
)
def test_selections_that_must_be_counted_agree_with_numpy(client, step):
    expected, a = VALUES.copy(), da.from_array(VALUES, chunks=7)
    step(np, expected, VALUES[::-1])
    step(da, a, da.from_array(VALUES[::-1]))
    np.testing.assert_allclose(a.compute(), expected, rtol=1e-13)


def test_selections_of_different_lengths_do_not_combine(client):
    a = da.from_array(VALUES)
    with pytest.raises(ValueError, match="shape"):
        a[a > 0] + a[a > 1]
    with pytest.raises(ValueError, match="shape"):
        a[a > 0] = a[a > 1]


def test_a_selection_keeps_the_casting_rule_in_place(client):
    whole = da.arange(10)
    with pytest.raises(TypeError, match="same_kind"):
        whole[whole > 3] *= 0.5


def test_a_mask_that_cannot_be_counted_fails_only_its_own_selection(client):
    whole = da.arange(10)
    failing = whole[2 ** (whole - 5) > 0]
    others = [whole[whole > limit % 10] for limit in range(20)]
    assert len(others[-2]) == 1
    with pytest.raises(ValueError, match="negative"):
        len(failing)
