"""Figures. Each function takes `ax` or `axes`, or makes its own, and returns them."""

import lazy_loader

from apc.plot import style as style  # the chapters use its AXIS_LABELS

# The public names are listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
