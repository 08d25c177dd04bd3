"""Runs the calls of one case, and checks them.

Each call first runs unfused: on persisted operands, with its result persisted. NumPy takes the same step from shoal's
own values of the operands, so rounding cannot grow from step to step, and a mismatch names the call at fault. Results
are then computed from their whole lazy expressions, which shoal fuses as it would for a user. They must have the bits
and the chunks of the unfused run.
"""

import calls
import dtypes
import numpy as np
import oracle
import promises
from calls import Array, Refused
from driver import Mismatch
from oracle.expected import Expected

MAY_TRANSPOSE = calls.names("T transpose matrix_transpose moveaxis swapaxes tensordot einsum") + calls.FACTORISATIONS


class Case:
    def __init__(self, driver, workers, tally, checks_each_array):
        """With `checks_each_array`, every array is also printed, and computed fused in a call of its own."""
        self.driver = driver
        self.workers = workers
        self.tally = tally
        self.checks_each_array = checks_each_array
        self.arrays = []
        self.doing = ([], [])  # the arrays that the latest request is about, and its lines for the story

    def ask(self, request, payload=b""):
        return self.driver.ask(request | {"workers": self.workers}, payload)

    def run(self, call):
        """Gives the call's array, or its list of arrays, or raises Refused."""
        number = len(self.arrays)
        self.doing = (call.arrays, [f"x{number} = ", call])
        request, payload = call.request()
        request |= {"number": number, "print": self.checks_each_array}
        request |= {"lazy_operands": may_transpose_in_blas(call), "ends_fusion": shows_sign_of_nan(call)}
        reply = self.ask(request, payload)
        try:
            outcome = oracle.outcome(call)
        except oracle.REFUSALS as refusal:
            require_refusal(reply, refusal)
            if built := reply.get("built"):
                require_refusal(self.ask({"keep": [], "fetch": list(range(number, number + built))}), refusal)
            self.tally["refusals"] += 1
            raise Refused from None
        if outcome.may_refuse and reply.get("code") == "invalid_argument":
            self.tally["refusals"] += 1
            raise Refused
        if "error" in reply:
            wanted = [f"{each.dtype} {each.values.shape}" for each in outcome.results]
            raise Mismatch(f"shoal fails with {reply['code']}: {reply['error']}\nNumPy gives {wanted}")
        if len(reply["arrays"]) != len(outcome.results):
            raise Mismatch(f"shoal gives {len(reply['arrays'])} arrays, and NumPy {len(outcome.results)}")
        arrays = [
            Array(number + place, call, each["dtype"], each["values"], each["chunks"], self.run)
            for place, each in enumerate(reply["arrays"])
        ]
        self.arrays += arrays
        self.check(arrays, outcome)
        if self.checks_each_array:
            for array, text in zip(arrays, reply.get("texts", []), strict=True):
                compare_text(array, text)
            if any(operand.call.name != "persist" for operand in call.arrays):
                self.evaluate([], arrays)
        self.tally[f"calls of {call.name}"] += 1
        return arrays if call.name in calls.SEVERAL else arrays[0]

    def check(self, arrays, outcome):
        self.doing = (arrays, [])
        for array, expected in zip(arrays, outcome.results, strict=True):
            compare_with_numpy(array, expected)
            promises.check(array)
            skipped = int(np.broadcast_to(expected.undefined, array.shape).sum())
            is_judged = expected.undefined is True and outcome.judge
            self.tally.update({"arrays": 1, "elements": array.size - skipped})
            self.tally["judged elements" if is_judged else "undefined elements"] += skipped
        if outcome.judge:
            outcome.judge(*(array.values for array in arrays))

    def evaluate(self, keep, fetch):
        """Computes the arrays fused, in one call. A mismatch is narrowed to the first array that is wrong alone."""
        if fault := self.fused_fault(keep, fetch):
            for array in ancestors(keep + fetch):
                if fault_alone := self.fused_fault([], [array]):
                    raise Mismatch(fault_alone)
            self.doing = (keep + fetch, [f"evaluate(keep={keep}, fetch={fetch})"])
            raise Mismatch(f"{fault}\nEach array is right when it is fetched alone.")
        self.tally["fused results"] += len(keep + fetch)

    def fused_fault(self, keep, fetch):
        self.doing = (keep + fetch, [f"evaluate(keep={keep}, fetch={fetch})"])
        reply = self.ask({"keep": [a.number for a in keep], "fetch": [a.number for a in fetch]})
        if "error" in reply:
            return f"the fused run fails with {reply['code']}: {reply['error']}"
        pairs = zip(keep + fetch, reply.get("arrays", []), strict=True)
        faults = (difference(array, **fused) for array, fused in pairs)
        return next(filter(None, faults), None)

    def story(self, whole):
        """The program as lines of text: all of it, or only what the latest request needs."""
        subjects, last_line = self.doing
        lines = [
            f"{array} = {array.call}  # {array.dtype} {array.shape} in {str(array.chunks)[:120]}"
            for array in (self.arrays if whole else ancestors(subjects))
        ]
        return lines + ["".join(map(str, last_line))] * bool(last_line)


