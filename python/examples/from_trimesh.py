"""Renders a trimesh mesh with its vertex colours, on a shadow catcher."""

import louver
import trimesh


def main() -> None:
    mesh = trimesh.creation.torus(major_radius=1, minor_radius=0.4, major_sections=64)
    mesh.visual.vertex_colors = trimesh.visual.interpolate(mesh.vertices[:, 0], "viridis")

    scene = louver.Scene()
    scene.add_mesh(
        mesh.vertices,
        mesh.faces,
        louver.Material(roughness=0.25),
        normals=mesh.vertex_normals,
        colors=mesh.visual.vertex_colors,
    )
    louver.render(scene, size=(400, 300), spp=16, up="z", ground=True, background="white").save("torus.png")
    print("wrote torus.png")


if __name__ == "__main__":
    main()
