"""Ray queries."""

import louver
import numpy as np
import pytest
from conftest import FACES, SQUARE, hills


@pytest.mark.parametrize("count", [1, 20, 300, 5000, 1_200_000])
def test_hits_lie_on_their_rays_and_their_triangles(count):
    scene, (vertices, faces) = louver.Scene(), hills(12)
    part, draw = scene.add_mesh(vertices, faces), np.random.default_rng(count)
    origins = draw.uniform((0, 0, 1), (1, 1, 2), (count, 3)) * np.where(
        draw.random((count, 1)) < 0.5, (1, 1, -1), 1
    )
    directions = (draw.uniform((0.2, 0.2, 0), (0.8, 0.8, 0), (count, 3)) - origins) * draw.uniform(
        0.1, 9, (count, 1)
    )
    hits = scene.cast(origins, directions)
    a, b, c = vertices[faces[hits.triangle]].transpose(1, 0, 2)
    on_triangles = a + hits.uv[:, :1] * (b - a) + hits.uv[:, 1:] * (c - a)
    assert (hits.id == part).all()
    assert np.allclose(origins + hits.distance[:, None] * directions, on_triangles, atol=3e-6, rtol=0)
    normals = np.cross(b - a, c - a)
    assert np.allclose(hits.normal, normals / np.linalg.norm(normals, axis=1, keepdims=True), atol=1e-4)
    assert scene.occluded(origins, directions, hits.distance * 1.001).all()
    assert not scene.occluded(origins, directions, hits.distance * 0.999).any()
    assert np.array_equal(scene.cast(origins, directions, threads=1).distance, hits.distance)


def test_shapes_are_broadcast_and_misses_are_marked():
    scene = louver.Scene()
    assert scene.cast((0, 0, 2), (0, 0, -1)).distance == np.inf
    scene.add_mesh(SQUARE, FACES)
    origins, directions = (
        np.array([[[0.5, 0, 2]], [[0.5, 0, 4]]]),
        np.array([[0, 0, -2], [0, 0, 1], [0, 0, -1]]),
    )
    hits = scene.cast(origins, directions, max_distance=3)
    assert hits.distance.tolist() == [[1, np.inf, 2], [2, np.inf, np.inf]]
    assert hits.id.tolist() == [[1, 0, 1], [1, 0, 0]] and hits.triangle.tolist() == [[0, -1, 0], [0, -1, -1]]
    assert (hits.uv.shape, hits.normal.shape) == ((2, 3, 2), (2, 3, 3))
    assert scene.cast(np.empty((0, 3)), (0, 0, 1)).normal.shape == (0, 3)
    assert scene.occluded((0, 0, 2), (0, 0, -1)).shape == ()
    with pytest.raises(MemoryError):
        scene.cast(np.zeros((10**5, 1, 1, 3)), np.broadcast_to(1.0, (10**5, 10**5, 3)))
