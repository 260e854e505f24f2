"""Small synthetic files in other programs' layouts. All hold TONGUE, tip first."""

import json
import zipfile

import numpy as np
from roifile import ImagejRoi
from scipy.io import savemat

ANGLES = np.linspace(1.1, -1.1, 42).round(4)
RADII = (60 + 5 * np.cos(3 * ANGLES)).round(4)
FAN = np.column_stack([RADII * np.sin(ANGLES), RADII * np.cos(ANGLES)]).round(4)
TONGUE = np.column_stack([np.linspace(200, 50, 11), 60 + (np.arange(11) - 5.0) ** 2])
PARTS = [
    "vallecula",
    *(f"tongue{p}{n}" for p in ("Root", "Body", "Dorsum", "Blade", "Tip") for n in (1, 2)),
]
CLIENT, DATE = "Doe, Jane", "29/11/2016 15:11:03"


def text(path, rows, separator="\t"):
    path.write_text("".join(separator.join(map(str, row)) + "\r\n" for row in rows), newline="")
    return path


def aaa_bare(path):
    ragged = ["*"] * 4 + list(FAN[2:].ravel())
    return text(
        path,
        [
            [CLIENT, 1.25, DATE, 'say "pa', "closure", 7.5, *FAN.ravel()],
            [CLIENT, 1.5, DATE, 'say "pa', "", 7.5, *ragged],
            [CLIENT, 0.5, "29/11/2016 15:12:00", 'say "pa', "burst", 7.5, *FAN.ravel()],
        ],
    )


def aaa_headed(path):
    header = ["Client family name", "Date Time of recording", "Time of sample in recording"]
    for name, count in (("DLC_Tongue", 11), ("DLC_HyoidMandible", 2), ("Roof", 2)):
        header += [f"{axis}{n} {name}" for n in range(count) for axis in "XY"]
    row = [CLIENT, DATE, 0.5, *TONGUE[::-1].ravel(), 1, 2, 3, 4, 5, 6, 7, 8]
    return text(path, [header, row])


def aaa_polar(path):
    blocks = ("Number of points", "R mm values", "Angle values", "Confidence values")
    header = ["Client Surname, given names", "Time of sample in recording", "Prompt"]
    header += [f'{block} of spline "Tongue"' for block in blocks]
    rows = [[CLIENT, time, "gap", 42, *RADII, *ANGLES, *[51] * 41, 255] for time in (0.5, 0.6)]
    return text(path, [header, rows[0], [CLIENT, 0.55, "gap", "", "", "", ""], rows[1]])


def edgetrak(path):
    return text(path, np.hstack([TONGUE[::-1], TONGUE[::-1] + 1]), "   ")


def getcontours_mat(path, compressed=False):
    records = np.zeros(3, [(name, object) for name in ("XY", "ANCHORS", "FRAME", "NOTE", "TIME")])
    records[0] = (TONGUE[::-1] + 1, TONGUE[::5] + 1, 8, "burst", 0.25)
    records[1] = (np.empty((0, 0)), np.empty((0, 0)), 9, "", 0.3)
    records[2] = (TONGUE + 1, TONGUE[::5] + 1, 3, "", 0.1)
    savemat(path, {"any_name": records}, appendmat=False, do_compression=compressed)
    return path


def getcontours_tsv(path):
    rows = [[8, 0.25, "burst", n, x + 1, y + 1, x / 2, y / 2] for n, (x, y) in enumerate(TONGUE, 1)]
    return text(path, [["FRAME", "TIME", "NOTE", "POINT", "X", "Y", "mmX", "mmY"], *rows])


def dlc_labels(path, separator=","):
    parts = [*PARTS, "hyoid"]
    header = [
        ["scorer", *["A"] * 24],
        ["bodyparts", *np.repeat(parts, 2)],
        ["coords", *"xy" * 12],
    ]
    rows = [
        ["labeled-data\\film\\img025.png", *TONGUE[::-1].ravel(), 5, 6],
        ["labeled-data\\film\\img058.png", *TONGUE[::-1].ravel(), "", ""],
    ]
    return text(path, header + rows, separator)


def dlc_predictions(path):
    header = [
        ["scorer", *["net"] * 33],
        ["individuals", *["speaker"] * 33],
        ["bodyparts", *np.repeat(PARTS, 3)],
        ["coords", *["x", "y", "likelihood"] * 11],
    ]
    values = np.column_stack([TONGUE, np.linspace(0, 1, 11)])[::-1].ravel()
    return text(path, [*header, [4, *values], [5, *values]], ",")


def ultratrace(path, recordings=("one",)):
    clicked = TONGUE[[10, 8, 6, 4, 2, 0, 1, 3, 5, 7, 9]] / [400, 200]
    frames = {"1": [], "7": [{"x": x, "y": y} for x, y in clicked]}
    traces = {"tongue": {"color": "red", "files": dict.fromkeys(recordings, frames)}}
    path.write_text(json.dumps({"defaultTraceName": "tongue", "traces": traces}, indent=1))
    return path


def imagej(path):
    curves = {"tongue": TONGUE[::-1], "upper-lip": TONGUE[:3] + 90, "c1": TONGUE[:4] - 30}
    with zipfile.ZipFile(path, "w") as archive:
        for name, points in curves.items():
            roi = ImagejRoi.frompoints(points + 0.5, name=name)
            archive.writestr(f"S16_F0952_{name}.roi", roi.tobytes())
    return path


WRITERS = [
    aaa_bare,
    aaa_headed,
    aaa_polar,
    edgetrak,
    getcontours_mat,
    getcontours_tsv,
    dlc_labels,
    dlc_predictions,
    ultratrace,
    imagej,
]
