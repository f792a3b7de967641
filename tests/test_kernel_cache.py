"""Kernels are compiled once, wherever Skerry is installed, and what is on disk never gives a wrong one."""

import importlib
import sys

import numba
import pytest
from filelock import FileLock
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skerry import kernel_cache

HEAD = "import numba\nfrom skerry.kernel_cache import kept\n"
FILES = {
    "__init__.py": "",
    "parts/__init__.py": "",
    "parts/limits.py": "STEP = 1\n",
    "parts/inner.py": HEAD + "from .limits import STEP\nstep = kept(numba.njit(lambda n: n + STEP))\n",
    "outer.py": HEAD
    + "from .parts import (\n    inner,\n)\ntwice = kept(numba.njit(lambda n: 2 * inner.step(n)))\n",
    "apart.py": HEAD + "negated = kept(numba.njit(lambda n: -n))\n",
}


class Install:
    def __init__(self, folder):
        self.package, self.home = folder / "toy", folder / "home"
        (self.package / "parts").mkdir(parents=True)
        for name, text in FILES.items():
            (self.package / name).write_text(text)

    def forget(self):
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]
        kernel_cache._read.cache_clear()
        kernel_cache._sources.cache_clear()

    def kernel(self, name):
        """As a new process would have it."""
        self.forget()
        module, _, function = name.partition(".")
        return getattr(importlib.import_module(f"toy.{module}"), function)

    def call(self, name, argument=3):
        kernel = self.kernel(name)
        return kernel(argument), "compiled" if kernel.stats.cache_misses else "loaded"

    def edit(self, name, old, new):
        (self.package / name).write_text(FILES[name].replace(old, new))


def unwritable(folder):
    """Permissions would not stop root, and a file in the folder's place does."""
    folder.write_text("")


@pytest.fixture
def install(tmp_path, monkeypatch):
    install = Install(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("HOME", str(install.home))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    yield install
    install.forget()


@pytest.mark.parametrize(
    ("name", "old", "new", "value"), [("parts/inner.py", "+", "-", 4), ("parts/limits.py", "1", "2", 10)]
)
def test_an_edit_recompiles_the_kernels_that_use_the_file_and_no_others(install, name, old, new, value):
    assert [install.call("outer.twice"), install.call("outer.twice")] == [(8, "compiled"), (8, "loaded")]
    install.call("apart.negated")
    files = set(install.package.rglob("*.kernel"))
    install.edit(name, old, new)
    assert install.call("outer.twice") == (value, "compiled")
    assert install.call("apart.negated") == (-3, "loaded")
    assert set(install.package.rglob("*.kernel")) == files


def test_a_process_that_outlives_an_upgrade_leaves_no_old_kernel_for_the_new_code(install):
    old = install.kernel("outer.twice")
    install.edit("parts/limits.py", "1", "2")
    assert old(3) == 8
    assert install.call("outer.twice") == (10, "compiled")


def test_each_type_of_argument_has_its_own_kernel(install):
    for how in ("compiled", "loaded"):
        assert [install.call("apart.negated", n) for n in (3, 0.5)] == [(-3, how), (-0.5, how)]


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(share=st.floats(0, 0.999), cut=st.booleans())
def test_a_file_that_is_cut_or_has_one_wrong_bit_is_replaced(install, share, cut):
    install.call("apart.negated")
    (file,) = install.package.rglob("*.kernel")
    content = file.read_bytes()
    at = int(share * len(content))
    file.write_bytes(content[:at] + (b"" if cut else bytes([content[at] ^ 1]) + content[at + 1 :]))
    assert [install.call("apart.negated") for _ in range(2)] == [(-3, "compiled"), (-3, "loaded")]


def test_a_read_only_install_keeps_its_kernels_in_the_users_cache_folder(install):
    unwritable(install.package / "__pycache__")
    assert [install.call("apart.negated") for _ in range(2)] == [(-3, "compiled"), (-3, "loaded")]
    assert len(list(install.home.rglob("skerry/*/*.kernel"))) == 1


def test_with_nowhere_to_write_kernels_still_run(install):
    unwritable(install.package / "__pycache__")
    unwritable(install.home)
    assert [install.call("apart.negated") for _ in range(2)] == [(-3, "compiled")] * 2


def test_a_user_with_no_home_can_run_kernels(install, monkeypatch):
    unwritable(install.package / "__pycache__")
    monkeypatch.delenv("HOME")
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    assert install.call("apart.negated") == (-3, "compiled")


def test_numbas_setting_names_the_one_folder(install, monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "chosen"))
    assert [install.call("apart.negated") for _ in range(2)] == [(-3, "compiled"), (-3, "loaded")]
    assert [path.parents[1].name for path in tmp_path.rglob("*.kernel")] == ["chosen"]


def test_a_frozen_process_that_was_compiling_a_kernel_is_not_waited_for_again(install, monkeypatch):
    monkeypatch.setattr(kernel_cache._TURNS, "_patience", 0.01)
    (folder := install.package / "__pycache__").mkdir()
    with FileLock(folder / "apart.lambda.lock"):
        assert install.call("apart.negated") == (-3, "compiled")
    assert kernel_cache._TURNS._patience == 0


def test_a_kernel_that_fails_to_compile_lets_others_have_their_turn(install):
    with pytest.raises(numba.TypingError):
        install.call("apart.negated", None)
    with FileLock(install.package / "__pycache__" / "apart.lambda.lock", timeout=0) as lock:
        assert lock.is_locked
