"""The keywords of `load`, `views`, `render` and `Material`."""

from collections.abc import Iterable
from typing import Literal, TypedDict

from numpy.typing import ArrayLike

from ._material import Medium
from ._types import Color, Path, Size, Texture

class LoadFlags(TypedDict, total=False):
    camera: str | int | None
    animation: str | int | None
    variant: str | int | None
    lights: Literal["file", "none"] | None
    glass: Literal["file", "solid"] | None
    point_size: float | None
    allow_path: Path | Iterable[Path] | None

class ViewFlags(TypedDict, total=False):
    size: Size | None
    seed: int | None
    ground: bool | None
    time: float | None
    eye: ArrayLike | None
    look_at: ArrayLike | None
    up: ArrayLike | None
    fov: float | None
    ortho: float | None
    aperture: float | None
    focus: float | None
    auto_frame: bool | None
    threads: int | None
    floor: Literal["matte", "glossy"] | None
    normalize: bool | None
    clip: ArrayLike | None
    equirectangular: bool | None
    azimuth: float | None
    margin: float | None

class RenderFlags(ViewFlags, total=False):
    spp: int | None
    aovs: str | Iterable[str] | None
    noise: float | None
    bounces: int | None
    region: tuple[int, int, int, int] | None
    integrator: Literal["path", "whitted"] | None
    sampler: Literal["sobol", "grid"] | None
    filter: Literal["box", "gaussian"] | None
    clamp: float | None
    env: Color | Texture | None
    background: Color | None
    time_limit: float | None
    denoise: bool | Literal["auto", "oidn", "builtin"] | None
    blur: float | None
    bloom: float | None
    exposure: float | Literal["auto"] | None
    tone_map: str | None
    view: int | None
    device: str | None
    simd: str | None
    band_height: int | None
    env_rotation: float | None
    env_strength: float | None
    shutter: float | None
    material: Color | None
    wireframe: bool | None
    elevation: float | None

class MaterialKeys(TypedDict, total=False):
    base_color: Color | Texture | None
    metallic: float | Texture | None
    roughness: float | Texture | None
    ior: float | None
    specular: float | Texture | None
    specular_color: Color | Texture | None
    anisotropy: float | Texture | None
    anisotropy_rotation: float | None
    transmission: float | Texture | None
    solid: bool | None
    absorption: Color | dict[str, Color] | None
    dispersion: float | None
    priority: int | None
    clearcoat: float | Texture | None
    clearcoat_roughness: float | Texture | None
    sheen_color: Color | Texture | None
    sheen_roughness: float | Texture | None
    diffuse_transmission: float | Texture | None
    diffuse_transmission_color: Color | Texture | None
    subsurface: float | Texture | None
    subsurface_radius: ArrayLike | None
    iridescence: float | Texture | None
    iridescence_ior: float | None
    iridescence_thickness: ArrayLike | Texture | None
    medium: Medium | None
    eumelanin: float | None
    pheomelanin: float | None
    radial_roughness: float | None
    tilt: float | None
    emission: Color | Texture | None
    alpha: float | Texture | None
    alpha_mode: Literal["opaque", "mask", "blend"] | None
    alpha_cutoff: float | None
    normal: Texture | None
    normal_scale: float | None
    clearcoat_normal: Texture | None
    clearcoat_normal_scale: float | None
    double_sided: bool | None
    unlit: bool | None
    textures: dict[str, Texture] | None
    name: str | None
    type: Literal["pbr", "hair", "none"] | None
