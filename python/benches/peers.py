"""Races Open3D at rays in a room, and pyrender on OSMesa at pictures of a model: peers.py ROOM MODEL"""

import os
import sys
import timeit
from collections.abc import Callable

import louver
import numpy as np
import trimesh

SIDE = 256
FOV = 35
# In each turn, so that neither runs only on the caches that the other has left.
CALLS = 5


def race(name: str, ours: Callable[[], object], theirs: Callable[[], object], rounds: int) -> None:
    times = np.zeros((rounds + 1, 2))
    for row in times:
        for column, call in enumerate((ours, theirs)):
            row[column] = timeit.timeit(call, number=CALLS) / CALLS
    own, other = np.median(times[1:], 0)
    print(f"| {name} | {1e3 * own:.1f} | {1e3 * other:.1f} | {other / own:.2f} |")


def rays(room: str) -> str:
    import open3d

    mesh = trimesh.load(room).to_geometry()
    vertices, faces = np.float32(mesh.vertices), np.uint32(mesh.faces)
    ours, theirs = louver.Scene(), open3d.t.geometry.RaycastingScene()
    ours.add_mesh(vertices, faces)
    theirs.add_triangles(vertices, faces)

    # Diffuse bounces from all that can be seen from the middle of the room, row by row.
    theta, phi = np.mgrid[0.1 : np.pi - 0.1 : 600j, 0 : 2 * np.pi : 1000j].reshape(2, -1)
    views = np.stack([np.sin(theta) * np.cos(phi), np.cos(theta), np.sin(theta) * np.sin(phi)], -1)
    eye = mesh.bounds.mean(0)
    first = ours.cast(eye, views)
    seen = first.id > 0
    normals = -np.sign((first.normal * views).sum(-1, keepdims=True))[seen] * first.normal[seen]
    origins = np.float32(eye + first.distance[seen, None] * views[seen] + 1e-4 * normals)
    ball = np.random.default_rng(0).normal(size=origins.shape)
    directions = np.float32(normals + 0.999 * ball / np.linalg.norm(ball, axis=1, keepdims=True))
    tensor = open3d.core.Tensor(np.hstack([origins, directions]))

    race(
        f"{len(origins):,} bounce rays, Open3D",
        lambda: ours.cast(origins, directions),
        lambda: theirs.cast_rays(tensor),
        9,
    )
    race(
        "Their occlusion",
        lambda: ours.occluded(origins, directions),
        lambda: theirs.test_occlusions(tensor),
        9,
    )
    order = np.random.default_rng(1).permutation(len(origins))
    origins, directions = origins[order], directions[order]
    tensor = open3d.core.Tensor(np.hstack([origins, directions]))
    race(
        "The same rays shuffled", lambda: ours.cast(origins, directions), lambda: theirs.cast_rays(tensor), 9
    )
    own, other = ours.cast(origins, directions), theirs.cast_rays(tensor)
    same = own.triangle == other["primitive_ids"].numpy().astype(np.int32)
    close = np.isclose(own.distance, other["t_hit"].numpy(), rtol=1e-4, atol=1e-5)
    return f"{same.mean():.4%} of the triangles are the same, and {close.mean():.4%} of the distances."


def pictures(model: str) -> str:
    os.environ["PYOPENGL_PLATFORM"] = "osmesa"
    import pyrender

    ours, theirs = (
        louver.load(model),
        pyrender.Scene.from_trimesh_scene(trimesh.load(model), ambient_light=[0.3] * 3),
    )
    low, high = ours.bounds
    pose = trimesh.transformations.euler_matrix(-0.35, 0.45, 0)
    pose[:3, 3] = (low + high) / 2 + 1.5 * np.linalg.norm(high - low) * pose[:3, 2]
    theirs.add(pyrender.PerspectiveCamera(np.radians(FOV)), pose=pose)
    theirs.add(pyrender.DirectionalLight(intensity=3), pose=pose)
    camera = louver.Camera.look_at(pose[:3, 3], (low + high) / 2, fov=FOV)
    renderer = pyrender.OffscreenRenderer(SIDE, SIDE)

    def own_depth() -> np.ndarray:
        return louver.render(ours, camera, size=SIDE, aovs="depth").depth

    def other_depth() -> np.ndarray:
        return renderer.render(theirs, pyrender.RenderFlags.DEPTH_ONLY)

    def own_picture() -> object:
        film = louver.render(ours, camera, size=SIDE, spp=4, aovs="depth")
        return film.image, film.depth

    race("Depth, pyrender", own_depth, other_depth, 15)
    race("8-bit picture at 4 samples and depth, pyrender", own_picture, lambda: renderer.render(theirs), 15)
    close = np.isclose(own_depth(), other_depth(), rtol=1e-3)
    return f"The model covers {(own_depth() > 0).mean():.0%} of the picture; {close.mean():.2%} agrees."


if __name__ == "__main__":
    print("| Work | louver, ms | Peer, ms | Times as fast |\n| --- | --: | --: | --: |")
    print("", rays(sys.argv[1]), pictures(sys.argv[2]), sep="\n")
