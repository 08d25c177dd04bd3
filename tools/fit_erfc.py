"""Prints the coefficients of device/cuda/erfc.cuh, by interpolating at Chebyshev nodes in long decimals."""

from collections.abc import Callable
from decimal import Decimal, getcontext

getcontext().prec = 450  # exp(27.5 ** 2) has 329 digits, which cancel
HALF, PIVOT, LARGEST = Decimal("0.5"), Decimal("3.5"), Decimal("27.5")


def series(first: Decimal, ratio: Callable[[int], Decimal]) -> Decimal:
    """The sum of terms, of which number n is the one before times ratio(n)."""
    total, term, n = first, first, 0
    while abs(term) > Decimal("1e-445"):
        n += 1
        term *= ratio(n)
        total += term
    return total


PI = series(Decimal(2), lambda n: Decimal(n) / (2 * n + 1))


def cosine(x: Decimal) -> Decimal:
    return series(Decimal(1), lambda n: -x * x / (2 * n * (2 * n - 1)))


def scaled_erfc(shifted: Decimal) -> Decimal:
    a = PIVOT * (HALF + shifted) / (HALF - shifted)
    return (a + PIVOT) * ((a * a).exp() - 2 / PI.sqrt() * series(a, lambda n: 2 * a * a / (2 * n + 1)))


def interpolate(function: Callable[[Decimal], Decimal], low: Decimal, high: Decimal, count: int) -> list[float]:
    """The coefficients of a polynomial, lowest power first."""
    nodes = [(low + high + (high - low) * cosine(PI * (2 * k + 1) / (2 * count))) / 2 for k in range(count)]
    differences = [function(node) for node in nodes]
    for order in range(1, count):
        for i in reversed(range(order, count)):
            differences[i] = (differences[i] - differences[i - 1]) / (nodes[i] - nodes[i - order])
    powers: list[Decimal] = []
    for node, difference in zip(reversed(nodes), reversed(differences), strict=True):
        powers = [a - node * b for a, b in zip([difference, *powers], [*powers, Decimal(0)], strict=True)]
    return [float(each) for each in powers]


if __name__ == "__main__":
    print("scaled_erfc", interpolate(scaled_erfc, -HALF, LARGEST / (LARGEST + PIVOT) - HALF, 22))
    reach = Decimal(2).ln() / 2
    print("small_exp", [1, 1, *interpolate(lambda f: (f.exp() - 1 - f) / (f * f), -reach, reach, 10)])
