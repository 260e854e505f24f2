"""Outlines in head coordinates: millimetres from the upper incisor's edge, x forward, y up."""

import numpy as np
from matplotlib.path import Path
from scipy.interpolate import CubicSpline

from napari_vocaltract.geometry.curves import arc_lengths, densify, nearest_on_polyline
from napari_vocaltract.geometry.types import Floats


def points(text: str) -> Floats:
    """Read points written as in SVG: `x,y x,y ...`."""
    return np.array([pair.split(",") for pair in text.split()], dtype=float)


def curve(text: str) -> Floats:
    """Return the open spline through the points, as a polyline."""
    return densify(points(text), 6)


def loop(text: str) -> Floats:
    """Return the closed spline through the points, as a polyline."""
    corners = points(text)
    corners = np.vstack([corners, corners[0]])
    knots = arc_lengths(corners)
    return CubicSpline(knots, corners, bc_type="periodic")(
        np.linspace(0, knots[-1], 10 * len(knots))
    )


def oval(centre: Floats | tuple[float, float], a: float, b: float, degrees: float = 0) -> Floats:
    """Return an ellipse whose half-axis `a` is turned by `degrees` from +x."""
    turn = np.linspace(0, 2 * np.pi, 40)
    ring = (a * np.cos(turn) + 1j * b * np.sin(turn)) * np.exp(1j * np.radians(degrees))
    return np.column_stack([ring.real, ring.imag]) + centre


def along(line: Floats, fractions: Floats) -> Floats:
    """Return the places that lie the given fractions of the way along a polyline."""
    lengths = arc_lengths(line)
    return np.column_stack([np.interp(fractions * lengths[-1], lengths, axis) for axis in line.T])


def pressed_against(line: Floats, *obstacles: Floats) -> Floats:
    """Return a soft edge flattened where it would enter the obstacles. Its ends stay."""
    even = np.linspace(0, 1, round(arc_lengths(line)[-1] / 0.6))
    solids = [(Path(obstacle), obstacle) for obstacle in obstacles]
    for _ in range(6):
        line = along(line, even)
        inner = line[1:-1]
        # Smoothing between pushes rounds the corners at which contact begins.
        inner[:] = (line[:-2] + inner + line[2:]) / 3
        for solid, edge in solids:
            inside = solid.contains_points(inner)
            if inside.any():
                inner[inside] = nearest_on_polyline(edge, inner[inside])[0]
    return line
