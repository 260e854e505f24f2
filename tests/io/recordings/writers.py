"""A synthetic speaker, and a writer for each format. Positions are front, up and right in mm."""

from dataclasses import dataclass

import numpy as np
from scipy.io import savemat

PLACES = {
    "UL": (11, 8, 0.5),
    "LL": (10, -17, -1),
    "LI": (-2, -23, 1),
    "T1": (-12, -6, 0),
    "T2": (-29, 2, -1),
    "T3": (-45, 1, 1),
}
SKULL = {"nose": (-12, 70, 1), "left ear": (-118, 12, -70), "right ear": (-116, 14, 69)}
GAP = 7
"""The sample at which T2 is missing."""


def speech(count=120, gap=True):
    rng = np.random.default_rng(0)
    phases = np.arange(count)[:, None] * 2 * np.pi / 40
    coils = {
        name: place + np.sin(phases + rng.uniform(0, 6, 3)) * [2.5, 4, 0.3]
        for name, place in PLACES.items()
    }
    if gap:
        coils["T2"][GAP] = np.nan
    return coils


def still(places, count=120):
    return {name: np.tile(np.array(place, float), (count, 1)) for name, place in places.items()}


def on_axes(track, front, up):
    ahead, above = (np.eye(3)["xyz".index(a[1])] * float(a[0] + "1") for a in (front, up))
    return track @ np.array([ahead, above, np.cross(ahead, above)])


def length(coils):
    return len(next(iter(coils.values())))


def text(rows, separator="\t", number="{:.6f}", end="\n"):
    return "".join(separator.join(map(number.format, row)) + end for row in rows)


def saved(path, *parts):
    path.write_bytes(b"".join(p.encode() if isinstance(p, str) else bytes(p) for p in parts))
    return path


def est(path, channels, rate, order="<", breaks=True, header=True):
    """`order` is a byte order, or None for text."""
    values = np.column_stack([column for _, column in channels])
    flags = [~np.isnan(values).any(axis=1)] if breaks else []
    values = np.nan_to_num(values) if breaks else values
    rows = np.column_stack([np.arange(len(values)) / rate, *flags, values])
    lines = ["EST_File Track", f"NumChannels {len(channels)}", f"NumFrames {len(rows)}"]
    lines += ["name /home/Jane_Doe/1.ema", f"DataType {'binary' if order else 'ascii'}"]
    lines += [f"ByteOrder {'01' if order == '<' else '10'}", "BreaksPresent false" * breaks]
    lines += [f"Channel_{n} {name} " for n, (name, _) in enumerate(channels)]
    head = "\n".join([*lines, "EST_Header_End\n"]) * header
    return saved(path, head, rows.astype(order + "f4").tobytes() if order else text(rows, " "))


def mocha(path, coils, **options):
    extra = {"UI": (0, 0, 0), "V": (-65, 0, 0), "BN": (-6, 58, 0), "": (110, -38, 0)}
    tracks = still(extra, length(coils)) | coils
    ours = {"tt": "T1", "tb": "T2", "td": "T3"}
    channels = [
        (f"{name}_{'xy'[axis]}" if name else "****", track[:, axis] * (-100, 100)[axis])
        for names in (("ui", "li", "ul", "ll", "tt"), ("tb", "td", "v", "", "bn"))
        for axis in (0, 1)
        for name in names
        for track in [tracks[ours.get(name, name.upper())]]
    ]
    return est(path, channels, 500, **options)


def mngu0(path, coils):
    theirs = {"UL": "upperlip", "LL": "lowerlip", "LI": "jaw"}
    channels = []
    for name, track in coils.items():
        values = [*on_axes(track, "-y", "+z").T / 10, *np.full((4, len(track)), 0.5)]
        parts = ("px", "py", "pz", "ox", "oy", "oz", "rms")
        channels += [
            (f"{theirs.get(name, name)}_{p}", v) for p, v in zip(parts, values, strict=True)
        ]
    return est(path, channels, 200, breaks=False)


def carstens_rows(coils, channels, front="+x"):
    rows = np.zeros((length(coils), channels, 7), "<f4")
    for number, track in enumerate(coils.values()):
        rows[:, number, :3] = np.nan_to_num(on_axes(track, front, "+z"))
        rows[:, number, 3:6] = 40 * number % 170 - 70, 12, 2.5
    return rows.reshape(len(rows), -1)


def ag500(path, coils):
    return saved(path, carstens_rows(coils, 12, "-y").tobytes())


def ag501(path, coils, extra=""):
    header = "AG50xDATA_V003\n00000512\nNumberOfChannels=16\nSamplingFrequencyHz=250\n"
    header += f"recorded=Jane_Doe\n{extra}"
    return saved(path, header.ljust(512, "\0"), carstens_rows(coils, 16).tobytes())


def carstens_text(path, coils, header=True):
    parts = ("X", "Y", "Z", "phi", "theta", "RMS", "Extra")
    names = "\t".join(f"Ch{n}_{part}" for n in range(1, 13) for part in parts) + "\n"
    return saved(path, names * header, text(carstens_rows(coils, 12), number="{:.3f}"))


def ndi_old(path, coils):
    lines = ["# AudioTime[s]\tMeasId\tWavId"]
    for n in range(1, len(coils) + 1):
        lines[0] += f"\tSensor {n} Id\tSensor {n} Status\tX[mm]\tY[mm]\tZ[mm]\tQ0\tQx\tQy\tQz"
    for k in range(length(coils)):
        cells = [text([xyz[k]], end="").replace("nan", "") for xyz in coils.values()]
        lines.append(f"{k / 100}\t{k}\t0" + "".join(f"\t0\t55\t{c}\t1\t0\t0\t0" for c in cells))
    return saved(path, "\n".join(lines) + "\n")


