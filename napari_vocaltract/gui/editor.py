"""Tracing with the mouse and the keys. It needs a viewer, but no window."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from psygnal import Signal

from napari_vocaltract.anatomy import STRUCTURES, Structure
from napari_vocaltract.choices import SnapMethod
from napari_vocaltract.geometry.curves import distances_to_curve, nearest_on_curve
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.gui.canvas import Canvas
from napari_vocaltract.gui.workspace import Workspace
from napari_vocaltract.project import editing
from napari_vocaltract.project.modelling.palate import stored_palate
from napari_vocaltract.project.tracing import State, Tracing
from napari_vocaltract.tracing.snap import force_field

Gesture = Generator[None]
"""napari resumes one at each move of the mouse, and once more on release."""
Reshape = Callable[[Floats], Mapping[str, Tracing]]

RIGHT_BUTTON = 2
_CLICK_SHARE_OF_REACH = 0.4
_ARROW_SPACING_MM = 2.5


class Editor:
    """Edits the tracings of the workspace's picture."""

    selected = Signal()

    def __init__(self, workspace: Workspace, canvas: Canvas) -> None:
        self._workspace, self._canvas = workspace, canvas
        self.structures: Mapping[str, Structure] = STRUCTURES
        self.tracings: Mapping[str, Tracing] = {}
        self.current = "tongue"
        self.method: SnapMethod = "guided"
        self.shows_field = False

    def reload(self) -> None:
        """Read the picture's tracings from the project, and draw them."""
        study = self._workspace.study
        self.structures, self.tracings = study.structures(), study.tracings(self._workspace.site)
        if self.current not in self.structures:
            self.current = "tongue"
        shown = self._visible()
        inferred = {name: tracing.inferred for name, tracing in shown.items()}
        self._canvas.show_shape(self._of_kind(shown, False), self._of_kind(shown, True), inferred)
        palate = stored_palate(study, self._workspace.shown())
        self._canvas.show_palate(
            *((palate.stretches(), palate.lower_bound) if palate else ([], False))
        )
        self._draw_handles({})
        self._draw_field()

    def select(self, name: str) -> None:
        self.current = name
        self._draw_handles({})
        self._draw_field()
        self.selected.emit()

    def select_next(self, step: int = 1, untraced: bool = False) -> None:
        names = list(self.structures)
        start = names.index(self.current)
        ahead = [names[(start + step * n) % len(names)] for n in range(1, len(names))]
        open_ones = [
            n for n in ahead if n not in self.tracings or self.tracings[n].state == "draft"
        ]
        self.select(next(iter(open_ones if untraced else ahead), self.current))

    def snap(self, everything: bool = False) -> None:
        snap = partial(editing.snap_tracings, self._workspace.study, self._workspace.site)
        if everything:
            self._workspace.wait("Snapping…", lambda progress: snap(None, self.method))
        else:
            snap([self.current], self.method)

    def finish_as_drawn(self) -> None:
        editing.finish_as_drawn(self._workspace.study, self._workspace.site, self.current)

    def clear(self) -> None:
        """Make the structure untraced or, if it is tracked, reject it so that it stays away."""
        old = self.tracings.get(self.current)
        if old and old.origin == "tracked":
            self._store(replace(old, state="rejected"), f"Reject {self.current}")
        else:
            self._store(None, f"Clear {self.current}")

    def discard_draft(self) -> None:
        if self._state() == "draft":
            self.clear()

    def remove_last_click(self) -> None:
        if self._state() == "draft":
            self._remove_point(len(self.tracings[self.current]) - 1)

    def toggle_not_visible(self) -> None:
        """Say that the structure cannot be seen here, or take that back. Its points are kept."""
        old = self.tracings.get(self.current, Tracing.through([]))
        if old.state != "not visible":
            self._store(replace(old, state="not visible"), f"Mark {self.current} not visible")
            return
        whole = len(old) >= (1 if self.structures[self.current].kind == "point" else 2)
        self._store(replace(old, state="traced") if whole else None, f"Mark {self.current} visible")

    def toggle_pin(self, place: Floats) -> None:
        """Pin or unpin the current structure's point at this place."""
        if self._state() and (index := self._handle_at(place)) is not None:
            pinned = self.tracings[self.current].pinned
            pinned[index] = not pinned[index]
            action = f"{'Pin' if pinned[index] else 'Unpin'} a point of {self.current}"
            self._store(self.tracings[self.current].with_pins(pinned), action)

    def unpin_all(self) -> None:
        if self._state():
            self._store(self.tracings[self.current].with_pins(False), f"Unpin {self.current}")

    def press(self, event: Any) -> Gesture:
        """Handle one press of a mouse button, up to its release."""
        place, state = self._canvas.pointer(event), self._state()
        kind = self.structures[self.current].kind
        if event.button == RIGHT_BUTTON:
            if (index := self._handle_at(place)) is not None:
                self._remove_point(index)
        elif "Shift" in event.modifiers:
            yield from self._drag(event, self._moving(place, *self._visible()), "Move all")
        elif "Control" in event.modifiers or "Meta" in event.modifiers:
            self.toggle_pin(place)
        elif state == "traced" or state == "not visible":
            yield from self._grab(event, place)
        elif kind != "curve":
            yield from self._place(event, place)
        elif (index := self._handle_at(place)) is not None:
            yield from self._drag_point(event, self.tracings[self.current], index, place)
        elif (yield from self._is_click(event)):
            draft = self.tracings[self.current] if state else Tracing.through([], state="draft")
            self._store(draft.with_point_added(len(draft), place), f"Click along {self.current}")

    def _grab(self, event: Any, place: Floats) -> Gesture:
        """Take hold of what is under the pointer: a labelled point, a handle, or a curve."""
        index = self._handle_at(place)
        name = self._structure_at(place, index)
        if name is None:
            return
        was_current = name == self.current
        if not was_current:
            self.select(name)
            index = self._handle_at(place)
        tracing, kind = self.tracings[name], self.structures[name].kind
        if kind == "template":
            reshape = self._turning(tracing, place) if index == 1 else self._moving(place, name)
            yield from self._drag(event, reshape, f"Move {name}")
        elif index is not None:
            yield from self._drag_point(event, tracing, index, place)
        elif was_current:
            (nearest,), (along,) = nearest_on_curve(tracing.points, place[None])
            index = min(int(along) + 1, len(tracing) - 1)
            added = tracing.with_point_added(index, nearest)
            yield from self._drag_point(event, added, index, place, {name: added})

    def _place(self, event: Any, place: Floats) -> Gesture:
        """Put down a labelled point or an incisor, which follows the pointer until release."""
        structure, scan = self.structures[self.current], self._workspace.shown()

        def placed(pointer: Floats) -> dict[str, Tracing]:
            if structure.kind == "point":
                return {structure.name: Tracing.through(pointer, pinned=True)}
            root = pointer if np.hypot(*(pointer - place)) > self._canvas.reach else None
            return {structure.name: editing.template(scan, structure, place, root)}

        yield from self._drag(event, placed, f"Place {structure.name}", placed(place))
        names = list(self.structures)
        following = names[(names.index(structure.name) + 1) % len(names)]
        if following not in self.tracings and self.structures[following].kind == structure.kind:
            self.select(following)

    def _drag_point(
        self,
        event: Any,
        tracing: Tracing,
        index: int,
        grabbed: Floats,
        on_click: Mapping[str, Tracing] | None = None,
    ) -> Gesture:
        name, offset = self.current, tracing.points[index] - grabbed
        if tracing.origin == "tracked" and len(tracing) > 2:
            tracing, index = editing.thinned(self._workspace.shown(), tracing, index)
        yield from self._drag(
            event,
            lambda pointer: {name: tracing.with_point_moved(index, pointer + offset)},
            f"{'Add' if on_click else 'Move'} a point of {name}",
            on_click,
        )

    def _drag(
        self,
        event: Any,
        reshape: Reshape,
        action: str,
        on_click: Mapping[str, Tracing] | None = None,
    ) -> Gesture:
        """Show `reshape` of the pointer while it moves, and store the last one as one edit."""
        site, changes, start = self._workspace.site, on_click, self._canvas.pointer(event)
        dragging = False
        with self._canvas.holding():
            yield
            while event.type == "mouse_move" and site == self._workspace.site:
                pointer = self._canvas.pointer(event)
                if dragging := dragging or self._has_left(start, pointer):
                    changes = reshape(pointer)
                    self._preview(changes)
                yield
        if changes:
            editing.change(self._workspace.study, site, changes, action)

    def _is_click(self, event: Any) -> Generator[None, None, bool]:
        """Wait for the release. A press that moves pans the picture, and is no click."""
        start = np.array(event.pos)
        yield
        while event.type == "mouse_move":
            yield
        return bool(np.hypot(*(event.pos - start)) < 5)

    def _has_left(self, start: Floats, pointer: Floats) -> bool:
        return bool(np.hypot(*(pointer - start)) > _CLICK_SHARE_OF_REACH * self._canvas.reach)

    def _moving(self, grabbed: Floats, *names: str) -> Reshape:
        held = {name: self.tracings[name] for name in names}
        return lambda pointer: {
            name: self._as_placed(name, tracing.points + pointer - grabbed, len(held) == 1)
            for name, tracing in held.items()
        }

    def _turning(self, tracing: Tracing, grabbed: Floats) -> Reshape:
        name, edge = self.current, tracing.points[len(tracing) // 2]

        def turned(pointer: Floats) -> dict[str, Tracing]:
            degrees = np.angle(complex(*(pointer - edge)) / complex(*(grabbed - edge)), deg=True)
            turn = Rigid.about(edge, float(degrees), np.zeros(2))
            return {name: self._as_placed(name, turn.apply(tracing.points), True)}

        return turned

    def _as_placed(self, name: str, points: Floats, pin: bool) -> Tracing:
        tracing = self.tracings[name].with_points(points)
        return tracing.with_pins(True) if pin and self.structures[name].kind != "curve" else tracing

    def _remove_point(self, index: int) -> None:
        tracing = self.tracings[self.current]
        fewest = 1 if tracing.state == "draft" else 2
        if self.structures[self.current].kind != "curve" or len(tracing) <= fewest:
            self.clear()
        else:
            self._store(tracing.without_point(index), f"Remove a point of {self.current}")

    def _store(self, tracing: Tracing | None, action: str) -> None:
        study, site = self._workspace.study, self._workspace.site
        if tracing is None:
            study.set_tracings(site, {self.current: None}, action)
        else:
            editing.change(study, site, {self.current: tracing}, action)

    def _state(self) -> State | None:
        """Return the current structure's state. A rejected one is there to be traced anew."""
        state = self.tracings[self.current].state if self.current in self.tracings else None
        return None if state == "rejected" else state

    def _visible(self, changes: Mapping[str, Tracing] | None = None) -> dict[str, Tracing]:
        tracings = {**self.tracings, **(changes or {})}
        return {name: t for name, t in tracings.items() if t.state in ("draft", "traced")}

    def _of_kind(self, tracings: Mapping[str, Tracing], points: bool) -> dict[str, Floats]:
        kinds = {name: self.structures[name].kind for name in tracings}
        return {
            name: t.points for name, t in tracings.items() if (kinds[name] == "point") == points
        }

    def _handles(self, tracings: Mapping[str, Tracing]) -> Tracing:
        """Return what can be grabbed of the current structure: an incisor's edge and root."""
        tracing = self._visible(tracings).get(self.current, Tracing.through([]))
        if len(tracing) and self.structures[self.current].kind == "template":
            return Tracing(tracing.records[[len(tracing) // 2, 0]])
        return tracing

    def _handle_at(self, place: Floats) -> int | None:
        gaps = np.hypot(*(self._handles({}).points - place).T)
        return int(gaps.argmin()) if len(gaps) and gaps.min() <= self._canvas.reach else None

    def _structure_at(self, place: Floats, handle: int | None) -> str | None:
        """Return the nearest labelled point or handle; else the current curve; else any curve."""
        shown, reach = editing.traced(self.tracings), self._canvas.reach
        gaps = {name: distances_to_curve(t.points, place[None])[0] for name, t in shown.items()}
        dots = {name: gaps[name] for name in self._of_kind(shown, True)}
        if handle is not None:
            dots[self.current] = np.hypot(*(self._handles({}).points[handle] - place))
        current = {name: gap for name, gap in gaps.items() if name == self.current}
        for candidates in (dots, current, gaps):
            if candidates and min(candidates.values()) <= reach:
                return min(candidates, key=candidates.__getitem__)
        return None

    def _preview(self, changes: Mapping[str, Tracing]) -> None:
        """Draw a drag. Points on a dragged curve catch up on release, which keeps moves quick."""
        if self.structures[self.current].kind == "point":
            changes = editing.with_points_on_contours(changes, self.tracings, self.structures)
        if curves := self._of_kind(changes, False):
            self._canvas.update_curves(curves)
        if self._of_kind(changes, True):
            self._canvas.show_points(self._of_kind(self._visible(changes), True))
        self._draw_handles(changes)

    def _draw_handles(self, tracings: Mapping[str, Tracing]) -> None:
        handles = self._handles(tracings)
        errors = handles.error_mm if handles.origin == "tracked" else None
        self._canvas.show_handles(handles.points, handles.pinned, errors)

    def _draw_field(self) -> None:
        scan = self._workspace.shown()
        if not (self.shows_field and scan.mm_per_pixel and scan.modality):
            self._canvas.field.hide()
            return
        handles = self._handles({})
        is_curve = self.structures[self.current].kind == "curve" and len(handles) > 1
        places, vectors = force_field(
            self._workspace.pictures(scan).frame(self._workspace.frame),
            mm_per_pixel=scan.mm_per_pixel,
            modality=scan.modality,
            near=handles.points if is_curve and self.method == "guided" else None,
            structure=self.current,
            spacing_mm=_ARROW_SPACING_MM,
        )
        self._canvas.show_arrows(places, vectors * _ARROW_SPACING_MM / scan.mm_per_pixel)
