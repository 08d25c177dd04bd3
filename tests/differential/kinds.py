"""The kinds of case, and how a seed becomes one."""

import contextlib
import random

from calls import Refused
from generator import Generator
from library import arranging, contractions, fourier, linalg, order, sampling, selection
from library.samples import Samples
from programs import maps, reductions, routines, stencils
from programs.builder import Builder

# Each kind of program has its share of the cases, its function of one array, and the ranks for that array.
PROGRAMS = {
    "stencil": (9, stencils.stencil, (1, 2, 2, 2, 3)),
    "shifts": (6, stencils.shifts, (1, 1, 2, 2, 3, 4)),
    "fields": (2, stencils.coupled_fields, (1, 2, 2, 3)),
    "shared": (5, maps.shared, (1, 1, 2, 2, 3)),
    "iterated": (1, maps.iterated, (1, 2)),
    "normalise": (8, reductions.normalise, (1, 2, 2, 2, 3, 3, 4)),
    "siblings": (4, reductions.siblings, (1, 2, 2, 3, 4)),
    "pairwise": (4, reductions.pairwise, (1, 2, 2)),
    "argmax": (4, reductions.places, (1, 2, 2, 3)),
    "results": (4, maps.several_results, (1, 2, 2, 3)),
    "take": (3, routines.take, (1, 2, 2, 3)),
    "scan": (3, routines.scan, (1, 1, 2, 3)),
    "histogram": (3, routines.histogram, (1, 1, 2)),
    "product": (4, routines.product, (2,)),
}
# Each use of the numerical library has its share, and its function.
LIBRARY = {
    "sort": (9, order.sort),
    "top_k": (4, order.top_k),
    "search": (5, order.search),
    "quantile": (6, order.quantile),
    "unique": (4, order.unique),
    "by_key": (6, order.by_key),
    "running_product": (2, order.running_product),
    "gather": (4, selection.take),
    "along_axis": (4, selection.along_axis),
    "indexing": (6, selection.indexing),
    "masks": (8, selection.masks),
    "arrange": (14, arranging.arrange),
    "differences": (4, arranging.differences),
    "fft": (18, fourier.transform),
    "contraction": (10, contractions.contraction),
    "cholesky": (4, linalg.cholesky),
    "solve": (10, linalg.solve),
    "qr": (6, linalg.qr),
    "svd": (6, linalg.svd),
    "least_squares": (4, linalg.least_squares),
    "eigen": (4, linalg.eigen),
    "random": (5, sampling.draw),
}
SHARES = {"expression": 80} | {kind: row[0] for kind, row in (PROGRAMS | LIBRARY).items()}


def kind_of(seed):
    return random.Random(f"kind {seed}").choices(list(SHARES), list(SHARES.values()))[0]


def generate(seed, case):
    generator = Generator(seed, case)
    if (kind := kind_of(seed)) == "expression":
        generator.expression()
    elif kind in LIBRARY:
        with contextlib.suppress(Refused):
            LIBRARY[kind][1](Samples(seed, case))
    else:
        program(Builder(seed, case), kind)
        if generator.chance(0.15):
            generator.extend(generator.weights(), generator.between(1, 2))
    evaluate_results(generator, case)


def program(build, kind):
    """Some programs are followed by a second, which reads the result or the input of the first."""
    _, function, ranks = PROGRAMS[kind]
    with contextlib.suppress(Refused):
        first = build.first_input(build.pick(ranks), short=kind == "iterated", tied=kind == "argmax")
        result = function(build, first)
        if build.chance(0.2):
            a = result if result.rank > 0 and build.chance(0.7) else first
            fitting = {function: share for share, function, ranks in PROGRAMS.values() if a.rank in ranks}
            fitting.pop(maps.iterated, None)
            if fitting and a.size <= build.max_size:
                build.weighted(fitting)(build, a)


def evaluate_results(draws, case):
    """The results are the arrays that no call reads, and at times some that calls do read."""
    read = {operand for array in case.arrays for operand in array.call.arrays}
    results = [array for array in case.arrays if array not in read]
    if len(results) > 1 and draws.chance(0.3):  # as when only the r of a qr is wanted
        del results[draws.random.randrange(len(results))]
    if case.arrays and draws.chance(0.3):
        results += draws.random.choices(case.arrays, k=draws.between(1, 3))
    draws.random.shuffle(results)
    kept = draws.between(0, len(results)) if draws.chance(0.4) else 0
    for _ in range(1 + draws.chance(0.15)):  # the second call replays the plan of the first
        case.evaluate(results[:kept], results[kept:])