def ndi_new(path, coils):
    lines = ["Wav Time", *(str(k / 400) for k in range(length(coils)))]
    for n, track in enumerate(coils.values()):
        port = "\t " * (n == 4) + f"\tB5-1-P0{n // 2 + 1}-CH{n % 2}"
        lines[0] += f"{port}\tFrame\tState\tQ0\tQx\tQy\tQz\tTx\tTy\tTz"
        for k, xyz in enumerate(track, 1):
            state = "Processing Error" if np.isnan(xyz).any() else "OK"
            lines[k] += f"{port}\t{k}\t{state}\t1\t0\t0\t0\t" + text([np.nan_to_num(xyz)], end="")
    return saved(path, "\r\n".join(lines) + "\r\n")


def mview(path, coils, up="+z", compress=True):
    theirs = {"T1": "TT", "T2": "TB", "T3": "TR", "LI": "JAW"}
    words = np.array([("ask", [0.1, 0.4])], [("LABEL", object), ("OFFS", object)])
    entries = [("AUDIO", 8000, np.linspace(-0.5, 0.5, 800)[:, None], "Jane_Doe", words)]
    for name, track in reversed(coils.items()):
        signal = np.hstack([on_axes(track, "+x", up), track * 0 + 90]).astype("f4")
        entries.append((theirs.get(name, name), 100, signal, [], []))
    fields = [(field, object) for field in ("NAME", "SRATE", "SIGNAL", "SOURCE", "WORDS")]
    with path.open("wb") as file:
        savemat(file, {"note": 1, "take": np.array(entries, fields)}, do_compression=compress)
    return path


def xrmb(path, coils):
    tracks = still({"T4": (-58, 0, 0), "MNM": (-40, -9, 0)}, length(coils)) | coils
    columns = [tracks[name][:, :2] for name in ("UL", "LL", "T1", "T2", "T3", "T4", "LI", "MNM")]
    rows = np.nan_to_num(np.hstack(columns) * 1000, nan=1e6)
    rows = np.column_stack([np.arange(len(rows)) * 6866, rows])
    return saved(path, text(rows, number="{:.0f}", end="\r\n"))


def ssff_file(path, names, rows, order="<", start=0):
    machine = "IBM-PC" if order == "<" else "SPARC"
    header = f"SSFF -- (c) SHLRC\nMachine {machine}\nRecord_Freq 200.0\nStart_Time {start}\n"
    header += "".join(f"Column {name} FLOAT 1\n" for name in names) + "-" * 17 + "\n"
    return saved(path, header, np.asarray(rows, order + "f4").tobytes())


def ssff(path, coils, **options):
    theirs = {"T1": "tt", "T2": "tm", "T3": "tb", "UL": "ulip", "LL": "llip", "LI": "jaw"}
    ssff_file(path.with_suffix(".f0"), ["f0"], [100, 110])
    for name, track in coils.items():
        names = [
            f"{theirs[name]}_{part}" for part in ("posx", "posy", "posz", "orix", "oriy", "rms")
        ]
        rows = np.column_stack([on_axes(track, "-y", "+z"), np.ones((len(track), 3))])
        ssff_file(path if name == "T1" else path.with_suffix(f".{name}"), names, rows, **options)
    return path


def table(path, coils, heading="{}_{}", axes="xy", time="time"):
    names = [time, *(heading.format(name, axis) for name in coils for axis in axes)]
    columns = [track[:, : len(axes)] for track in coils.values()]
    rows = np.column_stack([np.arange(length(coils)) / 100, *columns])
    return saved(path, ",".join(names) + "\n", text(rows, ",").replace("nan", ""))


def plain(path, coils):
    theirs = {"T1": "tongue tip", "T2": "TB", "T3": "TD", "LI": "Jaw"}
    tracks = {theirs.get(n, n): on_axes(xyz, "-y", "+z") / 10 for n, xyz in coils.items()}
    return table(path, tracks, "{}.{}", "XYZ", "Time (s)")


def long_table(path, coils):
    rows = [
        f"{k / 100},{name}," + text([track[k]], ",")
        for name, track in coils.items()
        for k in range(len(track))
        if not np.isnan(track[k, 0])
    ]
    return saved(path, "time,sensor,x,y,z\n", *rows)


@dataclass
class Format:
    write: object
    rate: float
    solid: bool = True
    timed: bool = True


def varied(write, **options):
    return lambda path, coils: write(path, coils, **options)


FORMATS = {
    "MOCHA": Format(mocha, 500, solid=False),
    "MOCHA big-endian": Format(varied(mocha, order=">", breaks=False), 500, solid=False),
    "MOCHA text": Format(varied(mocha, order=None), 500, solid=False),
    "MOCHA headerless": Format(varied(mocha, order=None, header=False), 500, solid=False),
    "mngu0": Format(mngu0, 200),
    "AG500": Format(ag500, 200),
    "AG501": Format(ag501, 250),
    "Carstens text": Format(carstens_text, 250, timed=False),
    "Carstens text headerless": Format(varied(carstens_text, header=False), 250, timed=False),
    "NDI old": Format(ndi_old, 100),
    "NDI new": Format(ndi_new, 400),
    "MVIEW": Format(mview, 100),
    "MVIEW y up": Format(varied(mview, up="+y", compress=False), 100),
    "XRMB": Format(xrmb, 1e6 / 6866, solid=False),
    "SSFF": Format(ssff, 200),
    "SSFF big-endian": Format(varied(ssff, order=">"), 200),
    "coil table": Format(table, 100, solid=False),
    "plain table": Format(plain, 100),
    "long table": Format(long_table, 100),
}
