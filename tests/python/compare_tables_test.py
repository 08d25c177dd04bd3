"""The checks of benchmarks/compare_tables.py accept pandas' results, and refuse results that are nearly right."""

from pathlib import Path

import pytest

CASES = ("sum_sparse", "sum_strings", "several_many", "join_strings", "join_repeated", "join_hot", "sort")


def with_rows_swapped(frame, column):
    return frame.assign(**{column: frame[column].iloc[[-1, *range(1, len(frame) - 1), 0]].array})


@pytest.mark.parametrize("name", CASES)
def test_a_result_with_a_lost_repeated_or_misplaced_value_is_refused(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    from tables import cases, data, peer

    job = cases.Job(cases.cases_of(5000)[name], tmp_path, "cpu", 1)
    data.make(job)
    tables = {table: data.read(job, table) for table in data.COLUMNS[job.case.operation]}
    answer = peer.question(job.case, tables, {}).reset_index(drop=job.case.operation != "groupby").sort_values("key")
    data.check(job, answer)

    wrong = [answer.iloc[1:], answer.iloc[[1, *range(1, len(answer))]], answer.iloc[:, :-1]]
    wrong += [with_rows_swapped(answer, column) for column in answer.columns]
    wrong += [answer.iloc[::-1]] * (name == "sort")
    for frame in wrong:
        with pytest.raises(data.WrongResult):
            data.check(job, frame)
