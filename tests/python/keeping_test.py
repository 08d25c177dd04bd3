import numpy as np
import pytest
import shoal
import shoal.array as da


def total(client, counter):
    return sum(worker[counter] for worker in client.scheduler_info()["workers"].values())


def cost_of(steps, ask):
    """The tasks and the peak memory of a loop whose state is not what it asks about."""
    with shoal.Client(n_workers=1) as client:
        x, direction, sums = da.zeros(20_000), da.arange(20_000.0), []
        for _ in range(steps):
            direction = direction[::-1] + 1
            x += direction
            sums.append(direction.sum())
            ask(direction.max())
        assert float(x[0] + x[-1]) == steps * (20_000 + steps)
        assert float(sums[3]) == 19_999 * 10_000 + 4 * 20_000
        return total(client, "tasks_run"), total(client, "peak_bytes")


@pytest.mark.parametrize("ask", [float, lambda a: a.compute(), lambda a: None], ids=["float", "compute", "nothing"])
def test_a_loop_without_persist_takes_linear_work_and_level_memory(ask):
    (tasks, peak), (more_tasks, later_peak) = cost_of(300, ask), cost_of(1500, ask)
    assert more_tasks < 7 * tasks
    assert later_peak < 2 * peak + 1500 * 1024


def test_a_loop_of_100_000_steps_that_asks_for_nothing_holds_few_of_them():
    with shoal.Client(n_workers=1) as client:
        x = da.zeros(1000)
        for _ in range(100_000):
            x = x + 1
        assert float(x[0]) == 100_000
        assert total(client, "peak_bytes") < 100 * x.nbytes


def test_a_named_array_is_computed_once_for_a_numpy_program(client):
    squares = da.arange(1000, chunks=100) ** 2
    assert int(squares.max()) == 999**2
    assert "square" not in client.explain(squares.sum())


def test_one_compute_of_a_slice_makes_only_that_slice(client):
    squares = da.arange(1000, chunks=10) ** 2
    before = total(client, "tasks_run")
    assert squares[3].compute() == 9
    assert total(client, "tasks_run") - before < 5


def test_an_array_that_does_not_fit_stays_lazy():
    with shoal.Client(n_workers=1, device_memory_limit="8MB") as client:
        large = da.arange(4_000_000, chunks=50_000) * 2
        assert int(large.max()) == 7_999_998
        assert total(client, "used_bytes") + total(client, "spilled_bytes") < 100_000


def test_a_neighbour_that_fails_does_not_fail_the_call(client):
    a = da.zeros((2, 2)) + da.arange(2)
    inverse = da.linalg.inv(a)
    assert float(a.sum()) == 2
    with pytest.raises(np.linalg.LinAlgError, match="singular"):
        inverse.compute()


def test_an_array_that_was_kept_unasked_outlives_its_client():
    a = da.from_array(np.arange(5)) * 2
    for _ in range(2):
        with shoal.Client(n_workers=1):
            assert int(a.sum()) == 20
            later = a + 1
    with shoal.Client(n_workers=1):
        assert later.tolist() == [1, 3, 5, 7, 9]
