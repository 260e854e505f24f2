"""What lies under the picture: sound, labels, frames and traces on one time axis."""

from napari_vocaltract.gui.timeline.bar import Timeline

__all__ = ["Timeline"]
