"""Names and lists as users write and read them."""

from collections.abc import Iterable

from napari_vocaltract.errors import VocalTractError

_MOST_LISTED = 30


def listed(items: Iterable[str]) -> str:
    """Return "a, b and c". A very long list ends with how many more there are."""
    words = list(items)
    if len(words) > _MOST_LISTED:
        words[_MOST_LISTED:] = [f"{len(words) - _MOST_LISTED} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    """Return "1 scan" or "2 scans"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def new_name(text: str, taken: Iterable[str]) -> str:
    """Return a name without stray spaces, or refuse one that is empty or in use."""
    name = text.strip()
    if not name:
        raise VocalTractError("the name is empty")
    if name.casefold() in {other.casefold() for other in taken}:
        raise VocalTractError(f"the name {name} is in use already")
    return name
