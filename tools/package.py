"""Packs an installation and the libraries it needs into a relocatable archive. `./dev package` builds, then calls this.

What the environment does not hold is left to the system: the C library and NVIDIA's driver. So are cuBLAS,
cuSOLVER, cuFFT and MKL, for their size. A worker loads those on first use, so no NEEDED entry leads to them.
"""

import argparse
import importlib.metadata
import json
import os
import platform
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build" / "release"
ENVIRONMENT = Path(sys.prefix)
# Opened by name at run time, so no NEEDED entry leads to them. Patterns under lib/.
OPENED = ["ucx/libuc[mt]_*.so.0", "libopenblas.so.0"]
# These read and write the formats, and reach object stores. They and all that they need get private names.
FORMATS = [
    "libblosc.so.1",
    "libcrc32c.so.1",
    "libcurl.so.4",
    "libdeflate.so.0",
    "libhdf5.so.320",
    "libnetcdf.so.22",
    "libzip.so.5",
    "libzstd.so.1",
]
COMPILER_RUNTIME = {"libgcc_s.so.1", "libstdc++.so.6"}
NVRTC = ["libnvrtc.so.13", "libnvrtc-builtins.so.13.?"]
# Where the bundled libraries look for their settings, in place of the environment.
NEUTRAL_PREFIX = b"/opt/shoal"


def output(*command: str | Path, stdin: str = "") -> str:
    return subprocess.run(command, check=True, input=stdin, stdout=subprocess.PIPE, text=True).stdout


def binaries(prefix: Path) -> list[Path]:
    found = (path for pattern in ("bin/*", "*.so", "lib/**/*.so*") for path in prefix.glob(pattern))
    return [path for path in found if not path.is_symlink()]


def needed_names(binary: Path) -> list[str]:
    return output("patchelf", "--print-needed", binary).split()


def needed(binary: Path) -> list[Path]:
    libraries = (ENVIRONMENT / "lib" / name for name in needed_names(binary))
    return [library for library in libraries if library.exists()]


def without_environment_path(library: bytes) -> bytes:
    """Conda writes its prefix into libraries as it installs them. Each string keeps its length."""
    old = os.fsencode(ENVIRONMENT)

    def shorten(string: re.Match[bytes]) -> bytes:
        return string[0].replace(old, NEUTRAL_PREFIX[: len(old)]).ljust(len(string[0]), b"\0")

    return re.sub(re.escape(old) + rb"[^\0]*", shorten, library)


def with_dependencies(libraries: list[Path]) -> set[Path]:
    pending = list(libraries)
    found: set[Path] = set()
    while pending:
        library = pending.pop()
        if library not in found:
            found.add(library)
            pending += needed(library)
    return found


def bundle_libraries(prefix: Path, opened: list[str]) -> set[Path]:
    pending = [library for binary in binaries(prefix) for library in needed(binary)]
    for pattern in opened:
        found = list((ENVIRONMENT / "lib").glob(pattern))
        if not found:
            sys.exit(f"package: the environment has no lib/{pattern}")
        pending += found
    bundled = with_dependencies(pending)
    for library in bundled:
        copy = prefix / library.relative_to(ENVIRONMENT)
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(without_environment_path(library.read_bytes()))
    shutil.copytree(ENVIRONMENT / "etc/ucx", prefix / "etc/ucx")
    return bundled


def weaken_unique_symbols(library: Path) -> None:
    """The loader gives a process one copy of a unique symbol, even if two versions of a library define it."""
    dynamic_symbols, unique, weak = 11, 10, 2  # SHT_DYNSYM, STB_GNU_UNIQUE, STB_WEAK
    elf = bytearray(library.read_bytes())
    first_section, section_bytes, sections = struct.unpack_from("<40xQ10xHH", elf)
    for section in range(first_section, first_section + sections * section_bytes, section_bytes):
        kind, start, size_bytes, symbol_bytes = struct.unpack_from("<4xI16xQQ16xQ", elf, section)
        if kind != dynamic_symbols:
            continue
        for info in range(start + 4, start + size_bytes, symbol_bytes):  # the binding is the high half of this byte
            if elf[info] >> 4 == unique:
                elf[info] = weak << 4 | elf[info] & 15
    library.write_bytes(elf)


