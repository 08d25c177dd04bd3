"""Dask's and NumPy's names that are composed from other calls, and the advice in errors."""

import datetime
import threading
import time
import traceback
import weakref

import numpy as np
import pytest
import shoal
import shoal.array as da
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.usefixtures("client")
GRID = np.random.default_rng(0).normal(size=(6, 8))
LINE = GRID.ravel()[:11]


@pytest.fixture
def grid():
    return da.asarray(GRID, chunks=(4, 3))


def check(found, expected):
    assert isinstance(found, da.ndarray)
    assert_allclose(found.compute(), expected, rtol=1e-6, atol=1e-12, strict=True)


def test_a_ufunc_of_another_library_stays_lazy(grid):
    special = pytest.importorskip("scipy.special")
    if any(worker["gpu_uuid"] for worker in shoal.get_client().scheduler_info()["workers"].values()):
        pytest.skip("SciPy's functions are for CPUs")
    check(special.expit(grid), special.expit(GRID))
    check(special.expit(grid.sum()), special.expit(GRID.sum()))
    check(special.xlog1py(2, abs(grid).astype("f4")), special.xlog1py(2, abs(GRID).astype("f4")))
    check(special.xlogy(GRID[0], abs(grid)), special.xlogy(GRID[0], abs(GRID)))
    check(special.fresnel(grid)[1], special.fresnel(GRID)[1])
    special.expit(grid, out=grid)
    check(grid, special.expit(GRID))
    with pytest.raises(TypeError, match="no option"):
        special.expit(grid, where=False)


def test_gather_can_skip_failures(client):
    bad, good = client.submit(lambda: 1 / 0), client.submit(abs, -1)
    assert client.gather([bad, good, (bad, 5), client.compute(da.ones(2).sum())], errors="skip") == [1, (None, 5), 2]
    assert client.gather({"bad": bad}, errors="skip") == {"bad": None}
    with pytest.raises(ValueError, match="errors"):
        client.gather(good, errors="ignore")


def test_a_timeout_may_be_a_text_or_a_timedelta(client):
    def until_stopped():
        while not shoal.stop_requested():
            time.sleep(0.005)

    assert client.submit(abs, -1).result(timeout="2 minutes") == da.ones(1).sum().compute(timeout="100s") == 1
    endless = client.submit(until_stopped)
    for wait in (lambda: endless.result("10ms"), lambda: shoal.wait(endless, datetime.timedelta(milliseconds=10))):
        with pytest.raises(TimeoutError, match="after 0.01 s"):
            wait()
    with pytest.raises(ValueError, match="'soon'"):
        endless.result("soon")
    endless.cancel()


def test_a_future_gives_the_workers_traceback(client):
    def divide():
        return 1 / 0

    last = traceback.extract_tb(client.submit(divide).traceback())[-1]
    assert (last.filename, last.name, last.line) == (__file__, "divide", "return 1 / 0")
    assert client.submit(abs, 1).traceback() is None


def test_batches_give_each_future_once(client):
    batches = list(shoal.as_completed(client.map(abs, range(20)), with_results=True).batches())
    assert all(batches) and sorted(value for batch in batches for _, value in batch) == list(range(20))


def test_a_forgotten_task_runs(client, tmp_path):
    def pause_until(path):
        while not path.exists():
            time.sleep(0.005)

    ended = threading.Event()
    future = client.submit(pause_until, tmp_path / "go")
    shoal.fire_and_forget([future])
    watched = weakref.ref(future, lambda _: ended.set())
    del future
    assert watched().status == "pending"
    (tmp_path / "go").touch()
    assert ended.wait(100)


def test_shutdown_closes_the_cluster():
    cluster = shoal.LocalCluster(n_workers=1)
    own = shoal.Client(cluster, set_as_default=False)
    assert own.nthreads() == {"worker-0": 1}
    assert da.ones(2).sum().compute(scheduler=own) == 2
    own.shutdown()
    with pytest.raises(shoal.Error):
        shoal.Client(cluster, timeout="1s").submit(abs, 1).result()


def test_a_client_cannot_shut_down_a_cluster_that_it_joined(client, monkeypatch):
    monkeypatch.setattr(client, "cluster", None)
    with pytest.raises(NotImplementedError, match="shoal cluster stop"):
        client.shutdown()


def test_options_that_change_nothing_are_accepted():
    a = da.from_array(LINE, 4, name=False, lock=False, asarray=False, fancy=False, meta=LINE[:0])
    assert a.compute_chunk_sizes() is a and a.chunks == ((4, 4, 3),)
    assert_array_equal(a.compute(scheduler="threads"), LINE)
    assert da.overlap.map_overlap is da.map_overlap
    assert shoal.wait(a.persist()) == (set(), set())


