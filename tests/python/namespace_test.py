"""Each expression is evaluated with NumPy and with shoal, and the two must agree."""

import asyncio
import copy
import pickle

import numpy as np
import pytest
import shoal
import shoal.array as xp

pytestmark = pytest.mark.usefixtures("client")

A = np.random.default_rng(0).normal(size=(4, 6))
DATA = {
    "a": A,
    "f": A.astype(np.float32),
    "n": np.where(A > 1, np.nan, A),
    "z": A + 1j * A[::-1],
    "i": np.arange(24).reshape(4, 6) - 7,
    "c": np.arange(24.0).reshape(2, 3, 4),
    "v": np.array([3, 0, 1, 1]),
}


def both():
    ours = {name: xp.from_array(values, chunks=3) for name, values in DATA.items()}
    return ours | {"np": xp, "numpy": np}, copy.deepcopy(DATA) | {"np": np, "numpy": np}


def assert_same(ours, theirs):
    if isinstance(theirs, tuple | list):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif isinstance(theirs, np.ndarray | np.generic):
        assert isinstance(ours, xp.ndarray)
        np.testing.assert_allclose(ours.compute(), theirs, rtol=1e-5, atol=1e-7, strict=True)
    else:
        assert ours == theirs


def cases(text):
    return [case.strip() for line in text.strip().splitlines() for case in line.split(" ;; ")]


