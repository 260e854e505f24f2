"""Track the other pictures from the traced ones, and review the result."""

from functools import partial
from typing import Any

import numpy as np
from qtpy.QtWidgets import QProgressBar

from napari_vocaltract.errors import VocalTractError
from napari_vocaltract.gui.background import BackgroundRun
from napari_vocaltract.gui.editor import Gesture
from napari_vocaltract.gui.layouts import boxed, column, form, row
from napari_vocaltract.gui.steps.step import Desk, Key, Step
from napari_vocaltract.gui.steps.trace import TraceStep
from napari_vocaltract.gui.widgets import note
from napari_vocaltract.project.modelling.palate import build_palate
from napari_vocaltract.project.tracking import review
from napari_vocaltract.project.tracking.runs import TrackingRun
from napari_vocaltract.wording import counted, listed

_SUGGESTED = 5


class TrackStep(Step):
    """The picture is edited here as on the Trace page, with the same mouse and keys."""

    title = "Track"
    tip = "Trace the other frames from a few"
    gestures = TraceStep.gestures

    def __init__(self, desk: Desk, trace: TraceStep) -> None:
        super().__init__(desk)
        self._trace, self.editor = trace, trace.editor
        self.background: BackgroundRun | None = None
        self._quality: review.Quality | None = None
        self._suggested: list[int] = []
        self._visited: list[int] = []
        controls, button = self.controls, self.controls.button
        self.start = button("Track", "Trace the rest from what is traced (R)", self._toggle)
        self.all_scans = controls.check(
            "All scans",
            "Track this speaker's other scans too, from the frames traced on any like them",
            lambda _: None,
        )
        self._progress = QProgressBar()
        self._progress.hide()
        self.structure = controls.choice("The structure to correct", self.editor.select)
        self.editor.selected.connect(lambda: self.structure.choose(self.editor.current))
        self._here = note()
        self.stretch = [
            controls.number(tip, lambda _: None, (0, 0), decimals=0, step=1)
            for tip in ("The first frame; [ takes the one on show", "The last frame; ] likewise")
        ]
        hide, show = (partial(self._mark, hidden) for hidden in (True, False))
        self._film = boxed(
            column(
                form(("Frames", row(*self.stretch))),
                row(
                    button("Not visible", "The structure cannot be seen in these frames", hide),
                    button("Visible again", "Let tracking fill these frames again", show),
                ),
                row(
                    button(
                        "Palate from swallow", "These frames are a swallow", self._swallow_palate
                    ),
                    button(
                        "From session", "A lower bound, from all the speech", self._session_palate
                    ),
                ),
            )
        )
        self.setLayout(
            column(
                button("Suggest frames to trace", "Typical and varied ones (G)", self._suggest),
                row(self.start, self.all_scans),
                self._progress,
                row(
                    button(
                        "Most doubtful", "Go to the least sure picture (D)", self._next_doubtful
                    ),
                    button("Accept", "This picture is right; learn from it (Q)", self._accept),
                ),
                form(("Structure", self.structure)),
                self._here,
                self._film,
                None,
            )
        )
        desk.timeline.strip.clicked.connect(lambda index: controls.run(partial(self._go_to, index)))
        self.workspace.leaving.connect(self._stop)

    @property
    def quality(self) -> review.Quality:
        assert self._quality
        return self._quality

    def obstacle(self) -> str | None:
        return self._trace.obstacle()

    def advice(self) -> str:
        if self.background:
            return "Tracking. You can look at frames and correct them meanwhile."
        traced = int(self.quality.by_hand.sum()) if self._quality else 0
        if not traced:
            return "Press G for a frame to trace. Five are enough to track the rest."
        errors = self.quality.error_mm[~np.isnan(self.quality.error_mm)]
        if not len(errors):
            if traced < min(_SUGGESTED, len(self.quality.reel)):
                return (
                    f"{traced} of {_SUGGESTED} traced. G goes to the next, and R tracks the rest."
                )
            return f"{counted(traced, 'picture')} traced. Press Track to fill any others."
        onward = "Measure" if self.workspace.shown().modality == "ultrasound" else "Model"
        return (
            f"Expected errors reach {errors.max():.1f} mm. D shows the worst; or go on to {onward}."
        )

    def is_done(self) -> bool:
        tracked = self._quality is not None and not np.isnan(self._quality.error_mm).all()
        return (
            tracked
            and self.workspace.project is not None
            and self.quality.study is self.workspace.study
        )

    def leave(self) -> None:
        self._trace.leave()

    def refresh(self) -> None:
        earlier, self._quality = self._quality, self.workspace.quality(self.workspace.shown())
        reel = self.quality.reel
        if earlier is not self._quality:
            self._suggested, self._visited = [], []
            for box, frame in zip(self.stretch, (0, len(reel) - 1), strict=True):
                box.setMaximum(len(reel) - 1)
                box.display(frame)
        self.desk.timeline.strip.show_quality(self.quality, self._suggested)
        self._film.setVisible(reel.is_film)
        self.all_scans.setVisible(reel.is_film)
        self._show_picture()

    def moved(self) -> None:
        if self._quality and self.workspace.scan in self.quality.reel.scans:
            self._show_picture()
        else:
            self.refresh()

    def keys(self) -> dict[str, Key]:
        first, last = (partial(self._take_frame, box) for box in self.stretch)
        return {
            "R": Key("track, or stop", self._toggle),
            "D": Key("most doubtful picture", self._next_doubtful),
            "Q": Key("accept this picture", self._accept),
            "G": Key("next suggested picture", self._next_suggested),
            "[": Key("the stretch starts here", first),
            "]": Key("the stretch ends here", last),
            **self._trace.keys(),
        }

    def press(self, event: Any) -> Gesture:
        return self._trace.press(event)

    def _show_picture(self) -> None:
        reel, timeline = self.quality.reel, self.desk.timeline
        if reel.is_film:
            self.show_scan()
        else:
            self.show_site(self.workspace.site, self.workspace.shown().mm_per_pixel)
            timeline.count_through(len(reel), "scan", self._go_to, [s.label for s in reel.scans])
            timeline.display(reel.index(self.workspace.site))
        self.editor.reload()
        self.structure.offer((s.title, name) for name, s in self.editor.structures.items())
        self.structure.choose(self.editor.current)
        index = reel.index(self.workspace.site)
        error, by_hand = self.quality.error_mm[index], self.quality.by_hand[index]
        facts = ["Traced by hand."] * bool(by_hand)
        if not np.isnan(error):
            facts += [f"Tracked, to about {error:.1f} mm. Whiskers show the expected error."]
        self._here.setText(" ".join(facts))

    def _go_to(self, index: int) -> None:
        self.workspace.go_to(*self.quality.reel.picture(index))

    def _toggle(self) -> None:
        if self.background:
            self._stop()
            self.desk.say("Stopped. What is done is kept, and Track takes up the rest.")
        elif not self._start():
            what = "frame of the chosen tokens" if self.workspace.selection.restricts else "picture"
            self.desk.say(f"No {what} is left to track from the tracings as they are now.")

    def _start(self) -> bool:
        study, scans = self.workspace.study, self.quality.reel.scans
        if self.quality.reel.is_film and self.all_scans.isChecked():
            scans += tuple(each for each in self.workspace.scans if each not in scans)
        wait = partial(self.workspace.wait, "Finding what is left to track…")
        run = wait(lambda progress: TrackingRun(study, scans, self.workspace.selection))
        if run.jobs and not (self.background and self.background.run.continues_as(run)):
            self._stop()
            wait(lambda progress: run.check_files())
            self.background = BackgroundRun(self, run, self._poll)
            self._show_progress()
        return bool(run.jobs)

    def _stop(self) -> None:
        if self.background:
            self.background.stop()
            self.background.deleteLater()
        self.background = None
        self._show_progress()

    def _poll(self) -> None:
        # Not in the middle of a drag, or of slow work such as an import.
        is_free = not (self.canvas.is_held or self.workspace.is_busy)
        if self.background and self.background.has_result and is_free:
            self.controls.carry_on(partial(self._store_result, self.background))

    def _store_result(self, background: BackgroundRun) -> None:
        try:
            if result := background.take():
                with self.workspace.touching(result[1].frames):
                    background.run.store(*result)
        except BaseException:
            background.stop()
            raise
        finally:
            if background.finished:
                self._stop()
                self.workspace.changed.emit()
                failures = background.run.failures
                if notes := ["Not tracked:"] * bool(failures) + failures + background.run.notes():
                    self.desk.say(" ".join(notes))
            self._show_progress()

    def _show_progress(self) -> None:
        self.start.setText("Stop" if self.background else "Track")
        self._progress.setVisible(self.background is not None)
        if self.background:
            self._progress.setMaximum(self.background.run.total)
            self._progress.setValue(self.background.run.done)

    def _next_doubtful(self) -> None:
        doubtful = self.quality.most_doubtful(seen=self._visited)
        if not doubtful:
            raise VocalTractError("no picture is left that is only tracked")
        self._visited += doubtful
        self._go_to(doubtful[0])
        tracings = self.editor.tracings

        def doubt(name: str) -> tuple[bool, bool, float]:
            error = float(tracings[name].error_mm.sum()) / max(len(tracings[name]), 1)
            return tracings[name].state == "draft", len(tracings[name]) > 1 and error > 0, error

        self.editor.select(max(tracings, key=doubt))
        self._start()

    def _accept(self) -> None:
        review.accept(self.workspace.study, self.workspace.site)

    def _suggest(self) -> None:
        suggest = partial(self.quality.suggest, _SUGGESTED)
        self._suggested = self.workspace.wait("Comparing pictures…", suggest)
        self.desk.timeline.strip.show_quality(self.quality, self._suggested)
        if not self._suggested:
            raise VocalTractError("every picture is traced already")
        self._go_to(self._suggested[0])
        reel = self.quality.reel
        names = listed(
            map(str, self._suggested) if reel.is_film else review.titles(reel, self._suggested)
        )
        names = "frames " * reel.is_film + names
        self.desk.say(f"Trace {names}. G goes to the next.")

    def _next_suggested(self) -> None:
        left = [index for index in self._suggested if not self.quality.by_hand[index]]
        here = self.quality.reel.index(self.workspace.site)
        if left:
            self._go_to(next((index for index in left if index > here), left[0]))
        else:
            self._suggest()

    def _take_frame(self, box: Any) -> None:
        box.display(self.workspace.frame)

    def _frames(self) -> range:
        first, last = sorted(int(box.value()) for box in self.stretch)
        return range(first, last + 1)

    def _mark(self, hidden: bool) -> None:
        stretch = self.workspace.study, self.workspace.shown(), self._frames()
        mark = partial(review.mark_not_visible, *stretch, self.editor.current, hidden)
        self.workspace.wait("Marking the frames…", mark)

    def _swallow_palate(self) -> None:
        self._build_palate(self._frames())

    def _build_palate(self, swallow: range | None) -> None:
        build = partial(build_palate, self.workspace.study, self.workspace.shown(), swallow)
        self.workspace.wait("Building the palate…", build)

    def _session_palate(self) -> None:
        self._build_palate(None)
        self.desk.say("This palate is a lower bound, so it is dashed. Untouched parts are blank.")
