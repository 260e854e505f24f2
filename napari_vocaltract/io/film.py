"""Films of an animation, drawn without a display."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from napari_vocaltract.animation.motion import Animation
from napari_vocaltract.errors import FileError
from napari_vocaltract.geometry.calibration import Calibration
from napari_vocaltract.geometry.curves import densify
from napari_vocaltract.geometry.types import Floats, Picture
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.output import atomic_output
from napari_vocaltract.io.palette import COIL, colour_of, rgb
from napari_vocaltract.io.scans import EXPORT_MARK, as_grey_levels
from napari_vocaltract.progress import Progress, unreported

FILM_RATE = 50
"""Frames a second: fast enough for a stop's closure, and a rate that GIF can express."""
MAX_SECONDS = {".mp4": 4 * 3600, ".gif": 30}
_SIDE = 640
_MARGIN_MM = 18.0
_FIXED_POINT_BITS = 4

Backdrop = tuple[Picture, Calibration]


class FilmPainter:
    """Draws the samples of one animation as RGB pictures."""

    def __init__(self, animation: Animation, backdrop: Backdrop | None = None) -> None:
        self._animation = animation
        mean = animation.model.mean
        self._centre = (mean.min(axis=0) + mean.max(axis=0)) / 2
        scale = (np.ptp(mean, axis=0).max() + 2 * _MARGIN_MM) / _SIDE
        self._view = Calibration(float(scale), backdrop[1].facing if backdrop else "left")
        self._background = self._paint_background(backdrop)

    def paint(self, sample: int) -> Picture:
        picture = self._background.copy()
        for name, points in self._animation.shape(sample).items():
            colour = rgb(colour_of(name, len(points) == 1))
            if len(points) == 1:
                self._dot(picture, points[0], 3, colour, cv2.FILLED)
            else:
                line = self._fixed_point(densify(points, 4))
                cv2.polylines(picture, [line], False, colour, 2, cv2.LINE_AA, _FIXED_POINT_BITS)
        for name, coil in self._animation.recording.at(sample).items():
            self._dot(picture, coil[0], 6, rgb(COIL), 2)
            _write(picture, name, self._pixels(coil[0]) + np.array([9, -9]))
        _write(picture, f"{self._animation.times[sample]:.2f} s", np.array([14, 26]))
        return picture

    def _paint_background(self, backdrop: Backdrop | None) -> Picture:
        grey: Picture = np.full((_SIDE, _SIDE), 24, np.uint8)
        if backdrop:
            scan, calibration = backdrop
            zoom = calibration.mm_per_pixel / self._view.mm_per_pixel
            to_film = np.column_stack([zoom * np.eye(2), self._pixels(np.zeros(2))])
            # Dimmed, so that the still tract of the scan does not compete with the moving one.
            dimmed = (as_grey_levels(scan) * 0.7).astype(np.uint8)
            grey = cv2.warpAffine(dimmed, to_film, (_SIDE, _SIDE), flags=cv2.INTER_CUBIC)
        picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
        right = 14 + round(10 / self._view.mm_per_pixel)
        cv2.line(picture, (14, _SIDE - 14), (right, _SIDE - 14), rgb(COIL), 2)
        _write(picture, "10 mm", np.array([14, _SIDE - 22]))
        return picture

    def _pixels(self, millimetres: Floats) -> Floats:
        return self._view.to_pixels(millimetres - self._centre) + _SIDE / 2

    def _fixed_point(self, millimetres: Floats) -> np.ndarray:
        pixels = self._pixels(millimetres).clip(-_SIDE, 2 * _SIDE)
        return np.round(pixels * 2**_FIXED_POINT_BITS).astype(np.int32)

    def _dot(self, picture: Picture, at: Floats, radius: int, colour: tuple, width: int) -> None:
        centre, size = self._fixed_point(at).tolist(), radius << _FIXED_POINT_BITS
        cv2.circle(picture, centre, size, colour, width, cv2.LINE_AA, _FIXED_POINT_BITS)


def _write(picture: Picture, text: str, at: Floats) -> None:
    corner = at.clip(-_SIDE, 2 * _SIDE).astype(int).tolist()
    cv2.putText(picture, text, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.5, rgb(COIL), 1, cv2.LINE_AA)


def write_film(
    path: PathLike,
    animation: Animation,
    backdrop: Backdrop | None = None,
    progress: Progress = unreported,
) -> None:
    """Write an `.mp4` or a `.gif` that plays in real time, over a scan if one is given."""
    suffix = Path(path).suffix.lower()
    if suffix not in MAX_SECONDS:
        raise FileError(path, "a film's name ends in .mp4 or .gif")
    start, seconds = animation.times[0], np.ptp(animation.times)
    if seconds > MAX_SECONDS[suffix]:
        raise FileError(
            path, f"would last {seconds:.0f} s; the limit for {suffix} is {MAX_SECONDS[suffix]} s"
        )
    painter, count = FilmPainter(animation, backdrop), int(seconds * FILM_RATE) + 1

    def pictures() -> Iterator[Picture]:
        for frame in range(count):
            progress(frame, count)
            yield painter.paint(animation.recording.sample_at(start + frame / FILM_RATE))

    with atomic_output(path) as scratch:
        (_write_gif if suffix == ".gif" else _write_mp4)(scratch, pictures())


def _write_mp4(path: Path, pictures: Iterator[Picture]) -> None:
    with path.open("wb") as file, av.open(file, "w", format="mp4") as container:
        container.metadata["comment"] = EXPORT_MARK
        stream = container.add_stream("h264", FILM_RATE, {"preset": "veryfast", "crf": "20"})
        stream.width = stream.height = _SIDE
        stream.pix_fmt = "yuv420p"
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())


def _write_gif(path: Path, pictures: Iterator[Picture]) -> None:
    first = Image.fromarray(next(pictures)).quantize(255)
    rest = (Image.fromarray(p).quantize(palette=first, dither=Image.Dither.NONE) for p in pictures)
    first.save(path, "GIF", save_all=True, append_images=rest, duration=1000 / FILM_RATE, loop=0)
