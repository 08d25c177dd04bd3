"""zarr-python and shoal each read what the other writes. A seed decides everything about a case.

SHOAL_ZARR_CASES raises the number of cases, and `-k "[17]"` repeats the cases of one seed.
"""

import json
import os
import random

import numpy as np
import pytest
import shoal
import shoal.array as da

zarr = pytest.importorskip("zarr")
numcodecs = pytest.importorskip("numcodecs")

pytestmark = [pytest.mark.filterwarnings("ignore::zarr.errors.ZarrUserWarning"), pytest.mark.usefixtures("client")]

# Each seed gives one case in either direction.
SEEDS = range(int(os.environ.get("SHOAL_ZARR_CASES", "150")) // 2)
DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
BLOSC = ["lz4", "lz4hc", "blosclz", "zlib", "zstd"]
ATTRIBUTES = {
    "units": "°C ☃ \U0001f30d",
    'a "name"\n': "\\ \t \x00",
    "range": [-1.5, 1e300, 5e-324, 1.0],
    "integers": [2**64 - 1, -(2**63), 2**53 + 1],
    "nested": {"empty": {}, "list": [[], None, True]},
    "not finite": [float("nan"), float("inf"), float("-inf")],
}


class Case(random.Random):
    def __init__(self, seed, folder):
        super().__init__(seed)
        self.format = self.choice([2, 3, 3])
        self.dtype = np.dtype(self.choice(DTYPES))
        self.endian = self.choice(["little", "little", "big"])
        rank = self.choice([0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4])
        longest = [0, 2000, 60, 16, 7][rank]
        self.shape = tuple(0 if self.chance(0.02) else self.randint(1, longest) for _ in range(rank))
        self.chunks = self.lengths()
        is_sharded = self.format == 3 and rank and self.chance(0.4)
        self.shards = tuple(each * self.randint(1, 3) for each in self.chunks) if is_sharded else None
        self.fill = self.fill_value()
        self.attributes = dict(self.sample(sorted(ATTRIBUTES.items()), self.randint(0, 3)))
        self.names = [f"axis é{axis}" for axis in range(rank)] if rank and self.chance(0.5) else None
        self.root = folder / "store.zarr"
        self.component = self.choice(["", "", "a", "outer/inner name/a"])
        self.groups = ["/".join(self.component.split("/")[:depth]) for depth in range(self.component.count("/") + 1)]
        self.is_consolidated = bool(self.component) and self.chance(0.5)

    def chance(self, probability):
        return self.random() < probability

    def lengths(self):
        """Of chunks, which may be longer than the array."""
        parts = [1, 8, 4, 3, 2][len(self.shape)]
        return tuple(self.randint(length // parts + 1, length // self.choice([1, 2]) + 2) for length in self.shape)

    def fill_value(self):
        if self.dtype.kind in "iu":
            return self.choice([0, 7, np.iinfo(self.dtype).min, np.iinfo(self.dtype).max])
        real, imaginary = self.choices([0.0, -0.0, 0.1, -9999.0, np.nan, np.inf, -np.inf], k=2)
        return {"b": self.chance(0.5), "f": real, "c": complex(real, imaginary)}[self.dtype.kind]

    def region(self):
        return tuple(slice(*sorted([self.randint(0, length), self.randint(1, length + 1)])) for length in self.shape)

    def values(self, shape):
        """Either any bits or small numbers, which compress. Some stretches hold only the fill value."""
        numbers = np.random.default_rng(self.getrandbits(32))
        if self.dtype.kind == "b" or self.chance(0.5):
            values = np.asarray(numbers.integers(0, 3, shape)).astype(self.dtype)
        else:
            values = numbers.integers(0, 256, (*shape, self.dtype.itemsize), np.uint8).view(self.dtype)[..., 0]
            values = np.where(np.isnan(values), self.dtype.type(1), values)
        if self.chance(0.4):
            values[self.region()] = self.fill
        return values

    def chunked(self, values):
        return da.asarray(values, chunks=self.lengths() if values.ndim and self.chance(0.8) else None)

    def key(self):
        def one(length):
            if length and self.chance(0.2):
                return self.randrange(-length, length)
            ends = sorted([self.randint(0, length), self.randint(0, length)])
            step = self.choice([1, 1, 1, 2, 5, -1, -3])
            return slice(*ends[:: 1 if step > 0 else -1], step) if self.chance(0.8) else slice(None)

        return tuple(map(one, self.shape))

    def compressor_2(self):
        blosc = numcodecs.Blosc(self.choice(BLOSC), self.randint(0, 9), self.choice([-1, 0, 1, 2]))
        zstd = numcodecs.Zstd(self.randint(-3, 9), checksum=self.chance(0.5))
        return self.choice([None, blosc, zstd, numcodecs.GZip(self.randint(0, 9)), numcodecs.Zlib(self.randint(0, 9))])

    def compressor_3(self):
        codecs, shuffle = zarr.codecs, self.choice(["noshuffle", "shuffle", "bitshuffle"])
        return self.choice(
            [
                codecs.BloscCodec(cname=self.choice(BLOSC), clevel=self.randint(0, 9), shuffle=shuffle),
                codecs.ZstdCodec(level=self.randint(-3, 9), checksum=self.chance(0.5)),
                codecs.GzipCodec(level=self.randint(0, 9)),
                codecs.numcodecs.Zlib(level=self.randint(0, 9)),
                codecs.Crc32cCodec(),
            ]
        )

    def layout_for_zarr(self):
        keys = {"name": "v2" if self.format == 2 or self.chance(0.2) else "default", "separator": self.choice("./")}
        layout = {"chunk_key_encoding": keys, "config": {"write_empty_chunks": self.chance(0.2)}}
        if self.format == 2:
            dtype = self.dtype.newbyteorder(self.endian)
            return layout | {"dtype": dtype, "order": self.choice("CF"), "compressors": self.compressor_2()}
        rank = len(self.shape)
        orders = [self.sample(range(rank), rank) for _ in range(self.choice([0, 0, 1, 2]) if rank else 0)]
        return layout | {
            "dtype": self.dtype,
            "dimension_names": self.names,
            "filters": [zarr.codecs.TransposeCodec(order=order) for order in orders],
            "serializer": zarr.codecs.BytesCodec(endian=self.endian),
            "compressors": [self.compressor_3() for _ in range(self.choice([0, 1, 1, 1, 2]))],
            "shards": self.shards and {"shape": self.shards, "index_location": self.choice(["start", "end"])},
        }


def assert_same(found, expected):
    """Also in the signs of zeros."""
    found, expected = (np.asarray(each, each.dtype.newbyteorder("=")) for each in (found, expected))
    np.testing.assert_array_equal(found, expected, strict=True)
    for part in (np.real, np.imag) if found.dtype.kind in "fc" else ():
        np.testing.assert_array_equal(np.signbit(part(found)) & (found == 0), np.signbit(part(expected)) & (found == 0))


def as_json(attributes):
    return json.dumps(
        {name: value for name, value in attributes.items() if name != "_ARRAY_DIMENSIONS"}, sort_keys=True
    )


def check_reading(case, expected):
    opened = da.from_zarr(case.root, case.component, chunks=case.lengths() if case.chance(0.6) else None)
    assert_same(opened.compute(), expected)
    keys = [case.key(), case.key()]
    for key, found in zip(keys, shoal.compute(*(opened[key] for key in keys)), strict=True):
        assert_same(found, expected[key])


def check_regions(case, expected):
    """The two take turns to write a part of the array."""
    stored = zarr.open_array(case.root, path=case.component)
    for is_shoal in (True, False, True):
        region = case.region()
        part = case.values(expected[region].shape)
        if is_shoal:
            da.to_zarr(case.chunked(part), case.root, case.component, region=region)
        else:
            stored[region] = part
        # zarr-python leaves out a chunk that equals the fill value, though the signs of its zeros may differ.
        expected = np.array(expected)
        expected[region] = part if is_shoal else stored[region]
        assert_same(stored[...], expected)
    assert_same(da.from_zarr(stored).compute(), expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_shoal_reads_what_zarr_python_writes(seed, tmp_path):
    case = Case(2 * seed, tmp_path)
    for group in case.groups if case.component else ():
        zarr.create_group(case.root, path=group, zarr_format=case.format, attributes={"group": group})
    stored = zarr.create_array(
        case.root,
        name=case.component,
        shape=case.shape,
        chunks=case.chunks,
        zarr_format=case.format,
        fill_value=None if case.format == 2 and case.chance(0.15) else case.fill,
        attributes=case.attributes | ({"_ARRAY_DIMENSIONS": case.names} if case.format == 2 and case.names else {}),
        **case.layout_for_zarr(),
    )
    for region in case.choice([[...], [...], [case.region(), case.region()], []]):
        stored[region] = case.values(np.empty(case.shape)[region].shape)
    if case.is_consolidated:
        zarr.consolidate_metadata(case.root)

    contents = shoal.inspect(case.root)
    assert contents.format == f"Zarr {case.format}"
    assert contents.groups == [(group, {"group": group}) for group in case.groups if case.component]
    (info,) = contents.arrays
    assert (info.name, info.shape, info.dtype, info.problem) == (case.component, case.shape, case.dtype.name, "")
    assert (info.chunks, info.shards, info.dimension_names) == (case.chunks, case.shards or (), case.names or [])
    assert as_json(info.attributes) == as_json(case.attributes)
    check_reading(case, np.asarray(stored[...]))
    check_regions(case, np.asarray(stored[...]))


@pytest.mark.parametrize("seed", SEEDS)
def test_zarr_python_reads_what_shoal_writes(seed, tmp_path):
    case = Case(2 * seed + 1, tmp_path)
    for group in case.groups if case.component else ():
        da.write_zarr_group(case.root, group, zarr_format=case.format, attributes={"group": group, **case.attributes})
    # Metadata that was consolidated before a write must show the write too.
    is_early = case.chance(0.5)
    if case.is_consolidated and is_early:
        da.write_zarr_group(case.root, consolidate=True)
    replaces = case.chance(0.3)
    if replaces:
        da.to_zarr(da.arange(1, 7, chunks=2), case.root, case.component, zarr_format=case.format, attributes={"old": 1})
    values = case.values(case.shape)
    chunks = case.chunks if case.shards or case.chance(0.8) else None
    compressor = case.choice([None, "zstd", "zstd", "gzip", "zlib", "blosc", f"blosc:{case.choice(BLOSC)}"])
    da.to_zarr(
        case.chunked(values),
        case.root,
        case.component,
        overwrite=replaces,
        zarr_format=None if case.component and case.chance(0.5) else case.format,
        chunks=chunks,
        shards=case.shards,
        compressor=compressor,
        level=case.randint(1, 9) if compressor and case.chance(0.5) else None,
        checksum=case.format == 3 and case.chance(0.3),
        order=case.choice("CCF"),
        endian=case.endian,
        fill_value=case.fill,
        dimension_names=case.names,
        attributes=case.attributes,
    )
    if case.is_consolidated and not is_early:
        da.write_zarr_group(case.root, consolidate=True)

    if case.component:
        root = zarr.open_group(case.root, mode="r", use_consolidated=case.is_consolidated)
        assert sorted(name for name, _ in root.members(max_depth=None)) == [*case.groups[1:], case.component]
        for group in case.groups:
            assert as_json((root[group] if group else root).attrs) == as_json({"group": group, **case.attributes})
    stored = root[case.component] if case.component else zarr.open_array(case.root, mode="r")
    assert (stored.metadata.zarr_format, stored.shape, stored.shards) == (case.format, case.shape, case.shards)
    assert chunks is None or stored.chunks == chunks
    names = stored.attrs.get("_ARRAY_DIMENSIONS") if case.format == 2 else stored.metadata.dimension_names
    assert list(names or []) == (case.names or [])
    assert as_json(stored.attrs) == as_json(case.attributes)
    assert_same(np.asarray(stored.fill_value), np.asarray(case.fill, case.dtype))
    assert_same(stored[...], values)
    check_reading(case, values)
    check_regions(case, values)
