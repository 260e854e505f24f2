"""Labelled stretches of time: Praat TextGrids, .lab files and our own table."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from unicodedata import normalize

from napari_vocaltract.animation.recording import Phone
from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.io.files import PathLike, checked_file, head_of, read_text
from napari_vocaltract.io.head import Head
from napari_vocaltract.io.output import atomic_output
from napari_vocaltract.io.textgrid import Entry, format_textgrid, parse_textgrid

MAX_BYTES = 256 * 2**20

_COLUMNS = ("tier", "start", "stop", "label")
_NUMBER = r"[-+]?(?:\d++[.,]?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
_LAB_LINE = re.compile(rf"\s*({_NUMBER})\s+({_NUMBER})(?:\s+(.*))?")
_ONLY_NUMBERS = re.compile(rf"(?:(?:{_NUMBER}|nan?|\*)(?:\s+|$))*", re.IGNORECASE)
_ESPS_HEADER_END = re.compile(r"^#[ \t]*\r?$", re.MULTILINE)
_PHONES = re.compile(r".*(phon|seg|mau)", re.IGNORECASE)
_HTK_UNITS_A_SECOND = 10**7
_MOST_WHOLE_SECONDS = 300
_LATEST_SECONDS = 10**7


@dataclass(frozen=True)
class Token:
    """A label from `start` to `stop`, in seconds of the audio. For a point they are equal."""

    tier: str
    start: float
    stop: float
    label: str


def is_labels(path: PathLike) -> bool:
    """Return whether a file starts like a file of labels. Never raises."""
    with suppress(FileError, OSError, ValueError):
        return Path(path).is_file() and _reader_for(Path(path)) is not None
    return False


def read_labels(path: PathLike) -> list[Token]:
    """Return the labels that are not empty, in the file's order."""
    path = checked_file(path, MAX_BYTES)
    reader = _reader_for(path)
    if reader is None:
        raise FileError(path, "is not a TextGrid in text form, a .lab file or a table of labels")
    with blaming(path):
        # Praat and macOS may write an accent apart from its letter; a keyboard does not.
        tokens = [replace(t, label=normalize("NFC", t.label)) for t in reader(path) if t.label]
    for token in tokens:
        if not -_LATEST_SECONDS < token.start <= token.stop < _LATEST_SECONDS:
            raise FileError(path, f"has a label from {token.start:g} s to {token.stop:g} s")
    return tokens


def phone_tier(tokens: Iterable[Token]) -> list[Token]:
    """Return the intervals of the tier named for phones, or else of the busiest, in order."""
    tiers: dict[str, list[Token]] = {}
    for token in tokens:
        if token.stop > token.start:
            tiers.setdefault(token.tier, []).append(token)
    best = max(tiers, key=lambda name: (bool(_PHONES.match(name)), len(tiers[name])), default="")
    return sorted(tiers.get(best, []), key=lambda token: token.start)


def as_phones(tokens: Iterable[Token]) -> list[Phone]:
    return [Phone(token.start, token.stop, token.label) for token in phone_tier(tokens)]


def is_textgrid_name(path: PathLike) -> bool:
    return Path(path).suffix.casefold() == ".textgrid"


def write_labels(
    path: PathLike, tokens: Iterable[Token], tiers: Iterable[str] = (), until: float = 0.0
) -> None:
    """Write a TextGrid if the name ends so, and else a table of tier, start, stop and label.

    A TextGrid has `tiers` even if they are empty, and lasts at least `until` seconds.
    """
    if is_textgrid_name(path):
        entries: dict[str, list[Entry]] = {tier: [] for tier in tiers}
        for token in tokens:
            entries.setdefault(token.tier, []).append((token.start, token.stop, token.label))
        with atomic_output(path) as scratch:
            scratch.write_text(format_textgrid(entries, until), "utf-8")
        return

    import polars as pl

    from napari_vocaltract.io.text_table import write_table

    rows = [(token.tier, token.start, token.stop, token.label) for token in tokens]
    schema = dict(zip(_COLUMNS, (pl.String, pl.Float64, pl.Float64, pl.String), strict=True))
    write_table(path, [pl.DataFrame(rows, schema, orient="row")])


