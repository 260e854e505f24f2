"""A user at a real window, who has only the mouse and the keys."""

import numpy as np
from qtpy.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from qtpy.QtGui import QDragEnterEvent, QDropEvent, QMouseEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QPushButton

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier
CONTROL = Qt.KeyboardModifier.ControlModifier


class User:
    def __init__(self, viewer, panel):
        self.viewer, self.panel = viewer, panel
        self.window = panel.window()
        self.window.resize(1366, 768)
        self.window.activateWindow()
        QTest.qWaitForWindowActive(self.window)
        self.wait(100)

    def wait(self, milliseconds=1):
        while self.panel.canvas.stage.waiting:
            QTest.qWait(1)
        QTest.qWait(milliseconds)

    def wait_until(self, condition):
        for _ in range(2000):
            if condition():
                return
            self.wait(10)
        raise AssertionError("it never happened")

    def close(self):
        if self.window:
            self.panel.timeline.stop()
            self.panel.workspace.close()
            self.viewer.close()
            self.window = None

    def on_screen(self, pixel):
        camera, surface = self.viewer.scene.camera, self.panel.surface
        offset = (self.panel.canvas.to_world(np.asarray(pixel)) - camera.center[-2:]) * camera.zoom
        return QPoint(
            round(surface.width() / 2 + offset[1]), round(surface.height() / 2 + offset[0])
        )

    def click(self, pixel, button=LEFT, modifier=PLAIN):
        self.hover(pixel)
        QTest.mouseClick(self.panel.surface, button, modifier, self.on_screen(pixel))
        self.wait()

    def hover(self, pixel, held=Qt.MouseButton.NoButton, modifier=PLAIN):
        place = QPointF(self.on_screen(pixel))
        kind, no_button = QMouseEvent.Type.MouseMove, Qt.MouseButton.NoButton
        event = QMouseEvent(kind, place, place, no_button, held, modifier)
        self.wait(12)  # vispy drops moves that come within 10 ms of each other.
        QApplication.sendEvent(self.panel.surface, event)

    def drag(self, start, end, modifier=PLAIN, midway=None):
        self.hover(start)
        QTest.mousePress(self.panel.surface, LEFT, modifier, self.on_screen(start))
        for pixel in np.linspace(start, end, 4)[1:]:
            self.hover(pixel, LEFT, modifier)
            self.wait(25)  # napari throttles moves.
        if midway:
            midway()
        QTest.mouseRelease(self.panel.surface, LEFT, modifier, self.on_screen(end))
        self.wait()

    def key(self, name, modifier=PLAIN):
        target = QApplication.focusWidget() or self.window
        QTest.keyClick(target, getattr(Qt.Key, f"Key_{name}"), modifier)
        self.wait()

    def type_into(self, box, text):
        self.window.activateWindow()  # With no window manager, a dialog keeps the focus.
        QTest.qWaitForWindowActive(self.window)
        QTest.mouseClick(box.lineEdit(), LEFT)
        box.setFocus()
        self.wait_until(box.lineEdit().selectedText)
        QTest.keyClicks(box, text)
        self.key("Return")

    def write_in(self, line, text):
        self.window.activateWindow()
        QTest.qWaitForWindowActive(self.window)
        QTest.mouseClick(line, LEFT)
        line.selectAll()
        QTest.keyClicks(line, text)
        QTest.keyClick(line, Qt.Key.Key_Return)
        self.wait(5)

    def press(self, control):
        """Click a control, or the visible button with this text."""
        if isinstance(control, str):
            buttons = self.panel.findChildren(QPushButton)
            (control,) = [each for each in buttons if each.text() == control and each.isVisible()]
        assert control.isVisible()
        assert control.isEnabled()
        QTest.mouseClick(control, LEFT, PLAIN, QPoint(8, control.height() // 2))
        self.wait()

    def pick(self, choice, text):
        self.press(choice)
        view = choice.view()
        view.setCurrentIndex(view.model().index(choice.findText(text), 0))
        QTest.keyClick(view, Qt.Key.Key_Return)
        self.wait()
        assert choice.currentText() == text

    def tab(self, step):
        self.press(self.panel.tabs.buttons[step])

    def row(self, table, text):
        (item,) = [i for i in table.findItems(text, Qt.MatchFlag.MatchExactly) if i.column() == 0]
        table.scrollToItem(item)
        QTest.mouseClick(table.viewport(), LEFT, PLAIN, table.visualItemRect(item).center())
        self.wait()

    def choose_structure(self, name):
        checklist = self.panel.trace.checklist
        item = checklist.item(list(self.panel.trace.editor.structures).index(name))
        checklist.scrollToItem(item)
        QTest.mouseClick(checklist.viewport(), LEFT, PLAIN, checklist.visualItemRect(item).center())
        self.wait()

    def when_asked(self, answer):
        """Call `answer` with the next dialog that opens. It has to close the dialog."""

        def look():
            dialog = QApplication.activeModalWidget()
            if dialog is None or dialog is self.panel.waiter.dialog:
                QTimer.singleShot(10, look)
                return
            self.wait(150)  # Qt takes 100 ms to notice that a closed dialog has left no focus.
            dialog.activateWindow()
            QTest.qWaitForWindowActive(dialog)
            try:
                answer(dialog)
            finally:
                if dialog.isVisible():
                    dialog.reject()
                self.window.activateWindow()

        QTimer.singleShot(0, look)

    def drop(self, *paths):
        data, copy = QMimeData(), Qt.DropAction.CopyAction
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        target = self.panel.surface
        QApplication.sendEvent(target, QDragEnterEvent(QPointF(9, 9), copy, data, LEFT, PLAIN))
        QApplication.sendEvent(target, QDropEvent(QPointF(9, 9), copy, data, LEFT, PLAIN))

    def screenshot(self, path):
        self.wait(150)
        self.window.grab().save(str(path))
