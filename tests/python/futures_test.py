import asyncio
import collections
import concurrent.futures
import functools
import os
import queue
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import shoal
import shoal.array as da


def until_stopped():
    while not shoal.stop_requested():
        time.sleep(0.005)


def test_futures_and_arrays_arrive_as_values_at_any_depth(client):
    squares = client.map(lambda i, power: i**power, range(4), power=2)
    scattered = client.scatter(np.ones(1000))
    given = {"parts": squares, "more": (scattered, da.arange(3), client.compute(da.ones(2)))}
    assert client.submit(lambda d: sum(d["parts"]) + sum(a.sum() for a in d["more"]), given).result() == 1019
    assert client.gather({"first": squares[0], "rest": squares[1:], "plain": 5}) == {
        "first": 0,
        "rest": [1, 4, 9],
        "plain": 5,
    }
    assert len(set(client.run(os.getpid).values()) - {os.getpid()}) == 2


def test_arrays_that_a_function_holds_arrive_as_values(client):
    a = da.arange(4) * 2
    assert client.gather(client.map(lambda i: (type(a), a[i]), [1, 3])) == [(np.ndarray, 2), (np.ndarray, 6)]
    assert client.submit(functools.partial(pow, client.submit(abs, -2)), 3).result() == 8


def test_a_task_starts_no_cluster_of_its_own(client):
    with pytest.raises(NotImplementedError, match="on a worker"):
        client.submit(lambda: float(da.ones(3).sum())).result()


def test_dasks_own_keywords_never_reach_the_function(client):
    assert client.gather(client.map(lambda i, **given: given, [0], batch_size=5, x=1)) == [{"x": 1}]
    with pytest.raises(NotImplementedError, match="resources"):
        client.submit(dict, resources={"GPU": 1})
    with pytest.raises(NotImplementedError, match="workers"):
        client.run(dict, workers=["worker-0"])


def test_arrays_and_futures_are_found_in_iterators_and_any_dict(client):
    a = da.arange(3)
    assert shoal.compute((a[i] for i in (1, 2)), a.sum()) == ([1, 2], 3)
    futures = collections.OrderedDict(x=client.submit(abs, -1))
    assert shoal.wait(futures.values()).done == set(futures.values())
    assert client.gather(futures.values()) == [1]
    assert type(client.gather(futures)) is collections.OrderedDict


def test_a_callback_may_wait_and_may_fail(client):
    results = queue.SimpleQueue()
    client.submit(abs, 1).add_done_callback(lambda _: __import__("sys").exit())
    client.submit(abs, 1).add_done_callback(lambda _: results.put(next(shoal.as_completed([client.submit(abs, -2)]))))
    assert results.get(timeout=60).result() == 2


def test_stop_iteration_from_a_task_neither_hangs_nor_ends_a_loop(client):
    async def awaited(future):
        await future

    stopped = client.submit(next, iter([]))
    with pytest.raises(RuntimeError, match="StopIteration"):
        list(shoal.as_completed([stopped], with_results=True))
    with pytest.raises(RuntimeError, match="StopIteration"):
        asyncio.run(asyncio.wait_for(awaited(stopped), 60))


def test_a_task_is_cancelled_with_its_last_future_even_after_a_wait(client):
    async def time_out(future):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(future, 0.01)

    endless = client.submit(until_stopped, workers="worker-0")
    shoal.wait([endless, client.submit(time.sleep, 0.05, workers="worker-1")], return_when="FIRST_COMPLETED")
    asyncio.run(time_out(endless))
    del endless
    assert client.submit(abs, -1, workers="worker-0").result(timeout=60) == 1


def computing_threads():
    return [thread for thread in threading.enumerate() if thread.name == "shoal compute"]


