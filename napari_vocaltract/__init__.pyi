from .animation.animate import animate
from .animation.animate_tongue import animate_tongue
from .animation.evaluation import evaluate_filter
from .animation.motion import Animation
from .animation.pose import Look
from .animation.reconstruction import Reconstruction, coil_envelope, fit_coils, reconstruct
from .animation.recording import Recording
from .animation.registration.coil_points import propose_coil_points
from .animation.registration.placement import register
from .animation.registration.residuals import residual_vectors
from .errors import FileError, VocalTractError
from .geometry.calibration import Calibration
from .geometry.curves import mean_sum_of_distances, resample
from .geometry.rigid import Rigid
from .geometry.volumes.slice_choice import Slice
from .io.audio import open_audio
from .io.coil_options import CoilOptions
from .io.coil_table import write_recording
from .io.companions import audio_beside, labels_beside
from .io.contour_table import Contours
from .io.contours import read_contours, recordings_in, write_contours
from .io.contours.landing import Correction
from .io.drawing.figures import save_figure
from .io.drawing.film import write_film
from .io.drawing.filter_figure import filter_figure
from .io.drawing.painter import Painter
from .io.drawing.showing import Filming
from .io.drawing.still import write_still
from .io.drawing.tongue_figures import reconstruction_figure, tongue_figure, tongue_report_figure
from .io.labels import read_labels, write_labels
from .io.model_file import load_model, reference_model, save_model
from .io.motion_table import write_animation, write_tongues
from .io.recordings import (
    infer_setup,
    read_recording,
    read_sensors,
    with_bite_plane,
    with_head_correction,
)
from .io.scans import Scan, find_probe_origin, find_scans, open_scan
from .io.slices import cut_slice
from .io.sound import sound_of
from .models.alignment import Alignment, align, alignment_residuals
from .models.pca import ShapeModel, fit_pca
from .models.tongue.adaptation import adapt_tongue
from .models.tongue.fitting import fit_tongue
from .models.tongue.model import TongueModel
from .models.tongue.prediction import predict_tongues
from .project.decisions import Decisions
from .project.editing import snap_tracings, start_from, trace
from .project.intake.adding import add_files
from .project.intake.corpus_adding import add_corpus
from .project.intake.importing import import_contours
from .project.intake.sample import create_sample_project
from .project.modelling.coil_points import propose_study_points
from .project.modelling.driving import animate_study, place_recording
from .project.modelling.live import live_from_files, live_from_study
from .project.modelling.palate import build_palate, palate_from, write_palate
from .project.modelling.probe import correct_probe
from .project.modelling.results import align_study, fit_study
from .project.modelling.tongue_data import evaluate_tongues, landmarks_in, tongue_data
from .project.modelling.tongues import (
    adapt_study_tongue,
    estimate_palate,
    fit_study_tongue,
    measure_coils,
    reconstruct_study,
    study_tongue,
    use_tongue_model,
)
from .project.modelling.ultrasound import (
    animate_contours,
    animate_scan,
    contour_placement,
    generic_tract,
)
from .project.paths import sample_folder
from .project.project import Project
from .project.reporting.agreement import (
    compare_sets,
    compare_tracings,
    left_to_retrace,
    start_retrace,
)
from .project.reporting.exports import export
from .project.reporting.measure_exports import (
    export_contacts,
    export_distance_function,
    export_gestures,
    export_measures,
    write_contacts,
    write_distance_function,
    write_measures,
)
from .project.reporting.measuring import (
    Measures,
    contact_tokens,
    gesture_table,
    measure,
    measure_study,
    with_velocities,
)
from .project.reporting.study_figures import (
    contact_sheet_figure,
    mean_contours_figure,
    position_time_figure,
)
from .project.reporting.tidy import TidyOptions, export_tidy, export_tidy_contours
from .project.selection import Selection
from .project.study import Study
from .project.tracing import Tracing
from .project.tracking.corpus import track_project
from .project.tracking.review import Quality, Reel, accept, mark_not_visible
from .project.tracking.runs import track_study
from .project.tracking.snapping import snap_contours
from .project.tracking.tables import frames_to_trace, track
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
    "Filming",
    "Look",
    "Measures",
    "Painter",
    "Project",
    "Quality",
    "Reconstruction",
    "Recording",
    "Reel",
    "Rigid",
    "Scan",
    "Selection",
    "ShapeModel",
    "Slice",
    "Study",
    "TidyOptions",
    "TongueModel",
    "Tracing",
    "VocalTractError",
    "accept",
    "adapt_study_tongue",
    "adapt_tongue",
    "add_corpus",
    "add_files",
    "align",
    "align_study",
    "alignment_residuals",
    "animate",
    "animate_contours",
    "animate_scan",
    "animate_study",
    "animate_tongue",
    "audio_beside",
    "build_palate",
    "coil_envelope",
    "compare_sets",
    "compare_tracings",
    "contact_sheet_figure",
    "contact_tokens",
    "contour_placement",
    "correct_probe",
    "create_sample_project",
    "cut_slice",
    "estimate_palate",
    "evaluate_filter",
    "evaluate_tongues",
    "export",
    "export_contacts",
    "export_distance_function",
    "export_gestures",
    "export_measures",
    "export_tidy",
    "export_tidy_contours",
    "filter_figure",
    "find_probe_origin",
    "find_scans",
    "fit_coils",
    "fit_pca",
    "fit_study",
    "fit_study_tongue",
    "fit_tongue",
    "frames_to_trace",
    "generic_tract",
    "gesture_table",
    "import_contours",
    "infer_setup",
    "labels_beside",
    "landmarks_in",
    "left_to_retrace",
    "live_from_files",
    "live_from_study",
    "load_model",
    "mark_not_visible",
    "mean_contours_figure",
    "mean_sum_of_distances",
    "measure",
    "measure_coils",
    "measure_study",
    "open_audio",
    "open_scan",
    "palate_from",
    "place_recording",
    "position_time_figure",
    "predict_tongues",
    "propose_coil_points",
    "propose_study_points",
    "read_contours",
    "read_labels",
    "read_recording",
    "read_sensors",
    "reconstruct",
    "reconstruct_study",
    "reconstruction_figure",
    "recordings_in",
    "reference_model",
    "register",
    "resample",
    "residual_vectors",
    "sample_folder",
    "save_figure",
    "save_model",
    "snap_contours",
    "snap_curve",
    "snap_tracings",
    "sound_of",
    "start_from",
    "start_retrace",
    "study_tongue",
    "tongue_data",
    "tongue_figure",
    "tongue_report_figure",
    "trace",
    "track",
    "track_project",
    "track_study",
    "use_tongue_model",
    "with_bite_plane",
    "with_head_correction",
    "with_velocities",
    "write_animation",
    "write_contacts",
    "write_contours",
    "write_distance_function",
    "write_film",
    "write_labels",
    "write_measures",
    "write_palate",
    "write_recording",
    "write_still",
    "write_tongues",
]
