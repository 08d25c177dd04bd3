"""A task leaves out the stored chunks that nobody reads, so these tests use stored arrays in every way, and in part."""

import itertools

import numpy as np
import pytest
import shoal
import shoal.array as da

zarr = pytest.importorskip("zarr")


def stored(path, values, chunks, **options):
    zarr.create_array(path, shape=values.shape, dtype=values.dtype, chunks=chunks, **options)[...] = values
    return path


def some_slice(rng, length):
    first, last = sorted(rng.integers(0, max(length, 1), 2).tolist())
    step = int(rng.choice([1, 1, 2, 5, 7]))
    return slice(first, last + 1, step) if rng.random() < 0.7 else slice(last, first - 1 if first else None, -step)


def some_key(rng, shape):
    choices = [(slice(None), some_slice(rng, n), some_slice(rng, n), int(rng.integers(n))) for n in shape]
    return tuple(each[rng.integers(4 if axis else 3)] for axis, each in enumerate(choices))


def assigned(a, key, values):
    changed = a.copy()
    changed[key] = values
    return changed


def with_neighbours(a):
    def step(block):
        return block + np.roll(block, 1, 0)

    if isinstance(a, np.ndarray):
        return a + np.concatenate([np.zeros_like(a[:1]), a[:-1]])
    return da.map_overlap(step, a, depth={0: 1}, boundary=0, dtype=a.dtype)


