import numpy as np
import pytest

import napari_vocaltract as vt
from napari_vocaltract.project.reporting import agreement

LINE = np.column_stack([np.linspace(0, 50, 6), np.zeros(6)])


def shifted(*gaps):
    return {
        f: {"tongue": np.add(LINE, [0, gap]), "T1": np.array([[gap, 0.0]])}
        for f, gap in enumerate(gaps)
    }


def test_parallel_lines_are_as_far_apart_as_they_were_put():
    first, second = (vt.Contours(millimetres=shifted(*gaps)) for gaps in ((0, 0, 0), (1, 3)))
    found = agreement.compare_tracings(first, second)
    assert found.table()[1:] == [["tongue", "2.00", "1.41", "2"], ["T1", "2.00", "1.41", "2"]]
    assert "2.00 mm (SD 1.41, n = 2) for the tongue" in found.sentence()


def test_pictures_are_matched_by_scan_and_units_are_never_mixed():
    first = vt.Contours(shifted(0, 5), scans={0: "a", 1: "b"})
    second = vt.Contours(shifted(6, 1), scans={0: "b", 1: "a"})
    found = agreement.compare_tracings(first, second)
    assert (found.unit, found.distances["tongue"].tolist()) == ("pixels", pytest.approx([1, 1]))
    found = agreement.compare_tracings(first.calibrated(vt.Calibration(0.5, "left")), second)
    assert (found.unit, found.distances["tongue"].mean()) == ("mm", pytest.approx(0.5))
    with pytest.raises(vt.VocalTractError, match="different units"):
        agreement.compare_tracings(first, vt.Contours(millimetres=shifted(0)))


def test_a_retrace_is_blind_remembered_and_compared(project, study):
    again = agreement.start_retrace(project, study, 4, seed=1)
    sites = agreement.retrace_sites(again)
    assert len(set(sites)) == 4
    assert sites != sorted(sites)
    assert not again.pictures_where()
    assert agreement.retraced_from(again).tracing_set == study.tracing_set
    assert agreement.retraced_from(study) is None
    assert agreement.retrace_sites(agreement.start_retrace(project, study, 4, seed=1)) == sites

    for site, origin in zip(sites, ("hand", "tracked"), strict=False):
        moved = {n: np.add(t.points, [2, 0]) for n, t in study.tracings(site).items()}
        again.set_tracings(
            site, {n: vt.Tracing.through(p, origin=origin) for n, p in moved.items()}
        )
    assert agreement.left_to_retrace(again) == sites[1:]
    found = agreement.compare_sets(study, again)
    assert found.distances["nasion"] == pytest.approx([2 * study.scan_at(sites[0]).mm_per_pixel])
    assert agreement.compare_sets(study, again, by_hand=False).pictures == 2
    with pytest.raises(vt.VocalTractError, match="27 pictures"):
        agreement.start_retrace(project, study, 28)
