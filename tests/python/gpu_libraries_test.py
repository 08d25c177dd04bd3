"""shoal beside CuPy and PyTorch, each in an interpreter of its own. These tests skip without both and a GPU."""

import pytest


@pytest.fixture
def cupy_and_torch():
    pytest.importorskip("cupy")
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("there is no GPU")


@pytest.mark.usefixtures("cupy_and_torch")
@pytest.mark.parametrize("modules", ["cupy, torch, shoal", "torch, cupy, shoal", "shoal, torch, cupy"])
def test_arrays_cross_by_dlpack_whichever_library_is_imported_first(run_program, modules):
    ended = run_program(f"""
        import {modules}
        import numpy as np
        import shoal.array as da

        values = np.arange(12.0).reshape(3, 4)
        with shoal.Client(n_workers=2):
            for source in (cupy.asarray(values), torch.as_tensor(values, device="cuda")):
                np.testing.assert_array_equal((da.from_dlpack(source) + 1).compute(), values + 1)
                np.testing.assert_array_equal(da.asarray(source.T).compute(), values.T)
            a = da.from_array(values, chunks=2) * 2
            np.testing.assert_array_equal(torch.from_dlpack(a).cpu().numpy(), values * 2)
            np.testing.assert_array_equal(cupy.from_dlpack(a).get(), values * 2)
        print("ok")
    """)
    assert ended.stdout == "ok\n"
