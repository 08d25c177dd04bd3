"""Adds the libraries that the Python package needs to its folder. The build of a wheel calls this before it packs.

NVIDIA's libraries and MKL are left to their makers' wheels, which libshoal finds by its run path.
"""

import argparse
from pathlib import Path

import package

# From site-packages/shoal/lib. NVIDIA's wheels install into site-packages, and Intel's into the environment's lib.
NVIDIA_FOLDER = "../../nvidia/cu13/lib"
MKL_FOLDER = "../../../.."
CUDA_RUNTIME = "libcudart.so.13"
# One header of each library that is compiled in, so that its licence goes along.
COMPILED_IN = ["boost/asio.hpp", "CLI/CLI.hpp", "dlpack/dlpack.h", "flatbuffers/flatbuffers.h", "nlohmann/json.hpp"]
LIBSTDCXX = "libstdc++.so.6"


def share_cuda_runtime(folder: Path) -> None:
    """UCX's modules load it. A bundled copy would stand in for the one that CuPy or torch was built for."""
    (folder / "lib" / CUDA_RUNTIME).unlink()
    for module in folder.glob("lib/ucx/*"):
        if any(each.name == CUDA_RUNTIME for each in package.needed(module)):
            package.set_run_path(module, ".", "..", f"../{NVIDIA_FOLDER}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the package's folder, with its module, bin/ and lib/")
    folder = parser.parse_args().folder
    headers = {package.ENVIRONMENT / "include" / header for header in COMPILED_IN}
    package.bundle_licences(folder, package.bundle_libraries(folder, package.OPENED + package.FORMATS) | headers)
    arrow = package.bundle_arrow(folder)
    package.make_relocatable(folder)
    (libshoal,) = folder.glob("lib/libshoal.so.*")
    package.set_run_path(libshoal, ".", NVIDIA_FOLDER, MKL_FOLDER)
    share_cuda_runtime(folder)
    # NumPy has usually loaded the system's older libstdc++ already, and the two would mix up their locales' facets.
    package.weaken_unique_symbols(folder / "lib" / LIBSTDCXX)
    package.make_private(folder, package.format_libraries() | arrow | {LIBSTDCXX})


if __name__ == "__main__":
    main()
