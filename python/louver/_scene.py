"""Scenes, and rays through them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _louver
from ._errors import expect, warn
from ._material import Light, Material, Medium

if TYPE_CHECKING:
    from collections.abc import Sequence

    import numpy as np
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

    from ._keywords import LoadFlags
    from ._types import Color, Part, Path, Texture


class Scene:
    """Shapes, materials and lights. With no light and no environment, the studio lights it.

    It is built when it is first rendered or queried, and after a change only as far as that needs. A part is
    an id, a name, or several ids. A transform is an affine matrix of 4x4 or 3x4, for column vectors.
    """

    __slots__ = ("__weakref__", "_environment", "_medium", "_native", "_time")

    def __init__(self) -> None:
        self._native = _louver.Scene()
        self._environment: Color | Texture | None = None
        self._medium: Medium | None = None
        self._time: float | None = None

    def add_mesh(
        self,
        vertices: ArrayLike,
        faces: ArrayLike,
        material: Material | Sequence[Material] | None = None,
        name: str | None = None,
        *,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        face_materials: ArrayLike | None = None,
        transform: ArrayLike | None = None,
    ) -> int:
        """Adds triangles, whose corners run anticlockwise from the front, and returns their id.

        `normals`, `uvs` and `colors` have a row for each vertex. (0, 0) is the bottom left of a texture.
        Colours are linear floats or sRGB integers, and multiply the material's. With a list of materials,
        `face_materials` has each face's index in it.
        """
        listed = material if isinstance(material, (list, tuple)) else [] if material is None else [material]
        materials = [expect("material", one, Material)._native for one in listed]
        attributes = (normals, uvs, colors, face_materials)
        return self._native.add_mesh(vertices, faces, attributes, materials, name, transform)

    def add_points(
        self,
        positions: ArrayLike,
        colors: ArrayLike | None = None,
        radius: ArrayLike = 0.01,
        *,
        transform: ArrayLike | None = None,
    ) -> int:
        """Adds a cloud of balls, and returns its id. A colour or a radius may serve all."""
        return self._native.add_points(positions, colors, radius, transform)

    def add_curves(
        self,
        positions: ArrayLike,
        radius: ArrayLike = 0.01,
        material: Material | None = None,
        *,
        counts: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        basis: str = "linear",
        transform: ArrayLike | None = None,
    ) -> int:
        """Adds round curves, and returns their id.

        `positions` is (curves, points, 3); or (N, 3), with the `counts` of each curve's points unless there
        is one curve. A radius or a colour serves all, or there is one for each point. The basis is "linear",
        "bezier", "bspline" or "catmull-rom".
        """
        import numpy as np

        shape = np.shape(positions)
        if len(shape) == 3:
            positions, counts = np.reshape(positions, (-1, shape[2])), np.full(shape[0], shape[1])
            radius = np.ravel(radius) if np.ndim(radius) == 2 else radius
            if colors is not None and np.ndim(colors) == 3:
                colors = np.reshape(colors, (-1, np.shape(colors)[2]))
        native = None if material is None else expect("material", material, Material)._native
        counts = shape[:1] if counts is None else counts
        part = self._native.add_curves(positions, counts, (colors, radius), basis, transform)
        if native is not None:
            self._native.set_material(part, native)
        return part

    def add_volume(self, medium: Medium, *, transform: ArrayLike | None = None) -> int:
        """Adds a medium that fills its own density, and returns its id."""
        return self._native.add_volume(medium, transform)

    def add(self, other: Scene, transform: ArrayLike | None = None) -> range:
        """Adds the shapes and lights of `other` as they are now, and returns the ids. No mesh is copied."""
        return range(*self._native.add(expect("other", other, Scene)._native, transform))

    def add_instance(self, part: Part, transform: ArrayLike | None = None) -> int:
        """Adds a copy of one shape that shares its triangles, and returns its id."""
        return self._native.add_instance(part, transform)

    def set_transform(self, part: Part, transform: ArrayLike) -> None:
        """Places a part as `transform=` would have. What was added or moved by one call keeps its BVH."""
        self._native.set_transform(part, transform)

    def set_material(self, part: Part, material: Material) -> None:
        """Replaces all the materials of a part."""
        self._native.set_material(part, expect("material", material, Material)._native)

    def remove(self, part: Part) -> None:
        """No other shape gets its ids."""
        self._native.remove(part)

    def add_light(self, light: Light) -> int:
        """Returns its index, for `set_light`."""
        return self._native.add_light(expect("light", light, Light)._native)

    def set_light(self, index: int, light: Light | None) -> None:
        """Replaces a light that was added, or puts it out."""
        self._native.set_light(index, None if light is None else expect("light", light, Light)._native)

    @property
    def environment(self) -> Color | Texture | None:
        """The light around it: a colour, "studio", "sky", "none" or an HDRI. None is the file's."""
        return self._environment

    @environment.setter
    def environment(self, environment: Color | Texture | None) -> None:
        self._native.set_environment(environment)
        self._environment = environment

    @property
    def medium(self) -> Medium | None:
        """What fills the space outside all solids. None is the file's."""
        return self._medium

    @medium.setter
    def medium(self, medium: Medium | None) -> None:
        self._native.set_medium(medium)
        self._medium = medium

    @property
    def time(self) -> float | None:
        """The pose of the file's animation, in seconds. None is at rest."""
        return self._time

    @time.setter
    def time(self, time: float | None) -> None:
        self._native.set_time(time)
        self._time = time

    @property
    def duration(self) -> float:
        """Of that animation, in seconds."""
        return self._native.duration()

    @property
    def names(self) -> dict[int, str]:
        """Of the shapes that have one, by id."""
        return dict(self._native.names())

    @property
    def bounds(self) -> NDArray[np.float64] | None:
        """The least and the greatest corner of a box around its shapes, if it has any."""
        import numpy as np

        corners = self._native.bounds()
        return None if corners is None else np.array(corners)

    def cast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike | None = None,
        *,
        threads: int | None = None,
    ) -> _louver.Hits:
        """Finds the first hit of each ray. Every surface counts, whatever its alpha or its side.

        `origins` and `directions` are (..., 3), and are broadcast together. Directions need not be unit
        vectors: distances are in their lengths.
        """
        return self._native.cast(origins, directions, max_distance, threads)

    def occluded(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike | None = None,
        *,
        threads: int | None = None,
    ) -> NDArray[np.bool_]:
        """Says whether each ray hits anything nearer than `max_distance`, which is quicker than `cast`."""
        return self._native.occluded(origins, directions, max_distance, threads)


def load(
    path: Path | Sequence[Path],
    *,
    time: float | None = None,
    normalize: bool = False,
    strict: bool = False,
    threads: int | None = None,
    **flags: Unpack[LoadFlags],
) -> Scene:
    """Reads a file of any format that the command line does, or several into one scene.

    The keywords are its flags: time, normalize, strict, threads, camera, animation, variant, lights, glass
    and allow_path.
    """
    scene = Scene()
    scene._native, warnings = _louver.Scene.load(path, threads, normalize, flags)
    scene.time = 0 if time is None and flags.get("animation") is not None else time
    warn(warnings, strict)
    return scene
