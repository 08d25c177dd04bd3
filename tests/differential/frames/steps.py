"""The lines of a random program. Each step changes the frame `df`, or checks a `result` that is made from it."""

import numpy as np
import pandas as pd
from chain import has_keys
from samples import Keys, pick

# A join with one side past this length, and the other 8 times shorter, follows the order of the long side.
LARGE_ROWS = 65_536
MAX_JOINED_ROWS = 300_000
COUNTS = ["count", "size", "nunique"]


def _is_number(column):
    return column.dtype.kind in "iuf"


def _is_moderate(column):
    """Sums of extreme values depend on their order, or wrap around."""
    return _is_number(column) and not (column.astype(float).abs() > 1e6).any()


def _is_plain(column):
    return not isinstance(column.dtype, pd.CategoricalDtype)


def _aggregations(column):
    if _is_moderate(column) or column.dtype.kind == "b":
        return [*COUNTS, "sum", "mean", "var", "std", "min", "max", "median"]
    return [*COUNTS, "min", "max"] if _is_plain(column) else COUNTS


def _text(value):
    if isinstance(value, pd.Timestamp):
        return f"pd.Timestamp({value.isoformat()!r})"
    value = value.item() if isinstance(value, np.generic) else value
    return f"float('{value}')" if value in (np.inf, -np.inf) else repr(value)


