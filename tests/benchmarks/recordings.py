"""Time reading EMA recordings: python -m tests.benchmarks.recordings"""

import tempfile
import time
from pathlib import Path

from napari_vocaltract.io import recordings as r
from tests.io.recordings import writers as w

MINUTES = {"AG500": 60, "AG501": 60, "MOCHA": 60, "mngu0": 60, "SSFF": 60, "MVIEW": 60}
MINUTES |= {"NDI new": 2, "XRMB": 10, "coil table": 10}


def timed(title, work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    print(f"{title:50} {time.perf_counter() - start:6.2f} s", flush=True)


def main():
    for name, minutes in MINUTES.items():
        kind = w.FORMATS[name]
        count = round(minutes * 60 * kind.rate)
        coils = w.speech(count) | (w.still(w.SKULL, count) if name.startswith("AG") else {})
        with tempfile.TemporaryDirectory() as folder:
            path = kind.write(Path(folder) / "take.ema", coils)
            timed(f"Read {minutes} min of {name} at {kind.rate:.0f} Hz", r.read_recording, path)
            if name == "AG501":
                sensors = r.read_sensors(path)
                setup = r.with_head_correction(r.infer_setup(sensors), sensors)
                timed("  arrange it with head correction", r.arrange, sensors, setup)


if __name__ == "__main__":
    main()
