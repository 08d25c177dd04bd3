"""Which version of each of the user's modules a process has imported. A worker must have the client's."""

import contextlib
import functools
import inspect
import json
import os
import sys
import zlib
from importlib.machinery import ModuleSpec
from typing import Any

_INSTALLED = (
    os.path.dirname(os.__file__) + os.sep,
    os.path.dirname(__file__) + os.sep,
    "site-packages",
    "dist-packages",
)
# By a module's name, its file and that file's checksum when it was imported.
_versions: dict[str, tuple[str, int]] = {}


def _checksum(path: str) -> int | None:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return zlib.crc32(file.read())
    return None


@functools.cache
def describe_imports() -> bytes:
    """For `check_imports`. The random part makes a worker check each new client."""
    checksums = {name: checksum for name, (_, checksum) in _versions.copy().items()}
    return zlib.compress(json.dumps([os.urandom(8).hex(), checksums]).encode())


@functools.lru_cache(64)
def check_imports(described: bytes) -> None:
    """On a worker. A module that the client has not imported, as one that a task imports, must match its file."""
    _, wanted = json.loads(zlib.decompress(described))
    for name, (path, checksum) in _versions.copy().items():
        if name in sys.modules and (wanted[name] if name in wanted else _checksum(path)) not in (checksum, None):
            raise ImportError(
                f"a worker has imported another version of the module {name!r} ({path}) than the client's; "
                "restart the cluster, and if the file has changed since the client imported it, reload it there too",
                name=name,
            )


def _note(spec: ModuleSpec) -> None:
    path = spec.origin if spec.has_location else None
    if path and not any(part in path for part in _INSTALLED) and (checksum := _checksum(path)) is not None:
        _versions[spec.name] = path, checksum
        describe_imports.cache_clear()
        check_imports.cache_clear()


class _ImportWatcher:
    """Notes what the other finders find. Since it sees each import and reload, a task need not look at any file."""

    def __init__(self) -> None:
        self._sought: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in self._sought:  # Another finder may ask all the others, as this one does.
            return None
        self._sought.add(name)
        try:
            for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
                if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                    _note(spec)
                    return spec
            return None
        finally:
            self._sought.discard(name)


def _watch_imports() -> None:
    for module in list(sys.modules.values()):
        # A plain lookup would load a lazy module.
        if isinstance(spec := inspect.getattr_static(module, "__spec__", None), ModuleSpec):
            _note(spec)
    sys.meta_path.insert(0, _ImportWatcher())


_watch_imports()
