"""The one way that kernels are compiled."""

import logging
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any
from zlib import crc32

import numba
from numba.core import event
from numba.core.caching import FunctionCache

_SERIAL: dict[str, Any] = {"nogil": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
_KERNEL_IMPORT = re.compile(rb"^from (\S+(?:_kernels|\.tolerances)) import", re.MULTILINE)
_FUSED = {"contract", "reassoc", "nsz"}


class _CompilationListener(event.Listener):
    """Says once why a first run is slow. Loading a kernel from the cache is no compilation."""

    said = False

    def on_start(self, compilation: Any) -> None:
        if not self.said and compilation.data["dispatcher"].py_func.__module__.startswith("penselect."):
            self.said = True
            logging.getLogger("penselect").warning(
                "Compiling the kernels that this job needs. Later runs skip this step."
            )

    def on_end(self, compilation: Any) -> None:
        """There is nothing to say at the end."""


event.register("numba:compile", _CompilationListener())


class _FaultTolerantCache(FunctionCache):
    """Numba's cache on disk, except that one which is damaged or cannot be written only costs a compilation."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """Numba watches only a kernel's file, and a kernel may use the steps and constants that this file imports."""
        return (*super()._index_key(sig, codegen), _compute_fingerprint(self._py_func.__module__))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # It reads the index first, which may be damaged and read-only too.
            super().save_overload(sig, data)


@cache
def _compute_fingerprint(module_name: str) -> int:
    """Return a checksum of a module's source, and of the kernel files and tolerances that it imports."""
    source = Path(str(sys.modules[module_name].__file__)).read_bytes()
    imported = [_compute_fingerprint(name.decode()) for name in _KERNEL_IMPORT.findall(source)]
    return crc32(source + repr(imported).encode())


def step(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a part of a kernel. Only kernels and other steps can call it, which saves time in compiling."""
    options |= _SERIAL | {"no_cpython_wrapper": True}
    return numba.njit(**options)(function)


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a serial kernel that Python calls. It releases the GIL, and is cached on disk wherever possible."""
    compiled = numba.njit(**_SERIAL, **options)(function)
    with suppress(RuntimeError):  # A read-only install and no writable home: compile in each process.
        compiled._cache = _FaultTolerantCache(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        try:
            return compiled(*arguments)
        except SystemError as error:
            # Numba runs Python code to hand arrays back, and reports a Ctrl-C that lands there as its own fault.
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            if isinstance(cause, KeyboardInterrupt):
                raise cause from None
            raise

    return call


def fused_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that may fuse multiplications with additions and reorder sums, so that they vectorize."""
    return kernel(function, fastmath=_FUSED)


def fused_step(function: Callable[..., Any]) -> Any:
    """A step with the same freedom."""
    return step(function, fastmath=_FUSED)


def inlined_step(function: Callable[..., Any]) -> Any:
    """A fused step that is pasted into its caller. It can take another step as an argument, and still be cached."""
    return step(function, fastmath=_FUSED, inline="always")
