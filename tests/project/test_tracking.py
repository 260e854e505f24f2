import numpy as np
import pytest
import tifffile
from distributed import LocalCluster

import napari_vocaltract as vt
from napari_vocaltract.cli import main
from napari_vocaltract.errors import CancelledError
from napari_vocaltract.geometry.curves import distances_to_curve
from napari_vocaltract.progress import unreported
from napari_vocaltract.project.tracking import chunks
from napari_vocaltract.project.tracking.runs import TrackingRun, like_scans, track_together

KEYS = [20, 56, 96, 132, 168]
SETTINGS = {"mm_per_pixel": 0.45, "modality": "ultrasound", "facing": "right"}


@pytest.fixture(autouse=True)
def short_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_FRAMES", 70)


@pytest.fixture(scope="module")
def tongues(samples):
    return vt.read_contours(samples / "truth/ultrasound.csv").pixels


@pytest.fixture
def film(tmp_path, samples, tongues):
    """A study of the synthetic ultrasound with five frames traced, and its scan."""
    with vt.Project.create(tmp_path / "film.vocaltract") as project:
        study = project.study()
        study.scans.calibrate(*study.scans.add([samples / "ultrasound"]), **SETTINGS)
        scan = study.scans.named("ask_tom")
        for frame in KEYS:
            vt.trace(study, scan.site(frame), "tongue", tongues[frame]["tongue"], snap=False)
        yield study, scan


def test_the_result_is_the_same_in_one_process_in_two_and_on_a_cluster(samples, tongues):
    scan = vt.open_scan(samples / "ultrasound/ask_tom.mp4")
    keys = vt.Contours({frame: tongues[frame] for frame in KEYS})
    alone = vt.track(scan, keys, workers=1, **SETTINGS)
    with LocalCluster(1, 1, processes=False, protocol="inproc", dashboard_address=None) as cluster:
        remote = vt.track(scan, keys, scheduler=cluster.scheduler_address, **SETTINGS)
    for other in (vt.track(scan, keys, workers=2, **SETTINGS), remote):
        for frame in range(scan.frames):
            assert other.pixels[frame]["tongue"] == pytest.approx(
                alone.pixels[frame]["tongue"], abs=1e-3
            )
    gaps = [
        vt.mean_sum_of_distances(alone.pixels[f]["tongue"], s["tongue"]) for f, s in tongues.items()
    ]
    assert np.mean(gaps) * 0.45 < 1
    assert np.array_equal(alone.pixels[56]["tongue"], tongues[56]["tongue"])


def test_tracked_curves_are_never_taken_for_traced_ones(film, tmp_path):
    study, scan = film
    vt.track_study(study, [scan], workers=1)
    vt.export(study, "tracings", tmp_path / "all.csv", scan=scan)
    again = vt.track(study.scans.open(scan), vt.read_contours(tmp_path / "all.csv"), **SETTINGS)
    assert [
        frame for frame in sorted(again.pixels) if not again.is_tracked(frame, "tongue")
    ] == KEYS
    study.store.undo()
    vt.add_files(study, [tmp_path / "all.csv"], decisions=vt.Decisions(replace=True, to=scan.name))
    assert study.traced_frames(scan.view, by_hand=True) == KEYS


def test_a_rarely_traced_structure_is_among_the_keys():
    traced = {frame: ["hard_palate"] + ["tongue"] * (frame in (1, 50)) for frame in range(200)}
    chosen = chunks.choose_keys(traced, 30)
    assert (len(chosen), {1, 50} <= set(chosen)) == (30, True)


def test_a_key_off_the_picture_is_refused(samples, tongues):
    keys = vt.Contours({20: tongues[20], 56: {"tongue": tongues[56]["tongue"] + 500}})
    with pytest.raises(vt.VocalTractError, match="frame 56 lies off the picture"):
        vt.track(vt.open_scan(samples / "ultrasound"), keys, **SETTINGS)


