"""Work on all of a project's speakers at once, which goes on past bad files."""

from typing import NamedTuple

from napari_vocaltract.progress import Progress, unreported
from napari_vocaltract.project.project import Project
from napari_vocaltract.project.selection import EVERYTHING, Selection
from napari_vocaltract.project.tracking.runs import TrackingRun, track_together


class TrackingReport(NamedTuple):
    frames: int
    failures: list[str]
    """A line for each file that could not be tracked."""


def track_project(
    project: Project,
    speaker: str | None = None,
    tracing_set: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = unreported,
    selection: Selection = EVERYTHING,
) -> TrackingReport:
    """Track all that is pending, of one speaker or of each, as one undo step.

    Each chunk is on disk as soon as it is done, and a second call takes up what is left.
    """
    names = list(project.speakers()) if speaker is None else [speaker]
    studies = [project.study(name, tracing_set) for name in names]
    runs = [TrackingRun(study, study.scans.all(), selection, lenient=True) for study in studies]
    track_together(runs, workers, scheduler, progress)
    failures = [failure for run in runs for failure in run.failures]
    return TrackingReport(sum(run.done for run in runs), failures)