def ancestors(arrays):
    """The arrays and all that they are computed from, in the order of the program."""
    found, pending = set(), list(arrays)
    while pending:
        if (array := pending.pop()) not in found:
            found.add(array)
            pending += array.call.arrays
    return sorted(found, key=lambda array: array.number)


def may_transpose_in_blas(call):
    """BLAS adds in another order when it is told to transpose, so such a product is never run on persisted copies."""
    if call.name not in calls.PRODUCTS + calls.FACTORISATIONS:
        return False
    if call.name in ("matmul", "dot") and np.result_type(*(a.values for a in call.arrays)).kind not in "fc":
        return False
    return any(array.call.name in MAY_TRANSPOSE for array in ancestors(call.arrays))


def shows_sign_of_nan(call):
    """The sign of a NaN may depend on what is fused, so later calls read the unfused result of such a call."""
    signed = call.operands[-1] if call.name in ("signbit", "copysign") else None
    return isinstance(signed, Array) and bool(np.isnan(signed.values).any())


def require_refusal(reply, refusal):
    if reply.get("code") not in ("invalid_argument", "task_failed"):
        raise Mismatch(f"NumPy raises {refusal!r}, but shoal gives {reply.get('error') or reply['arrays']}")


def compare_with_numpy(array, expected):
    if (array.dtype, array.shape) != (expected.dtype, expected.values.shape):
        raise Mismatch(f"for {array}, NumPy gives {expected.dtype} {expected.values.shape}")
    if (wrong := expected.wrong(array.values)).any():
        raise Mismatch(first_difference(array, wrong, "NumPy", expected.values))


def compare_text(array, text):
    """NumPy cannot print bfloat16, so there the words must round to the values."""
    if array.dtype != "bfloat16":
        if text != str(array.values):
            raise Mismatch(f"shoal prints\n{text}\nNumPy prints\n{array.values!s}")
    elif "..." not in text:
        read = dtypes.cast([float(word) for word in text.replace("[", " ").replace("]", " ").split()], array.dtype)
        if not np.array_equal(read, array.values.ravel(), equal_nan=True):
            raise Mismatch(f"shoal prints\n{text}\nfor\n{array.values!s}")


def difference(array, dtype, shape, chunks, values):
    """How a fused result differs from the unfused array, if it does. Any NaN equals any other."""
    if (dtype, tuple(shape), chunks) != (array.dtype, array.shape, array.chunks):
        return f"fused, {array} is {dtype} {tuple(shape)} in {chunks}"
    wrong = Expected(array.values).wrong(values)
    return first_difference(array, wrong, "the fused run", values) if wrong.any() else None


def first_difference(array, wrong, other, values):
    places = np.argwhere(wrong)
    at = tuple(places[0].tolist())
    return (
        f"{len(places)} of {array.size} in {array} differ, between {places.min(0)} and {places.max(0)}; "
        f"at {at} the unfused run gives {array.values[at]!r}, and {other} {values[at]!r}"
    ) + "".join(f"; {each} is {each.values[at]!r}" for each in array.call.arrays if each.shape == array.shape)
