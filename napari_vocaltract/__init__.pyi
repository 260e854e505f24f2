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
from .io.contour_table import Contours, write_animation
from .io.contours import read_contours, write_contours
from .io.contours.landing import Correction
from .io.film import write_film
from .io.labels import read_labels, write_labels
from .io.model_file import load_model, save_model
from .io.recordings import read_recording
from .io.scans import Scan, find_probe_origin, open_scan
from .models.alignment import Alignment, align, alignment_residuals
from .models.pca import ShapeModel, fit_pca
from .project.decisions import Decisions
from .project.editing import snap_tracings, start_from, trace
from .project.exports import export
from .project.importing import import_contours
from .project.opening import add_files
from .project.project import Project
from .project.results import align_study, animate_study, fit_study, place_recording
from .project.sample import create_sample_project, sample_folder
from .project.snapping import snap_contours
from .project.study import Study
from .project.tracing import Tracing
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
    "Recording",
    "Rigid",
    "Scan",
    "ShapeModel",
    "Slice",
    "Study",
    "Tracing",
    "VocalTractError",
    "add_files",
    "align",
    "align_study",
    "alignment_residuals",
    "animate",
    "animate_study",
    "create_sample_project",
    "export",
    "find_probe_origin",
    "fit_pca",
    "fit_study",
    "import_contours",
    "load_model",
    "mean_sum_of_distances",
    "open_audio",
    "open_scan",
    "place_recording",
    "read_contours",
    "read_labels",
    "read_recording",
    "register",
    "resample",
    "sample_folder",
    "save_model",
    "snap_contours",
    "snap_curve",
    "snap_tracings",
    "start_from",
    "trace",
    "write_animation",
    "write_contours",
    "write_film",
    "write_labels",
    "write_recording",
]