VALUES = """
    np.array([v, v * 2.5]) ;; np.array([[a[0, 0], 1]], ndmin=3) ;; np.asarray(range(3), np.int8) ;; np.zeros(())
    np.full((2, 4), v) ;; np.full(3, np.float32(2)) ;; np.ones(3, bool) ;; np.full_like(i, 2.5)
    np.ones_like(f, shape=2)
    np.arange(2, 9, 3) ;; np.arange(a.shape[0], dtype=np.float32) ;; np.linspace(0, 1, 5, retstep=True)[0]
    np.linspace(v, 9, 3, axis=1) ;; np.linspace(0, 1j, 4) ;; np.logspace(0, 2, 3) ;; np.eye(3, 4, 1, int) ;; np.tri(3)
    np.meshgrid(v, a[0]) ;; np.meshgrid(v, v, sparse=True) ;; np.mgrid[0:3, 0:1:4j] ;; np.ogrid[:3, 1:5:2]
    np.indices((2, 3)) ;; np.fromfunction(lambda i, j: i * j, (3, 4), dtype=int) ;; np.triu(v, 1) ;; np.diag(a, 1)
    np.add(i, 1, dtype=float) ;; np.add.outer(v, v) ;; np.maximum.reduce(a) ;; np.add.accumulate(i, 1) ;; np.sqrt(2)
    np.fmod(i, -4) ;; np.fmod(a, 0.3) ;; np.cbrt(i) ;; np.exp2(f) ;; np.rint(i) ;; np.heaviside(i, 0.5) ;; np.modf(a)
    np.clip(i, 0, 2.5) ;; a.clip(max=0) ;; a.round(1) ;; np.sinc(i) ;; np.angle(z, True) ;; np.nan_to_num(n, nan=4)
    np.isclose(n, a) ;; np.isclose(n, n, equal_nan=True) ;; np.allclose(a, f) ;; np.array_equal(n, n) ;; divmod(i, 4)
    np.select([i < 0, i > 5], [i, -i], 9) ;; np.where(i > 3) ;; np.where(v, 1, 2.5) ;; (-i, +i, abs(z), ~i)
    a.sum(0) ;; i.sum(1, np.int8) ;; a.sum(where=a > 0, initial=2) ;; a[:0].max(0, initial=1) ;; np.nanmax(n, (0, 1))
    f.mean(dtype=float) ;; a.mean(1, where=i % 2 == 0) ;; a.std(1, ddof=0.5) ;; np.nanvar(n, 0, ddof=1) ;; np.ptp(a, 1)
    a.var(where=a > 0) ;; a.argmax(1, keepdims=True) ;; i.cumsum() ;; np.nancumprod(n, 1) ;; np.average(a, 0, v, True)
    np.diff(i, 2, 0) ;; np.gradient(a, 2.0) ;; np.gradient(a, axis=1) ;; np.trapezoid(a, v, axis=0) ;; np.ediff1d(i, 1)
    a.reshape(3, -1, order="F") ;; c.transpose(1, 0, 2) ;; c.mT ;; np.moveaxis(c, 0, -1) ;; np.rot90(a, 3)
    c.diagonal()
    np.array_split(a, 4, 1) ;; np.split(a, [1, 3]) ;; np.atleast_3d(v)
    np.lib.stride_tricks.sliding_window_view(a, 2, 1)
    np.concatenate([a, i], None) ;; np.hstack([v, 1]) ;; np.vstack([v, v]) ;; np.column_stack([v, a])
    np.dstack([a, a])
    np.block([[a, i], [i, a]]) ;; np.roll(a, 7) ;; np.roll(a, 1, (0, 1)) ;; np.repeat(a, v, 0) ;; np.tile(v, (2, 2))
    np.pad(a, (1, 2), "reflect") ;; np.pad(i, 1, constant_values=((1, 2), (3, 4))) ;; np.delete(a, [1], 1)
    np.resize(v, 7)
    a[[2, -1]] ;; a[v] ;; a[:, [[0], [2]]] ;; a[v, v] ;; c[0, :, [1, 2]] ;; a[[]] ;; a[a > 0] ;; a[v > 0, 1:] ;; a[True]
    c[:, c[0] > 4] ;; c[c[..., 0] > 4] ;; a[[True, False, True, False]] ;; a[v > 0, 1] ;; a[v.argmax()] ;; v[v.argmin()]
    a[None, v] ;; a[..., v > 9, :] ;; a[np.ix_(v, [1, 2])] ;; a.flat[3:9] ;; a.take([[1, 30]], mode="wrap")
    a.take(2, 1)
    np.take_along_axis(a, v[:, None], 1) ;; np.compress([0, 1], a, 1) ;; np.extract(i % 2, a) ;; np.argwhere(i > 9)
    np.insert(a, 1, v, 1) ;; np.insert(v, [0, 4], 5) ;; np.insert(a, [1], 2, 0) ;; np.r_[v, 1.5, 0:3] ;; np.c_[v, a]
    np.geomspace(1, 8, 4) ;; np.gradient(n, numpy.arange(4), axis=0) ;; np.repeat(a, repeats=2) ;; np.eye(2, k=9)
    np.choose(v % 2, [v, 7]) ;; np.unravel_index(a.argmax(), a.shape) ;; np.triu_indices(3, 1)
    (float(a[0, 0]), int(i.max()), complex(z[1, 1]), bool(v[1]), len(a), i.item(7), i.item(1, 2), v.tolist(), 3 in v)
    (f"{a[0, 0]:.2f}", str(v[0]), [1, 2][v[2]], a.nbytes, np.result_type(f, 1.0), np.shape(a), np.iscomplexobj(z))
    list(a)
    numpy.sin(a) ;; numpy.ones(6) + a ;; numpy.float32(2) * f ;; numpy.add.reduce(a, 1) ;; numpy.concatenate([a, a])
    numpy.mean(a, axis=0) ;; numpy.linalg.norm(a) ;; numpy.fft.fft(a) ;; numpy.ones((2, 4)) @ a
    numpy.zeros(2, like=a)
    a == None ;; a != None ;; a == "auto" ;; None == a ;; a == int ;; None in a ;; a[0, 0] == None
    a == {} ;; a.flat != 0 ;; np.choose(v % 2, [f[:, 0], 1.0]) ;; np.concatenate([f, 1.0], None) ;; a.T.tobytes("A")
    np.geomspace(1, 1000, 4, dtype=int) ;; np.isscalar(np.zeros(())) ;; np.size(c, (0, 2)) ;; np.insert(v, v > 0, 9)
    np.delete(a, [-1, 0, 1], 1) ;; np.delete(v, slice(None)) ;; np.delete(np.arange(300), slice(0, None, 2))
    str([0] * v[0]) ;; str(v[0] * (1, 2)) ;; v[0] * np.asarray([1, 2]) ;; np.select([a > 1, a > 0], [f, 1.0])
    np.einsum("ijk->kij", c) ;; np.einsum("cba", c) ;; np.einsum("i...i->...i", c[:, :, :2]) ;; np.einsum("ji->i", a)
"""
WRITES = """
    a.T[0] = 1 ;; a.reshape(8, 3)[1] = 1 ;; a.T.reshape(-1)[1] = 1 ;; a.ravel()[::5] = 1 ;; a[:, ::2].ravel()[0] = 1
    a.flatten()[0] = 1 ;; a.copy()[0] = 1 ;; np.array(a)[0] = 1 ;; np.asarray(a)[0] = 1 ;; a.astype(float)[0] = 1
    np.squeeze(a[:1])[2] = 1 ;; np.expand_dims(a, 1)[2] = 1 ;; np.flip(a)[0] = 1 ;; np.split(a, 2)[1][:] = 1
    z.real[0] = 1 ;; z.imag = 2 ;; a.flat[::7] = 1 ;; a[[0, 1]][0] = 1 ;; a[v.argmax()][:] = 1 ;; a.fill(2) ;; a.sort()
    a[a > 0] = 0 ;; a[a > 0] *= 2 ;; a[v > 0] = a[0] ;; a[[0, 2], 1:3] = [[1], [2]] ;; a[v, v] += 1 ;; a[True] = 3
    a[:, [True, False] * 3] = 5 ;; i[i > 0] = a.max() ;; a[v.argmax()] = 1 ;; a[False] = 1 ;; a[[]] = 1
    a[v > 0, 1] = 2
    np.add(a, 1, out=a) ;; np.negative(a[0], a[1]) ;; np.sqrt(a, out=a, where=a > 0) ;; np.sum(c, (0, 1), out=a[:, 0])
    numpy.multiply(a, 2, out=a) ;; np.add.at(a, v, 1) ;; np.maximum.at(a, (v, v), 0.5) ;; np.copyto(a, 1, where=i > 3)
    np.put(a, [1, 9], [5, 6]) ;; np.putmask(a, a > 0, 1) ;; np.fill_diagonal(a, 0) ;; np.nan_to_num(n, copy=False)
    a[np.array(1)][:] = 1 ;; a[numpy.array(1)][:] = 1 ;; a[numpy.array(1), 2] = 1
    np.put_along_axis(a, v[:, None], 9, 1) ;; s = np.zeros(()); t = s; s += 1; a[0] = t
    s = a.sum(); t = s; s += 1; a[0] = t ;; s = z.sum().real; t = s; s += 1; a[0] = t
    s = np.imag(a.sum()); t = s; s += 1; a[0] = t ;; s = a.sum().astype("f4").copy().squeeze(); t = s; s += 1; a[0] = t
    s = a.sum(); np.atleast_1d(s)[0] = 1; a[0] = s ;; s = a.sum(); s.reshape(1)[0] = 1; a[0] = s
    s = a.sum(); np.asarray(s)[...] = 1; a[0] = s ;; s = np.asarray(a.sum(), "f4"); t = s; s += 1; a[0] = t
    s = a.sum()[None]; t = s; s += 1; a[0] = t ;; s = np.zeros_like(a.sum()); t = s; s += 1; a[0] = t
    a.put([1], []) ;; np.putmask(a, a > 0, []) ;; i[0, :2] = [2**62 + 1, 1.0]; i[0, 0] -= 2**62
    np.einsum("ij->ji", a)[0] = 1 ;; a.conj()[0] = 1 ;; np.add.at(c, (..., [0, 0]), 1) ;; np.add.at(a, a > 0, 1)
    s = np.array(numpy.ones((6, 4)).T); s.reshape(-1)[0] = 5; a[...] = s
"""


