import numpy as np
import pytest
import shoal.array as da

pytestmark = pytest.mark.usefixtures("client")


def random_view(rng, shape):
    """A function that takes the same view, or copy, of an array of either library."""
    kind = rng.integers(4)
    if kind == 0 and shape:
        order = [int(axis) for axis in rng.permutation(len(shape))]
        return lambda a: a.transpose(order)
    if kind == 1:
        size = int(np.prod(shape))
        rows = int(rng.choice([n for n in range(1, size + 1) if size % n == 0] or [0]))
        wanted = (rows, size // rows) if rows and rng.integers(3) else (size,)
        return lambda a: a.reshape(wanted)
    choices = [slice(None), slice(None), slice(1, None), slice(None, -1), slice(None, None, 2), slice(None, None, -1)]
    key = [choices[rng.integers(len(choices))] if n == 0 or rng.integers(6) else int(rng.integers(n)) for n in shape]
    key.insert(rng.integers(len(key) + 1), None if rng.integers(4) == 0 else ...)
    return lambda a: a[(*key, ...) if None in key else tuple(key)]


@pytest.mark.parametrize("seed", range(12))
def test_writes_through_any_chain_of_views_reach_what_they_reach_in_numpy(seed):
    rng = np.random.default_rng(seed)
    host = np.arange(96).reshape(4, 6, 4).copy()
    pairs = [(host, da.from_array(host, chunks=(3, 4, 4)))]
    for step in range(14):
        theirs, ours = pairs[rng.integers(len(pairs))]
        view = random_view(rng, theirs.shape)
        pairs.append((view(theirs), view(ours)))
        theirs, ours = pairs[rng.integers(len(pairs))]
        values = rng.integers(100, size=theirs.shape)
        if step % 2:
            theirs += values
            ours += values
        else:
            theirs[...] = values
            ours[...] = values
    for theirs, ours in pairs:
        np.testing.assert_array_equal(np.asarray(ours), theirs)


def test_an_element_and_a_result_are_copies():
    a = da.arange(4)
    element, doubled, total = a[1], a * 2, a.sum()
    alias = total
    a[:] = 9
    total += 1
    assert (int(element), doubled.tolist(), int(alias), int(total)) == (1, [0, 2, 4, 6], 6, 7)


def test_overlapping_assignment_reads_the_old_values():
    a = da.arange(5)
    a[1:] += a[:-1]
    assert a.tolist() == [0, 1, 3, 5, 7]


def test_the_parts_of_a_complex_array_are_views():
    z = da.zeros(3, dtype=complex)
    imaginary = z.imag
    z.real[1] = 2
    imaginary += 1
    assert z.tolist() == [1j, 2 + 1j, 1j]


def test_what_cannot_be_honoured_raises():
    a = da.arange(6).reshape(2, 3)
    with pytest.raises(ValueError, match="read-only"):
        da.broadcast_to(a, (2, 2, 3))[0] = 1
    with pytest.raises(TypeError, match="same_kind"):
        a += 0.5
    with pytest.raises(ValueError, match="broadcast"):
        a += da.ones((2, 2, 3), dtype=int)
    by_columns = a.T + 1
    flat = by_columns.reshape(-1)
    with pytest.raises(ValueError, match="memory layout"):
        flat[0] = 5
    by_columns[0, 0] = 5
    with pytest.raises(ValueError, match="memory layout"):
        flat.compute()


def test_a_write_that_numpy_would_treat_by_its_own_layout_raises():
    a = da.arange(9).reshape(3, 3)
    with pytest.raises(ValueError, match="read-only"):
        da.einsum("ii->i", a)[0] = 1
    for by_columns in (a[:, [0, 2]], da.array(np.ones((2, 3, 4)).transpose(1, 0, 2))):
        with pytest.raises(ValueError, match="memory layout"):
            by_columns.reshape(-1)[0] = 1


def test_an_operator_in_place_never_gives_the_name_to_another_object():
    class Wrapper:
        def __radd__(self, other):
            return self

    a = da.ones(3)
    with pytest.raises(TypeError, match="Wrapper"):
        a += Wrapper()


def test_a_result_without_axes_takes_a_write_as_the_standard_asks():
    total = da.arange(4).sum()
    total[total > 0] = 7
    total[total < 0] = 1
    assert int(total) == 7
    total[...] = 8
    assert int(total) == 8


def test_assigning_a_shape_changes_one_view_and_keeps_its_elements_shared():
    a = da.arange(6).reshape(2, 3)
    row = a[1]
    a.shape = 6
    a[3] = 30
    a.shape = (-1, 2)
    assert a.compute().tolist() == [[0, 1], [2, 30], [4, 5]]
    assert row.compute().tolist() == [30, 4, 5]
    with pytest.raises(AttributeError, match="needs a copy"):
        a.T.shape = (6,)
    with pytest.raises(ValueError, match="reshape"):
        a.shape = (4,)
