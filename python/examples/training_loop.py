"""Learns where a box is from pictures that are rendered as they are needed."""

import louver
import numpy as np
import trimesh
from numpy.typing import NDArray

SIDE = 16
BATCH = 64


def main() -> None:
    box, scene, random = trimesh.creation.box(), louver.Scene(), np.random.default_rng(0)
    part = scene.add_mesh(box.vertices, box.faces)
    scene.environment = (1, 1, 1)
    camera = louver.Camera.look_at((0, 0, 6), (0, 0, 0))
    pictures = np.empty((BATCH, SIDE, SIDE, 3), np.float32)

    def batch() -> tuple[NDArray[np.float32], NDArray[np.float64]]:
        places = random.uniform(-1, 1, (BATCH, 2))
        for picture, (x, y) in zip(pictures, places):
            # Neither change rebuilds the box's BVH.
            scene.set_transform(part, trimesh.transformations.translation_matrix((x, y, 0)))
            scene.set_material(part, louver.Material(base_color=random.uniform(0, 0.3, 3)))
            louver.render(scene, camera, size=SIDE, spp=1, seed=int(random.integers(1 << 32)), out=picture)
        return 1 - pictures.mean(-1).reshape(BATCH, -1), places

    weights = np.zeros((SIDE * SIDE, 2))
    for _ in range(20):
        inputs, places = batch()
        weights -= 0.2 * inputs.T @ (inputs @ weights - places) / BATCH
    inputs, places = batch()
    print(f"a mean error of {np.abs(inputs @ weights - places).mean():.3f}")


if __name__ == "__main__":
    main()