@pytest.mark.parametrize("expression", cases(VALUES))
def test_an_expression_has_numpys_values_and_dtype(expression):
    assert_same(*(eval(expression, names) for names in both()))


@pytest.mark.parametrize("statement", cases(WRITES))
def test_a_write_changes_what_it_changes_in_numpy(statement):
    ours, theirs = both()
    exec(statement, ours)
    exec(statement, theirs)
    for name, values in zip(DATA, shoal.compute(*(ours[name] for name in DATA)), strict=True):
        np.testing.assert_allclose(values, theirs[name], strict=True)


@pytest.mark.parametrize(
    ("error", "statement"),
    [
        *((IndexError, each) for each in cases("a[[4]] ;; a[0, [-7]] = 1 ;; a[[0.5]] ;; a[v[:2] > 0] ;; a.take(24)")),
        *((ValueError, each) for each in cases("bool(a) ;; np.broadcast_to(v, (2, 4))[0] = 1 ;; np.squeeze(a, 0)")),
        *((TypeError, each) for each in cases("np.add(a, 1, out=i) ;; float(a) ;; len(a.sum()) ;; [1][a[0, 0]]")),
        *((np.exceptions.AxisError, each) for each in cases("a.sum(2) ;; np.sort(a, 2) ;; a.swapaxes(0, 2)")),
        (FileNotFoundError, "np.load('/absent/a.npy')"),
    ],
)
def test_misuse_raises_numpys_exception_at_once(error, statement):
    for names in both():
        with pytest.raises(error):
            exec(statement, names)


