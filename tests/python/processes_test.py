import importlib.util
import os
import shutil
from pathlib import Path

import pytest
import shoal


def test_a_worker_loads_python_only_for_its_first_function():
    with shoal.Client(n_workers=1) as client:
        maps = Path(f"/proc/{client.scheduler_info()['workers']['worker-0']['pid']}/maps")
        assert shoal.array.arange(4).sum().compute() == 6
        assert "libpython" not in maps.read_text()
        assert client.submit(lambda: shoal.get_worker().name).result() == "worker-0"
        assert "libpython" in maps.read_text()


def test_another_version_of_python_is_an_error_by_name(client, monkeypatch):
    monkeypatch.setattr("sysconfig.get_python_version", lambda: "3.99")
    monkeypatch.syspath_prepend("another")
    with pytest.raises(shoal.Error, match="the client runs Python 3.99, but the worker has Python 3"):
        client.submit(abs, 1).result()


def test_ctrl_c_cancels_a_call_that_holds_no_gil(run_program):
    source = """
        import os, signal, threading
        import shoal, shoal.array as da

        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell has its background jobs ignore it
        client = shoal.Client(n_workers=1)
        endless = da.random.random(10**12, chunks=10**7).sum()
        for wait in (endless.compute, lambda: client.submit(signal.pause).result()):
            threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                wait()
            except KeyboardInterrupt:
                print(int(da.arange(4).sum()))
    """
    assert run_program(source).stdout == "6\n6\n"


def test_the_interpreter_exits_with_work_in_flight(run_program):
    source = """
        import contextlib, sys, threading, time
        import shoal, shoal.array as da

        client = shoal.Client(n_workers=1)
        endless = da.random.random(10**12, chunks=10**7).sum()
        pending = [client.compute(endless), client.persist(endless), client.submit(time.sleep, 1000)]
        pending[2].add_done_callback(id)
        threading.Thread(target=endless.compute, daemon=True).start()
        client.run(abs, 1)
        sys.exit(3)
    """
    assert run_program(source, status=3).stderr == ""


def test_the_interpreter_exits_while_a_daemon_thread_is_inside_an_operator(run_program):
    source = """
        import threading
        import shoal.array as da

        class Endless(list):
            def __iter__(self):
                inside.set()
                while True:
                    pass

        inside = threading.Event()
        threading.Thread(target=lambda: da.ones(3) + Endless([1]), daemon=True).start()
        inside.wait()
    """
    assert run_program(source).stderr == ""


def test_a_pending_computation_hangs_neither_a_forked_child_nor_a_late_exit_handler(run_program):
    source = """
        import atexit, os

        atexit.register(lambda: print(type(future.exception()).__name__))
        import shoal, shoal.array as da

        future = shoal.Client(n_workers=1).compute(da.random.random(10**12, chunks=10**7).sum())
        if os.fork() == 0:
            try:
                future.result()
            except ValueError as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
    """
    assert run_program(source).stdout.splitlines() == [
        "this Future belongs to the process that this one was forked from",
        "CancelledError",
    ]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing_works_beside_a_cluster(run_program, method):
    source = f"""
        import multiprocessing
        import shoal, shoal.array as da

        def total(a):
            with shoal.Client(n_workers=1, device="cpu"):
                return int(a.sum())

        if __name__ == "__main__":
            with shoal.Client(n_workers=1, device="cpu"):
                a = da.arange(5) * 2
                assert int(a.max()) == 8
                with multiprocessing.get_context("{method}").Pool(1) as pool:
                    print(pool.apply(total, (a,)), int(a.min()))
    """
    assert run_program(source).stdout == "20 0\n"


@pytest.mark.parametrize("loads_ucx", [False, True], ids=["its_default", "the_systems_ucx"])
def test_mpi4py_may_be_imported_first(run_program, loads_ucx):
    if not (importlib.util.find_spec("mpi4py") and shutil.which("mpirun")):
        pytest.skip("mpi4py or Open MPI is absent")
    # conda's Python would find its own UCX first, so this loads the system's by their paths, as MPI does elsewhere.
    ucx = [f"/usr/lib/x86_64-linux-gnu/libuc{part}.so.0" for part in "stp"] if loads_ucx else []
    if not all(map(os.path.exists, ucx)):
        pytest.skip("the system has no UCX")
    source = f"""
        import ctypes

        for library in {ucx}:
            ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
        from mpi4py import MPI
        import shoal

        with shoal.Client(n_workers=2) as client:
            a = shoal.array.ones((600, 600), chunks=300).persist()
            print((a + a.T).compute().sum(), client.submit(abs, -2).result(), MPI.COMM_WORLD.allreduce(3))
    """
    alone = {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_btl": "self", "OMPI_MCA_oob_tcp_if_include": "lo"}
    assert run_program(source, env=os.environ | alone).stdout == "720000.0 2 3\n"


def test_the_first_computation_starts_a_cluster(run_program):
    assert run_program("import shoal.array as np; print(float(np.ones(3).sum()))").stdout == "3.0\n"


def test_waiting_for_nothing_starts_no_cluster(run_program):
    assert run_program("import shoal; shoal.wait([]); print(shoal._client.has_default_client())").stdout == "False\n"


def test_a_client_joins_a_cluster_that_runs_on_its_own(run_program, tmp_path):
    source = """
        import subprocess
        import shoal

        subprocess.run(["shoal", "cluster", "start", "--workers", "1"], check=True, capture_output=True)
        try:
            with shoal.Client.connect() as client:
                doubled = shoal.array.arange(4).map_blocks(lambda block: block * 2)
                print(doubled.compute(), client.submit(abs, -2).result())
        finally:
            subprocess.run(["shoal", "cluster", "stop"], check=True, capture_output=True)
    """
    environment = os.environ | {"SHOAL_CLUSTER_FILE": str(tmp_path / "cluster.json")}
    assert run_program(source, env=environment).stdout == "[0 2 4 6] 2\n"