def test_tracking_is_one_undo_step_and_leaves_hand_work_alone(film):
    study, scan = film
    vt.mark_not_visible(study, scan, range(90, 100))
    before = {frame: study.tracings(scan.site(frame)) for frame in (56, 95, 96)}
    assert vt.track_study(study, [scan], workers=1) == scan.frames
    assert {frame: study.tracings(scan.site(frame)) for frame in before} == before
    assert len(study.traced_frames(scan.view)) == scan.frames - 9
    assert study.store.undo().name == "Track"
    assert study.traced_frames(scan.view) == KEYS


def test_a_cancelled_run_keeps_its_chunks_and_resumes(film):
    def cancel(done, total):
        raise CancelledError

    study, scan = film
    with pytest.raises(CancelledError):
        vt.track_study(study, [scan], workers=1, progress=cancel)
    assert study.traced_frames(scan.view)[:71] == [*range(70), 96]
    assert vt.track_study(study, [scan], workers=1) == scan.frames - 70
    assert vt.track_study(study, [scan], workers=1) == 0


def test_an_accepted_frame_becomes_a_traced_one_and_outdates_the_rest(film):
    study, scan = film
    vt.track_study(study, [scan], workers=1)
    quality = vt.Quality(study, vt.Reel.around(study, scan))
    (worst,) = quality.most_doubtful()
    assert quality.error_mm[worst] > np.nanmedian(quality.error_mm)
    vt.accept(study, scan.site(worst))
    assert study.traced_frames(scan.view, by_hand=True) == sorted([*KEYS, worst])
    assert vt.track_study(study, [scan], workers=1) == scan.frames


def test_still_scans_are_tracked_from_each_other(study):
    scan = study.scans.named("ao")
    truth = study.tracings(scan.site())
    study.set_tracings(scan.site(), dict.fromkeys(truth))
    assert vt.track_study(study, like_scans(study, scan), workers=1) == 2
    found = study.tracings(scan.site())
    assert {name: each.origin for name, each in found.items()} == dict.fromkeys(truth, "tracked")
    assert vt.mean_sum_of_distances(found["tongue"].points, truth["tongue"].points) < 1.5
    assert distances_to_curve(found["tongue"].points, found["T2"].points) < 0.1
    assert vt.fit_study(study).model.shapes == 28


def test_the_commands_track_and_build_a_palate(samples, tongues, tmp_path, capsys):
    video, keys, out = (
        samples / "ultrasound/ask_tom.mp4",
        tmp_path / "keys.csv",
        tmp_path / "out.csv",
    )
    vt.write_contours(keys, vt.Contours({frame: tongues[frame] for frame in KEYS}))
    scale = ["--mm-per-pixel", "0.45", "--facing", "right"]
    words = ["track", video, keys, "-o", out, "--modality", "ultrasound", "--jobs", 1, *scale]
    assert main(list(map(str, words))) == 0
    table = vt.read_contours(out)
    assert len(table.pixels) == len(table.times) == vt.open_scan(video).frames
    assert table.confidence[5]["tongue"] == pytest.approx(
        1 / (1 + table.errors[5]["tongue"]), abs=1e-4
    )
    assert main(["palate", str(out), "-o", str(tmp_path / "palate.csv")]) == 0
    assert (tmp_path / "palate.csv").read_text().splitlines()[1].endswith(",1")
    assert main(["suggest", str(video), "--count", "4"]) == 0
    assert len(set(capsys.readouterr().out.split())) == 4


def test_a_run_names_a_film_in_which_it_found_no_tongue(film, tmp_path):
    study, scan = film
    noise = np.random.default_rng(0).integers(0, 40, (8, *scan.shape), np.uint8)
    tifffile.imwrite(tmp_path / "air.tif", noise)
    study.scans.calibrate(*study.scans.add([tmp_path / "air.tif"]), **SETTINGS)
    track_together([run := TrackingRun(study, study.scans.all())], 1, None, unreported)
    assert run.notes() == ["The tongue is mostly unsure in air. Trace a few frames there."]
