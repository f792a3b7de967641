"""Compiles Skerry's kernels with less work than Numba would do. Other code's kernels are left alone.

Numba gives every function two wrappers, optimises it and emits its machine code, and then does the last two again
inside each caller. It also counts the references to every array, only for LLVM to take most of that out.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from numba.core import codegen, compiler, compiler_machinery, config, ir, registry, typed_passes, types
from numba.core.compiler_lock import global_compiler_lock

_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Operations whose result holds no arrays but those of their operands, or views of them.
_REGROUPING = {"build_tuple", "cast", "exhaust_iter", "getitem", "null", "phi", "static_getitem"}


def compiled(function: Callable[..., Any]) -> Any:
    """Like `numba.njit`. The result releases the GIL."""
    if config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    return _Kernel(function, targetoptions=_OPTIONS | {"nogil": True}, pipeline_class=_KernelCompiler)


class _Kernel(registry.CPUDispatcher):
    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, _no_collections():
            return super().compile(signature)

    @cached_property
    def _part(self) -> Any:
        options = _OPTIONS | {"no_cpython_wrapper": True}
        return _Part(self.py_func, targetoptions=options, pipeline_class=_PartCompiler)

    @property
    def _numba_type_(self) -> Any:
        """What another kernel finds under this one's name."""
        return types.Dispatcher(self._part)


class _Part(registry.CPUDispatcher):
    """A kernel as other kernels call it. It is optimised, and gets machine code, only inside them."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """One version serves all literals. LLVM still sees them where it inlines."""
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)

    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result


class _Library(codegen.JITCodeLibrary):
    counts = True  # Whether its function counts references.

    def add_ir_module(self, module: Any) -> None:
        if module.name == "wrapper":  # It only unpacks Python's arguments.
            for function in module.functions:
                if not function.is_declaration:
                    function.attributes.add("noinline")
                    function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """This first round is there to take out counts, which would hinder the final one."""
        if self.counts and module.name != "wrapper":
            super()._optimize_functions(module)
        module.data_layout = self._codegen._data_layout


class _PartLibrary(_Library):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelCompiler(compiler.CompilerBase):
    library = _Library

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_SpareCounts, typed_passes.NoPythonSupportedFeatureValidation)
        passes.finalize()
        return [passes]


class _PartCompiler(_KernelCompiler):
    library = _PartLibrary

    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx
        self.state.flags.no_compile = True
        result = super().compile_extra(function)
        # Callers use the entry point only as a key.
        context.insert_user_function(result.fndesc, result.fndesc, [result.library])
        return result._replace(entry_point=result.fndesc)


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=True)
class _SpareCounts(compiler_machinery.FunctionPass):
    """A function that makes no array, and returns none, need not count references: its caller holds them all."""

    _name = "skerry_spare_counts"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        def counted(kind: Any) -> bool:
            models = state.targetctx.data_model_manager
            return any(models[part].has_nrt_meminfo() for part in models[kind].traverse_types())

        def may_allocate(statement: Any) -> bool:
            if isinstance(statement, ir.SetItem | ir.StaticSetItem):  # Numba copies what overlaps.
                return any(
                    counted(state.typemap[v.name]) for v in statement.list_vars() if v != statement.target
                )
            if not isinstance(statement, ir.Assign) or not isinstance(value := statement.value, ir.Expr):
                return False
            picks = value.op == "getitem" and counted(state.typemap[value.index.name])
            return counted(state.typemap[statement.target.name]) and (picks or value.op not in _REGROUPING)

        statements = (statement for block in state.func_ir.blocks.values() for statement in block.body)
        if not counted(state.return_type) and not any(map(may_allocate, statements)):
            state.targetctx = state.targetctx.subtarget(enable_nrt=False)
            state.library.counts = False
        return False


@contextmanager
def _no_collections() -> Iterator[None]:
    """Compiling makes millions of objects that live to its end, and the collector would go over them many times."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