def bundle_arrow(prefix: Path) -> set[str]:
    """Takes what the plugin needs of pyarrow's wheel, and its licences. The program may import another pyarrow."""
    pyarrow = importlib.metadata.distribution("pyarrow")
    names = set(needed_names(prefix / "lib/libshoal_arrow_plugin.so"))
    licences = prefix / "share/shoal/licences"
    (licences / "arrow").mkdir()
    bundled = set()
    for file in pyarrow.files or []:
        if file.name in names:
            weaken_unique_symbols(Path(shutil.copy(file.locate(), prefix / "lib")))
            bundled.add(file.name)
        elif file.parent.name == "licenses":
            shutil.copy(file.locate(), licences / "arrow")
    if not bundled:
        sys.exit(f"package: the Arrow plugin was not built against the environment's pyarrow {pyarrow.version}")
    with (licences / "bundled.txt").open("a") as lines:
        lines.write(f"arrow {pyarrow.version}: Apache-2.0\n")
    return bundled


def private_name(name: str) -> str:
    """core/os/shared_library.cpp looks for a library under this name first."""
    return "libshoal_" + name.removeprefix("lib")


def make_private(prefix: Path, names: set[str]) -> None:
    """A process loads one library of each name, and a program may bring another build of these."""
    for name in names:
        library = (prefix / "lib" / name).rename(prefix / "lib" / private_name(name))
        output("patchelf", "--set-soname", library.name, library)
    for binary in binaries(prefix):
        renamed = [name for name in needed_names(binary) if name in names]
        if renamed:
            pairs = (word for name in renamed for word in ("--replace-needed", name, private_name(name)))
            output("patchelf", *pairs, binary)


def format_libraries() -> set[str]:
    libraries = with_dependencies([ENVIRONMENT / "lib" / name for name in FORMATS])
    return {library.name for library in libraries} - COMPILER_RUNTIME


def set_run_path(binary: Path, *folders: str) -> None:
    """The folders are relative to the binary's."""
    # Unlike RUNPATH, RPATH comes before LD_LIBRARY_PATH, which on clusters often leads to another UCX.
    output("patchelf", "--force-rpath", "--set-rpath", ":".join(f"$ORIGIN/{folder}" for folder in folders), binary)


def make_relocatable(prefix: Path) -> None:
    for binary in binaries(prefix):
        current = output("patchelf", "--print-rpath", binary).strip()
        # The bundled libraries are relative already, and NVIDIA's may only be passed on unchanged.
        if any(entry and not entry.startswith("$ORIGIN") for entry in current.split(":")):
            set_run_path(binary, os.path.relpath(prefix / "lib", binary.parent))


def bundle_headers(prefix: Path) -> set[Path]:
    """Takes the parts of Boost that Asio reaches. They lie apart, so that they cannot shadow a program's own Boost."""
    include = ENVIRONMENT / "include"
    source = "#include <boost/asio.hpp>\n#include <boost/asio/experimental/awaitable_operators.hpp>\n"
    reached = output(os.environ["CXX"], "-std=c++20", "-M", "-xc++", "-I", include, "-", stdin=source)
    boost = prefix / "include/shoal/third_party/boost"
    boost.mkdir(parents=True)
    for name in set(re.findall(r"/include/boost/([^/\s]+)", reached)):
        part = include / "boost" / name
        (shutil.copytree if part.is_dir() else shutil.copy)(part, boost / name)
    shutil.copytree(include / "dlpack", prefix / "include/dlpack", dirs_exist_ok=True)
    return {include / "boost/asio.hpp", include / "dlpack/dlpack.h"}


def bundle_licences(prefix: Path, bundled: set[Path]) -> None:
    names = {str(path.resolve().relative_to(ENVIRONMENT.resolve())) for path in bundled}
    folder = prefix / "share/shoal/licences"
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for record in sorted(ENVIRONMENT.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if names.isdisjoint(package["files"]):
            continue
        lines.append(f"{package['name']} {package['version']}: {package['license']}\n")
        texts = Path(package["link"]["source"]) / "info/licenses"
        if texts.is_dir():
            shutil.copytree(texts, folder / package["name"])
    (folder / "bundled.txt").write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=BUILD.parent, help="where the archive goes")
    folder = parser.parse_args().folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    name = f"shoal-{output(BUILD / 'bin/shoal', '--version').split()[1]}-linux-{platform.machine()}"
    archive = folder / f"{name}.tar.gz"
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        prefix = Path(staging) / name
        output("cmake", "--install", BUILD, "--prefix", prefix)
        bundle_licences(prefix, bundle_libraries(prefix, OPENED + FORMATS + NVRTC) | bundle_headers(prefix))
        arrow = bundle_arrow(prefix)
        make_relocatable(prefix)
        make_private(prefix, format_libraries() | arrow)
        (prefix / "lib/cmake/shoal/shoal-built-with.cmake").unlink()
        partial = Path(staging) / archive.name
        output("tar", "--create", "--gzip", "--owner=0", "--group=0", "--file", partial, "--directory", staging, name)
        partial.replace(archive)
    print(archive)


if __name__ == "__main__":
    main()
