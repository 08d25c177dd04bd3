"""Programs around Fourier transforms."""

import math

import dtypes
from calls import TRANSFORMS, Call

FROM_REAL = ("rfft", "ihfft", "rfftn", "rfft2")


def transform(build):
    if build.chance(0.1):
        return frequencies(build)
    name = build.pick(TRANSFORMS[:6] if build.chance(0.6) else TRANSFORMS[6:])
    shape, axis = build.lines()
    if name.endswith("2") and len(shape) == 1 and not build.errs():
        shape = (build.between(65, 130), build.between(65, 130)) if build.is_long else (build.between(1, 9), *shape)
    dtype = build.any_dtype() if build.chance(0.5) else build.pick(dtypes.FLOATS + dtypes.COMPLEXES)
    if name in FROM_REAL and dtype in dtypes.COMPLEXES and not build.errs():
        dtype = build.pick(dtypes.FLOATS)
    a = build.data(shape, dtype) if build.chance(0.3) else build.input(shape, dtype)
    norm = build.pick(["backward", "backward", "ortho", "forward"])

    def length(axis):
        own = shape[axis] if axis < len(shape) else 1
        if own > 4096 and build.chance(0.5):
            return build.pick([2 * own - 1, 2 * own - 2, build.long_length()]) if a.size < 11_000 else own
        return build.pick([max(own, 1), own + 1, own - 1, max(2 * own - 1, 1), build.between(1, 2 * own + 2)])

    if name in TRANSFORMS[:6]:
        return build.maybe_used(a.then(name, n=length(axis) if build.chance(0.4) else None, axis=axis, norm=norm))
    axes = build.axes(a.rank) if build.chance(0.5) else None
    usual = range(-build.between(1, a.rank), 0) if a.rank else ()
    s = [build.pick([-1, length(each)]) for each in (usual if axes is None else axes)] if build.chance(0.4) else None
    return build.maybe_used(a.then(name, s=s if math.prod(map(abs, s or [])) < 60_000 else None, axes=axes, norm=norm))


def frequencies(build):
    if build.chance(0.5):
        a = build.data(build.lines()[0])
        axes = build.pick([None, build.axes(a.rank), build.axis(a.rank)])
        return a.then(build.pick(["fftshift", "ifftshift"]), axes=axes)
    n = build.long_length() if build.is_long else build.short_length()
    dtype = build.any_dtype() if build.errs() else build.pick([None, *dtypes.FLOATS, *dtypes.HALVES])
    options = {"d": build.pick([1.0, 0.1, -2.5]), "chunks": build.pick([None, n // 5 + 1]), "dtype": dtype}
    return build.run(Call(build.pick(["fftfreq", "rfftfreq"]), n=n, **options))
