"""Films of an animation, drawn without a display."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, count
from math import ceil, log2
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.filter import Graph
from PIL import Image

from napari_vocaltract.animation.motion import Animation
from napari_vocaltract.animation.pose import Look
from napari_vocaltract.errors import FileError, VocalTractError
from napari_vocaltract.geometry.types import Picture
from napari_vocaltract.io.audio import Audio
from napari_vocaltract.io.drawing import palette
from napari_vocaltract.io.drawing.painter import USUAL_LOOK, Painter
from napari_vocaltract.io.drawing.sheet import Backdrop
from napari_vocaltract.io.files import PathLike
from napari_vocaltract.io.output import atomic_output, check_output
from napari_vocaltract.io.scans import EXPORT_MARK
from napari_vocaltract.progress import Progress, unreported

FILM_RATE = 50
"""Frames a second: fast enough for a stop's closure, and a rate that GIF can express."""
MAX_SECONDS = {".mp4": 4 * 3600, ".gif": 30}
SPEEDS = (0.05, 4.0)
_SOUND_RATE = 48_000
_SOUND_BLOCK_SECONDS = 2
_STRETCH_LEAD_SECONDS = 0.028
"""FFmpeg's `atempo` brings sound forward by up to this much of the recording's time."""
_GIF_GREYS = 64


def write_film(
    path: PathLike,
    animation: Animation,
    backdrop: Backdrop | None = None,
    progress: Progress = unreported,
    *,
    look: Look = USUAL_LOOK,
    audio: Audio | None = None,
    speed: float = 1,
    span: tuple[float, float] | None = None,
    beside: Callable[[int], Picture] | None = None,
) -> None:
    """Write an `.mp4` or a silent `.gif`, over a scan if one is given.

    The animation's times and `span` are on the clock of `audio`. A `speed` of 0.5 is half speed,
    at the same pitch. `beside` gives a sample's raw picture, to stand next to the drawing.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in MAX_SECONDS:
        raise FileError(path, "a film's name ends in .mp4 or .gif")
    if not SPEEDS[0] <= speed <= SPEEDS[1]:
        raise VocalTractError(
            f"a film's speed is from {SPEEDS[0]:g} to {SPEEDS[1]:g}, not {speed:g}"
        )
    check_output(path, [audio.path] if audio else [])
    start, stop = _within(animation, span)
    seconds = (stop - start) / speed
    if seconds > MAX_SECONDS[suffix]:
        raise FileError(
            path, f"would last {seconds:.0f} s; the limit for {suffix} is {MAX_SECONDS[suffix]} s"
        )
    painter, frames = Painter(animation.model, look, backdrop), int(seconds * FILM_RATE) + 1

    def pictures() -> Iterator[Picture]:
        shown, picture = None, np.empty(0)
        for frame in range(frames):
            progress(frame, frames)
            sample = animation.recording.sample_at(start + speed * frame / FILM_RATE)
            if sample != shown:
                raw = beside(sample) if beside else None
                shown, picture = sample, painter.paint(animation.pose(sample), raw)
            yield picture

    with atomic_output(path) as scratch:
        if suffix == ".gif":
            _write_gif(scratch, pictures())
        else:
            _write_mp4(scratch, pictures(), _sound(audio, start, speed) if audio else None)


def _within(animation: Animation, span: tuple[float, float] | None) -> tuple[float, float]:
    first, last = animation.times[[0, -1]]
    start, stop = span or (first, last)
    if not (start <= stop and start <= last and stop >= first):
        raise VocalTractError(
            f"there is nothing from {start:g} to {stop:g} s: it runs from {first:g} to {last:g} s"
        )
    return max(start, first), min(stop, last)


def _sound(audio: Audio, start: float, speed: float) -> Iterator[av.AudioFrame]:
    """Yield sound from `start` without end, stretched in time but not in pitch."""
    rate, graph = round(audio.rate), Graph()
    stages = ceil(abs(log2(speed)))  # One stage can at most halve the speed.
    graph.link_nodes(
        graph.add_abuffer(
            sample_rate=rate, format="flt", layout="mono", time_base=Fraction(1, rate)
        ),
        graph.add("aresample", str(_SOUND_RATE)),
        *(graph.add("atempo", str(speed ** (1 / stages))) for _ in range(stages)),
        graph.add("abuffersink"),
    ).configure()
    graph.set_audio_frame_size(_SOUND_RATE // FILM_RATE)
    start -= _STRETCH_LEAD_SECONDS * max(1 - speed, 0)
    for second in count(0, _SOUND_BLOCK_SECONDS):
        levels = audio.read(start + second, start + second + _SOUND_BLOCK_SECONDS)
        block = av.AudioFrame.from_ndarray(levels[None], "flt", "mono")
        block.sample_rate, block.pts = rate, second * rate
        graph.push(block)
        with suppress(BlockingIOError):  # The graph wants more.
            while True:
                yield cast(av.AudioFrame, graph.pull())


def _write_mp4(
    path: Path, pictures: Iterator[Picture], sound: Iterator[av.AudioFrame] | None
) -> None:
    """Each frame of `sound` lasts as long as a picture."""
    first = next(pictures)
    with path.open("wb") as file, av.open(file, "w", format="mp4") as container:
        container.metadata["comment"] = EXPORT_MARK
        video = container.add_stream("h264", FILM_RATE, {"preset": "veryfast", "crf": "20"})
        video.cctx.height, video.cctx.width = first.shape[:2]
        video.cctx.pix_fmt = "yuv420p"
        track = container.add_stream("aac", _SOUND_RATE, layout="mono") if sound else None
        for picture in chain([first], pictures):
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
            if sound and track:
                container.mux(track.encode(next(sound)))
        container.mux(video.encode())
        if track:
            container.mux(track.encode(None))


def _write_gif(path: Path, pictures: Iterator[Picture]) -> None:
    first = next(pictures)
    colours = _gif_colours(first)
    opening, *rest = (
        Image.fromarray(picture).quantize(palette=colours, dither=Image.Dither.NONE)
        for picture in chain([first], pictures)
    )
    opening.save(
        path,
        "GIF",
        save_all=True,
        append_images=rest,
        duration=1000 / FILM_RATE,
        loop=0,
        optimize=False,
    )


def _gif_colours(first: Picture) -> Image.Image:
    """Return the first picture's colours, and those that contact or a loss may bring later."""
    named = {*palette.ON_PAPER, *palette.ON_SCAN, *palette.TISSUES.values()}
    later = [level for colour in sorted(named) for level in palette.rgb(colour)]
    later += np.linspace(0, 255, _GIF_GREYS).astype(int).repeat(3).tolist()
    colours = Image.fromarray(first).quantize(256 - len(later) // 3)
    colours.putpalette((later + (colours.getpalette() or []))[: 3 * 256])
    return colours
