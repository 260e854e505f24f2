import shutil

import numpy as np
import pytest

import napari_vocaltract as vt
from napari_vocaltract.geometry.curves import distances_to_curve
from napari_vocaltract.project.intake.adding import add_files
from napari_vocaltract.project.intake.opening import open_paths
from napari_vocaltract.project.modelling import driving, results


def test_results_go_out_of_date_and_come_back_with_undo(project, study):
    assert results.stored_model(study).up_to_date
    vt.trace(study, study.scans.named("iy").site(), "sella", [70, 80])
    assert not results.stored_model(study).up_to_date
    assert not results.stored_alignment(study).up_to_date
    project.undo()
    assert results.stored_model(study).up_to_date
    vt.align_study(study, "points")
    assert not results.stored_model(study).up_to_date


def test_aligning_leaves_the_tracings_untouched(study):
    before = study.contours().pixels
    vt.align_study(study, "palate-only", study.scans.named("k").site())
    np.testing.assert_equal(study.contours().pixels, before)


def test_scans_that_lack_something_are_named(study):
    study.set_tracings(study.scans.named("sh").site(), {"velum": None})
    notes = " ".join(vt.fit_study(study).notes)
    assert "No velum in sh" in notes
    assert "Not traced yet: aa" in notes


def test_each_slice_keeps_its_own_tracings(study):
    scan = study.scans.named("iy")
    tracings = study.tracings(scan.site())
    aside = study.scans.choose_slice(scan, vt.Slice(offset_mm=8))
    assert study.tracings(aside.site()) == {}
    assert not np.allclose(study.scans.open(aside).frame(0), study.scans.open(scan).frame(0))
    assert "iy" in study.contours().scans.values()
    assert study.tracings(study.scans.choose_slice(aside, vt.Slice()).site()) == tracings


def test_starting_from_another_scan_follows_the_head_and_snaps(study):
    source, target = study.scans.named("ah").site(), study.scans.named("ao").site()
    truth = study.tracings(target)
    study.set_tracings(target, dict.fromkeys(truth))
    vt.start_from(study, source, target)
    vt.snap_tracings(study, target)
    found = study.tracings(target)
    for name in ("sella", "nasion", "upper_incisor"):
        assert found[name].points == pytest.approx(truth[name].points, abs=0.3)
    assert vt.mean_sum_of_distances(found["tongue"].points, truth["tongue"].points) < 1.2
    assert distances_to_curve(found["tongue"].points, found["T2"].points) < 1e-6


def test_a_curve_clicked_backwards_runs_the_usual_way(study):
    site = study.scans.named("ax").site()
    tongue = study.tracings(site)["tongue"].points
    vt.trace(study, site, "tongue", tongue[::-1], snap=False)
    assert study.contours().pixels[4]["tongue"] == pytest.approx(tongue)


def test_speakers_and_tracing_sets_are_kept_apart(project, study):
    project.add_tracing_set("Second pass")
    site = study.scans.named("iy").site()
    assert project.study(tracing_set="Second pass").tracings(site) == {}
    study.scans.move([study.scans.named("iy")], project.add_speaker("Other"))
    assert list(project.study("Other").contours().scans.values()) == ["iy"]
    assert "iy" not in study.contours().scans.values()
    with pytest.raises(vt.VocalTractError, match="name one of its speakers"):
        project.study()


def test_exported_tracings_come_back_onto_the_same_scans(study, samples, tmp_path):
    vt.export(study, "tracings", tmp_path / "t.csv")
    with vt.Project.create(tmp_path / "new") as other:
        add_files(other.study(), [tmp_path / "t.csv", samples / "mri"])
        copied = other.study().contours()
    assert copied.scans == study.contours().scans
    assert copied.pixels[9]["velum"] == pytest.approx(study.contours().pixels[9]["velum"], abs=1e-5)


def test_a_placement_holds_for_the_session_and_survives_a_new_model(study):
    first, second = study.recordings.all()[:2]
    vt.place_recording(study, first, vt.fit_study(study), vt.Rigid(3, -50, -180))
    assert driving.placement(study, second, vt.fit_study(study)) == vt.Rigid(3, -50, -180)
    vt.align_study(study, reference=study.scans.named("k").site())
    assert driving.stored_placement(study, first, vt.fit_study(study)) is None


def test_a_project_moves_with_its_scans_and_finds_moved_ones(samples, tmp_path):
    (tmp_path / "a/scans").mkdir(parents=True)
    shutil.copy(samples / "mri/iy.nii.gz", tmp_path / "a/scans")
    with vt.Project.create(tmp_path / "a/p") as project:
        project.study().scans.add([tmp_path / "a/scans"])
        project.save_copy(tmp_path / "copy")
    with vt.Project(tmp_path / "copy") as copy:
        assert copy.study().scans.named("iy").path.exists()
    (tmp_path / "a").rename(tmp_path / "é b")
    with vt.Project(tmp_path / "é b/p") as project:
        scans = project.study().scans
        assert scans.open(scans.named("iy")).frames == 1
        (tmp_path / "é b/scans").rename(tmp_path / "elsewhere")
        scans = project.study().scans
        with pytest.raises(vt.FileError, match="no longer there"):
            scans.open(scans.named("iy"))
        assert project.locate([tmp_path / "elsewhere"]) == 1
        shutil.copy(samples / "mri/uw.nii.gz", tmp_path / "elsewhere/iy.nii.gz")
        with pytest.raises(vt.FileError, match="has changed"):
            scans.open(scans.named("iy"))


@pytest.mark.parametrize("fault", ["missing", "empty", "truncated", "wrong"])
def test_a_bad_file_leaves_the_project_as_it_was(project, study, samples, tmp_path, fault):
    whole, bad = (samples / "mri/iy.nii.gz").read_bytes(), tmp_path / "bad.nii.gz"
    if fault != "missing":
        bad.write_bytes({"empty": b"", "truncated": whole[:9000], "wrong": b"Dear all,\n"}[fault])
    before = project.path.read_bytes()
    with pytest.raises(vt.FileError, match=r"bad.nii.gz"):
        add_files(study, [samples / "dicom/aa", bad])
    assert project.path.read_bytes() == before


def test_opening_the_same_scans_again_brings_their_project_back(samples, library):
    first = open_paths([samples / "mri/iy.nii.gz", samples / "mri/uw.nii.gz"])
    vt.trace(first.study, first.scans[1].site(), "sella", [5, 6])
    first.project.close()
    again = open_paths([samples / "mri/uw.nii.gz"])
    with again.project:
        assert "sella" in again.study.tracings(again.scans[0].site())
    assert [path.name for path in library.iterdir()] == ["mri.vocaltract"]


def test_no_patient_detail_reaches_the_project(samples, tmp_path):
    assert b"Synthetic^Speaker" in next((samples / "dicom/aa").iterdir()).read_bytes()
    with vt.Project.create(tmp_path / "p") as project:
        project.study().scans.add([samples / "dicom/aa"])
    assert b"Synthetic" not in (tmp_path / "p").read_bytes()


def test_an_export_never_replaces_an_input_or_a_project(project, study, samples, tmp_path):
    shutil.copy(samples / "ema/ask_tom.csv", tmp_path / "coils.csv")
    study.recordings.add([tmp_path / "coils.csv"])
    for target in (tmp_path / "coils.csv", project.path):
        with pytest.raises(vt.FileError, match="never overwritten"):
            vt.export(study, "tracings", target)
