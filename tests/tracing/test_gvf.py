import numpy as np
import pytest
from scipy import ndimage

from napari_vocaltract.tracing.gvf import gradient, gradient_vector_flow


def random_edges(shape, seed):
    blobs = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 5)
    edges = ndimage.gaussian_gradient_magnitude(1.0 * (blobs > np.median(blobs)), 1)
    return edges / edges.max()


def slope_of(edges):
    return np.stack(np.gradient(np.pad(edges, 1, "edge")))[::-1, 1:-1, 1:-1]


def imbalance(flow, slope, mu):
    """The left side of Xu and Prince's Euler equations."""
    laplacian = np.stack([ndimage.laplace(part, mode="nearest") for part in flow])
    return mu * laplacian - (flow - slope) * (slope**2).sum(axis=0)


@pytest.mark.parametrize("shape", [(3, 5), (1, 200), (33, 70), (64, 64), (257, 131)])
@pytest.mark.parametrize("mu", [0.02, 0.2])
def test_the_field_satisfies_the_equations(shape, mu):
    edges = random_edges(shape, 0)
    slope = slope_of(edges)
    flow = gradient_vector_flow(edges, mu, tolerance=1e-5).astype(float)
    left, at_rest = (np.linalg.norm(imbalance(each, slope, mu)) for each in (flow, 0 * flow))
    assert left < 1e-4 * at_rest


def test_the_field_equals_converged_explicit_iteration():
    edges = random_edges((31, 40), 1)
    slope = slope_of(edges)
    flow = slope.copy()
    for _ in range(4000):
        flow += imbalance(flow, slope, 0.2)
    assert gradient_vector_flow(edges, 0.2, tolerance=1e-6) == pytest.approx(flow, abs=1e-5)


def test_the_field_points_at_an_edge_from_where_the_gradient_is_nil():
    edges = np.tile(np.exp(-((np.arange(200) - 100) ** 2) / 4), (50, 1))
    along_x = gradient_vector_flow(edges)[0]
    assert not gradient(edges.astype(np.float32))[0][:, :60].any()
    assert (along_x[:, :95] > 0.05).all()
    assert (along_x[:, 106:] < -0.05).all()


def test_no_edges_make_no_field():
    assert not gradient_vector_flow(np.ones((20, 30))).any()
