"""Trace the vocal tract in MRI and ultrasound, model it, and animate it with EMA.

The public names are listed in `__init__.pyi`. Each loads when it is first used.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
