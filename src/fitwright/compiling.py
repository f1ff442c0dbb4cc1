"""How hot loops are compiled: once a machine, and without the interpreter lock, so that threads share the cores."""

from collections.abc import Callable
from typing import Any

import numba


def _compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def compile_lazily(function: Callable[..., Any]) -> Any:
        jit = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
        try:
            return numba.njit(cache=True, **jit)(function)
        except RuntimeError:  # no folder can hold the cache, as in a read-only container
            return numba.njit(**jit)(function)

    return compile_lazily


# For prediction: sums keep their order, so a row gets the same answer in any batch.
compiled = _compiler(fastmath={"contract"})
# For training on values without gaps: sums may be reordered, which lets them use vector instructions.
compiled_loosely = _compiler(fastmath=True)