@pytest.mark.parametrize(
    "expression",
    cases("""
        numpy.unwrap(a) ;; numpy.gcd(i, 2) ;; a.view(np.int64) ;; np.pad(a, 1, "median") ;; np.maximum.accumulate(a)
        np.from_array(numpy.ma.masked_less(numpy.ones(6), 0)) ;; np.nan_to_num(numpy.ones(2), copy=False)
        np.asarray(["text"]) ;; a + numpy.ma.masked_less(numpy.ones(6), 0)
    """),
)
def test_what_is_not_supported_raises_and_never_falls_back(expression):
    with pytest.raises((TypeError, NotImplementedError)):
        eval(expression, both()[0])


@pytest.mark.parametrize(
    ("chunks", "expected"),
    [
        (4, ((4, 1), (4, 2))),
        ("auto", ((5,), (6,))),
        (-1, ((5,), (6,))),
        ((2, "auto"), ((2, 2, 1), (6,))),
        ((None, (1, 5)), ((5,), (1, 5))),
        ({-1: 3}, ((5,), (3, 3))),
        ("72 B", ((3, 2), (3, 3))),
    ],
)
def test_chunks_take_dasks_forms(chunks, expected):
    made = [xp.ones((5, 6), chunks=chunks), xp.eye(5, 6, chunks=chunks), xp.from_array(np.ones((5, 6)), chunks)]
    assert {each.chunks for each in [*made, xp.ones((5, 6)).rechunk(chunks)]} == {expected}


def test_the_host_lists_neither_every_element_nor_too_many_chunks():
    line = xp.arange(10**12, chunks=10**9)
    assert (xp.delete(line, 1)[:3].tolist(), xp.insert(line, 1, 9)[:3].tolist()) == ([0, 2, 3], [0, 9, 1])
    with pytest.raises(ValueError, match="at most 4000000"):
        line.rechunk((1,))


def test_rechunk_keeps_the_axes_that_are_left_out():
    assert xp.ones((4, 4), chunks=2).rechunk({1: -1}).chunks == ((2, 2), (4,))


def test_blocks_are_views_of_whole_chunks():
    line = xp.arange(7, chunks=3)
    assert (line.blocks[-1].tolist(), line.blocks[:2].shape) == ([6], (6,))


def test_the_class_makes_arrays_and_serves_in_annotations():
    made = xp.ndarray((2, 3), dtype=xp.int32)
    assert isinstance(made, xp.Array) and (made.shape, made.dtype) == ((2, 3), np.int32)
    assert xp.ndarray[int, int].__origin__ is xp.ndarray
    assert made.__array_namespace__(api_version="2025.12") is xp


def test_repr_computes_nothing():
    assert repr(xp.arange(3)[xp.asarray([9])]) == "shoal.array<shape=(1,), dtype=int64, chunksize=(1,)>"


def test_an_array_survives_files_pickles_and_dlpack(tmp_path):
    a = xp.from_dlpack(A, chunks=2)
    xp.save(tmp_path / "a", a)
    for same in (xp.load(tmp_path / "a.npy", chunks={0: 1}), pickle.loads(pickle.dumps(a)), copy.deepcopy(a)):
        np.testing.assert_array_equal(np.from_dlpack(same, device="cpu"), A)


def test_a_ufunc_can_be_pickled():
    assert pickle.loads(pickle.dumps([xp.sin, xp.power])) == [xp.sin, xp.power]


def test_a_numpy_array_takes_a_result_in_place():
    total = np.ones_like(A)
    total += xp.asarray(A)
    assert type(total) is np.ndarray and (total == A + 1).all()


def test_persist_can_be_awaited():
    async def main():
        async with shoal.Client(n_workers=1, asynchronous=True) as client:
            kept = await xp.ones(6, chunks=2).persist()
            return await client.compute(kept.sum())

    assert asyncio.run(main()) == 6


def test_an_array_of_a_blocking_client_can_be_awaited():
    async def main():
        return await xp.ones(6).persist()

    assert asyncio.run(main()).sum().compute() == 6
