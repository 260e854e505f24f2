import numpy as np
import pytest

from napari_vocaltract.geometry.envelope import upper_envelope

ANGLES = np.radians(np.linspace(55, -35, 46))
ORIGIN = np.array([-30.0, -50])
SEEN = [np.ones(46, bool)] * 400


def tongues_under(roof, rng):
    """Tongues that rise and fall as a whole, and are stopped by the roof where they reach it."""
    radii = np.minimum(rng.normal(50, 4, (400, 1)), roof) + rng.normal(0, 0.2, (400, 46))
    return list(ORIGIN + radii[..., None] * np.column_stack([np.sin(ANGLES), np.cos(ANGLES)]))


def polar(line):
    x, y = (line - ORIGIN).T
    return np.degrees(np.arctan2(x, y)), np.hypot(x, y)


@pytest.mark.parametrize("seed", range(3))
def test_the_roof_is_found_despite_a_mistracked_frame(seed):
    tongues = tongues_under(53, np.random.default_rng(seed))
    tongues[0] = tongues[0] + [0, 15]
    angles, radii = polar(upper_envelope(tongues, SEEN, ORIGIN, pressed=False))
    assert radii == pytest.approx(53, abs=0.5)
    assert angles[0] > 50 > -30 > angles[-1]


def test_a_trough_is_blank_unless_it_is_from_a_swallow():
    tongues = tongues_under(53 - 7 * np.exp(-((ANGLES / 0.2) ** 2)), np.random.default_rng(0))
    speech, swallow = (upper_envelope(tongues, SEEN, ORIGIN, pressed) for pressed in (False, True))
    assert np.isfinite(swallow).all()
    blank = polar(swallow)[0][np.isnan(speech[:, 0])]
    assert -20 < blank.min() < -5 < 5 < blank.max() < 20


def test_points_that_were_not_seen_build_no_roof():
    tongues = tongues_under(53, np.random.default_rng(0))
    angles, _ = polar(upper_envelope(tongues, [ANGLES > 0] * 400, ORIGIN, pressed=True))
    assert angles.min() > -3
