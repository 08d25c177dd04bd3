"""The routines of the numerical library. They are the same as in routines.cpp."""

import math

from peer import Array

from programs.program import Input, Library, Program, divided

TALL_COLUMNS = 256
TOP_COUNT = 100
KEY_COUNT = 1000
CONDITION_NUMBER = 1e6


def positive_definite(xp: Library, x: Array) -> Array:
    index = xp.arange(len(x))
    return (x + x.T) / 2 + 2 * math.sqrt(len(x)) * xp.astype(index[:, None] == index, xp.float64)


def ill_conditioned(xp: Library, x: Array) -> Array:
    """Scales the columns, and then mixes them with a cosine transform, so that no scaling of columns undoes it."""
    index = xp.arange(TALL_COLUMNS, dtype=xp.float64)
    column = index[:, None]
    scales = xp.exp(column * (-math.log(CONDITION_NUMBER) / (TALL_COLUMNS - 1)))
    return x @ (scales * xp.cos((column + 0.5) * (index + 0.5) * (math.pi / TALL_COLUMNS)))


def complex_parts(z: Array) -> tuple[Array, ...]:
    return z.real, z.imag


def tall_qr(xp: Library, a: Array) -> Array:
    return xp.reduced_qr(a)


def qr_without_signs(q: Array, r: Array) -> tuple[Array, ...]:
    return q @ r, q.T @ q, abs(r)


def thin_svd(xp: Library, a: Array) -> Array:
    return xp.thin_svd(a)


def svd_without_signs(u: Array, s: Array, vh: Array) -> tuple[Array, ...]:
    return u @ (s[:, None] * vh), u.T @ u, vh @ vh.T, s


def signed_values(*shape: int) -> Input:
    return Input(shape, "float64", -1, 1, bits=32)


def distinct_values(*shape: int) -> Input:
    """No two values are equal, and all bits of their mantissas vary."""
    return Input(shape, "float64", 0, math.pi, bits=32)


def tall_matrix(divisor: int) -> Input:
    return signed_values(max(divided(2_000_000, divisor), 2 * TALL_COLUMNS), TALL_COLUMNS)


def routine_programs(divisor: int) -> list[Program]:
    side, length = divided(16384, divisor), max(divided(2**28, divisor), TOP_COUNT)
    rows, square = signed_values(side, 16384), signed_values(side, side)
    return [
        Program("rfft2", [rows], lambda xp, x: xp.rfft2(x), checked=complex_parts),
        Program("fft_rows", [rows], lambda xp, x: xp.fft_rows(x), checked=complex_parts),
        Program("sort", [distinct_values(length)], lambda xp, x: xp.sort(x)),
        Program("sort_rows", [distinct_values(side, 16384)], lambda xp, x: xp.sort(x)),
        Program("median_columns", [distinct_values(16384, side)], lambda xp, x: xp.median_columns(x)),
        Program("mask", [signed_values(length)], lambda xp, x: xp.masked(x, x > 0), shaped_by_values=True),
        Program("top_100", [distinct_values(length)], lambda xp, x: xp.top_k(x, TOP_COUNT)),
        Program("cholesky", [square], lambda xp, a: xp.cholesky(a), arrange=positive_definite),
        # The matrix is random, so that rows are swapped. Its condition number magnifies the rounding.
        Program("solve", [square, signed_values(side, 16)], lambda xp, a, b: xp.solve(a, b), tolerance=1e-6),
        Program("qr", [tall_matrix(divisor)], tall_qr, checked=qr_without_signs),
        Program("svd", [tall_matrix(divisor)], thin_svd, checked=svd_without_signs),
    ]


def ill_conditioned_programs(divisor: int) -> list[Program]:
    return [
        Program("qr_1e6", [tall_matrix(divisor)], tall_qr, arrange=ill_conditioned, checked=qr_without_signs),
        Program("svd_1e6", [tall_matrix(divisor)], thin_svd, arrange=ill_conditioned, checked=svd_without_signs),
    ]


def by_key_programs(divisor: int) -> list[Program]:
    rows = divided(5_000_000, divisor)
    inputs = [signed_values(rows), Input((rows,), "int64", high=KEY_COUNT)]
    return [Program("sum_by_key", inputs, lambda xp, values, keys: xp.sum_by_key(values, keys, KEY_COUNT))]
