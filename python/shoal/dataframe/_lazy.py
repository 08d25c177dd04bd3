"""What frames, Series and scalars share: computing, and Python's operators."""

import abc
from collections.abc import Callable, Generator
from typing import Any, NoReturn, Self

import numpy as np

import shoal
from shoal._collections import Collection
from shoal.dataframe import _elementwise
from shoal.dataframe._column import Column
from shoal.dataframe._elementwise import COMPARISONS
from shoal.dataframe._options import check_options
from shoal.dataframe._table import Table

# NumPy's names for Python's operators.
_OPERATORS = {
    "add": "add", "subtract": "sub", "multiply": "mul", "divide": "truediv", "floor_divide": "floordiv",
    "remainder": "mod", "power": "pow", "bitwise_and": "and", "bitwise_or": "or", "bitwise_xor": "xor", "equal": "eq",
    "not_equal": "ne", "less": "lt", "less_equal": "le", "greater": "gt", "greater_equal": "ge",
}  # fmt: skip
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


class Lazy(Collection):
    __slots__ = ("_table",)
    _table: Table

    def __init__(self, table: Table) -> None:
        if not isinstance(table, Table):
            raise TypeError(f"make a {type(self).__name__} with from_pandas, from_dict, from_arrow or a read function")
        self._table = table

    def compute(self, **options: Any) -> Any:
        """pandas' object with its values. The options are those of `shoal.compute`."""
        return shoal.compute(self, **options)[0]

    def persist(self, *, priority: int = 0) -> Self:
        """Starts to compute it, and gives one that stays on the workers. Awaiting that waits for the work."""
        kept: Self = shoal.default_client().persist(self, priority=priority)
        return kept

    def __await__(self) -> Generator[Any, None, Self]:
        if not isinstance(waited := shoal.wait(self), tuple):
            yield from waited.__await__()
        return self

    def _arrays(self, fetches: bool) -> list[Any]:
        return self._table.arrays(fetches)

    def _persisted(self, arrays: list[Any]) -> Self:
        return type(self)(self._table.persisted(arrays))

    def __copy__(self) -> Self:
        return type(self)(self._table)

    def __deepcopy__(self, _memo: object) -> Self:
        return self.__copy__()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a shoal {type(self).__name__} cannot be pickled or given to a task; compute() it first")


def operate(name: str, column: Column, other: Any, is_reflected: bool = False) -> Column:
    if name in COMPARISONS:
        return _elementwise.compare(_MIRRORED.get(name, name) if is_reflected else name, column, other)
    return _elementwise.combine(name, *((other, column) if is_reflected else (column, other)))


def _operator(name: str, is_reflected: bool = False) -> Callable[..., Any]:
    def method(self: "Operand", other: Any, /) -> Any:
        return self._combined(other, lambda column, value: operate(name, column, value, is_reflected))

    return method


def _unary(name: str) -> Callable[..., Any]:
    def method(self: "Operand") -> Any:
        return type(self)(self._table.mapped(lambda column: _elementwise.unary(name, column)))

    return method


class Operand(Lazy):
    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]
    # The operators of NumPy and pandas give way to these.
    __array_priority__ = 2000
    __pandas_priority__ = 5000

    @abc.abstractmethod
    def _combined(self, other: Any, function: Callable[[Column, Any], Column]) -> Any:
        """The function of each column and of what `other` has for it, or NotImplemented."""

    __add__, __sub__, __mul__, __truediv__ = map(_operator, ["add", "sub", "mul", "truediv"])
    __floordiv__, __mod__, __pow__ = map(_operator, ["floordiv", "mod", "pow"])
    __and__, __or__, __xor__ = map(_operator, ["and", "or", "xor"])
    __radd__, __rsub__, __rmul__, __rtruediv__ = (_operator(name, True) for name in ["add", "sub", "mul", "truediv"])
    __rfloordiv__, __rmod__, __rpow__ = (_operator(name, True) for name in ["floordiv", "mod", "pow"])
    __rand__, __ror__, __rxor__ = (_operator(name, True) for name in ["and", "or", "xor"])
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(_operator, COMPARISONS)
    __neg__, __invert__, __abs__ = map(_unary, ["neg", "invert", "abs"])

    def __pos__(self) -> Self:
        return self.__copy__()

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
        name = ufunc.__name__
        is_known = isinstance(getattr(shoal.array, name, None), shoal.array.ufunc)
        if method != "__call__" or not is_known:
            raise NotImplementedError(f"shoal lacks {name}{'' if method == '__call__' else '.' + method} of a frame")
        check_options(name, options)
        if len(inputs) == 1:
            return type(self)(self._table.mapped(lambda column: _elementwise.apply_ufunc(name, column)))
        is_reflected = inputs[0] is not self

        def function(column: Column, value: Any) -> Column:
            if name in _OPERATORS:
                return operate(_OPERATORS[name], column, value, is_reflected)
            return _elementwise.apply_ufunc(name, *((value, column) if is_reflected else (column, value)))

        return self._combined(inputs[0 if is_reflected else 1], function)
