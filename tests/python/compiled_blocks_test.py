import re
from pathlib import Path

import numpy as np
import pytest
import shoal
import shoal.array as da
from numpy.testing import assert_allclose, assert_array_equal

GRID = np.arange(42).reshape(6, 7)


@pytest.fixture(scope="module", autouse=True)
def plugins(client):
    """The build puts them beside the package's own plugin."""
    for name in ("libheat_step.so", "libshoal_block_functions.so", "libshoal_task_functions.so"):
        client.load_plugin(Path(shoal._native.python_plugin).with_name(name))


def test_a_plugins_function_takes_arrays_as_inputs_and_other_arguments_as_parameters():
    grid = da.asarray(GRID, chunks=(4, 3))
    assert_array_equal(da.map_blocks("scale_and_add", grid, da.asarray(GRID, chunks=2), 10).compute(), GRID * 11)
    sums = da.map_blocks("block_sum", da.asarray(GRID, chunks=(2, 3)), drop_axis=1, chunks=(1,))
    assert_array_equal(sums.compute(), GRID.reshape(3, -1).sum(1))


@pytest.mark.parametrize(("boundary", "mode"), [("periodic", "wrap"), ("nearest", "edge"), (0, "constant")])
def test_a_plugins_function_reads_a_halo_and_writes_only_its_chunk(boundary, mode):
    values = np.sin(GRID)
    wide = np.pad(values, 1, mode)
    expected = values + 0.2 * (wide[2:, 1:-1] + wide[:-2, 1:-1] + wide[1:-1, 2:] + wide[1:-1, :-2] - 4 * values)
    result = da.map_overlap("heat_step", da.asarray(values, chunks=(4, 3)), 0.2, depth=1, boundary=boundary)
    assert_allclose(result.compute(), expected)


def test_a_plugins_function_may_be_a_gufunc_with_several_outputs():
    rows = da.asarray(GRID, chunks=(1, 7))
    results = da.apply_gufunc("parity_half_and_sum", "(i)->(i),(i),()", rows, output_dtypes=[bool, float, int])
    for result, expected in zip(shoal.compute(*results), (GRID % 2 == 1, GRID / 2, GRID.sum(1)), strict=True):
        assert_array_equal(result, expected, strict=True)


def test_the_calls_by_name_in_the_manual_give_what_it_says(client):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    section = page.partition("### C++ functions by name")[2].partition("###")[0]
    rows = re.findall(r"\| `([^`]*)` \| (\S+) \|$", section, re.MULTILINE)
    assert len(rows) == 2
    for call, result in rows:
        assert str(eval(call, {"client": client, "da": da})) == result


def test_what_a_plugins_function_cannot_do_is_refused():
    grid = da.asarray(np.sin(GRID), chunks=3)
    with pytest.raises(NotImplementedError, match="boundary"):
        da.map_overlap("heat_step", grid, 0.2, depth=1)
    with pytest.raises(TypeError, match="by position"):
        da.map_overlap("heat_step", grid, rate=0.2, depth=1, boundary=0)
    with pytest.raises(ValueError, match="load_plugin"):
        da.map_blocks("absent", grid)
