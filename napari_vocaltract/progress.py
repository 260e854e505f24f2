"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""Called with the steps done and the steps in all. It cancels the work by raising."""


def unreported(done: int, total: int) -> None:
    """The `Progress` of a caller who is not watching."""
