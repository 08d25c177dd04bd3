"""A call of shoal's API, and the names that calls may have."""

import dataclasses

import numpy as np


def names(text):
    return tuple(text.split())


DTYPES = names("bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64")
EXACT_UNARY = names("""logical_not bitwise_invert abs negative positive sign square reciprocal real conj floor ceil
    trunc round isnan isinf isfinite signbit sqrt""")
INEXACT_UNARY = names("exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh")
INEXACT_UNARY += names("erf erfc")
COMPARISONS = names("equal not_equal less less_equal greater greater_equal")
EXACT_BINARY = COMPARISONS + names("""add subtract multiply divide floor_divide remainder minimum maximum fmin fmax
    copysign nextafter logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor bitwise_left_shift
    bitwise_right_shift""")
INEXACT_BINARY = names("pow atan2 hypot logaddexp")
PREFIXES = {"-x": "negative", "+x": "positive", "!x": "logical_not", "~x": "bitwise_invert"}
OPERATORS = dict(
    pair.split(":")
    for pair in names("""+:add -:subtract *:multiply /:divide %:remainder ==:equal !=:not_equal <:less <=:less_equal
        >:greater >=:greater_equal &&:logical_and ||:logical_or &:bitwise_and |:bitwise_or ^:bitwise_xor
        <<:bitwise_left_shift >>:bitwise_right_shift""")
)
EXTREMES = names("min max nanmin nanmax")
PLACES = names("argmin argmax nanargmin nanargmax")
COUNTS = names("all any count_nonzero")
TOTALS = names("sum prod mean nansum nanprod nanmean")
VARIANCES = names("var std nanvar nanstd")


@dataclasses.dataclass
class Array:
    """An earlier result of the same case, with the values that shoal computed for it."""

    number: int
    values: np.ndarray

    @property
    def shape(self):
        return self.values.shape

    def __repr__(self):
        return f"x{self.number}"


class Call:
    def __init__(self, name, *operands, **options):
        self.name = name
        self.operands = operands
        self.options = options

    def __str__(self):
        arguments = [repr(operand) for operand in self.operands]
        for key, value in self.options.items():
            arguments.append(f"{key}={value.tolist() if isinstance(value, np.ndarray) else value!r}"[:400])
        return f"{self.name}({', '.join(arguments)})"

    def request(self):
        request = {key: encoded(value) for key, value in self.options.items()}
        if self.name == "from_array":
            values = request.pop("values")
            request |= {"bytes": list(values.tobytes()), "shape": values.shape, "stored": values.dtype.name}
        return request | {"call": self.name, "operands": encoded(self.operands)}


def encoded(value):
    if isinstance(value, Array):
        return {"array": value.number}
    if isinstance(value, float):
        return value.hex()
    if isinstance(value, slice):
        return [value.start, value.stop, value.step]
    if isinstance(value, list | tuple):
        return [encoded(each) for each in value]
    return "..." if value is ... else value
