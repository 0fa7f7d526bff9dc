"""The decorators that compile the searches' inner loops.

numba optimises every function and makes machine code of it, then does both again within each caller above
it. Here that is done once, for an entry point together with all the parts that it calls.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

Function = TypeVar("Function", bound=Callable[..., Any])


class _EntryCode(JITCodeLibrary):
    """LLVM code that is optimised in one pass, with its parts linked in."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        # LLVM drops a private function's unused arguments, and inlines it if it has one caller. An `internal`
        # one would keep its name, by which other compiled code would then call it with the wrong arguments.
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.private
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _PartCode(_EntryCode):
    """LLVM code that is only linked into its callers. It is its own idle `codegen`."""

    def _skip(self, *_: Any) -> int:
        return 0

    get_pointer_to_function = set_env = _skip

    def _optimize_final_module(self) -> None:
        """Leave it to the entry point."""

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> "_PartCode":
        return self


class _Pipeline(Compiler):
    def compile_extra(self, func: Any) -> Any:
        code = _PartCode if self.state.flags.no_cpython_wrapper else _EntryCode
        self.state.library = code(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)


def _compiler(fastmath: Any = False, **options: Any) -> Callable[[Function], Function]:
    # Compiled code allocates nothing, so it can do without reference counts (`_nrt`), which are slow.
    return numba.njit(
        error_model="numpy",
        _nrt=False,
        no_cfunc_wrapper=True,
        fastmath=fastmath,
        pipeline_class=_Pipeline,
        **options,
    )


entry_point = _compiler(nogil=True, cache=True)
# The others are parts, which Python cannot call.
inner = _compiler(no_cpython_wrapper=True, forceinline=False)
# Compiled as a part of its caller, which is slower to compile; but it may return any of its arrays.
inlined = _compiler(no_cpython_wrapper=True, inline="always")
elementwise = _compiler({"contract"}, no_cpython_wrapper=True, forceinline=True)
summing = _compiler({"contract", "reassoc"}, no_cpython_wrapper=True, forceinline=False)