@pytest.mark.parametrize("reduction", [np.max, da.max, lambda block, axis: block.max(axis)])
def test_coarsen_reduces_windows(grid, reduction):
    check(da.coarsen(reduction, grid, {0: 2, 1: 3}, trim_excess=True), GRID[:, :6].reshape(3, 2, 2, 3).max((1, 3)))
    check(da.coarsen(reduction, grid, {1: 4}), GRID.reshape(6, 2, 4).max(2))
    with pytest.raises(ValueError, match="trim_excess"):
        da.coarsen(reduction, grid, {1: 3})


@pytest.mark.parametrize("function", [np.sum, np.sort, lambda line: np.outer(line[:2], line)])
@pytest.mark.parametrize("axis", [0, -1])
def test_apply_along_axis_matches_numpy(grid, function, axis):
    check(np.apply_along_axis(function, axis, grid), np.apply_along_axis(function, axis, GRID))


def test_store_fills_targets_and_regions(grid):
    whole, larger = np.zeros((6, 8)), np.zeros((8, 8))
    pending = da.store([grid, -grid], [whole, larger], regions=[None, (slice(2, None),)], compute=False)
    grid += 1
    assert not whole.any()
    shoal.compute(pending)
    assert_array_equal(np.vstack([whole, larger]), np.vstack([GRID, 0 * GRID[:2], -GRID]))
    with pytest.raises(ValueError, match="does not fill"):
        da.store(grid[:, :1], whole)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("other", [2, [1, np.inf], [1, 2, 3], np.arange(6), np.arange(11), np.arange(14)])
def test_convolve_matches_numpy(mode, other):
    check(np.convolve(da.asarray(LINE, chunks=3), other, mode), np.convolve(LINE, other, mode))


def test_interp_matches_numpy(grid):
    points = np.sort(LINE)
    check(np.interp(grid, points, LINE, right=9), np.interp(GRID, points, LINE, right=9))
    check(np.interp(da.asarray(LINE, chunks=3), points, LINE, period=2), np.interp(LINE, points, LINE, period=2))
    check(np.interp(0.25, da.asarray(points, chunks=3), LINE * 1j), np.interp(0.25, points, LINE * 1j))


def test_polynomials_match_numpy(grid):
    check(np.polyval([1, -2, 3], grid), np.polyval([1, -2, 3], GRID))
    check(np.polyfit(da.arange(8), grid[1], 2), np.polyfit(np.arange(8), GRID[1], 2))
    check(np.polyfit(grid[0], grid.T[:, 1:], 3, w=grid[2]), np.polyfit(GRID[0], GRID.T[:, 1:], 3, w=GRID[2]))


@pytest.mark.parametrize(
    "options",
    [{}, {"bins": (2, [-1, 0, 2]), "density": True}, {"bins": 3, "range": [(-1, 1), (0, 1)], "weights": GRID[2]}],
)
def test_histogram2d_matches_numpy(grid, options):
    found, expected = np.histogram2d(grid[0], grid[1], **options), np.histogram2d(GRID[0], GRID[1], **options)
    assert_allclose(found[0].compute(), expected[0], strict=True)
    assert_array_equal(np.concatenate(shoal.compute(*found[1:])), np.concatenate(expected[1:]))


@pytest.mark.parametrize(
    "call, kind, advice",
    [
        (lambda a: shoal.Client("/path/c.json"), ValueError, "scheduler_file="),
        (lambda a: a.map_blocks(abs, chunks=((np.nan, np.nan), 3)), NotImplementedError, r"a\[mask\]"),
        (lambda a: a.compute(scheduler="sync"), NotImplementedError, "n_workers=1"),
        (lambda a: np.savetxt("unwritten", a), TypeError, "compute the array first"),
        (lambda a: shoal.delayed, AttributeError, "shoal lacks shoal.delayed"),
        (lambda a: da.blockwise, AttributeError, "shoal lacks shoal.array.blockwise"),
        (lambda a: da.random.poisson, AttributeError, "shoal lacks shoal.array.random.poisson"),
    ],
)
def test_an_error_says_what_to_do(grid, call, kind, advice):
    with pytest.raises(kind, match=advice):
        call(grid)


def test_a_write_to_a_block_suggests_a_copy(client, grid):
    if any(worker["gpu_uuid"] for worker in client.scheduler_info()["workers"].values()):
        pytest.skip("CuPy has no read-only arrays")
    with pytest.raises(ValueError, match=r"b = b\.copy\(\)"):
        grid.map_blocks(lambda block: block.__iadd__(1)).compute()
