import re
from xml.etree import ElementTree

import numpy as np
import pytest
import shoal.array as da
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.usefixtures("client")
GRID = np.arange(42.0).reshape(6, 7)


@pytest.fixture
def grid():
    return da.asarray(GRID, chunks=(4, 3))


def test_arrays_and_other_arguments_reach_the_function_in_their_places(grid):
    other, row = da.asarray(-GRID, chunks=(2, 5)), da.asarray(GRID[0], chunks=3)
    result = da.map_blocks(lambda a, k, b, c, *, by: (a * k + b + c) * by, grid, 3, other, row, by=2)
    assert result.chunks == grid.chunks
    assert_array_equal(result.compute(), (2 * GRID + GRID[0]) * 2)


def test_blocks_broadcast_when_no_array_has_every_chunk():
    column, row = da.asarray(GRID[:, :1], chunks=4), da.asarray(GRID[0], chunks=3)
    assert_array_equal(da.map_blocks(np.multiply, row, column).compute(), GRID[:, :1] * GRID[0])


def test_an_array_in_one_chunk_or_given_by_keyword_reaches_every_call_whole(grid):
    whole = da.asarray(GRID, chunks=-1)
    result = da.map_blocks(lambda a, b, c: a + b.sum() + c.max(), grid, whole, c=grid, chunks=grid.chunks)
    assert_array_equal(result.compute(), GRID + GRID.sum() + GRID.max())


def test_the_dtype_comes_from_dtype_or_meta_or_a_tiny_call(grid):
    assert da.map_blocks(lambda a: a > 3, grid).dtype == bool
    assert da.map_blocks(np.sqrt, grid, dtype="f4").compute().dtype == np.float32
    assert da.map_blocks(lambda a: a[2, 2], grid, meta=np.empty(0, "i2")).dtype == np.int16
    with pytest.raises(ValueError, match="give dtype="):
        da.map_blocks(lambda a: a[2, 2], grid)


def test_chunks_drop_axis_and_new_axis_describe_the_result(grid):
    assert_array_equal(da.map_blocks(lambda a: a[:1, :1], grid, chunks=(1, 1)).compute(), GRID[::4, ::3])
    assert_array_equal(da.map_blocks(lambda a: a[::2], grid, chunks=((2, 1), (3, 3, 1))).compute(), GRID[::2])
    assert_array_equal(da.map_blocks(lambda a: a.sum(0), grid, drop_axis=0).compute(), GRID.sum(0))
    assert da.map_blocks(lambda a: a.sum(), grid, drop_axis=(0, -1)).compute() == GRID.sum()
    assert_array_equal(da.map_blocks(lambda a: a[:, None], grid, new_axis=1).compute(), GRID[:, None])
    twice = da.map_blocks(lambda a: np.stack([a, -a]), grid, chunks=(2, *grid.chunks))
    assert_array_equal(twice.compute(), [GRID, -GRID])


def test_a_new_axis_may_have_several_chunks(grid):
    chunks = (grid.chunks[0], (1, 1, 1), grid.chunks[1])
    result = da.map_blocks(lambda a, block_id: a[:, None] * block_id[1], grid, new_axis=1, chunks=chunks)
    assert_array_equal(result.compute(), GRID[:, None] * np.arange(3)[:, None])


def test_block_info_says_where_the_blocks_are(grid):
    def check(scale, block, block_id=None, block_info=None):
        if block_id == (1, 2):
            where = {
                "shape": (6, 7),
                "num-chunks": (2, 3),
                "array-location": [(4, 6), (6, 7)],
                "chunk-location": (1, 2),
            }
            assert block_info == {1: where, None: where | {"chunk-shape": (2, 1), "dtype": np.dtype(float)}}
        return block * 0 + scale * block_id[0] + block_id[1]

    assert_array_equal(da.map_blocks(check, 10, grid).compute()[::4, ::3], [[0, 1, 2], [10, 11, 12]])


def test_a_function_without_arrays_makes_each_chunk_as_a_numpy_array():
    result = da.map_blocks(lambda block_info: np.arange(*block_info[None]["array-location"][0]), chunks=((4, 0, 3),))
    assert_array_equal(result.compute(), np.arange(7))


def test_arrays_without_axes_or_elements_are_mapped():
    assert da.map_blocks(lambda a: a + 1, da.asarray(2.0)).compute() == 3
    assert da.map_blocks(lambda a: a + 1, da.asarray(np.ones((0, 3)))).compute().shape == (0, 3)


def test_a_result_of_the_wrong_shape_or_kind_is_an_error(grid):
    with pytest.raises(ValueError, match=r"returned shape \(\d,\) for a block of shape \(\d, \d\)"):
        da.map_blocks(lambda a: a[0], grid).compute()
    with pytest.raises(TypeError, match="returned float64 values for a block of int32"):
        da.map_blocks(lambda a: a / 2, grid, dtype="i4").compute()
    with pytest.raises(TypeError, match="returned None"):
        da.map_blocks(lambda a: None, grid, dtype=float).compute()


