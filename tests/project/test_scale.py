"""What keeps long studies quick gives the answers that listing everything does."""

from dataclasses import replace
from shutil import copyfile

import numpy as np
import pytest

import napari_vocaltract as vt
from napari_vocaltract.errors import CancelledError
from napari_vocaltract.project.intake.sample import create_sample_project
from napari_vocaltract.project.modelling import aligning, results
from napari_vocaltract.project.spreading import spread
from napari_vocaltract.project.tracking.review import Quality, Reel


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    with create_sample_project(tmp_path_factory.mktemp("scale") / "sample") as project:
        return project.path


@pytest.fixture
def project(sample, request):
    with vt.Project(copyfile(sample, sample.with_stem(request.node.name))) as project:
        yield project


def add_film(study):
    (film,) = study.scans.add([vt.sample_folder() / "ultrasound/ask_tom.mp4"])
    study.scans.calibrate(film, mm_per_pixel=0.45, facing="right", modality="ultrasound")
    return study.scans.of_view(film.view)


def test_counts_and_samples_follow_random_edits(project):
    study, random = project.study(), np.random.default_rng(0)
    film, line = add_film(study), vt.Tracing.through([(50, 50), (90, 60)], confidence=0.5)
    project.store.forget_history()
    tracked = replace(line, origin="tracked")
    choices = [None, None, line, tracked, replace(tracked, state="rejected")]
    quality = Quality(study, Reel((film,)))
    for _ in range(120):
        site, name = film.site(int(random.integers(4))), random.choice(["tongue", "hard_palate"])
        if random.random() < 0.2:
            project.undo()
        else:
            study.set_tracings(site, {str(name): choices[random.integers(len(choices))]})
        frames = [study.tracings(film.site(frame)) for frame in range(4)]
        traced = [{n for n, t in each.items() if t.state == "traced"} for each in frames]
        counts = sum(map(bool, traced)), len(set().union(*traced))
        assert study.traced_counts().get(film.id, (0, 0)) == counts
        palates = 27 + sum("hard_palate" in names for names in traced)
        assert study.has_traced_pictures(palates, "hard_palate")
        assert not study.has_traced_pictures(palates + 1, "hard_palate")
        for by_hand in (False, True):
            assert study.some_pictures(9, by_hand=by_hand) == spread(
                study.pictures_where(by_hand=by_hand)[:], 9
            )
        assert len(study.some_pictures(9, film.session)) == counts[0]
        quality.update(range(4))
        for frame, each in enumerate(frames):
            errors = [t.error_mm.mean() for t in each.values() if t.origin == "tracked"]
            assert quality.error_mm[frame] == pytest.approx(
                max(errors, default=np.nan), nan_ok=True
            )
            assert quality.by_hand[frame] == (line in each.values())
            assert quality.hidden[frame] == (choices[-1] in each.values())


def test_counts_follow_another_program(project):
    study = project.study()
    scan = study.some_pictures(1)[0].scan
    before = study.traced_counts()[scan.id]
    with vt.Project(project.path) as other:
        other.study().set_tracings(scan.site(), {"tongue": None})
    assert study.traced_counts()[scan.id] == (1, before[1] - 1)


def test_tracings_written_in_parts_are_the_same_table(project, tmp_path):
    study, whole, parts = project.study(), tmp_path / "whole.csv", tmp_path / "parts.csv"
    film, line = add_film(study), vt.Tracing.through([(90, 60), (50, 50)], confidence=0.5)
    study.set_tracings(film.site(3), {"tongue": replace(line, origin="tracked")})
    study.set_tracings(film.site(5), {"tongue": line, "hard_palate": line})
    for what, contours in (
        ("tracings", study.contours()),
        ("aligned", results.aligned_contours(study)),
    ):
        vt.write_contours(whole, contours)
        vt.export(study, what, parts)
        assert parts.read_bytes() == whole.read_bytes()


def test_a_long_study_is_aligned_in_rounds_and_modelled_from_a_sample(project, monkeypatch):
    study = project.study()
    shapes = results.aligned_contours(study).millimetres
    monkeypatch.setattr(aligning, "MOST_AT_ONCE", 14)
    monkeypatch.setattr(aligning, "_SHARED", 4)
    vt.align_study(study)
    again = results.aligned_contours(study).millimetres
    assert again.keys() == shapes.keys()
    assert max(np.abs(again[n]["tongue"] - shapes[n]["tongue"]).max() for n in shapes) < 0.5
    fitted = vt.fit_study(study)
    assert fitted.model.shapes <= 14
    assert any("of 27 pictures" in note for note in fitted.notes)


def test_a_lost_frame_stays_out_of_the_model(project):
    study = project.study()
    site = study.some_pictures(3)[1].site
    points = study.tracings(site)["tongue"].points
    for inferred, shapes in ((np.arange(len(points)) > 0, 27), (True, 26)):
        tongue = vt.Tracing.through(points, inferred=inferred, confidence=0.1, origin="tracked")
        study.set_tracings(site, {"tongue": tongue})
        assert (fitted := vt.fit_study(study)).model.shapes == shapes
    assert "Left out, as lost by tracking: 1 frame." in fitted.notes


@pytest.mark.parametrize("work", [vt.align_study, vt.fit_study, vt.adapt_study_tongue])
def test_cancelling_half_way_changes_nothing(project, work):
    def cancel(done, total):
        if 2 * done >= total:
            raise CancelledError

    with pytest.raises(CancelledError):
        work(project.study(), progress=cancel)
    assert project.store.next_undo() is None
