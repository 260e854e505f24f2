"""Praat TextGrids in the long and the short text form.

Praat reads both as one sequence of quoted texts and free-standing numbers, and passes over the
rest. So does this, whereas praatio drops minus signs and takes a cut file for a whole one.
"""

import re
from collections.abc import Iterator

from napari_vocaltract.errors import VocalTractError

_VALUE = re.compile(
    r'"(?P<text>[^"]*+(?:""[^"]*+)*+)"|!.*'
    r"|(?<![^\s=])(?P<number>[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)(?!\S)"
)
_TIMES_AN_ENTRY = {"IntervalTier": 2, "TextTier": 1}
_DAMAGED = "is a damaged or cut-short TextGrid"

Entry = tuple[float, float, str]


def parse_textgrid(text: str) -> Iterator[tuple[str, list[Entry]]]:
    """Yield each tier's name with its entries' start, stop and label."""
    values = (match for match in _VALUE.finditer(text) if match.lastgroup)

    def take(kind: str) -> str:
        match = next(values, None)
        if match is None or match.lastgroup != kind:
            raise VocalTractError(_DAMAGED)
        return match[kind].replace('""', '"')

    def numbers(count: int) -> list[float]:
        return [float(take("number")) for _ in range(count)]

    def counted() -> range:
        """Pass the two ends of the time domain, which come before every count."""
        count = numbers(3)[-1]
        if not (count.is_integer() and count >= 0):
            raise VocalTractError(_DAMAGED)
        return range(int(count))

    take("text"), take("text")
    for _ in counted():
        kind, name, entries = take("text"), take("text"), []
        if kind not in _TIMES_AN_ENTRY:
            raise VocalTractError(_DAMAGED)
        for _ in counted():
            times = numbers(_TIMES_AN_ENTRY[kind])
            entries.append((times[0], times[-1], take("text")))
        yield name, entries
    if next(values, None):
        raise VocalTractError("is a TextGrid that holds more than its sizes say")
