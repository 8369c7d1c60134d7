"""Kernels whose types are not declared yet run on numba's dispatcher."""

import pickle
from typing import Any

from pioche.engine.jit import cache


class Undeclared:
    def __init__(self, function: Any, reason: Exception, teach: Any, preparing: Any) -> None:
        self.function, self.reason, self.teach, self.preparing = function, reason, teach, preparing

    def call(self, *arguments: Any) -> Any:
        with self.preparing():
            import numba
            from numba.core.caching import FunctionCache
            from numba.core.serialize import dumps

            function = self.function

            class Cache(FunctionCache):
                def load_overload(self, sig: Any, context: Any) -> Any:
                    code = cache.read(cache.fingerprint(function, str(sig))[0], "")
                    return self._impl.rebuild(context, pickle.loads(code)) if code else None

                def save_overload(self, sig: Any, data: Any) -> None:
                    cache.write(
                        cache.fingerprint(function, str(sig))[0], "", dumps(self._impl.reduce(data))
                    )

            options = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
            dispatcher = numba.njit(nogil=True, **options)(function)
            dispatcher._cache, compile_for = Cache(function), dispatcher.compile

        def timed(signature: Any) -> Any:
            with self.preparing():
                self.teach(function)
                return compile_for(signature)

        dispatcher.compile = timed
        self.call = dispatcher  # type: ignore[method-assign]
        return dispatcher(*arguments)
