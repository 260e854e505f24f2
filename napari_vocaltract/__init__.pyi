from .animation.animate import Animation, animate
from .animation.recording import Recording
from .animation.registration import register
from .errors import FileError, VocalTractError
from .geometry.calibration import Calibration
from .geometry.curves import mean_sum_of_distances, resample
from .geometry.rigid import Rigid
from .geometry.slice_choice import Slice
from .io.audio import open_audio
from .io.coil_options import CoilOptions
from .io.coil_table import write_recording
from .io.companions import audio_beside, labels_beside
from .io.contour_table import Contours, write_animation
from .io.contours import read_contours, recordings_in, write_contours
from .io.contours.landing import Correction
from .io.film import write_film
from .io.labels import read_labels, write_labels
from .io.model_file import load_model, save_model
from .io.recordings import (
    infer_setup,
    read_recording,
    read_sensors,
    with_bite_plane,
    with_head_correction,
)
from .io.scans import Scan, find_probe_origin, find_scans, open_scan
from .io.slices import cut_slice
from .models.alignment import Alignment, align, alignment_residuals
from .models.pca import ShapeModel, fit_pca
from .project.adding import add_files
from .project.decisions import Decisions
from .project.editing import snap_tracings, start_from, trace
from .project.exports import export
from .project.importing import import_contours
from .project.palate import build_palate, palate_from, write_palate
from .project.project import Project
from .project.results import align_study, animate_study, fit_study, place_recording
from .project.review import Quality, Reel, accept, mark_not_visible
from .project.sample import create_sample_project, sample_folder
from .project.snapping import snap_contours
from .project.study import Study
from .project.study_tracking import track_study
from .project.tracing import Tracing
from .project.tracking import frames_to_trace, track
from .tracing.snap import snap_curve

__all__ = [
    "Alignment",
    "Animation",
    "Calibration",
    "CoilOptions",
    "Contours",
    "Correction",
    "Decisions",
    "FileError",
    "Project",
    "Quality",
    "Recording",
    "Reel",
    "Rigid",
    "Scan",
    "ShapeModel",
    "Slice",
    "Study",
    "Tracing",
    "VocalTractError",
    "accept",
    "add_files",
    "align",
    "align_study",
    "alignment_residuals",
    "animate",
    "animate_study",
    "audio_beside",
    "build_palate",
    "create_sample_project",
    "cut_slice",
    "export",
    "find_probe_origin",
    "find_scans",
    "fit_pca",
    "fit_study",
    "frames_to_trace",
    "import_contours",
    "infer_setup",
    "labels_beside",
    "load_model",
    "mark_not_visible",
    "mean_sum_of_distances",
    "open_audio",
    "open_scan",
    "palate_from",
    "place_recording",
    "read_contours",
    "read_labels",
    "read_recording",
    "read_sensors",
    "recordings_in",
    "register",
    "resample",
    "sample_folder",
    "save_model",
    "snap_contours",
    "snap_curve",
    "snap_tracings",
    "start_from",
    "trace",
    "track",
    "track_study",
    "with_bite_plane",
    "with_head_correction",
    "write_animation",
    "write_contours",
    "write_film",
    "write_labels",
    "write_palate",
    "write_recording",
]
