"""Raw ultrasound scan lines, as Articulate Assistant Advanced and UltraSuite store them."""

import math
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from napari_vocaltract.errors import FileError, blaming
from napari_vocaltract.geometry.calibration import checked_scale
from napari_vocaltract.geometry.fan import Fan, FanPainter
from napari_vocaltract.geometry.types import Picture
from napari_vocaltract.io.files import checked_file, read_text
from napari_vocaltract.io.scans.formats import PARAMETER_ENDINGS, name_of, sibling
from napari_vocaltract.io.scans.guards import MAX_SIDE, check_size
from napari_vocaltract.io.scans.scan import Scan

_MAX_TEXT_BYTES = 2**20
_PLACEHOLDER_SAMPLES_A_MM = 10.0


class ScanLines(Scan):
    """The fan, with the first line on the left. The files do not say where the tip is."""

    def __init__(self, file: Path) -> None:
        self.path, self.name, self.modality = file, name_of(file), "ultrasound"
        size = checked_file(file).stat().st_size
        parameters = _Parameters(file)
        self.files = (parameters.file, file)
        self._fan = fan = parameters.fan()
        self.frames, spare = divmod(size, fan.lines * fan.samples)
        if spare:
            cause = f"it is no whole number of frames of {fan.lines} x {fan.samples} samples"
            raise FileError(file, f"is cut short, or {parameters.file.name} is not its: {cause}")
        check_size(file, (fan.lines, fan.samples), self.frames)
        self.fps = parameters.number("FramesPerSec", 0.01, 100_000)
        start = parameters.number("TimeInSecsOfFirstFrame", -86_400, 86_400)
        self.times = start + np.arange(self.frames) / self.fps
        self._painter = FanPainter(fan)
        self.shape, self.probe_origin = self._painter.shape, self._painter.apex
        samples_a_mm = parameters.number("PixelsPerMm", 0.01, 1000)
        with blaming(parameters.file):
            self.mm_per_pixel = checked_scale(self._painter.samples_a_pixel / samples_a_mm)
        if samples_a_mm == _PLACEHOLDER_SAMPLES_A_MM:
            self.notes = (
                "PixelsPerMm=10 may be a placeholder, so check the scale: it makes the scan "
                f"{fan.samples / samples_a_mm:.0f} mm deep.",
            )
        self.prompt = _prompt(file)

    def _read(self, index: int) -> Picture:
        count = self._fan.lines * self._fan.samples
        with blaming(self.path):
            samples = np.fromfile(self.path, np.uint8, count, offset=index * count)
        if len(samples) < count:
            raise FileError(self.path, f"is cut short at frame {index}")
        return self._painter.paint(samples.reshape(self._fan.lines, -1))


class _Parameters:
    def __init__(self, scan_lines: Path) -> None:
        names = [scan_lines.stem + ending for ending in PARAMETER_ENDINGS]
        file = sibling(scan_lines, names)
        if file is None:
            raise FileError(scan_lines, f"needs {' or '.join(names)} beside it")
        self.file = file
        text = read_text(checked_file(file, _MAX_TEXT_BYTES))
        pairs = (line.partition("=") for line in text.splitlines())
        self._values = {key.strip().casefold(): value for key, _, value in pairs}

    def number(self, key: str, low: float, high: float) -> float:
        with suppress(KeyError, ValueError):
            if low <= (value := float(self._values[key.casefold()].replace(",", "."))) <= high:
                return value
        raise FileError(self.file, f"needs a line {key}= with a number from {low:g} to {high:g}")

    def fan(self) -> Fan:
        if self._values.get("bitsperpixel", "8").strip() != "8":
            raise FileError(self.file, "does not say BitsPerPixel=8, and no other depth is read")
        lines = int(self.number("NumVectors", 2, MAX_SIDE))
        return Fan(
            lines,
            int(self.number("PixPerVector", 2, MAX_SIDE)),
            self.number("Angle", 1e-4, 2 * math.pi / lines),
            self.number("ZeroOffset", 0, MAX_SIDE),
        )


def _prompt(scan_lines: Path) -> str | None:
    """Only the first line: the date and the speaker's name follow it."""
    with suppress(FileError):
        if file := sibling(scan_lines, [f"{scan_lines.stem}.txt"]):
            text = read_text(checked_file(file, _MAX_TEXT_BYTES))
            return " ".join(re.split(r"[\r\n]", text)[0].split()) or None
    return None
