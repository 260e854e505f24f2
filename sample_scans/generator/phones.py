"""The articulatory target of each phone."""

from dataclasses import dataclass

import numpy as np

from napari_vocaltract.geometry.types import Floats
from sample_scans.generator.outlines import points


@dataclass(frozen=True)
class Pose:
    """Where the articulators aim. A target beyond a wall makes a firm closure."""

    jaw_degrees: float
    lip_gap_mm: float
    protrusion_mm: float
    lip_tuck: float
    """1 when the lower lip is against the upper teeth."""
    velum_drop: float
    """0 when the port is shut, 1 when it is wide open."""
    larynx_rise_mm: float
    tongue: Floats
    """Tip, blade, front, middle, back, upper root and root, in head coordinates."""

    @property
    def vector(self) -> Floats:
        lips = (self.lip_gap_mm, self.protrusion_mm, self.lip_tuck)
        rest = (self.velum_drop, self.larynx_rise_mm, *self.tongue.ravel())
        return np.array([self.jaw_degrees, *lips, *rest])

    @classmethod
    def from_vector(cls, vector: Floats) -> Pose:
        jaw, gap, protrusion, tuck, velum, larynx = vector[:6]
        return cls(jaw, gap, protrusion, tuck, velum, larynx, vector[6:].reshape(-1, 2))


def _pose(
    jaw: float, gap: float, protrusion: float, tuck: float, velum: float, larynx: float, tongue: str
) -> Pose:
    return Pose(jaw, gap, protrusion, tuck, velum, larynx, points(tongue))


VOWELS = {
    "iy": _pose(2.2, 8, -2, 0, 0, 2, "-8.5,-1 -14,7.5 -23,17 -36,21 -49,15 -55,-3 -54.5,-24"),
    "ih": _pose(3.2, 9, -1, 0, 0, 1, "-9.5,-2 -15,5.5 -25,14 -38,17.5 -51,12 -58.5,-4 -59,-24"),
    "eh": _pose(5.5, 12, -1, 0, 0, 1, "-11.5,-5.5 -17,2 -27,10 -40,13 -53,8 -61,-7 -63,-25"),
    "ae": _pose(8.5, 17, -2, 0, 0.1, 2, "-13.5,-10 -19,-3 -29,4 -42,7 -55,2.5 -64.5,-10 -68,-26"),
    "aa": _pose(8.5, 16, 0, 0, 0.1, 1, "-18,-11 -24,-5.5 -35,0 -48,5 -61,3 -72,-9 -73,-26"),
    "ao": _pose(6.5, 8, 4, 0, 0, -2, "-21,-9 -27,-3 -37,4 -50,11 -63,8 -73,-7 -71.5,-25"),
    "ah": _pose(6, 12, 0, 0, 0, 0, "-15,-7 -21,-1 -32,5.5 -46,9.5 -59,6 -68,-8 -69,-25"),
    "uh": _pose(3.5, 6, 3.5, 0, 0, -3, "-17,-3 -22,4 -32,12 -46,16.5 -59,12 -66.5,-4 -65.5,-24"),
    "uw": _pose(
        2.5, 3.5, 6, 0, 0, -5, "-18,-1.5 -22,6.5 -31,15.5 -45,20.5 -58,15.5 -64.5,-2 -61,-24"
    ),
    "er": _pose(3, 6.5, 2.5, 0, 0, 0, "-19,3 -23,11 -32,17.5 -43,14 -54,5.5 -65,-8 -70,-25"),
    "ax": _pose(4, 9, 0, 0, 0, 0, "-11,-3 -17,4 -28,10.5 -42,13 -55,8 -63.5,-7 -65,-25"),
}
CONSONANTS = {
    "p": _pose(1.4, -2.5, 0.5, 0, 0, 1, "-11,-1 -17,5 -28,11 -42,13 -55,8.5 -63.5,-6 -65,-25"),
    "m": _pose(1.8, -2, 0, 0, 1, 0, "-11,-2 -17,4.5 -28,10.5 -41,12 -54,7 -62,-8 -64,-25"),
    "f": _pose(3, 11, -1, 1, 0, 0, "-12,-2 -18,4 -29,10 -43,12.5 -56,8.5 -64.5,-6 -66,-25"),
    "w": _pose(2.5, 2.5, 7, 0, 0, -4, "-20,-2.5 -24,5 -34,14 -48,19.5 -61,15.5 -67.5,-2 -63,-24"),
    "th": _pose(5, 11, -1, 0, 0, 1, "-0.5,-2.5 -7,2.5 -21,7 -37,10 -52,7 -62,-7 -65,-25"),
    "dh": _pose(4.5, 10, -1, 0, 0, -1, "-2,-1.5 -8.5,4 -22,7.5 -38,10 -52,6.5 -61,-7 -63,-25"),
    "t": _pose(2, 7.5, 0, 0, 0, 1, "-7,7.5 -14,13.8 -26,15 -40,14.5 -53,9 -61.5,-6 -63,-25"),
    "d": _pose(2.5, 7.5, 0, 0, 0, -2, "-7.5,8 -14.5,14 -26,14 -40,13 -52,7.5 -59,-7 -60,-25"),
    "n": _pose(3, 8, 0, 0, 1, 0, "-7.5,8.5 -15,14 -26,12.5 -40,11.5 -53,6.5 -61,-8 -63,-25"),
    "s": _pose(1, 6.5, -1, 0, 0, 1, "-7.3,3.5 -13.5,10.1 -25,12 -39,12 -53,9 -62.5,-6 -64.5,-25"),
    "z": _pose(
        1.2, 6.5, -1, 0, 0, -1, "-7.6,3.5 -14,10.4 -25,12 -39,11.5 -52,8 -60.5,-6 -61.5,-25"
    ),
    "sh": _pose(1.3, 8, 5, 0, 0, 0, "-13,5.5 -18,13.2 -27,18.5 -39,17.5 -51,10.5 -59,-5 -60,-25"),
    "l": _pose(4.5, 10, 0, 0, 0, 0, "-9.5,11 -17,12 -28,6 -42,7 -57,8 -68,-5 -69,-25"),
    "r": _pose(3.2, 5.5, 4, 0, 0, 0, "-20,13.5 -27,14 -36,9.5 -47,8.5 -58,4 -67,-9 -70,-25"),
    "k": _pose(3, 8.5, 0, 0, 0, 1, "-14,-2 -19,7 -29,17 -44,24.5 -58,21 -66,1 -63,-24"),
    "g": _pose(3.3, 8.5, 0, 0, 0, -3, "-14,-2 -19,7 -29,17.5 -43,24.7 -57,21 -64,1 -60,-24"),
    "ng": _pose(3.7, 9, 0, 0, 1, 0, "-14,-3 -19,5.5 -30,15 -45,22 -58,20.5 -66,1 -63.5,-24"),
}
PHONES = dict(sorted((VOWELS | CONSONANTS).items()))
REFERENCE = "ax"
