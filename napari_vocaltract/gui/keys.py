"""The keys that work on every page."""

from functools import partial

from napari_vocaltract.gui.header import Header
from napari_vocaltract.gui.steps.step import Desk, Key


def common_keys(desk: Desk, header: Header) -> dict[str, Key]:
    workspace, details = desk.workspace, desk.timeline.details
    return {
        "Control-Z": Key("undo", header.undo.click),
        "Control-Shift-Z": Key("redo", header.redo.click),
        "Left": Key("previous frame or scan", partial(workspace.step_frame, -1)),
        "Right": Key("next frame or scan", partial(workspace.step_frame, 1)),
        "Shift-Left": Key("previous traced frame", partial(workspace.step_traced, -1)),
        "Shift-Right": Key("next traced frame", partial(workspace.step_traced, 1)),
        "PageUp": Key("previous scan", partial(workspace.step_scan, -1)),
        "PageDown": Key("next scan", partial(workspace.step_scan, 1)),
        "T": Key("zoom to the tracings", desk.zoom_to_tract),
        "K": Key("play or pause", desk.timeline.toggle),
        "J": Key("next token with the timeline's labels", partial(details.jump, 1)),
        "Shift-J": Key("previous such token", partial(details.jump, -1)),
        "W": Key("zoom the timeline to the selection", details.zoom_to_selection),
        "Shift-W": Key("show the whole timeline", partial(details.view.show_span, None)),
    }
