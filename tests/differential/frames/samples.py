"""Random frames of pandas, whose keys repeat within a frame and between frames."""

import numpy as np
import pandas as pd

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
TIMES = ["datetime64[s]", "datetime64[us]", "datetime64[ns]", "datetime64[ms, UTC]", "datetime64[us, Europe/Oslo]"]
# Keys of one family can be joined with each other.
FAMILIES = [
    ["int64"],
    ["uint64"],
    ["uint64", "int64"],
    ["int8", "int32", "int64", "uint8", "uint32"],
    ["Int64", "Int32", "int64", "UInt8"],
    ["UInt64"],
    ["float64", "float32", "int16"],
    ["Float64"],
    ["str"],
    ["str", "category"],
    ["string"],
    ["ordered category"],
    ["bool"],
    ["boolean"],
    TIMES[:3],
    TIMES[3:4],
    TIMES[3:],
]
VALUES = [*INTEGERS, "float64", "float64", "float32", "Float64", "Int64", "Int16", "bool", "boolean", "str", "category"]
VALUES += TIMES
WORDS = ["", " ", "a", "A", "aa", "ab", "b", "Łódź", "zebra", "éa", "日本", "😀", "a,b", 'q"', "line\nbreak", "nan"]


def pick(random, choices):
    return choices[random.integers(len(choices))]


def _integers(dtype, places, is_extreme):
    limits = np.iinfo(dtype)
    if not is_extreme:
        return np.clip(places - 2, limits.min, min(limits.max, 2**62)).astype(dtype)
    steps = (places // 3 % 100).astype(dtype)
    ends = np.array([limits.min, limits.max, limits.max // 2 + 1], dtype)[places % 3]
    return np.where(places % 3 == 1, ends - steps, ends + steps)


def _values(dtype, places, distinct, is_extreme):
    """Equal places give equal values."""
    if dtype.lower() in INTEGERS:
        return pd.Series(_integers(dtype.lower(), places, is_extreme), dtype=dtype)
    if dtype.lower().startswith("float"):
        edges = np.array([0.0, -0.0, np.inf, -np.inf, 2.0**-100, -(2.0**100)])
        plain = (places - 2) / 4
        return pd.Series(np.where(places < 6, edges[places % 6], plain) if is_extreme else plain, dtype=dtype)
    if dtype.startswith("bool"):
        return pd.Series(places % 2 == 0, dtype=dtype)
    if dtype in TIMES:
        seconds = (places % 100_000 - 3) * 40_000 + (0 if is_extreme else 1_700_000_000)
        return pd.Series(seconds).astype(TIMES[0]).pipe(_in, dtype)
    words = [WORDS[place % len(WORDS)] + str(place // len(WORDS) or "") for place in range(distinct)]
    texts = pd.Series(pd.array(words, dtype="str").take(places))
    return texts.astype(pd.CategoricalDtype(words, ordered=True) if dtype == "ordered category" else dtype)


def _in(times, dtype):
    return (times.dt.tz_localize("UTC") if "," in dtype else times).astype(dtype)


def column(random, dtype, rows, distinct, is_extreme=False):
    places = random.integers(distinct, size=rows)
    shape = pick(random, ["even", "even", "skewed", "sorted"])
    if shape == "skewed":
        places[random.random(rows) < 0.9] = random.integers(distinct)
    values = _values(dtype, np.sort(places) if shape == "sorted" else places, distinct, is_extreme)
    if dtype in (*INTEGERS, "bool"):
        return values
    return values.mask(random.random(rows) < pick(random, [0, 0, 0.05, 0.3, 0.3, 0.9, 1]))


class Keys:
    """What the frames of a case agree on."""

    def __init__(self, random):
        self.families = {f"k{place}": pick(random, FAMILIES) for place in range(pick(random, [1, 2, 2, 3]))}
        self.are_extreme = {name: random.random() < 0.4 for name in self.families}
        self.spread = pick(random, [0.002, 0.05, 0.5, 3])

    def frame(self, random, rows, scale, value_names):
        """`scale` is the length of the case's longest frame."""
        distinct = max(2, int(self.spread * scale))
        keys = {
            name: column(random, pick(random, family), rows, distinct, self.are_extreme[name])
            for name, family in self.families.items()
        }
        values = {name: column(random, pick(random, VALUES), rows, pick(random, [3, 40, 1000])) for name in value_names}
        return pd.DataFrame(keys | values)
