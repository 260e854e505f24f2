"""The tongue paper's two experiments on one set of contours."""

from dataclasses import dataclass

from napari_vocaltract.models.tongue.evaluation import AdaptationResult, LandmarkResult


@dataclass(frozen=True)
class TongueReport:
    landmarks: list[LandmarkResult]
    adaptation: AdaptationResult

    def tables(self) -> list[list[list[str]]]:
        """Return the errors by landmarks and by adaptation contours, as rows of text."""
        methods, adapted = list(self.landmarks[0].errors), self.adaptation.mean_mm
        by_count = [["Landmarks, mm from the tip", *methods, "best, real coils"]] + [
            [
                ", ".join(f"{mm:.0f}" for mm in result.landmarks_mm),
                *(f"{result.errors[method].exact_mm:.2f}" for method in methods),
                f"{result.errors['best'].coils_mm:.2f}",
            ]
            for result in self.landmarks
        ]
        by_size = [["Adaptation contours", *adapted]] + [
            [str(size), *(f"{mm[row]:.2f}".replace("nan", "-") for mm in adapted.values())]
            for row, size in enumerate(self.adaptation.sizes)
        ]
        return [by_count, by_size]
