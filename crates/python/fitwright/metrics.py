"""Every metric as a function of the truth and the predictions. No score is negated."""

from ._measure import make_functions

_FUNCTIONS = make_functions()
globals().update(_FUNCTIONS)
__all__ = sorted(_FUNCTIONS)
