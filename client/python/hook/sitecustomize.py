"""Python runs this at its start, once `kiln exec` has put this folder on PYTHONPATH.

It arranges for Kiln's hook to be installed if Triton is ever imported, and then runs the
sitecustomize that it hides. Every Python on the machine reads this file, so it keeps to syntax that
Python 2 accepts, and at the start imports nothing that Python has not loaded already.
"""
# ruff: noqa: ANN001, ANN202, ANN204

import os
import sys


class _TritonFinder:
    """Finds Triton as the other finders would, and installs the hook once it has been imported."""

    def __init__(self, folder):
        # type: (str) -> None
        self.kiln_folder = folder

    def find_spec(self, name, path=None, target=None):  # type: ignore[no-untyped-def]
        if name != "triton":
            return None
        others = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
        specs = (
            finder.find_spec(name, path, target) for finder in others[others.index(self) + 1 :]
        )
        spec = next(filter(None, specs), None)
        if spec and spec.origin and hasattr(spec.loader, "exec_module"):
            spec.loader = _TritonLoader(spec.loader, self)  # type: ignore[assignment]
        return spec

    def install_hook(self):
        # type: () -> None
        """The program may have changed sys.path by now, so the hook is loaded by its path."""
        from importlib import machinery, util

        spec = machinery.PathFinder.find_spec("_kiln_triton", [self.kiln_folder])
        if spec and spec.loader:
            if spec.name not in sys.modules:
                sys.modules[spec.name] = util.module_from_spec(spec)
                spec.loader.exec_module(sys.modules[spec.name])
            sys.modules[spec.name].install(sys.modules["triton"])


class _TritonLoader:
    """Stands in for Triton's own loader until the import begins."""

    def __init__(self, loader, finder):
        # type: (object, _TritonFinder) -> None
        self.loader = loader
        self.finder = finder

    def __getattr__(self, name):
        # type: (str) -> object
        return getattr(self.loader, name)

    def exec_module(self, module):  # type: ignore[no-untyped-def]
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)  # type: ignore[attr-defined]
        self.finder.install_hook()


def _watch_for_triton(folder):
    # type: (str) -> None
    if sys.version_info < (3, 10) or any(hasattr(each, "kiln_folder") for each in sys.meta_path):
        return
    finder = _TritonFinder(folder)
    sys.meta_path.insert(0, finder)
    if "triton" in sys.modules:  # A .pth file has imported it.
        finder.install_hook()


def _run_hidden_sitecustomize(folder):
    # type: (str) -> None
    """If there is none, Python gets the ImportError that it would have got, and ignores it."""
    own = [(place, entry) for place, entry in enumerate(sys.path) if entry == folder]
    # Python 2 empties a module that nothing refers to.
    _module = sys.modules.pop("sitecustomize")
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    try:
        __import__("sitecustomize")
    finally:
        # Inductor gives its workers sys.path as their PYTHONPATH, so the folder must stay on it.
        for place, entry in own:
            sys.path.insert(place, entry)


_watch_for_triton(os.path.dirname(__file__))
_run_hidden_sitecustomize(os.path.dirname(__file__))
