"""A call of shoal's API, the array that it gives, and the names that calls may have."""

import dtypes
import numpy as np


def names(text):
    return tuple(text.split())


EXACT_UNARY = names("""logical_not bitwise_invert abs negative positive sign square reciprocal real imag conj floor
    ceil trunc round isnan isinf isfinite signbit sqrt""")
INEXACT_UNARY = names("exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh")
INEXACT_UNARY += names("erf erfc angle")
COMPARISONS = names("equal not_equal less less_equal greater greater_equal")
EXACT_BINARY = COMPARISONS + names("""add subtract multiply divide floor_divide remainder minimum maximum fmin fmax
    copysign nextafter logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor bitwise_left_shift
    bitwise_right_shift make_complex""")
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
ELEMENTWISE = (*EXACT_UNARY, *INEXACT_UNARY, *EXACT_BINARY, *INEXACT_BINARY, *PREFIXES, *OPERATORS)
ELEMENTWISE += names("where clip astype")
CREATIONS = names("from_array zeros ones empty full arange linspace eye zeros_like ones_like empty_like full_like")
TRANSFORMS = names("fft ifft rfft irfft hfft ihfft fftn ifftn rfftn irfftn fft2 ifft2 rfft2 irfft2")
FACTORISATIONS = names("""cholesky solve solve_triangular inv det slogdet qr svd svdvals svd_compressed matrix_rank pinv
    lstsq eigh eigvalsh eig eigvals""")
PRODUCTS = names("matmul dot tensordot einsum matrix_power matrix_norm cov corrcoef")
DRAWS = names("normal uniform exponential choice permutation")
# These give a list of arrays.
SEVERAL = names("""meshgrid broadcast_arrays unstack gradient top_k nonzero unique_counts unique_inverse unique_all
    slogdet qr svd svd_compressed lstsq eigh eig""")


class Refused(Exception):
    """Both shoal and NumPy refuse a call, so the program that needs its result cannot go on."""


def operator(symbol):
    """The method for an array on the left of the symbol, and the method for an array on its right."""
    return (lambda a, b: a.then(symbol, b)), (lambda a, b: a.run(Call(symbol, b, a)))


class Array:
    """An earlier result of the same case, with the values and chunks that shoal gave it.

    Its operators and `then` make further calls through `run`, so that a program reads as it would in NumPy.
    """

    def __init__(self, number, call, dtype, values, chunks, run):
        self.number = number
        self.call = call
        self.values = values
        self.chunks = chunks
        self.run = run
        self.shape, self.rank, self.size, self.dtype = values.shape, values.ndim, values.size, dtype
        self.is_float = values.dtype.kind == "f"
        self.is_inexact = values.dtype.kind in "fc"

    def __repr__(self):
        return f"x{self.number}"

    def then(self, name, *operands, **options):
        return self.run(Call(name, self, *operands, **options))

    def __getitem__(self, index):
        return self.then("index", index=index if isinstance(index, tuple) else (index,))

    def along(self, axis, index):
        return self[(slice(None),) * axis + (index,)]

    __add__, __radd__ = operator("+")
    __sub__, __rsub__ = operator("-")
    __mul__, __rmul__ = operator("*")
    __truediv__, __rtruediv__ = operator("/")
    __matmul__, __rmatmul__ = operator("matmul")
    __lt__, __gt__ = operator("<")


class Call:
    def __init__(self, name, *operands, **options):
        self.name = name
        self.operands = operands
        self.options = options
        self.arrays = list(arrays_in([operands, list(options.values())]))

    def __str__(self):
        if self.name == "index":
            return f"{self.operands[0]}{subscript(self.options['index'])}"
        if self.name in OPERATORS:
            return f"{self.operands[0]!r} {self.name} {self.operands[1]!r}"
        arguments = [repr(operand) for operand in self.operands]
        for key, value in self.options.items():
            text = subscript(value) if key == "index" else repr(value.tolist() if hasattr(value, "tolist") else value)
            arguments.append(f"{key}={text[:200]}{' ...' * (len(text) > 200)}")
        return f"{self.name}({', '.join(arguments)})"

    def request(self):
        """The driver's JSON, and the bytes that follow it."""
        request = {key: encoded(value) for key, value in self.options.items() if key not in ("values", "indexes")}
        request |= {"call": self.name, "operands": encoded(self.operands)}
        if self.name == "from_array":
            values = self.options["values"]
            return request | {"shape": values.shape}, dtypes.to_bytes(values, self.options["stored"])
        return request, np.asarray(self.options.get("indexes", []), np.int64).tobytes()


def arrays_in(argument):
    if isinstance(argument, Array):
        yield argument
    elif isinstance(argument, list | tuple):
        for each in argument:
            yield from arrays_in(each)


def subscript(index):
    def text(each):
        if not isinstance(each, slice):
            return "..." if each is ... else str(each)
        parts = [each.start, each.stop] + ([] if each.step in (None, 1) else [each.step])
        return ":".join("" if part is None else str(part) for part in parts)

    return f"[{', '.join(map(text, index)) or '()'}]"


def encoded(value):
    if isinstance(value, Array):
        return {"array": value.number}
    if isinstance(value, float):
        return value.hex()
    if isinstance(value, complex):
        return {"real": value.real.hex(), "imag": value.imag.hex()}
    if isinstance(value, slice):
        return [value.start, value.stop, 1 if value.step is None else value.step]
    if isinstance(value, list | tuple):
        return [encoded(each) for each in value]
    return "..." if value is ... else value
