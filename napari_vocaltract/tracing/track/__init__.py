"""Trace every picture of a scan from a few traced ones."""

from napari_vocaltract.tracing.track.keys import Key
from napari_vocaltract.tracing.track.suggest import suggest_frames
from napari_vocaltract.tracing.track.tracker import Tracked, Tracker

__all__ = ["Key", "Tracked", "Tracker", "suggest_frames"]
