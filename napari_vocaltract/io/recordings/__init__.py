"""EMA and microbeam recordings: read as written, then arranged by a session's setup."""

from napari_vocaltract.io.recordings.correction import with_bite_plane, with_head_correction
from napari_vocaltract.io.recordings.formats import is_recording, read_sensors
from napari_vocaltract.io.recordings.inference import infer_setup
from napari_vocaltract.io.recordings.palates import palate_beside, read_palate
from napari_vocaltract.io.recordings.reading import read_recording
from napari_vocaltract.io.recordings.sensors import Sensors
from napari_vocaltract.io.recordings.setup import BitePlane, Setup, arrange

__all__ = [
    "BitePlane",
    "Sensors",
    "Setup",
    "arrange",
    "infer_setup",
    "is_recording",
    "palate_beside",
    "read_palate",
    "read_recording",
    "read_sensors",
    "with_bite_plane",
    "with_head_correction",
]