class Program:
    def __init__(self, chain):
        self.chain, self.random = chain, chain.random
        self.keys = Keys(self.random)
        self.scale = pick(self.random, [0, 1, 7, 7, *[60] * 8, *[700] * 6, 9000, 9000, 70_000, 70_000])
        self.names = (f"c{number}" for number in range(1000))
        self.give("df", self.keys.frame(self.random, self.scale, self.scale, ["a", "b", "c"]))

    @property
    def df(self):
        return self.chain.expected["df"]

    def give(self, name, frame):
        cuts = np.sort(self.random.integers(len(frame) + 1, size=self.pick([0, 1, 2, 4, 7])))
        cuts = np.repeat(cuts, self.pick([1, 1, 2]))
        self.chain.give(name, frame, np.diff([0, *cuts, len(frame)]).tolist())

    def pick(self, choices):
        return pick(self.random, list(choices))

    def flag(self):
        return self.pick([True, False])

    def labels(self, test=lambda column: True):
        return [label for label in self.df if test(self.df[label])]

    def some(self, labels, most=3):
        return [labels[place] for place in self.random.permutation(len(labels))[: self.random.integers(most) + 1]]

    def value_of(self, label):
        """The text of one of the column's values, or None."""
        known = self.df[label].dropna()
        return _text(known.iloc[self.random.integers(len(known))]) if len(known) else None

    def change(self, source, **options):
        """Integers and bools that pandas now holds as floats or objects are exact only in shoal, so both convert."""
        self.chain.run("df", source, **options)
        declared, casts = self.chain.lazy["df"].dtypes, {}
        for label, column in self.df.items():
            if column.dtype == object:
                casts[label] = "boolean"
            elif column.dtype == np.float64 and (declared[label] != np.float64 or not _is_moderate(column)):
                casts[label] = "float64"
        if casts:
            self.chain.run("df", f"df.astype({casts})")

    def condition(self, depth=0):
        label = self.pick(self.df)
        column, value, other = f"df[{label!r}]", self.value_of(label), self.value_of(label)
        form = self.pick(["compare", "compare", "compare", "isin", "isna", "between", "columns", "both", "not"])
        if form == "both" and depth < 2:
            return f"({self.condition(depth + 1)} {self.pick('&|^')} {self.condition(depth + 1)})"
        if form == "not" and depth < 2:
            return f"(~{self.condition(depth + 1)})"
        if form == "isna" or value is None:
            return f"{column}.{self.pick(['isna', 'notna', 'notnull'])}()"
        if form == "isin":
            return f"{column}.isin([{value}, {other}])"
        is_ordered = _is_plain(self.df[label]) or self.df[label].cat.ordered
        if form == "between" and is_ordered:
            return f"{column}.between({value}, {other})"
        if form == "columns":
            value = f"df[{self.pick(self.labels(lambda each: each.dtype == self.df[label].dtype))!r}]"
        return f"({column} {self.pick(['==', '!=', '<', '<=', '>', '>='] if is_ordered else ['==', '!='])} {value})"

    def filter(self):
        if self.random.random() < 0.25:
            self.change(f"df[{self.condition()}][{self.condition()}]")
        else:
            self.change(self.pick(["df[{}]", "df.loc[{}]"]).format(self.condition()))

    def arithmetic(self):
        if not (labels := self.labels(lambda column: _is_moderate(column) and column.notna().any())):
            return
        first, second = self.pick(labels), self.pick(labels)
        divisions = ["//", "%"] if all(self.df[label].ne(0).all() for label in (first, second)) else []
        a, b, number = f"df[{first!r}]", f"df[{second!r}]", self.pick([2, 3, 0.5])
        operator = self.pick(["+", "-", "*", "/", *divisions])
        forms = [f"{a} {operator} {b}", f"{a} {operator} {number}", f"{number} {operator} {a}", f"{a}.abs()", f"-{a}"]
        forms += [f"{a} ** 2", f"{a} // {number}", f"{a} % {number}", f"{a} - {b}.mean()", self.condition()]
        forms += [f"np.sqrt({a}.astype('float64'))", "1.5", "'text'"]
        self.change(f"df.assign({next(self.names)}={self.pick(forms)})", is_rounded=True)

    def replace(self):
        label = self.pick(self.df)
        if (value := self.value_of(label)) is None:
            return
        column, condition = f"df[{label!r}]", f"{self.condition()}.fillna(False).astype(bool)"
        forms = [f"{column}.where({condition})", f"{column}.mask({condition}, {value})", f"{column}.fillna({value})"]
        self.change(
            self.pick([f"df.fillna({{{label!r}: {value}}})", *(f"df.assign({label}={each})" for each in forms)])
        )

    def convert(self):
        if labels := self.labels(_is_moderate):
            self.change(f"df.astype({{{self.pick(labels)!r}: {self.pick(['float64', 'float32', 'Float64'])!r}}})")

    def columns(self):
        label, labels = self.pick(self.df), self.some(self.labels(), 6)
        forms = [f"df[{labels}]", f"df.rename(columns={{{label!r}: {next(self.names)!r}}})"]
        self.change(self.pick([*forms, f"df.drop(columns={label!r})"] if self.df.shape[1] > 1 else forms))

    def dropna(self):
        self.change(
            f"df.dropna(how={self.pick(['any', 'all'])!r}, subset={self.pick([None, self.some(self.labels())])})"
        )

    def drop_duplicates(self):
        subset = self.pick([None, self.some(self.labels()), self.some(self.labels())])
        self.change(f"df.drop_duplicates({subset}, keep={self.pick(['first', 'last', False])!r})")

    def sort(self):
        by = self.some(self.labels())
        # With missing values first, pandas takes an infinite key for a missing one.
        is_finite = not any(self.df[label].dtype.kind == "f" and np.isinf(self.df[label]).any() for label in by)
        place = self.pick(["first", "last"]) if is_finite or len(by) == 1 else "last"
        options = f"ascending={[self.flag() for _ in by]}, na_position={place!r}, kind='stable'"
        self.change(f"df.sort_values({by}, {options})")

    def ends(self):
        call = f"df.{self.pick(['head', 'tail'])}({self.pick([0, 3, -2, len(self.df) // 2, len(self.df) + 1])}"
        self.change(f"{call}, compute=False)", in_pandas=f"{call})")

    def layout(self):
        self.change(self.pick([f"df.repartition(npartitions={self.pick([1, 2, 9])})", "df.persist()"]), in_pandas="df")

    def renumber(self):
        self.change(f"df.reset_index(drop={not has_keys(self.df) or bool(set(self.df.index.names) & set(self.df))})")

    def shuffle(self):
        self.renumber()
        on = self.some(self.labels())
        self.change("df.assign(row=np.arange(len(df)))")
        self.change(f"df.shuffle({on}, ignore_index=True)", in_pandas="df", order=["row"])
        (lengths,) = self.chain.lazy["df"]["row"].to_dask_array().chunks
        placed = self.df[on].assign(partition=np.repeat(np.arange(len(lengths)), lengths)).drop_duplicates()
        assert not placed.duplicated(on).any(), "a key is in two partitions"

    def concat(self):
        self.renumber()
        self.chain.run(
            "other", self.pick([f"df[{self.condition()}]", f"df[{self.some(self.labels(_is_plain)) or self.labels()}]"])
        )
        self.change(f"lib.concat({self.pick(['[df, other]', '[other, df, other]'])}, ignore_index=True)")

    def merge(self):
        self.renumber()
        rows = self.pick([0, 1, 5, 40, self.scale // 10, self.scale, self.scale])
        other = self.keys.frame(self.random, rows, self.scale, self.pick([[next(self.names)], ["a", next(self.names)]]))
        alike = [
            name for name in self.keys.families if name in self.df and _family(self.df[name]) == _family(other[name])
        ]
        if not alike or {"a_x", "a_y"} & set(self.df):
            return
        on = self.some(alike)
        other = other.drop(columns=[name for name in self.keys.families if name not in on])
        repeats = [len(side) and side.groupby(on, dropna=False).size().max() for side in (self.df, other)]
        if min(repeats[0] * len(other), repeats[1] * len(self.df)) > MAX_JOINED_ROWS or self.random.random() < 0.2:
            other = other.drop_duplicates(on, ignore_index=True)
        renamed = [next(self.names) for _ in on] if self.random.random() < 0.25 else on
        pairs = dict(zip(on, renamed, strict=True))
        mixed = [name for pair in pairs.items() for name in pair if self.df[pair[0]].dtype != other[pair[0]].dtype]
        other, how, order = other.rename(columns=pairs), self.pick(["inner", "left", "right", "outer"]), None
        shorter, longer = sorted([len(self.df), len(other)])
        has_categories = not all(_is_plain(self.df[name]) or _is_plain(other[pairs[name]]) for name in on)
        if (longer > LARGE_ROWS and shorter <= longer // 8) or (how == "outer" and has_categories):
            order = [next(self.names), next(self.names)]
            self.change(f"df.assign({order[0]}=np.arange(len(df)))")
            other[order[1]] = np.arange(len(other))
        self.give("other", other)
        (left, left_on), (right, right_on) = [("df", on), ("other", renamed)][:: self.pick([1, -1])]
        keys = f"on={on}" if renamed == on else f"left_on={left_on}, right_on={right_on}"
        self.change(f"{left}.merge({right}, {keys}, how={how!r})", order=order, mixed_keys=mixed)

    def groupby(self):
        self.renumber()
        keys = self.some(self.labels())
        rest = [label for label in self.df if label not in keys]
        options = (
            f"dropna={self.flag()}, sort={self.pick([True, True, False])}, as_index={self.pick([True, True, False])}"
        )
        groups = f"df.groupby({keys[0] if len(keys) == 1 else keys!r}, {options})"
        if not rest:
            self.chain.run("result", f"{groups}.size()")
            return
        chosen = {label: self.some(_aggregations(self.df[label]), 4) for label in self.some(rest)}
        label, hows = next(iter(chosen.items()))
        forms = [f"{groups}[{label!r}].{hows[0]}()", f"{groups}.{label}.agg({hows})", f"{groups}.agg({chosen})"]
        self.chain.run("result", self.pick([*forms, f"{groups}.size()", f"{groups}.count()"]), is_rounded=True)
        named = ", ".join(f"{next(self.names)}=({label!r}, {how!r})" for label in chosen for how in chosen[label])
        firsts = {label: hows[0] for label, hows in chosen.items()}
        self.change(f"{groups}.agg({self.pick([named, firsts])})", is_rounded=True)

    def summarize(self):
        label = self.pick(self.df)
        column, how = f"df[{label!r}]", self.pick([how for how in _aggregations(self.df[label]) if how != "size"])
        options = f"dropna={self.flag()}, ascending={self.flag()}, sort={self.pick([True, True, False])}"
        forms = [f"{column}.{how}()", f"{column}.value_counts({options}, normalize={self.flag()})", "df.count()"]
        forms += [f"{column}.drop_duplicates()", f"{column}.nunique(dropna=False)", "df.isna().sum()"]
        if labels := self.labels(_is_moderate):
            forms += [f"df[{labels}].describe()", f"df[{labels}].{self.pick(['sum', 'mean', 'std', 'min', 'max'])}()"]
        self.chain.run("result", self.pick(forms), is_rounded=True)


def _family(column):
    """Keys that steps have converted may no longer be joined exactly by pandas."""
    if column.dtype.kind in "iuf":
        return "numbers" if _is_moderate(column) else (column.dtype.kind, column.dtype.itemsize == 8)
    return column.dtype.kind


STEPS = [Program.filter, Program.merge, Program.groupby] * 3 + [Program.sort, Program.summarize, Program.arithmetic] * 2
STEPS += [Program.replace, Program.convert, Program.columns, Program.dropna, Program.drop_duplicates, Program.ends]
STEPS += [Program.layout, Program.shuffle, Program.concat, Program.merge]


def generate(chain):
    program = Program(chain)
    for _ in range(chain.random.integers(1, 7)):
        program.pick(STEPS)(program)
