"""Cameras."""

from __future__ import annotations

from copy import copy
from typing import TYPE_CHECKING, Any

from . import _louver

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ._types import Size


class Camera:
    """Where a picture is seen from. Make one with `look_at`, `opencv` or `equirectangular`.

    It can be pickled.
    """

    __slots__ = ("_arguments", "_maker", "_native")
    _native: _louver.Camera

    def __init__(self, _maker: str, _arguments: tuple[Any, ...]) -> None:
        self._native = getattr(_louver.Camera, _maker)(*_arguments)
        self._maker, self._arguments = _maker, tuple(map(copy, _arguments))

    def __reduce__(self) -> tuple[Any, ...]:
        return Camera, (self._maker, self._arguments)

    def __repr__(self) -> str:
        return f"Camera.{self._maker}{self._arguments}"

    @staticmethod
    def look_at(
        eye: ArrayLike,
        target: ArrayLike,
        up: ArrayLike = (0, 1, 0),
        fov: float = 35,
        *,
        ortho: float | None = None,
        aperture: float = 0,
        focus: float | None = None,
    ) -> Camera:
        """As the flags --eye, --look-at, --up and --fov place it.

        `fov` is vertical, in degrees; `ortho` is the height of an orthographic view instead. `aperture` is
        the radius of the lens, and `focus` the distance that is sharp. `up` also turns the studio, an HDRI
        and the ground, unless `render` is given its own.
        """
        return Camera("look_at", (eye, target, up, fov, ortho, aperture, focus))

    @staticmethod
    def equirectangular(eye: ArrayLike, target: ArrayLike, up: ArrayLike = (0, 1, 0)) -> Camera:
        """A panorama of every direction, with `target` in its middle. Its depth is the distance."""
        return Camera("equirectangular", (eye, target, up))

    @staticmethod
    def opencv(
        K: ArrayLike,
        world_to_camera: ArrayLike,
        size: Size = (640, 480),
        distortion: ArrayLike | None = None,
        *,
        fisheye: bool = False,
    ) -> Camera:
        """As OpenCV calibrates it: +Z is forward, +Y down, and the centre of the first pixel is (0, 0).

        `world_to_camera` is a rigid motion of 4x4 or 3x4. `size` is the width and height that `K` is for,
        and the default of `render`. `distortion` has the 4, 5, 8 or 12 coefficients of `cv2.projectPoints`,
        or with `fisheye` the 4 of `cv2.fisheye`.
        """
        return Camera("opencv", (K, world_to_camera, size, distortion, fisheye))
