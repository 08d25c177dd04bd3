"""What NumPy gives for a call, and how far from that a right answer may lie.

Each module has the MODELS of one subject. A model takes the values of a call's operands, and its options. A call that
has no model means what NumPy's function of its name means.
"""

import calls
import numpy as np

from oracle import basics, elementwise, factors, fourier, halves, order, products, sampling, selection, solvers, totals
from oracle.expected import Expected, Outcome

# The exceptions with which NumPy refuses a call.
REFUSALS = (TypeError, ValueError, IndexError, OverflowError)
SUBJECTS = (basics, elementwise, factors, fourier, order, products, sampling, selection, solvers, totals)
MODELS = {name: model for subject in SUBJECTS for name, model in subject.MODELS.items()}


def outcome(call):
    """Raises one of REFUSALS if shoal should refuse the call."""
    name = calls.OPERATORS.get(call.name) or calls.PREFIXES.get(call.name) or call.name
    options = {key: values_of(value) for key, value in call.options.items() if key != "chunks"}
    operands = values_of(list(call.operands))
    if half := halves.computed_in(name, call):
        return halves.outcome(half, name, operands, options, modelled)
    return modelled(name, operands, options)


def modelled(name, operands, options):
    result = (MODELS.get(name) or getattr(np, name))(*operands, **options)
    if isinstance(result, Outcome):
        return result
    results = result if name in calls.SEVERAL else [result]
    return Outcome([each if isinstance(each, Expected) else Expected(each) for each in results])


def values_of(argument):
    if isinstance(argument, list | tuple):
        return type(argument)(map(values_of, argument))
    return argument.values if isinstance(argument, calls.Array) else argument
