import shutil

import pytest

import napari_vocaltract as vt


@pytest.fixture(scope="session")
def originals(tmp_path_factory, samples):
    """The sample study, and a synthetic ultrasound film with three frames traced."""
    folder = tmp_path_factory.mktemp("originals")
    vt.create_sample_project(folder / "sample").close()
    tongues = vt.read_contours(samples / "truth/ultrasound.csv").pixels
    with vt.Project.create(folder / "film") as project:
        study = project.study()
        (scan,) = study.scans.add([samples / "ultrasound"])
        study.scans.calibrate(scan, mm_per_pixel=0.45, modality="ultrasound", facing="right")
        for frame in (20, 96, 168):
            vt.trace(study, scan.site(frame), "tongue", tongues[frame]["tongue"], snap=False)
        project.store.forget_history()
    return folder


@pytest.fixture
def copy_of(originals, tmp_path):
    def copy(name):
        with vt.Project(originals / name) as project:
            project.save_copy(path := tmp_path / f"{name} é.vocaltract")
        return path

    return copy


@pytest.fixture
def home(tmp_path, samples):
    """A folder with a project, two scans and a recording, under names with spaces and accents."""
    (data := tmp_path / "Étude de Zoë" / "Données brutes").mkdir(parents=True)
    shutil.copy(samples / "mri/aa.nii.gz", data / "â ouvert.nii.gz")
    shutil.copy(samples / "mri/iy.nii.gz", data / "í fermé.nii.gz")
    shutil.copy(samples / "ema/ask_tom.csv", data / "répétition 1.csv")
    with vt.Project.create(data.parent / "thèse.vocaltract") as project:
        vt.add_files(project.study(), sorted(data.iterdir()))
    return data.parent
