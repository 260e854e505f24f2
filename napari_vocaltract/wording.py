"""Names and lists as users write and read them."""

from collections.abc import Container, Iterable
from itertools import count
from math import isfinite

from napari_vocaltract.errors import VocalTractError

_MOST_LISTED = 30


def listed(items: Iterable[str]) -> str:
    """Return "a, b and c". A very long list ends with how many more there are."""
    words = list(items)
    if len(words) > _MOST_LISTED:
        words[_MOST_LISTED:] = [f"{len(words) - _MOST_LISTED} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: int, noun: str) -> str:
    """Return "1 scan" or "2 scans"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def unused_name(name: str, taken: Container[str]) -> str:
    """Return `name` or, if that is taken, the first of "name 2", "name 3", ... that is not."""
    names = (name if number == 1 else f"{name} {number}" for number in count(1))
    return next(each for each in names if each not in taken)


def new_name(text: str, taken: Iterable[str]) -> str:
    """Return a name without stray spaces, or refuse one that is empty or in use."""
    name = text.strip()
    if not name:
        raise VocalTractError("the name is empty")
    if name.casefold() in {other.casefold() for other in taken}:
        raise VocalTractError(f"the name {name} is in use already")
    return name


def numbers_in(text: str) -> list[float]:
    """Read numbers parted by commas; or by spaces or semicolons, when a comma is a decimal one."""
    words = [word.strip(",") for word in text.replace(";", " ").split()]
    words = [word.replace(",", ".") for word in words] if len(words) > 1 else text.split(",")
    try:
        numbers = [float(word) for word in words if word.strip()]
    except ValueError as error:
        raise VocalTractError(f"{text!r} is not a list of numbers") from error
    if not all(map(isfinite, numbers)):
        raise VocalTractError(f"{text!r} is not a list of numbers")
    return numbers
