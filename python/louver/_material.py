"""Materials, media and lights."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _louver

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

    from ._keywords import MaterialKeys
    from ._types import Color, Path


class Material:
    """glTF's layered material, with the keys of a TOML scene's `pbr`. By default it is white and rough.

    The keys are base_color, metallic, roughness, ior, specular, specular_color, anisotropy,
    anisotropy_rotation, transmission, solid, absorption, dispersion, priority, clearcoat,
    clearcoat_roughness, sheen_color, sheen_roughness, diffuse_transmission, diffuse_transmission_color,
    subsurface, subsurface_radius, iridescence, iridescence_ior, iridescence_thickness, medium, emission,
    alpha, alpha_mode, alpha_cutoff, normal, normal_scale, clearcoat_normal, clearcoat_normal_scale,
    double_sided, unlit, textures and name.

    With type="hair" it takes eumelanin, pheomelanin, radial_roughness and tilt. With type="none" it is no
    surface, but only the edge of its medium.

    A colour is three linear numbers, one for all three, "#RRGGBB" or a name. A texture is a path, or an array
    of (H, W), (H, W, 3) or (H, W, 4) whose first row is the top: integers are levels as a PNG holds them, and
    floats are linear. Give one in place of a value, or in the dict `textures` to multiply the value.
    """

    __slots__ = ("_native",)

    def __init__(self, **keys: Unpack[MaterialKeys]) -> None:
        self._native = _louver.Material(keys)


class Medium:
    """Fog, smoke or fire. `scattering` and `absorption` are for each unit of length, at a density of 1.

    `emission` is the radiance of what absorbs. Above 0, `anisotropy` scatters forwards. `density` is the path
    of an OpenVDB or NanoVDB file, in which `grid` may name one; or an array of (X, Y, Z) that fills `bounds`,
    which are two corners. By default that is centred on zero, with a longest side of 1.
    """

    __slots__ = ("_native",)

    def __init__(
        self,
        scattering: Color = 0,
        absorption: Color = 0,
        *,
        anisotropy: float = 0,
        emission: Color = 0,
        density: ArrayLike | Path | None = None,
        bounds: ArrayLike | None = None,
        grid: str | None = None,
    ) -> None:
        self._native = _louver.Medium((scattering, absorption, emission), anisotropy, density, bounds, grid)


class Light:
    """A light with no surface: `point`, `spot` or `sun`. For one with an area, give a mesh an `emission`."""

    __slots__ = ("_native",)

    def __init__(self, _native: _louver.Light) -> None:
        self._native = _native

    @staticmethod
    def point(position: ArrayLike, intensity: Color = 1) -> Light:
        """`intensity` is the irradiance at a distance of 1, as a number or a colour."""
        return Light(_louver.Light.point(position, intensity))

    @staticmethod
    def spot(
        position: ArrayLike,
        direction: ArrayLike,
        intensity: Color = 1,
        inner_angle: float = 0,
        outer_angle: float = 45,
    ) -> Light:
        """It fades between the two angles, in degrees from `direction`."""
        return Light(_louver.Light.spot(position, direction, intensity, inner_angle, outer_angle))

    @staticmethod
    def sun(direction: ArrayLike, intensity: Color = 1, angular_size: float = 0) -> Light:
        """Its light goes along `direction`. `angular_size` is the width of its disk, in degrees."""
        return Light(_louver.Light.sun(direction, intensity, angular_size))
