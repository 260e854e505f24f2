"""How long work reports on itself."""

from collections.abc import Callable, Collection, Iterator

_STEPS_A_STAGE = 100

Progress = Callable[[int, int], None]
"""Called with the steps done and the steps in all. It cancels the work by raising."""


def unreported(done: int, total: int) -> None:
    """The `Progress` of a caller who is not watching."""


def stage(progress: Progress, index: int, count: int) -> Progress:
    """Return the `Progress` of one of `count` equal stages, which count from 0."""
    return lambda done, total: progress(
        _STEPS_A_STAGE * index + _STEPS_A_STAGE * done // max(total, 1), _STEPS_A_STAGE * count
    )


def reporting[Item](items: Collection[Item], progress: Progress) -> Iterator[Item]:
    """Yield the items, with a report before each."""
    for done, item in enumerate(items):
        progress(done, len(items))
        yield item
