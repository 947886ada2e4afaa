"""Finds the objects that Python's clean-up at exit can reach, and whose handles it may still free."""
import atexit
import gc
import sys
import types
import weakref
from typing import Any, Dict, Iterator, List, Tuple

RUNNERS = {"_pytest", "pytest", "pluggy", "pytest_commfault", "commfault_sweeps", __name__}
INTERPRETER_MODULES = {*sys.builtin_module_names, "collections"} - {"_ctypes"}

registered: List[Tuple[Tuple[Any, ...], object]] = []


def watch_atexit() -> None:
    """Python has no list of the registered functions."""
    real_register, real_unregister = atexit.register, atexit.unregister

    def register(*arguments: Any, **keywords: Any) -> Any:
        registered.append((arguments, keywords))
        return real_register(*arguments, **keywords)

    def unregister(function: Any) -> None:
        registered[:] = [entry for entry in registered if entry[0][:1] != (function,)]
        real_unregister(function)

    setattr(atexit, "register", register)
    setattr(atexit, "unregister", unregister)


def is_of_runner(module: object) -> bool:
    return isinstance(module, str) and module.partition(".")[0] in RUNNERS


def is_boundary(item: object) -> bool:
    """pytest keeps every test's instance and traceback, but frees nothing in them."""
    kind = type(item)
    if issubclass(kind, types.ModuleType):
        return item is sys or is_of_runner(vars(item).get("__name__"))
    if issubclass(kind, types.FunctionType):
        return is_of_runner(getattr(item, "__module__"))
    return issubclass(kind, types.FrameType) or item is sys.modules or is_of_runner(kind.__module__)


def roots() -> Iterator[object]:
    yield from registered
    yield from getattr(weakref.finalize, "_registry").values()
    everything = gc.get_objects()
    finalized = {kind for kind in set(map(type, everything)) if has_own_finalizer(kind)}
    yield from (item for item in everything if type(item) in finalized)


def has_own_finalizer(kind: type) -> bool:
    return any(isinstance(vars(base).get("__del__"), types.FunctionType) for base in kind.__mro__)


def may_hold_handle(kind: type) -> bool:
    """The interpreter's own objects hold none, and their buffers are full of stale pointers."""
    return not any(base.__module__ in INTERPRETER_MODULES for base in kind.__mro__[:-1])


def reachable_at_exit() -> List[object]:
    """Only the objects that may have a handle in their own memory."""
    seen: Dict[int, object] = {}
    waiting = list(roots())
    while waiting:
        item = waiting.pop()
        if id(item) not in seen and not is_boundary(item):
            seen[id(item)] = item
            waiting += gc.get_referents(item)
    holders = set(filter(may_hold_handle, set(map(type, seen.values()))))
    return [item for item in seen.values() if type(item) in holders]
