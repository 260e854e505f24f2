"""Adaptation by one affine map, from coils alone (Qin and Carreira-Perpiñán 2010)."""

import numpy as np

from napari_vocaltract.geometry.types import Floats
from napari_vocaltract.models.tongue.mapping import Mapping
from napari_vocaltract.models.tongue.model import TongueModel, at_landmarks
from napari_vocaltract.models.tongue.networks import paper_networks
from napari_vocaltract.models.tongue.prior import Prior
from napari_vocaltract.models.tongue.sample import Sample
from napari_vocaltract.models.tongue.speaker_maps import Cost, global_cost
from napari_vocaltract.models.tongue.transforms import Affine

_DRAWS = 1500
_NETWORK = (70, 1.0, 1.0)
"""Centres, width and ridge."""
_PENALTY_A_SAMPLE = 10.0


def network_for(prior: Prior, landmarks: tuple[int, ...]) -> Mapping:
    """Train the paper's network for these landmarks, on synthetic contours drawn from a prior.

    A model holds no contours, and its own network is for landmarks other than the coils.
    """
    draws = np.random.default_rng(0).multivariate_normal(
        prior.mean.ravel(), prior.covariance, _DRAWS, method="eigh"
    )
    return paper_networks(Sample(draws.reshape(-1, *prior.mean.shape)), landmarks, [_NETWORK])[0]


def coil_cost(model: TongueModel, coils: Floats, penalty: float) -> Cost:
    """The paper's F_x: how far the model's contours pass from the mapped coils (n, K, axes)."""
    return global_cost(at_landmarks(model), list(range(len(model.landmarks))), coils, penalty)


def affine_to_coils(model: TongueModel, coils: Floats) -> Affine:
    """Return the map from a model to complete coils (n, K, axes) with which it is aligned."""
    from scipy.optimize import minimize

    axes, centre, spread = coils.shape[2], coils.mean(axis=(0, 1)), coils.std(axis=(0, 1)).max()
    cost = coil_cost(model, coils, _PENALTY_A_SAMPLE * len(coils))
    # Changes act about the coils' centre, in units that give all parameters one scale.
    units = np.eye(axes + 1)
    units[:axes] = np.column_stack([np.eye(axes), -centre]) / spread

    def mapped(change: Floats) -> Floats:
        return np.eye(axes, axes + 1) + change.reshape(axes, -1) @ units

    def mean_cost(change: Floats) -> tuple[float, Floats]:
        value, gradient = cost(mapped(change)[None])
        return value / len(coils), (gradient[0] @ units.T).ravel() / len(coils)

    start, options = np.zeros(axes * (axes + 1)), {"gtol": 1e-3, "maxiter": 50}
    best = mapped(minimize(mean_cost, start, jac=True, method="BFGS", options=options).x)
    return Affine(best[:, :-1], best[:, -1]).inverse()
