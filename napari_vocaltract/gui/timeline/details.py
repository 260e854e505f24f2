"""The lanes of one scan or recording, with the controls for its labels and its sound."""

from collections.abc import Callable
from functools import partial

import numpy as np
from qtpy.QtWidgets import QSizePolicy, QWidget

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.geometry.times import nearest_index
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.gui.controls import Controls
from napari_vocaltract.gui.layouts import boxed, column, row
from napari_vocaltract.gui.timeline import lanes
from napari_vocaltract.gui.timeline.content import Content, Trace
from napari_vocaltract.gui.timeline.listener import Listener
from napari_vocaltract.gui.timeline.view import LaneView
from napari_vocaltract.gui.workspace import Workspace
from napari_vocaltract.project.selection import EVERYTHING, Selection
from napari_vocaltract.project.tokens import MAX_OFFSET_SECONDS
from napari_vocaltract.wording import listed

_MOST_TIERS = 4


class Details(QWidget):
    def __init__(
        self, controls: Controls, workspace: Workspace, go: Callable[[float], None]
    ) -> None:
        super().__init__()
        self._workspace, self._go = workspace, go
        self.content: Content | None = None
        self._times: Floats = np.zeros(0)
        self._seconds = 0.0
        self._listener = Listener(self)
        self.view = view = LaneView(self._lanes)
        view.clicked.connect(lambda seconds: controls.run(partial(go, seconds)))
        view.zoomed.connect(self.redraw)
        workspace.selected.connect(self._show_selection)
        self._listener.heard.connect(view.redraw)
        zooms = [
            controls.button("all", "Show everything (Shift+W)", partial(view.show_span, None)),
            controls.button("in", "Zoom in", partial(view.zoom, 2)),
            controls.button("out", "Zoom out", partial(view.zoom, 0.5)),
            controls.button("sel", "Zoom to the selection (W)", self.zoom_to_selection),
        ]
        self.tier = controls.choice("The tier to look for labels in", self._choose)
        self.labels = controls.line(
            "Labels",
            "The labels to jump to, with spaces between them, or commas if they hold spaces",
            self._choose,
        )
        self.only = controls.check(
            "Only these", "Step, track, measure and export only within these labels", self._restrict
        )
        self.midpoints = controls.check(
            "Midpoints",
            "Step, track, measure and export only their middles",
            self._choose,
        )
        self._labelling = boxed(
            row(
                self.tier,
                self.labels,
                controls.button("◀", "The previous token (Shift+J)", partial(self.jump, -1)),
                controls.button("▶", "The next token (J)", partial(self.jump, 1)),
                self.only,
                self.midpoints,
            )
        )
        self.offset = controls.number(
            "Audio offset: moves the frames later against sound and labels. No file is changed.",
            self._nudge,
            (-1000 * MAX_OFFSET_SECONDS, 1000 * MAX_OFFSET_SECONDS),
            " ms",
            0,
            5,
        )
        self.offset.setFixedWidth(110)
        self.offset.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        to_all = controls.button(
            "To all",
            "Give its whole session this offset",
            lambda: self._nudge(self.offset.value(), True),
        )
        self.setLayout(column(view, row(*zooms, self._labelling, self.offset, to_all)))

    def follow(self, content: Content | None, times: Floats) -> None:
        """Show a scan or a recording. The view stays where it is if that is the same one."""
        afresh = content is not self.content
        self.content, self._times = content, times
        if afresh:
            self._listener.forget()
        if content is None:
            return
        self.offset.display(1000 * content.offset)
        self._show_selection()
        self._labelling.setEnabled(bool(content.tiers) or self._workspace.selection.restricts)
        end = max(float(times[-1]), content.audio.seconds if content.audio else 0)
        start = min(float(times[0]), 0) if content.audio else float(times[0])
        self.view.set_whole((start, max(end, start + 0.01)), afresh)
        self.redraw()

    def redraw(self) -> None:
        if self.content:
            self.view.redraw()
            self._listen()

    def plot(self, title: str, frames: np.ndarray, values: Floats) -> None:
        if self.content:
            self.content.trace = Trace(title, np.full(len(self._times), np.nan))
            self.content.trace.values[frames] = values
            self.redraw()

    def set_cursor(self, seconds: float) -> None:
        self._seconds = seconds
        self.view.set_cursor(seconds)

    def zoom_to_selection(self) -> None:
        if self.view.selection is None:
            raise VocalTractError(
                "drag in the timeline or click a label first, to select a stretch"
            )
        self.view.show_span(self.view.selection)

    def jump(self, direction: int) -> None:
        """Select the next or the previous token with one of the labels, and go to its middle."""
        wanted = self._typed()
        spans = self.content.spans(wanted)[::direction] if self.content else np.zeros((0, 2))
        selected = self.view.selection
        # The cursor is on the frame nearest to a token's middle, which may lie before it.
        here = sum(selected) / 2 if selected and self._is_near(selected) else self._seconds
        ahead = spans[(spans.mean(axis=1) - here) * direction > 0]
        if not len(ahead):
            what = listed(wanted.labels) or "token"
            raise VocalTractError(f"there is no {'later' if direction > 0 else 'earlier'} {what}")
        self.view.select(tuple(ahead[0].tolist()))
        self._go(float(ahead[0].mean()))

    def _show_selection(self) -> None:
        chosen, tiers = self._workspace.selection, self.content.tiers if self.content else {}
        self.tier.offer({"Any tier": None} | {n: n for n in filter(None, [*tiers, chosen.tier])})
        self.tier.choose(chosen.tier)
        self.midpoints.setChecked(chosen.midpoints)
        self.only.setChecked(
            bool(chosen.labels) or (self.only.isChecked() and not self.labels.text())
        )

    def _is_near(self, span: tuple[float, float]) -> bool:
        return bool(self._times[nearest_index(self._times, sum(span) / 2)] == self._seconds)

    def _typed(self) -> Selection:
        text = self.labels.text()
        known = self.content.labels if self.content else set()
        words = (
            [text.strip()] if text.strip() in known else text.split("," if "," in text else None)
        )
        labels = tuple(filter(None, map(str.strip, words)))
        return Selection(labels, self.tier.value, self.midpoints.isChecked())

    def _restrict(self, wanted: bool) -> None:
        self.midpoints.setChecked(wanted and self.midpoints.isChecked())
        self._choose()

    def _choose(self, _: object = None) -> None:
        typed = self._typed()
        labels = typed.labels if self.only.isChecked() or typed.midpoints else EVERYTHING.labels
        self.redraw()
        self._workspace.select(Selection(labels, typed.tier, typed.midpoints))
        if absent := [
            label for label in typed.labels if self.content and label not in self.content.labels
        ]:
            raise VocalTractError(f"no token here is labelled {listed(absent)}")

    def _nudge(self, milliseconds: float, whole_session: bool = False) -> None:
        if content := self.content:
            content.study.set_offset(content.entry, milliseconds / 1000, whole_session)

    def _lanes(self) -> list[lanes.Lane]:
        if (content := self.content) is None:
            return []
        made = (
            [lanes.waveform(self._listener.view), lanes.spectrogram(self._listener.view)]
            if content.audio
            else []
        )
        first = sorted(content.tiers, key=lambda name: name != self.tier.value)[:_MOST_TIERS]
        chosen = self._typed().labels if self.labels.text() else ()
        made += [lanes.labels(n, tier, chosen) for n, tier in content.tiers.items() if n in first]
        if content.quality:
            made.append(lanes.frames(content.quality, self._times))
        if content.trace:
            made.append(lanes.trace(content.trace.title, self._times, content.trace.values))
        return made

    def _listen(self) -> None:
        if self.content and self.content.audio:
            self._listener.ask(self.content.audio, *self.view.shown, self.view.axis.width)
