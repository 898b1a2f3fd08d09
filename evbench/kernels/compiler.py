"""`kernel`: numba functions that are compiled on first use and cached on disk."""

from collections.abc import Callable
from functools import cached_property, partial, update_wrapper
from types import CellType, FunctionType
from typing import Any, TypeVar, overload

from evbench.kernels.fingerprint import fingerprint, references

F = TypeVar("F", bound=Callable[..., Any])


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(*, fastmath: bool) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, *, fastmath: bool = False) -> Any:
    """Compile a function with numba on its first call, releasing the GIL while it runs.

    The code is cached on disk until the function, or a helper or constant that it uses, changes.
    A kernel may call others. Division by zero follows NumPy, and indices are not checked.
    `@kernel(fastmath=True)` lets sums of floats be reordered, so that they vectorise.
    """
    if function is None:
        return partial(kernel, fastmath=fastmath)
    return Kernel(function, fastmath=fastmath)


class Kernel:
    __wrapped__: Any

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self.targetoptions = {"nogil": True, "error_model": "numpy", "_nrt": True, **options}

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.compiled(*arguments, **keywords)

    def __reduce__(self) -> str:
        return str(self.__wrapped__.__qualname__)

    @cached_property
    def compiled(self) -> Any:
        """The numba dispatcher that Python calls."""
        from evbench.kernels.cache import ContentCache

        dispatcher = self._jit()
        if hasattr(dispatcher, "py_func"):  # not under NUMBA_DISABLE_JIT
            dispatcher._cache = ContentCache(dispatcher.py_func.__qualname__)
        return dispatcher

    @cached_property
    def inlined(self) -> Any:
        """The dispatcher that other kernels call. It is cached as a part of them."""
        return self._jit(forceinline=True, no_cpython_wrapper=True)

    @property
    def _numba_type_(self) -> Any:
        # How numba sees a kernel that is reached through its module, as in `helpers.decay(t)`.
        import numba

        return numba.typeof(self.inlined)

    def _jit(self, **options: Any) -> Any:
        import numba

        function = self.linked(lambda helper: helper.inlined)
        options |= {"no_cfunc_wrapper": True, **self.targetoptions}
        return numba.njit(function, **options)

    def linked(self, link: Callable[["Kernel"], Any]) -> FunctionType:
        """A copy of the function, in which each kernel that it calls is `link(kernel)`."""
        source = self.__wrapped__

        def resolve(value: Any) -> Any:
            return link(value) if isinstance(value, Kernel) and value is not self else value

        scope = {name: resolve(value) for name, value in references(source).items()}
        closure = tuple(CellType(resolve(c.cell_contents)) for c in source.__closure__ or ())
        # Cached code is loaded by module name, which a loose file does not have.
        scope["__name__"] = __name__
        copy = FunctionType(source.__code__, scope, source.__name__, source.__defaults__, closure)
        copy.__kwdefaults__ = source.__kwdefaults__
        # The name becomes the linker's symbol, and code from other processes is linked with it.
        copy.__qualname__ = f"{source.__name__.strip('<>')}_{fingerprint(self)}"
        return copy
