"""Praat TextGrids in the long and the short text form.

Praat reads both as one sequence of quoted texts and free-standing numbers, and passes over the
rest. So does this, whereas praatio drops minus signs and takes a cut file for a whole one.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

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


def format_textgrid(tiers: Mapping[str, Sequence[Entry]], until: float = 0.0) -> str:
    """Return the long text form. A tier whose entries have no duration is one of points."""
    if not tiers:
        raise VocalTractError("cannot be written: a TextGrid needs at least one tier")
    times = [time for entries in tiers.values() for entry in entries for time in entry[:2]]
    first, last = min([0.0, *times]), max([until, *times])
    last = last if last > first else first + 1
    span = _fields(xmin=first, xmax=last)
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *span]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, entries) in enumerate(tiers.items(), 1):
        if entries and all(start == stop for start, stop, _ in entries):
            kind, noun = "TextTier", "points"
            items = [_fields(number=time, mark=label) for time, _, label in sorted(entries)]
        else:
            kind, noun = "IntervalTier", "intervals"
            filled = _filled(name, entries, first, last)
            items = [_fields(xmin=start, xmax=stop, text=label) for start, stop, label in filled]
        tier = [*_fields(**{"class": kind}, name=name), *span, f"{noun}: size = {len(items)}"]
        for place, item in enumerate(items, 1):
            tier += [f"{noun} [{place}]:", *_indented(item)]
        lines += _indented([f"item [{number}]:", *_indented(tier)])
    return "\n".join(lines) + "\n"


def _filled(tier: str, entries: Sequence[Entry], reached: float, last: float) -> Iterator[Entry]:
    """Praat's intervals cover their tier, so empty ones go between the labelled."""
    for start, stop, label in sorted(entries):
        if not reached <= start < stop:
            raise VocalTractError(f"cannot hold tier {tier}, whose labels overlap at {start:g} s")
        if start > reached:
            yield reached, start, ""
        yield start, stop, label
        reached = stop
    if last > reached:
        yield reached, last, ""


def _fields(**values: float | str) -> list[str]:
    def written(value: float | str) -> str:
        if isinstance(value, str):
            return '"' + value.replace('"', '""') + '"'
        return format(Decimal(repr(float(value))), "f")  # Not every reader takes an exponent.

    return [f"{name} = {written(value)} " for name, value in values.items()]


def _indented(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]
