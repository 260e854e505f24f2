"""Which sensor is which coil, and which way the axes point."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np
from qtpy.QtWidgets import QAbstractItemView, QFileDialog, QWidget

from napari_vocaltract.anatomy import standard_name
from napari_vocaltract.choices import Axis
from napari_vocaltract.gui.dialogs.preview import Preview
from napari_vocaltract.gui.layouts import column, form, row
from napari_vocaltract.gui.widgets import Table, note
from napari_vocaltract.io.coil_options import CoilOptions
from napari_vocaltract.io.drawing.palette import colour_of
from napari_vocaltract.io.recordings import Sensors, Setup, arrange, read_sensors, with_bite_plane

_DOTS_A_COIL = 500
_NAME_COLUMN, _ROLE_COLUMN = 1, 2
_UNITS = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "0.1 mm": 0.1, "0.01 mm": 0.01, "µm": 0.001}


class CoilPreview(Preview):
    """Shows a recording as it would be read. Whatever the user has not set is inferred afresh."""

    def __init__(self, parent: QWidget, sensors: Sensors, setup: Setup | None = None) -> None:
        super().__init__(parent, f"{sensors.path.name} ({sensors.format})")
        self._sensors, self.setup = sensors, setup
        self._options = CoilOptions()
        self._names: dict[str, str] = {}
        self._bite_file: Sensors | None = None
        self._bite = setup.bite_plane if setup else None
        if setup:
            self._names = dict(setup.coils)
            self._set(front=setup.front, up=setup.up, mm_per_unit=setup.mm_per_unit)
            self._set(references=setup.references or None)
        controls, axes = self.controls, {axis: axis for axis in get_args(Axis)}
        self.table = Table(
            ["In the file", "Coil", "Role"], "Type a coil's name; clear it to omit it"
        )
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.AllEditTriggers)
        self.table.cellChanged.connect(lambda at, _: self.run(partial(self._rename, at)))
        self.front = controls.choice(
            "The file's axis towards the lips", partial(self._set_axis, "front"), axes
        )
        self.up = controls.choice(
            "The file's axis that points up", partial(self._set_axis, "up"), axes
        )
        self.unit = controls.choice(
            "The unit of the file's numbers", lambda unit: self._set(mm_per_unit=unit), _UNITS
        )
        self.head = controls.check(
            "Correct head movement",
            "For uncorrected recordings: hold the reference coils still",
            lambda on: self._set(correct_head=on, references=None),
        )
        self.bite = controls.check(
            "Bite plane…", "Rotate to the plane of a bite-plate recording", self._choose_bite_plane
        )
        self.alone = controls.check(
            "Only this recording", "Give it a session, and a placement, of its own", lambda _: None
        )
        self.alone.setVisible(setup is not None)
        views = 2 if sensors.dimensions == 3 else 1
        self._views = self.figure.subplots(views, squeeze=False, height_ratios=[3, 2][:views])[:, 0]
        self.lay_out(
            column(
                note("The lips should be on the left, and T1 nearest the tip of the tongue."),
                self.table,
                form(("Front, up", row(self.front, self.up)), ("Unit", self.unit)),
                row(self.head, self.bite),
                self.alone,
            )
        )

    def refresh(self) -> list[str]:
        try:
            self.setup = self._new_setup()
            self._names = {sensor: self.setup.coils[sensor] for sensor in self._names}
        finally:
            self._show_controls()
        recording = arrange(self._sensors, self.setup).thinned(_DOTS_A_COIL)
        for at, sensor in enumerate(self._sensors.positions):
            if coil := self.setup.coils.get(sensor):
                self.table.set_text(at, _ROLE_COLUMN, recording.role(coil))
        heights = {coil: positions[:, 1] for coil, positions in recording.coils.items()}
        views = (
            ("From the side", "Up (mm)", heights),
            ("From above", "Right (mm)", recording.lateral),
        )
        for axes, (title, label, values) in zip(self._views, views, strict=False):
            axes.clear()
            for coil, y in values.items():
                x = recording.coils[coil][:, 0]
                if (seen := ~np.isnan(x + y)).any():
                    axes.scatter(x, y, s=3, color=colour_of(coil))
                    centre = x[seen].mean(), y[seen].mean()
                    axes.annotate(coil, centre, weight="bold", parse_math=False)
            axes.set(title=title, xlabel="Forward (mm)", ylabel=label)
            axes.set_aspect("equal", "datalim")
            axes.xaxis.set_inverted(True)
        return list(self.setup.doubts)

    def _new_setup(self) -> Setup:
        setup = replace(self._options, coils=self._names or None).setup_for(self._sensors)
        if self._bite_file:
            return with_bite_plane(setup, self._bite_file)
        return replace(setup, bite_plane=self._bite)

    def _show_controls(self) -> None:
        setup, options = self.setup, self._options
        names = {**(setup.coils if setup else {}), **self._names}
        rows = [(sensor, names.get(sensor, ""), "") for sensor in self._sensors.positions]
        self.table.fill(rows, editable=_NAME_COLUMN)
        self.front.choose(options.front or (setup and setup.front))
        self.up.choose(options.up or (setup and setup.up))
        self.unit.choose(options.mm_per_unit or (setup and setup.mm_per_unit))
        self.head.setChecked(bool(options.correct_head or options.references))
        self.bite.setChecked(bool(self._bite or self._bite_file))

    def _set(self, **changes: Any) -> None:
        self._options = replace(self._options, **changes)

    def _set_axis(self, which: str, axis: Axis) -> None:
        other = "up" if which == "front" else "front"
        kept = getattr(self._options, other)
        self._set(**{which: axis, other: kept if kept and kept[1] != axis[1] else None})

    def _rename(self, at: int) -> None:
        sensor = list(self._sensors.positions)[at]
        name = standard_name(self.table.model().index(at, _NAME_COLUMN).data() or "")
        # Taking another sensor's name leaves that sensor to be named afresh.
        self._names = {s: n for s, n in self._names.items() if n != name or not n} | {sensor: name}

    def _choose_bite_plane(self, wanted: bool) -> None:
        self._bite = self._bite_file = None
        folder = str(self._sensors.path.parent)
        if wanted and (
            name := QFileDialog.getOpenFileName(self, "Bite-plate recording", folder)[0]
        ):
            self._bite_file = read_sensors(Path(name), rate=1)  # Only its places matter.
