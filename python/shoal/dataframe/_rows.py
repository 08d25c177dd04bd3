"""Which rows a frame has. pandas knows that by its index, and shoal by the steps that led to them."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from shoal.dataframe._column import Column, Labelled, NativeFrame, Partitions, free_name


class Step(NamedTuple):
    """Selects or reorders rows. The call takes a frame, and the names that the keys have in it."""

    call: Callable[[NativeFrame, list[str]], NativeFrame]
    keys: Sequence[Labelled] = ()

    def __call__(self, columns: Sequence[Labelled]) -> list[Column]:
        frame: NativeFrame = {}
        names: dict[Column, str] = {}
        for label, column in (*self.keys, *columns):
            if column not in names:
                names[column] = free_name(label, frame)
                frame[names[column]] = column.native
        result = self.call(frame, [names[key] for _, key in self.keys])
        return [Column(result[names[column]], column.categories) for _, column in columns]


@dataclasses.dataclass(frozen=True, slots=True, eq=False)
class Rows:
    """Frames whose rows have one identity would have the same index in pandas."""

    partitions: Partitions
    # pandas would number them from 0, as it does the rows of a file or of a merge.
    are_numbered: bool = False
    identity: object = dataclasses.field(default_factory=object)
    origin: "tuple[Rows, Step] | None" = None

    @property
    def size(self) -> int:
        return sum(self.partitions)

    def lineage(self) -> Iterator["Rows"]:
        rows = self
        yield rows
        while rows.origin is not None:
            rows = rows.origin[0]
            yield rows

    def taken_from(self, source: "Rows", columns: Sequence[Labelled]) -> list[Column] | None:
        """The columns after the steps that led from their rows to these, if there are such steps."""
        steps = []
        for rows in self.lineage():
            if rows.identity is source.identity:
                break
            if rows.origin is None:
                return None
            steps.append(rows.origin[1])
        for step in reversed(steps):
            columns = list(zip((label for label, _ in columns), step(columns), strict=True))
        return [column for _, column in columns]

    def numbers_beside(self, other: "Rows") -> tuple[list[Column], list[Column]] | None:
        """The places of these rows and of the others among the latest rows from which both come."""
        theirs = {rows.identity for rows in other.lineage()}
        shared = next((rows for rows in self.lineage() if rows.identity in theirs), None)
        if shared is None:
            return None
        numbers = [("index", Column.numbering(shared.partitions))]
        return self.taken_from(shared, numbers) or [], other.taken_from(shared, numbers) or []
