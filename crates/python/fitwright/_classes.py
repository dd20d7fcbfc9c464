"""A class for everything in the library's registry. `_classes.pyi` shows them to type checkers."""

from ._generate import make_classes

_CLASSES = make_classes()
globals().update(_CLASSES)
__all__ = sorted(_CLASSES)
