"""The line at the foot of the panel that says what came of the last action."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from napari_vocaltract.errors import CancelledError, FileError, VocalTractError
from napari_vocaltract.gui.layouts import capped
from napari_vocaltract.gui.widgets import note
from napari_vocaltract.io.drawing.palette import VERMILION
from napari_vocaltract.project.intake.opening import Opening
from napari_vocaltract.wording import counted


class Message:
    def __init__(self, on_fault: Callable[[], None]) -> None:
        self._label, self._on_fault = note(), on_fault
        self.area = capped(self._label)
        self.area.hide()

    def text(self) -> str:
        return self._label.text()

    def say(self, text: str, is_fault: bool = False) -> None:
        if text != self.text():
            self._label.setText(text)
            self.area.setVisible(bool(text))
            edge = VERMILION if is_fault else "gray"
            self._label.setStyleSheet(f"border-left: 3px solid {edge}; padding: 3px")

    def say_where_work_is_kept(self, opening: Opening) -> None:
        assert opening.project
        saved = "Every edit is saved at once in"
        if opening.project.store.read_only:
            saved = "This project is read-only, so nothing is saved in"
        count = len(opening.recordings)
        coils = f"With {counted(count, 'coil recording')}. " if count else ""
        self.say(f"{coils}{saved} {opening.project.path}")

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except CancelledError:
            self.say("Cancelled.")
        except VocalTractError as error:
            self._on_fault()
            text = str(error)
            self.say(text if isinstance(error, FileError) else text[:1].upper() + text[1:], True)
