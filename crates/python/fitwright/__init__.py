"""Fast supervised learning that scikit-learn accepts as its own.

Every estimator, step, splitter and metric of the Rust library is a class here, under its Rust name.
"""

import importlib
from typing import TYPE_CHECKING, Any

from . import _threads  # noqa: F401
from ._fitwright import __version__ as __version__

if TYPE_CHECKING:
    from . import metrics as metrics
    from ._classes import *  # noqa: F403
    from ._experiment import Experiment as Experiment
    from ._loading import load as load

# Importing scikit-learn takes a second, which the command should not wait for.
_HOMES = {"Experiment": "._experiment", "load": "._loading"}


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return importlib.import_module(".metrics", __name__)
    if name == "__all__":
        return [*importlib.import_module("._classes", __name__).__all__, *_HOMES, "metrics"]
    if not name.startswith("_"):
        home = importlib.import_module(_HOMES.get(name, "._classes"), __name__)
        if name in _HOMES or name in home.__all__:
            return globals().setdefault(name, getattr(home, name))
    raise AttributeError(f"module 'fitwright' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__getattr__("__all__"))