def test_computations_share_few_threads_and_end_with_their_last_futures(client):
    endless = da.random.random(10**12, chunks=10**7).sum()
    first = client.compute(endless)
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(first, 0.01))
    assert first.status == "pending"
    small = [client.compute(da.arange(i).sum()) for i in range(200)]
    assert len(computing_threads()) <= 64
    del first
    assert client.gather(small) == [i * (i - 1) // 2 for i in range(200)]
    for thread in computing_threads():
        thread.join(60)
    assert not computing_threads()


def test_an_exception_keeps_its_type_and_its_traceback(client):
    class Refusal(Exception):
        def __init__(self, what, why):
            super().__init__(f"{what} {why}")

    def look_up(key):
        return {}[key]

    def refuse():
        raise Refusal("no", "x" * 100_000)

    failed = client.submit(look_up, "a\0'b")
    for future in (failed, client.submit(abs, failed)):
        with pytest.raises(KeyError) as raised:
            future.result()
        assert raised.value.args == ("a\0'b",)
        assert "in look_up" in str(raised.value.__cause__)
    assert failed.status == "error"
    assert type(client.submit(refuse).exception()) is Refusal
    assert isinstance(client.submit(__import__("sys").exit, 3).exception(), SystemExit)


def test_waiting_times_out_and_cancelling_stops_a_task(client):
    endless, quick = client.submit(until_stopped, workers="worker-0"), client.submit(abs, -1, workers="worker-1")
    assert shoal.wait([endless, quick], return_when="FIRST_COMPLETED") == ({quick}, {endless})
    with pytest.raises(TimeoutError):
        endless.result(timeout=0.05)
    ended = shoal.as_completed([endless, quick])
    assert next(ended) is quick
    endless.cancel()
    assert list(ended) == [endless]
    assert endless.cancelled()
    with pytest.raises(concurrent.futures.CancelledError):
        endless.result()


def test_a_client_computes_and_persists_lists(client):
    a = da.arange(6, chunks=2)
    futures = client.compute([a, a.sum()])
    kept, doubled = client.persist([a, a * 2])
    a += 1
    shoal.wait([kept, doubled])
    assert [each.tolist() for each in client.gather(futures)] == [[0, 1, 2, 3, 4, 5], 15]
    assert len(client.who_has(doubled)) == 3
    assert (doubled - kept).compute().tolist() == [0, 1, 2, 3, 4, 5]


def test_a_computation_times_out_and_shows_progress(client, capsys):
    with pytest.raises(TimeoutError):
        da.random.random(10**13, chunks=10**8 // 4).sum().compute(timeout=0.1)
    assert da.arange(100, chunks=10).sum().compute(progress=True) == 4950
    shoal.progress(client.map(abs, range(7)))
    shown = capsys.readouterr().err
    assert shown.count("100%") >= 2
    assert "7/7" in shown


def test_an_asynchronous_client_is_awaited():
    async def main():
        async with shoal.Client(n_workers=1, asynchronous=True) as client:
            parts = client.map(lambda i: i + 1, range(5))
            assert await client.gather(parts) == [1, 2, 3, 4, 5]
            assert sorted([value async for _, value in shoal.as_completed(parts, with_results=True)]) == [1, 2, 3, 4, 5]
            kept = client.persist(da.arange(4) * 2)
            await shoal.wait(kept)
            assert await client.compute(kept.sum()) == 12
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(client.submit(until_stopped), 0.05)

    asyncio.run(main())


def test_cpp_functions_are_called_by_name(client):
    client.load_plugin(Path(shoal._native.python_plugin).with_name("libshoal_task_functions.so"))
    numbers = client.map("add_up", [[1, 2], [3]])
    assert client.submit("add_up", [*numbers, 4]).result() == 10
    assert client.submit(lambda x: x + 1, numbers[0]).result() == 4
    tile = client.submit("make_tile", 5, (1, 2))
    assert tile.result().tolist() == [[5, 6]]
    assert client.gather([client.submit("array_total", each) for each in (tile, da.arange(4), np.arange(3))]) == [
        11,
        6,
        3,
    ]
    with pytest.raises(TypeError, match="does not fit"):
        client.submit("add_up", [2**40])
    with pytest.raises(TypeError, match="another C.. type"):
        client.submit("add_up", [client.submit(abs, 1)])
    with pytest.raises(ValueError, match="no C.. function"):
        client.submit("absent")
