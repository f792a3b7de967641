"""Keeps Skerry's compiled kernels on disk, in place of Numba's own cache. Other code's kernels are left alone.

Numba's notices a change only in a kernel's own file, loads machine code unchecked, and raises if it has nowhere to
write. Here a kernel is one file, which begins with a checksum of its content and of all that it was made from. So a
file that is stale, damaged or half written is simply a miss.

Processes that miss the same kernel take turns: one compiles it, and the others then find it.
"""

import hashlib
import pickle
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, compiler, config, registry, serialize, sigutils
from numba.core.compiler_lock import global_compiler_lock

_TOOLS = repr((sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__))
# Parsing every file instead would add a tenth of a second to each start.
_IMPORT = re.compile(r"^ *from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_CHECKSUM_BYTES = hashlib.sha256().digest_size
# After so long, whoever is compiling may be frozen, and compiling twice is better than waiting.
_MOST_SECONDS = 30


def kept(dispatcher: Any) -> Any:
    """What `numba.njit` gave, now with its code kept on disk."""
    if not config.DISABLE_JIT:  # type: ignore[attr-defined]
        dispatcher._cache = KernelCache(dispatcher.py_func, dispatcher.targetoptions)
        dispatcher.compile = partial(_TURNS.compile, dispatcher.compile)
    return dispatcher


def preload() -> None:
    """What Numba otherwise does at the first call of any kernel."""
    registry.cpu_target.target_context.refresh()


class _Turns:
    """A lock for each kernel, taken on a miss and held until it is saved. A process holds one, so none deadlock."""

    def __init__(self) -> None:
        self._held, self._depth, self._patience = ExitStack(), 0, _MOST_SECONDS

    def compile(self, load_or_compile: Callable[[Any], Any], signature: Any) -> Any:
        with global_compiler_lock, ExitStack() if self._depth else self._held:
            self._depth += 1
            try:
                return load_or_compile(signature)
            finally:
                self._depth -= 1

    def wait(self, name: str, package: Path) -> None:
        from filelock import FileLock, Timeout

        for folder in _folders(package) if self._depth == 1 else ():
            try:
                folder.mkdir(parents=True, exist_ok=True)
                self._held.enter_context(FileLock(folder / f"{name}.lock", self._patience))
            except Timeout:
                self._patience = 0
            except (OSError, NotImplementedError):  # It cannot be written, or its file system has no locks.
                continue
            return


_TURNS = _Turns()


class KernelCache(caching.NullCache):
    def __init__(self, function: Any, options: dict[str, Any]):
        self.source = Path(function.__code__.co_filename)
        self._name = re.sub(r"[<>]", "", f"{self.source.stem}.{function.__qualname__}")
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        self._variant = repr((sys.implementation.cache_tag, sorted(options.items()), closure))
        # Taken on import: by the time that the kernel is compiled, the files may have changed.
        self._made_from = _TOOLS.encode() + _sources(self.source)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        name = self._file_name(signature, context.codegen())
        if (found := self._load(name, context)) is not None:
            return found
        _TURNS.wait(self._name, self.source.parent)
        return self._load(name, context)

    def _load(self, name: str, context: Any) -> Any:
        for folder in _folders(self.source.parent):
            with suppress(OSError):
                content = (folder / name).read_bytes()
                checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
                if checksum == self._checksum(name, code):
                    return compiler.CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        name, code = self._file_name(signature, compiled.codegen), serialize.dumps(compiled._reduce())
        for folder in _folders(self.source.parent):
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(self._checksum(name, code) + code)
                return

    def _file_name(self, signature: Any, codegen: Any) -> str:
        """It does not depend on the source, so a new kernel takes the place of the stale one."""
        arguments, _ = sigutils.normalize_signature(signature)
        return f"{self._name}-{_short(repr((self._variant, [*map(str, arguments)], codegen.magic_tuple())))}.kernel"

    def _checksum(self, name: str, code: bytes) -> bytes:
        return hashlib.sha256(self._made_from + name.encode() + code).digest()


def _folders(package: Path) -> Iterator[Path]:
    """A kernel is read from the first that has it, and written to the first that takes it."""
    own = f"{package.name}-{_short(ascii(package))}"
    chosen = config.CACHE_DIR  # type: ignore[attr-defined]
    yield Path(chosen, own) if chosen else package / "__pycache__"
    if not chosen:
        from platformdirs import user_cache_path

        with suppress(RuntimeError):  # In a container, a user may have no home.
            yield user_cache_path("skerry", appauthor=False) / own


def _short(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@cache
def _sources(source: Path) -> bytes:
    """A hash of the file and of all that it imports from its package, however indirectly."""
    found = [source]
    for path in found:
        found += [imported for imported in _read(path)[1] if imported not in found]
    return hashlib.sha256(b"".join(_read(path)[0] for path in found)).digest()


@cache
def _read(source: Path) -> tuple[bytes, list[Path]]:
    """The file's hash, and the files that it imports."""
    content = source.read_bytes()
    files = []
    for dots, module, names in _IMPORT.findall(content.decode()):
        base = source.parents[len(dots) - 1].joinpath(*module.split("."))
        files += [base.with_suffix(".py")] if module else []
        if base.is_dir():
            for name in re.findall(r"\w+", names):
                inner = [
                    path for path in (base / f"{name}.py", base / name / "__init__.py") if path.is_file()
                ]
                files += inner or [base / "__init__.py"]
    return hashlib.sha256(content).digest(), [path for path in dict.fromkeys(files) if path.is_file()]