def some_step(rng, shape):
    """A function of NumPy's or shoal's namespace and of an array of this shape."""
    axis, key, shift = int(rng.integers(len(shape))), some_key(rng, shape), int(rng.integers(-9, 9))
    chunks = tuple(int(rng.integers(length // 3, length)) + 1 for length in shape)
    rows = rng.integers(shape[axis], size=5)
    steps = [
        lambda xp, a: a[key],
        lambda xp, a: a[key] + a[::-1][key],
        lambda xp, a: a[key] + a.sum(),
        lambda xp, a: a.T,
        lambda xp, a: a.reshape(-1),
        lambda xp, a: a.reshape(shape[::-1]),
        lambda xp, a: a.reshape(shape[0], 1, -1),
        lambda xp, a: xp.roll(a, shift, axis),
        lambda xp, a: xp.flip(a, axis),
        lambda xp, a: xp.diagonal(a) if a.ndim > 1 else a[:1],
        lambda xp, a: xp.broadcast_to(a[-1:], (3, *shape[1:])),
        lambda xp, a: a[:1] - a[-2:],
        lambda xp, a: xp.concatenate([a, a[::-2]]),
        lambda xp, a: xp.concatenate([a, a[:1], a, a[-1:], a, a[::3]]),
        lambda xp, a: xp.pad(a, 1),
        lambda xp, a: assigned(a, key, -1),
        lambda xp, a: assigned(a, key, a[::-1][key]),
        lambda xp, a: xp.take(a, rows, axis=axis),
        lambda xp, a: xp.cumsum(a, axis=axis),
        lambda xp, a: a.max(axis=axis, keepdims=True),
        lambda xp, a: xp.where(a % 2 == 0, a, a[::-1]),
        lambda xp, a: with_neighbours(a),
        lambda xp, a: a if xp is np else a.rechunk(chunks),
        lambda xp, a: a if xp is np else a.persist(),
    ]
    return steps[0 if rng.random() < 0.2 else rng.integers(len(steps))]


@pytest.mark.parametrize("seed", range(8))
def test_chains_of_operations_on_parts_agree_with_numpy(client, tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape, cell = [((60,), (4,)), ((18, 14), (3, 4)), ((16, 16), (4, 4)), ((8, 9, 6), (2, 3, 4))][seed % 4]
    # No two cases share an array, or memory that one has left could hold the right values for the next.
    values = rng.integers(1 << 30, size=(25, *shape))
    path = stored(tmp_path / "a", values, (1, *cell))
    for case in range(len(values)):
        chunks = tuple(
            int(rng.choice([length, 2 * unit, 2 * unit + 1])) for length, unit in zip(shape, cell, strict=True)
        )
        expected, a = values[case], da.from_zarr(path, chunks=(1, *chunks))[case]
        for _ in range(rng.integers(1, 5)):
            step = some_step(rng, expected.shape)
            expected, a = step(np, expected), step(da, a)
        keys = [some_key(rng, expected.shape) for _ in range(2)]
        for key, part in zip(keys, shoal.compute(*[a[key] for key in keys]), strict=True):
            np.testing.assert_array_equal(part, expected[key], err_msg=f"case {case}")


def test_a_replayed_plan_reads_the_chunks_of_its_own_array_and_slice(client, tmp_path):
    values = np.random.default_rng(0).integers(1 << 30, size=(3, 12, 12))
    paths = [stored(tmp_path / str(n), values[n], cell) for n, cell in enumerate([(3, 3), (3, 3), (4, 2)])]
    for _, row, n in itertools.product(range(2), (1, 7), range(3)):
        np.testing.assert_array_equal(da.from_zarr(paths[n])[row, 5:7].compute(), values[n, row, 5:7])


KEYS = [np.s_[5:9, 13:], np.s_[1::11, ::-9], np.s_[-1], np.s_[22, 3]]


def damaged_but_for(path, key):
    values = np.random.default_rng(1).random((24, 20))
    stored(path, values, (4, 4))
    is_touched = np.zeros(values.shape, bool)
    is_touched[key] = True
    for row, column in np.argwhere(~is_touched.reshape(6, 4, 5, 4).any(axis=(1, 3))):
        (path / "c" / str(row) / str(column)).write_bytes(b"damaged")
    return values


@pytest.mark.parametrize("key", KEYS, ids=str)
@pytest.mark.parametrize("chunks", [None, (12, 8), (10, 10), (2, 2), (24, 1)], ids=str)
def test_a_slice_reads_only_the_stored_chunks_that_it_touches(client, tmp_path, key, chunks):
    values = damaged_but_for(tmp_path, key)
    a = da.from_zarr(tmp_path, chunks=chunks)
    np.testing.assert_array_equal(a[key].compute(), values[key])
    np.testing.assert_array_equal(np.asarray(a[key] * 2), values[key] * 2)
    assert float(a[key].max()) == values[key].max()
    with pytest.raises(shoal.Error, match="zstd"):
        a.sum().compute()


@pytest.mark.parametrize("key", [np.s_[5], np.s_[5, 3, 4], np.s_[21::-16, ::-3], np.s_[5:6, 7:]], ids=str)
@pytest.mark.parametrize("scale", [None, 0.5])
def test_a_time_step_of_time_series_reads_only_its_stored_chunks(client, tmp_path, key, scale):
    values = np.random.default_rng(6).integers(1000, size=(32, 16, 16), dtype=np.int16)
    stored(tmp_path, values, (1, 16, 16), attributes={"scale_factor": scale})
    a = da.from_zarr(tmp_path, chunks=(32, 4, 4), mask_and_scale=True)
    expected = values * (scale or 1)
    np.testing.assert_array_equal(a[1:].compute(), expected[1:], strict=True)
    for step in set(range(32)) - {5, 21}:
        (tmp_path / "c" / str(step) / "0" / "0").write_bytes(b"damaged")
    a = da.from_zarr(tmp_path, chunks=(32, 4, 4), mask_and_scale=True)
    assert a[key].chunks == da.empty(a.shape, chunks=a.chunks)[key].chunks
    np.testing.assert_array_equal(a[key].compute(), expected[key], strict=True)


@pytest.mark.parametrize("missing", [-1, 255, 255.0])
def test_a_missing_value_of_unsigned_bytes_is_given_as_stored_or_as_meant(client, tmp_path, missing):
    stored(tmp_path, np.int8([-2, -1, 0]), (2,), attributes={"_Unsigned": "true", "missing_value": missing})
    np.testing.assert_array_equal(da.from_zarr(tmp_path, mask_and_scale=True).compute(), [254, np.nan, 0])


def test_single_numbers_read_only_their_stored_chunks(client, tmp_path):
    values = damaged_but_for(tmp_path, np.s_[4:8, 8:16])
    a = da.from_zarr(tmp_path)
    doubled = a * 2
    for i, j in [(4, 8), (7, 15), (4, 8)]:
        assert float(a[i, j]) == values[i, j]
        assert float(doubled[i, j]) == values[i, j] * 2


@pytest.mark.parametrize(
    ("shape", "cell", "shard"),
    [
        ((10_000, 721, 1440), (7, 100, 333), None),
        ((10**9,), (1001,), None),
        ((50_000, 50_000), (50, 30), (700, 900)),
        ((3, 10**8), (5, 77), None),
        ((9000, 9000), (6000, 5000), None),
    ],
)
def test_automatic_chunks_are_multiples_of_the_stored_ones(client, tmp_path, shape, cell, shard):
    zarr.create_array(tmp_path, shape=shape, dtype="f4", chunks=cell, shards=shard)
    a = da.from_zarr(tmp_path)
    for lengths, unit in zip(a.chunks, shard or cell, strict=True):
        assert all(length % unit == 0 for length in lengths[:-1])
    assert np.prod(a.chunksize) <= max(1 << 24, np.prod(cell))


def bytes_read(client):
    total = 0
    for worker in client.scheduler_info()["workers"].values():
        with open(f"/proc/{worker['pid']}/io") as counts:
            total += int(counts.readline().removeprefix("rchar:"))
    return total


@pytest.mark.parametrize("chunks", [(32, 8, 8), (1, 16, 16), (3, 50, 50)], ids=str)
def test_chunks_across_the_stored_ones_do_not_read_everything_many_times(client, tmp_path, chunks):
    values = np.random.default_rng(2).integers(1 << 62, size=(32, 64, 64))
    path = stored(tmp_path / "a", values, (2, 64, 64))
    # The first call loads libraries.
    da.from_zarr(path, chunks=chunks).max().compute()
    a = da.from_zarr(path, chunks=chunks)
    assert a.chunksize == chunks
    before = bytes_read(client)
    np.testing.assert_array_equal(a.max(axis=0).compute(), values.max(axis=0))
    assert values.nbytes / 2 < bytes_read(client) - before < 3 * values.nbytes


DAYS = np.arange(200)
GROUPS = {"runs": DAYS // 9 % 12, "cyclic": DAYS % 12, "backwards": -1 - DAYS * 5 % 12}


def anomalies_and_sums_across_seams(xp, array):
    rng = np.random.default_rng(3)
    days, means = rng.random((200, 8, 16), np.float32), rng.random((12, 8, 16), np.float32)
    days[days < 0.1] = np.nan
    results = []
    for day_chunks, mean_chunks in [((30, 8, 16), (1, 8, 16)), ((7, 8, 8), (5, 8, 16)), ((200, 2, 4), (12, 8, 16))]:
        t = array(days, day_chunks)
        results += [t - array(means, mean_chunks)[month] for month in GROUPS.values()]
        shifted = xp.roll(t, 11, 0)
        small = xp.roll((xp.nan_to_num(t) * 100).astype(np.int8), 3, 0)
        results += [xp.nanmean(shifted, axis=0), xp.nanvar(t[3:] - t[:-3], axis=0), xp.nansum(results[-2], axis=0)]
        results += [small.sum(axis=0), (small * 0.5 + small[::-1]).mean(axis=(0, 2)), (small * 1.5).argmax(axis=0)]
        results += [small - small.mean(axis=0)]
    return results


def test_anomalies_and_reductions_across_seams_have_the_same_bits_on_any_cluster(client):
    expected = anomalies_and_sums_across_seams(np, lambda values, chunks: values)
    arrays = anomalies_and_sums_across_seams(da, da.from_array)
    on_two = [client.compute(each, sync=True) for each in arrays]
    for found, wanted in zip(on_two, expected, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-5)
    for workers in (1, 3):
        with shoal.Client(n_workers=workers, set_as_default=False) as other:
            together = other.compute(anomalies_and_sums_across_seams(da, da.from_array), sync=True)
        for found, wanted in zip(together, on_two, strict=True):
            np.testing.assert_array_equal(found, wanted, strict=True)


def test_rows_of_a_table_that_meet_time_series_need_no_chunk_of_all_the_data():
    means = np.random.default_rng(4).random((12, 120, 120))
    with shoal.Client(n_workers=1, device_memory_limit="16MB", set_as_default=False) as small:
        t = da.ones((200, 120, 120), chunks=(200, 10, 20))
        for month in GROUPS.values():
            found = small.compute((t - da.from_array(means, chunks=(1, 120, 120))[month]).max(axis=0), sync=True)
            np.testing.assert_array_equal(found, (1 - means[month]).max(axis=0))


@pytest.mark.parametrize(
    "chunks", [(1, 8, 16), (200, 1, 3), (200, 8, 16), ((0, 150, 0, 50), (8,), (5, 0, 11))], ids=str
)
def test_rows_of_a_table_can_be_cut_into_any_chunks(client, chunks):
    means = np.random.default_rng(5).random((12, 8, 16))
    for month, own in itertools.product(GROUPS.values(), [(1, 8, 16), (12, 8, 8)]):
        rows = da.from_array(means, chunks=own)[month].rechunk(chunks)
        assert rows.chunks == da.empty(rows.shape, chunks=chunks).chunks
        np.testing.assert_array_equal(rows.compute(), means[month])


def test_a_slice_of_an_array_with_more_chunks_than_a_graph_may_have_is_read(client, tmp_path):
    volume = zarr.create_array(tmp_path / "v", shape=(50_000,) * 3, chunks=(64,) * 3, dtype="u2")
    volume[49_000, 7, 30_000:30_003] = [1, 2, 3]
    a = da.from_zarr(tmp_path / "v")
    assert np.prod(a.numblocks) > 4_000_000
    assert (a + 1)[49_000, 7, 29_999:30_004].compute().tolist() == [1, 2, 3, 4, 1]
    with pytest.raises(ValueError, match="at most 4000000 chunks"):
        a.sum().compute()


def test_thousands_of_chunks_are_read_in_part_and_whole_by_one_call(client, tmp_path):
    values = np.arange(160 * 160.0).reshape(160, 160)
    a = da.from_zarr(stored(tmp_path / "a", values, (8, 8)), chunks=(8, 8))
    b = da.from_zarr(stored(tmp_path / "b", values, (2, 2)), chunks=(4, 4))
    wanted = [
        lambda a, b: b[5:99:7, 3],
        lambda a, b: b.T - a,
        lambda a, b: b,
        lambda a, b: b[:0],
        lambda a, b: b @ a[0],
    ]
    for step, result in zip(wanted, shoal.compute(*(step(a, b) for step in wanted)), strict=True):
        np.testing.assert_array_equal(result, step(values, values))