def test_an_exception_of_the_function_keeps_its_type(grid):
    with pytest.raises(KeyError, match="absent"):
        da.map_blocks(lambda a: {}["absent"], grid, dtype=float).compute()


def test_what_cannot_reach_a_block_function_is_refused(client, grid):
    with pytest.raises(TypeError, match="closure"):
        da.map_blocks(lambda a: a + grid, grid, dtype=float)
    with pytest.raises(TypeError, match="future"):
        da.map_blocks(np.add, grid, client.submit(int), dtype=float)
    with pytest.raises(ValueError, match="same number"):
        da.map_blocks(np.add, grid, da.asarray(np.ones(4), chunks=2))


def window_sum(block):
    return sum(np.roll(block, (i, j), (0, 1)) * (3 * i + j + 9) for i in (-2, 0, 1) for j in (-1, 1))


def padded(values, axis, depth, boundary):
    widths = [(depth, depth) if each == axis else (0, 0) for each in range(values.ndim)]
    modes = {"periodic": "wrap", "reflect": "symmetric", "nearest": "edge"}
    if boundary in modes:
        return np.pad(values, widths, modes[boundary])
    return np.pad(values, widths, constant_values=boundary)


@pytest.mark.parametrize(
    "boundary", [("periodic", "reflect"), ("nearest", 0), (5, "periodic"), ("reflect", -1.5), (7, 0), (0, 7), (1, 2)]
)
def test_each_axis_has_its_own_depth_and_boundary(grid, boundary):
    expected = window_sum(padded(padded(GRID, 0, 2, boundary[0]), 1, 1, boundary[1]))[2:-2, 1:-1]
    assert_array_equal(da.map_overlap(window_sum, grid, depth=(2, 1), boundary=boundary).compute(), expected)


def test_without_a_boundary_the_outer_blocks_end_at_the_edge(grid):
    result = da.map_overlap(lambda a: np.gradient(a**2, axis=1), grid, depth={1: 2})
    assert_allclose(result.compute(), np.gradient(GRID**2, axis=1))
    with pytest.raises(ValueError, match="shorter than the depth"):
        da.map_overlap(np.negative, grid, depth=2, allow_rechunk=False)


def test_a_depth_may_differ_before_and_after():
    line = da.asarray(np.arange(9), chunks=3)
    seen = da.map_overlap(lambda a: a, line, depth={0: (2, 1)}, trim=False, chunks=((4, 6, 5),))
    assert seen.compute().tolist() == [0, 1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6, 7, 8]
    assert_array_equal(da.map_overlap(lambda a: a, line, depth={0: (2, 1)}).compute(), np.arange(9))


def test_without_trim_the_function_removes_the_halo_itself(grid):
    result = da.map_overlap(lambda a: a[2:] - a[:-2], grid, depth=(1, 0), boundary="periodic", trim=False)
    assert_array_equal(result.compute(), np.roll(GRID, -1, 0) - np.roll(GRID, 1, 0))


def test_each_array_may_have_its_own_halo_and_shape(grid):
    def function(a, b, row):
        return np.roll(a + b + row, 1, 1)

    row = da.asarray(GRID[1], chunks=2)
    result = da.map_overlap(function, grid, grid, row, depth={-1: 1}, boundary=["periodic", 100, "nearest"])
    expected = function(padded(GRID, 1, 1, "periodic"), padded(GRID, 1, 1, 100), padded(GRID[1], 0, 1, "nearest"))
    assert_array_equal(result.compute(), expected[:, 1:-1])


def test_the_halo_is_trimmed_from_the_axes_that_remain(grid):
    result = da.map_overlap(lambda a: a.sum(0)[None], grid, depth={1: 1}, boundary=0, drop_axis=0, new_axis=0)
    assert_array_equal(result.compute(), GRID.sum(0)[None])


@pytest.mark.parametrize("options", [{"depth": -1}, {"depth": {2: 1}}, {"depth": [1, 1]}, {"boundary": "wrap"}])
def test_a_bad_depth_or_boundary_is_refused(grid, options):
    with pytest.raises(ValueError, match="map_overlap"):
        da.map_overlap(np.negative, grid, **options)


@pytest.mark.parametrize("shape", [(), (0, 5), (10**5,), (3000, 3000), (50, 60, 70), (2, 3, 4, 5)])
def test_the_notebook_view_is_small_and_well_formed_for_any_number_of_chunks(shape):
    array = da.zeros(shape, chunks=2)
    html = array._repr_html_()
    assert len(html) < 6000
    assert str(shape) in html and re.search(r"\d (B|.iB)<", html)
    assert (ElementTree.fromstring(html).find("svg") is not None) == bool(array.ndim and array.size)
