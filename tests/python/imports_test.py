"""A worker keeps the modules that it has imported, and must never run another version than the client's."""

import importlib
import subprocess
import sys

import pytest
import shoal
import shoal.array as da


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Writes the module `edited`, whose function gives this number."""
    monkeypatch.syspath_prepend(tmp_path)
    yield lambda number: (tmp_path / "edited.py").write_text(f"def f(x=0): return x + {number}\n")
    sys.modules.pop("edited", None)


def test_a_reloaded_module_is_refused_by_name_until_the_cluster_restarts(edit):
    edit(1)
    edited = importlib.import_module("edited")
    with shoal.Client(n_workers=1) as client:
        assert client.submit(edited.f).result() == 1
        edit(22)
        assert client.submit(edited.f).result() == edited.f() == 1
        importlib.reload(edited)
        for call in (client.submit(edited.f).result, da.ones(2).map_blocks(edited.f).compute):
            with pytest.raises(ImportError, match="'edited'.*restart the cluster"):
                call()
    with shoal.Client(n_workers=1) as client:
        edit(333)
        with pytest.raises(ImportError, match="'edited'.*reload it"):
            client.submit(edited.f).result()
        importlib.reload(edited)
        assert client.submit(edited.f).result() == 333


@pytest.fixture
def standing_cluster(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOAL_CLUSTER_FILE", str(tmp_path / "cluster.json"))
    subprocess.run(["shoal", "cluster", "start", "--workers", "1"], check=True, capture_output=True)
    yield
    subprocess.run(["shoal", "cluster", "stop"], check=True, capture_output=True)


@pytest.mark.parametrize("function", ["__import__('edited').f", "lambda: __import__('edited').f()"])
def test_a_standing_cluster_refuses_a_program_whose_module_has_changed(standing_cluster, edit, run_program, function):
    source = f"""
        import shoal

        with shoal.Client.connect() as client:
            try:
                print(client.submit({function}).result())
            except ImportError as error:
                print(error.name)
    """
    edit(1)
    assert run_program(source).stdout == "1\n"
    edit(22)
    assert run_program(source).stdout == "edited\n"