def _reader_for(path: Path) -> Callable[[Path], Iterator[Token]] | None:
    head = Head(path, head_of(path)).text
    lines = [line for line in re.split(r"[\r\n]+", head) if line.strip()]
    if re.match(r'[^"]*"ooTextFile[^"]*"[^"]*"TextGrid"', head):
        return _read_textgrid
    if any(set(_COLUMNS) <= set(re.findall(r"\w+", line.casefold())) for line in lines):
        return _read_table
    if header := _ESPS_HEADER_END.search(head):
        body = head[header.end() :].strip().splitlines()
        return _read_esps if body and _LAB_LINE.match(body[0]) else None
    # The head may end within a line. Tables of positions differ in having no words.
    rows = [_LAB_LINE.fullmatch(line) for line in lines[:-1] or lines]
    if all(rows) and not all(_ONLY_NUMBERS.fullmatch(line.strip()) for line in lines):
        return _read_lab
    return None


def _read_textgrid(path: Path) -> Iterator[Token]:
    tiers = [(name.strip(), entries) for name, entries in parse_textgrid(read_text(path))]
    names = {name for name, _ in tiers}
    used: set[str] = set()
    for name, entries in tiers:
        numbered = (f"{name or 'tier'} {number}" for number in count(2 if name else 1))
        is_free = name and name not in used
        tier = name if is_free else next(each for each in numbered if each not in names | used)
        used.add(tier)
        yield from (Token(tier, start, stop, label.strip()) for start, stop, label in entries)


def _read_table(path: Path) -> Iterator[Token]:
    from napari_vocaltract.io.text_table import read_table

    table = read_table(path, set(_COLUMNS).issubset, "a table of labels")
    starts, stops = (table.required_numbers(column).tolist() for column in ("start", "stop"))
    tiers = table.texts("tier").replace("", "labels")
    return map(Token, tiers, starts, stops, table.texts("label"), strict=True)


def _read_esps(path: Path) -> Iterator[Token]:
    """Each line has a label's end, a colour and the label. It starts where the last one ended."""
    *header, body = _ESPS_HEADER_END.split(read_text(path), maxsplit=1)
    start = 0.0
    for stop, _, label in _rows(path, body, "".join(header).count("\n") + 1):
        if label != "H#":  # EMU's mark for where the first label starts.
            yield Token(_tier_of(path), start, stop, label)
        start = stop


def _read_lab(path: Path) -> Iterator[Token]:
    rows = list(_rows(path, read_text(path), 1))
    latest = max((stop for _, stop, _ in rows), default=0)
    is_whole = all(start.is_integer() and stop.is_integer() for start, stop, _ in rows)
    if not is_whole or latest <= _MOST_WHOLE_SECONDS:
        return (Token(_tier_of(path), *row) for row in rows)
    unit = _HTK_UNITS_A_SECOND
    if latest < unit / 10 or all(stop - start < unit / 200 for start, stop, _ in rows):
        raise FileError(path, "seems to count samples or milliseconds: save its times as seconds")
    # HTK may put a score, and the word, after a label.
    return (
        Token(_tier_of(path), start / unit, stop / unit, re.split(rf"\s+{_NUMBER}(?!\S)", label)[0])
        for start, stop, label in rows
    )


def _rows(path: Path, text: str, first_line: int) -> Iterator[tuple[float, float, str]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", text), first_line):
        if row := _LAB_LINE.fullmatch(line):
            first, second = (float(cell.replace(",", ".")) for cell in row.group(1, 2))
            yield first, second, (row[3] or "").strip()
        elif line.strip():
            raise FileError(path, f"line {number} is not two numbers and a label")


def _tier_of(path: Path) -> str:
    """A corpus with one file a tier names the tier in the suffix."""
    return path.suffix[1:] or "lab"
