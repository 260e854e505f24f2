"""The articulation model: from a pose to the outline of every structure."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from napari_vocaltract.anatomy import STRUCTURES, incisor_outline
from napari_vocaltract.geometry.curves import choose_handles, densify, nearest_on_polyline
from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.geometry.types import Floats, Shape
from sample_scans.generator.outlines import along, curve, points, pressed_against
from sample_scans.generator.phones import PHONES, REFERENCE, Pose

CONDYLE = np.array([-84.0, 38.0])
COILS = ("UL", "LL", "LI", "T1", "T2", "T3")
SKULL = {
    "upper_incisor": incisor_outline("upper_incisor", np.zeros(2), np.array([-0.4, 1])),
    "hard_palate": curve(
        "-7.4,8.8 -11.5,10.5 -15.5,13 -20,17.7 -27,22.3 -36,24.5 -45,24.3 -53,22.5"
    ),
    "pharynx_wall": curve("-78.3,27 -79.3,17 -79.6,3 -80.6,-12 -80.3,-28 -81.3,-45 -82.5,-63"),
    "nasion": points("7.5,85"),
    "sella": points("-70,75"),
    "basion": points("-96,35"),
}
# Whatever the jaw carries is drawn with the teeth closed.
_MANDIBLE = {
    "lower_incisor": incisor_outline("lower_incisor", np.array([-3.5, 1.5]), np.array([-0.35, -1])),
    "jaw": curve(
        "-6,-14 -7.5,-20 -6.5,-27 -5.2,-33 -7.5,-39 -13,-40.5 -18.5,-36 -20,-28 -17,-20 -12.8,-13"
    ),
    "LI": points("-3.9,-10.5"),
}
_LOWER_GUM = curve("-18.5,-14 -15.5,-12.3 -12.6,-9 -9.8,-7")

_UPPER_LIP = points("15,26 14.3,20 15.5,13.5 17,8.5 15.5,3.8 11.5,1.2 6,1.4 2.2,5 0.5,11 -0.8,16")
_UPPER_LIP_FREEDOM = np.array([0, 0.25, 0.65, 0.95, 1, 1, 0.85, 0.5, 0.2, 0])[:, None]
_LOWER_LIP = points("6,-21 8.5,-16 13,-11.5 14.6,-6 12,-1.2 7,0 1.5,-2.2 -2,-7.5 -4.3,-13")
_LOWER_LIP_FREEDOM = np.array([0, 0.5, 0.9, 1, 1, 1, 0.8, 0.35, 0])[:, None]
_LIP_CREST = 5
_UPPER_VERMILION, _LOWER_VERMILION = 3, 2

_VELUM_RAISED = points(
    "-53,22.5 -59.5,21 -65,18.3 -69,13.8 -71.3,8.5 -74,4.5 -76.8,7 -78,14 -80,22 -77,29"
    " -70,31.8 -61,30.6 -53,29.5"
)
_VELUM_LOWERED = points(
    "-53,22.5 -58,20.3 -62.5,16 -65.8,10 -67.5,3 -69.7,-2.3 -72.7,0 -73.6,8 -72.3,16 -68.8,22.5"
    " -64,26.5 -58.5,28.7 -53,29.5"
)
_THROAT_WALL = np.vstack([[-75, 40], SKULL["pharynx_wall"], [-120, -63], [-120, 40]])

_CHIN = points("6,-21 6.3,-27 7,-35 3,-44 -7,-48.5 -20,-50.5 -31,-53 -39.5,-58.5")
_CHIN_ON_JAW = np.array([1, 1, 1, 1, 1, 0.85, 0.6, 0.3])[:, None]
_NECK = points("-42.5,-65 -43.7,-72 -47,-81")
_EPIGLOTTIS = points(
    "-62,-42 -65.3,-38 -67.6,-31.5 -69,-26.5 -71,-24.8 -72.2,-27.5 -70.6,-37"
    " -67,-48 -63,-57 -61,-64"
)
_EPIGLOTTIS_ON_ROOT = np.array([0.75, 0.8, 0.9, 1, 1, 1, 0.8, 0.5, 0.2, 0.1])
# The tongue stretches evenly, so a flesh point keeps its share of the length from tip to root.
_TONGUE_COILS = {"T1": 0.1, "T2": 0.29, "T3": 0.48}
_TONGUE_STIFFNESS = 3.0
_HANDLE_TOLERANCE_MM = 0.2


@dataclass(frozen=True)
class Tract:
    """One articulation, in head coordinates."""

    shape: Shape
    """Every structure and point; curves are dense polylines."""
    jaw: Rigid
    larynx_shift: Floats
    lower_gum: Floats
    """From the floor of the mouth to the back of the lower incisor."""
    tongue_surface: Floats
    """The part of the tongue from its tip to the vallecula."""

    def tracing(self) -> dict[str, Floats]:
        """Return the shape as a user would trace it, with few points on each curve."""
        return {
            name: handles(self.shape[name]) if structure.kind == "curve" else self.shape[name]
            for name, structure in STRUCTURES.items()
        }


def handles(line: Floats, tolerance: float = _HANDLE_TOLERANCE_MM) -> Floats:
    """Return a few points, at least seven, whose spline follows a dense line."""
    keep = np.zeros(len(line), dtype=bool)
    keep[np.arange(1, 6) * len(line) // 6] = True
    return line[choose_handles(line, keep, tolerance)]


def articulate(pose: Pose) -> Tract:
    """Move every articulator towards the pose, as far as its neighbours let it."""
    jaw = Rigid.about(CONDYLE, -pose.jaw_degrees, np.zeros(2))
    root_advance = pose.tongue[-1, 0] - PHONES[REFERENCE].tongue[-1, 0]
    larynx_shift = np.array([0.12 * root_advance, pose.larynx_rise_mm - 0.3 * pose.jaw_degrees])
    shape = SKULL | jaw.move(_MANDIBLE)
    shape |= _lips(pose, jaw, shape["lower_incisor"]) | _chin_and_neck(jaw, larynx_shift)
    velum = _VELUM_RAISED + pose.velum_drop * (_VELUM_LOWERED - _VELUM_RAISED)
    shape["velum"] = pressed_against(densify(velum), _THROAT_WALL)
    shape["epiglottis"] = _epiglottis(root_advance, larynx_shift[1])
    gum = jaw.apply(_LOWER_GUM)
    shape["tongue"] = tongue = _tongue(pose, shape, gum)
    tip = np.hypot(*(tongue - pose.tongue[0]).T).argmin()
    surface = np.vstack([nearest_on_polyline(tongue, pose.tongue[:1])[0], tongue[tip + 1 :]])
    shape |= {name: along(surface, np.array([share])) for name, share in _TONGUE_COILS.items()}
    return Tract(shape, jaw, larynx_shift, gum, surface)


def _lips(pose: Pose, jaw: Rigid, lower_incisor: Floats) -> dict[str, Floats]:
    lower = jaw.apply(_LOWER_LIP)
    overhang, gap = _UPPER_LIP[_LIP_CREST] - lower[_LIP_CREST]
    closing = gap - pose.lip_gap_mm
    upper = _UPPER_LIP + _UPPER_LIP_FREEDOM * [0.8 * pose.protrusion_mm, -0.3 * closing]
    reach = np.array([pose.protrusion_mm + 0.15 * overhang, 0.7 * closing])
    to_teeth = np.array([0.9, 0.9]) - lower[_LIP_CREST]
    lower = lower + _LOWER_LIP_FREEDOM * (reach + pose.lip_tuck * (to_teeth - reach))
    upper_lip = pressed_against(densify(upper), SKULL["upper_incisor"])
    lower_lip = pressed_against(densify(lower), upper_lip, SKULL["upper_incisor"], lower_incisor)
    return {
        "upper_lip": upper_lip,
        "lower_lip": lower_lip,
        "UL": nearest_on_polyline(upper_lip, upper[[_UPPER_VERMILION]])[0],
        "LL": nearest_on_polyline(lower_lip, lower[[_LOWER_VERMILION]])[0],
    }


def _chin_and_neck(jaw: Rigid, larynx_shift: Floats) -> dict[str, Floats]:
    chin = _CHIN + _CHIN_ON_JAW * (jaw.apply(_CHIN) - _CHIN)
    neck = _NECK + larynx_shift + (chin[-1] - _CHIN[-1]) * np.array([[0.8], [0.5], [0.3]]) * [1, 0]
    chin[-1, 1] += 0.5 * larynx_shift[1]
    return {"chin": densify(chin), "neck": densify(np.vstack([chin[-1], neck]))}


def _epiglottis(root_advance: float, rise: float) -> Floats:
    # A retracted root pushes the epiglottis; an advanced one leaves it behind.
    sway = 0.6 * root_advance - 0.012 * root_advance**2
    shift = np.column_stack([_EPIGLOTTIS_ON_ROOT * sway, (1 - 0.4 * _EPIGLOTTIS_ON_ROOT) * rise])
    return densify(_EPIGLOTTIS + shift, 6)


def _tongue(pose: Pose, shape: Shape, gum: Floats) -> Floats:
    tip, blade = pose.tongue[:2]
    backwards = (blade - tip) / np.hypot(*(blade - tip))
    under_tip = tip + Rigid(84).apply(6.5 * backwards)
    underside = (under_tip + gum[0]) / 2 + [-0.07 * np.hypot(*(under_tip - gum[0])), 0.3]
    vallecula = shape["epiglottis"][0]
    lower_root = (pose.tongue[-1] + vallecula) / 2 + [0.4, -1]
    free = densify(np.vstack([gum[0], underside, under_tip, pose.tongue, lower_root, vallecula]))
    free = gaussian_filter1d(along(free, np.linspace(0, 1, 240)), _TONGUE_STIFFNESS, axis=0)
    free[[0, -1]] = gum[0], vallecula
    # The walls reach out past the teeth, so that the tip cannot slip through a thin edge.
    upper_tooth, lower_tooth = shape["upper_incisor"], shape["lower_incisor"]
    palate = [upper_tooth[5:2:-1], shape["hard_palate"], shape["velum"]]
    roof = [points("-53,50 20,50 20,0"), *palate, points("-53,50")]
    floor = [gum, lower_tooth[7:4:-1], lower_tooth[5] + [20, -4], gum[0] + [30, -20]]
    return pressed_against(free, np.vstack(roof), np.vstack(floor), shape["epiglottis"])
