"""A spinning lidar of 32 beams watches a car drive by."""

import louver
import numpy as np
import trimesh


def main() -> None:
    scene, box = louver.Scene(), trimesh.creation.box((4.2, 1.8, 1.5))
    scene.add_mesh([[-60, -60, 0], [60, -60, 0], [60, 60, 0], [-60, 60, 0]], [[0, 1, 2], [0, 2, 3]])
    car = scene.add_mesh(box.vertices, box.faces)

    elevation, azimuth = np.meshgrid(np.radians(np.linspace(-25, 10, 32)), np.radians(np.arange(0, 360, 0.2)))
    beams = np.stack(
        [np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation)], -1
    )
    sensor = np.array([0, 0, 1.8])

    for x in range(-20, 21, 10):
        scene.set_transform(car, trimesh.transformations.translation_matrix((x, 5, 0.75)))
        hits = scene.cast(sensor, beams, max_distance=100)
        returned = hits.id > 0
        points = sensor + hits.distance[returned, None] * beams[returned]
        intensity = np.abs((hits.normal * beams).sum(-1))[returned]
        np.savez(f"scan{x:+03}.npz", points=points, intensity=intensity)
        print(f"at x = {x} m: {(hits.id == car).sum()} points on the car, of {len(points)}")


if __name__ == "__main__":
    main()
