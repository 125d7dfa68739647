//! Every key of a scene file. The reader allows these and no others, and the JSON Schema is made from them.

use std::ops::RangeInclusive;

use louver_scene::picture::color::Transfer;
use louver_scene::scene::{
    AlphaMode, Basis, Denoiser, Filter, Floor, Hair, Integrator, Medium, Sampler, Slot, ToneMap, Wrap, limits,
};

use super::schema::Form::{self, *};
use super::schema::{Key, Kinds, key, required, words};

pub const VERSION: u32 = 1;

type Range = RangeInclusive<f64>;
pub const COORDINATE: Range = -limits::COORDINATE..=limits::COORDINATE;
pub const LENGTH: Range = 1.0 / limits::COORDINATE..=limits::COORDINATE;
pub const AMOUNT: Range = 0.0..=limits::BRIGHTNESS;
pub const FRACTION: Range = 0.0..=1.0;
pub const HALF_TURN: Range = 0.0..=180.0;
pub const CLAMP: Range = 1e-12..=limits::BRIGHTNESS;
pub const NOISE: Range = 1e-6..=1.0;
pub const BLUR: Range = 0.0..=limits::BLUR;
pub const EXPOSURE: Range = -limits::EXPOSURE..=limits::EXPOSURE;
pub const FOV: Range = 1e-6..=179.9;
pub const APERTURE: Range = 0.0..=limits::COORDINATE;
pub const ANGULAR_SIZE: Range = 0.0..=179.0;
pub const PHONG_IOR: Range = 0.01..=100.0;
pub const PBR_IOR: Range = 0.01..=1000.0;
pub const DISPERSION: Range = 0.0..=limits::DISPERSION;
pub const NORMAL_SCALE: Range = -1e6..=1e6;
pub const ANISOTROPY: Range = -Medium::MOST_ANISOTROPY as f64..=Medium::MOST_ANISOTROPY as f64;
pub const TILT: Range = -Hair::MOST_TILT as f64..=Hair::MOST_TILT as f64;
pub const FILM_IOR: Range = 1.0..=1000.0;
pub const FILM_THICKNESS: Range = 0.0..=1e5;
pub const KELVIN: Range = 500.0..=1e5;
pub const HOURS: Range = 0.0..=24.0;
pub const LATITUDE: Range = -90.0..=90.0;
pub const DAY: Range = 1.0..=366.0;
pub const HAZE: Range = 0.0..=100.0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Normals {
    FromFile,
    Flat,
    Smooth,
}

pub const NORMALS: [(&str, Normals); 3] =
    [("file", Normals::FromFile), ("flat", Normals::Flat), ("smooth", Normals::Smooth)];
pub const TRANSFERS: [(&str, Transfer); 2] = [("srgb", Transfer::Srgb), ("linear", Transfer::Linear)];
pub const IS_INVERSE_SQUARE: [(&str, bool); 2] = [("inverse_square", true), ("none", false)];
pub const ALPHA_MODES: [(&str, AlphaMode); 3] =
    [("opaque", AlphaMode::Opaque), ("mask", AlphaMode::Mask(0.5)), ("blend", AlphaMode::Blend)];
pub const CHANNELS: [(&str, u8); 4] = [("r", 0), ("g", 1), ("b", 2), ("a", 3)];
pub const IS_SRGB: [(&str, bool); 2] = [("srgb", true), ("linear", false)];
pub const IS_NEAREST: [(&str, bool); 2] = [("linear", false), ("nearest", true)];
pub const WRAPS: [(&str, Wrap); 3] =
    [("repeat", Wrap::Repeat), ("clamp", Wrap::Clamp), ("mirror", Wrap::Mirror)];

const VECTOR: Form = Array(3, &Number(COORDINATE));
const COLOR: Form = OneOrEach(3, &Number(AMOUNT));
/// A colour that cannot add light.
const SHARE: Form = OneOrEach(3, &Number(FRACTION));

pub const ROOT: &[Key] = &[
    key("version", Integer(VERSION as u64..=VERSION as u64), "The version of the format."),
    key("render", Table(&[RENDER]), "How the picture is traced."),
    key("output", Table(&[OUTPUT]), "How the picture is finished."),
    key("camera", Typed(&CAMERA), "Where the picture is seen from. What it leaves open frames the scene."),
    key("world", Table(&[WORLD]), "What lies around the shapes."),
    key(
        "lights",
        List(&Typed(&LIGHT)),
        "The scene has no lights but these, its emitters and its environment.",
    ),
    key("materials", Named(&Typed(&MATERIAL)), "Materials, by the names that shapes call them."),
    key(
        "media",
        Named(&Table(&[MEDIUM])),
        "Fog, smoke and fire, by the names that shapes and the world call them.",
    ),
    key("shapes", List(&Typed(&SHAPE)), "Spheres, rectangles, meshes, point clouds, curves and volumes."),
];

pub const RENDER: &[Key] = &[
    key(
        "integrator",
        Word(|| words(&Integrator::NAMES)),
        "By default `path`, unless there is a Phong material.",
    ),
    key("size", Array(2, &Integer(1..=limits::PICTURE_SIDE as u64)), "Width and height, in pixels."),
    key("spp", Integer(1..=limits::SAMPLES as u64), "Samples for each pixel."),
    key("noise", Number(NOISE), "Each small tile stops at this relative error. `spp` is then the most."),
    key("sampler", Word(|| words(&Sampler::NAMES)), "Where samples lie. `grid` needs a square `spp`."),
    key("filter", Word(|| words(&Filter::NAMES)), "The pixel filter."),
    key("bounces", Integer(0..=limits::BOUNCES as u64), "Scattering events after the camera ray."),
    key("seed", Integer(0..=u64::MAX), "Chooses the scramble of the samples."),
    key("clamp", Number(CLAMP), "The most that light which has bounced twice or more adds to a sample."),
];

pub const OUTPUT: &[Key] = &[
    key("denoise", Word(|| words(&Denoiser::NAMES)), "The denoiser. By default there is none."),
    key("blur", Number(BLUR), "The deviation of a Gaussian, in pixels."),
    key("bloom", Number(FRACTION), "The share of the light that spreads into a glow."),
    key("exposure", Either(&[Number(EXPOSURE), Word(|| vec!["auto"])]), "In stops, for 8-bit pictures."),
    key("tone_map", Word(|| words(&ToneMap::NAMES)), "How bright values fit an 8-bit picture."),
    key("transfer", Word(|| words(&TRANSFERS)), "The curve that encodes an 8-bit picture."),
];

pub const CAMERA: Kinds = Kinds {
    is_implied: true,
    common: &[
        key("position", VECTOR, "The eye. By default it frames the scene."),
        key("look_at", VECTOR, "The point in the middle of the picture. By default, the scene's centre."),
        key("up", VECTOR, "The direction that points up in the picture. By default, +Y."),
        key("aperture", Number(APERTURE), "The radius of the lens, for depth of field."),
        key("focus", Number(LENGTH), "The distance to the plane that is sharp."),
    ],
    own: &[
        ("perspective", &[&[key("fov", Number(FOV), "The vertical field of view, in degrees.")]]),
        ("orthographic", &[&[key("height", Number(LENGTH), "The full height of the view.")]]),
        ("equirectangular", &[]),
    ],
};

pub const WORLD: &[Key] = &[
    key("background", COLOR, "Replaces the environment for camera rays."),
    key(
        "environment",
        Either(&[COLOR, Text, Table(&[HDRI])]),
        "What a ray sees when it hits nothing: a colour, `studio`, `sky`, or an environment map (HDRI).",
    ),
    key("sky", Table(&[SKY]), "A clear sky with its sun, in place of `environment`."),
    key("medium", Text, "A key of `media`. It fills the space outside all solids."),
    key("ground", Flag, "A shadow catcher: a floor under the shapes, unseen but for their shadows."),
    key("floor", Word(|| words(&Floor::NAMES)), "Likewise; a glossy one shows their reflections too."),
    key("up", VECTOR, "Where the sky is. By default, the camera's `up`."),
];

pub const HDRI: &[Key] = &[
    required("file", Text, "A picture by latitude and longitude."),
    key("strength", COLOR, "Multiplies the picture."),
    key("rotation", Number(COORDINATE), "In degrees, anticlockwise as seen from above."),
];

pub const SKY: &[Key] = &[
    key("time", Number(HOURS), "Solar time, in hours. South is the front of the scene."),
    key("latitude", Number(LATITUDE), "In degrees north, for `time`."),
    key("day", Number(DAY), "Of the year, for `time`."),
    key("sun", VECTOR, "The direction towards the sun, in place of `time`."),
    key("haze", Number(HAZE), "0 is pure air, and 1 a clear day."),
    key("strength", COLOR, "Multiplies sun and sky."),
];

pub const MEDIUM: &[Key] = &[
    key("scattering", COLOR, "For each unit of length, at a density of 1."),
    key("absorption", COLOR, "Likewise."),
    key("emission", COLOR, "The radiance of what absorbs."),
    key(
        "anisotropy",
        Number(ANISOTROPY),
        "The mean cosine of the phase function. Above 0 it scatters forwards.",
    ),
    key(
        "density",
        Either(&[Text, Table(&[GRID])]),
        "An OpenVDB or NanoVDB file. By default it is 1 everywhere.",
    ),
    key(
        "temperature",
        Either(&[Text, Table(&[GRID, HEAT])]),
        "Likewise. It shapes and colours the emission.",
    ),
];

pub const GRID: &[Key] = &[
    required("file", Text, "An OpenVDB or NanoVDB file."),
    key("grid", Text, "The name of one of its grids."),
];
pub const HEAT: &[Key] = &[key("kelvin", Number(KELVIN), "The temperature of the hottest voxel.")];

const POINT: &[Key] = &[
    required("position", VECTOR, "Where the light is."),
    key("falloff", Word(|| words(&IS_INVERSE_SQUARE)), "How the light fades with distance."),
    key("range", Number(LENGTH), "The light fades out towards this distance."),
];
const DIRECTION: &[Key] = &[required("direction", VECTOR, "The way that the light travels.")];
const CONE: &[Key] = &[
    key("inner_angle", Number(HALF_TURN), "Degrees from the axis at which the light starts to fade."),
    key("outer_angle", Number(HALF_TURN), "Degrees from the axis at which the light ends."),
];
const DISK: &[Key] =
    &[key("angular_size", Number(ANGULAR_SIZE), "The width of the light's disk, in degrees.")];

pub const LIGHT: Kinds = Kinds {
    is_implied: false,
    common: &[
        key("color", COLOR, "Multiplies `intensity`."),
        key("intensity", Number(AMOUNT), "The irradiance on a surface that faces the light, 1 away."),
        key("shadows", Flag, "With `false`, the light reaches every surface that faces it."),
    ],
    own: &[("point", &[POINT]), ("spot", &[POINT, DIRECTION, CONE]), ("directional", &[DIRECTION, DISK])],
};

pub const MATERIAL: Kinds =
    Kinds { is_implied: false, common: &[], own: &[("phong", &[PHONG]), ("pbr", &[PBR]), ("hair", &[HAIR])] };

const PHONG: &[Key] = &[
    key("color", COLOR, "Multiplies `ambient` and `diffuse`."),
    key("ambient", Number(AMOUNT), "What each light that reaches the surface adds, at any angle."),
    key("diffuse", Number(AMOUNT), "The strength of the matte reflection."),
    key("specular", COLOR, "The colour of the highlight."),
    key("shininess", Number(AMOUNT), "The exponent of the highlight."),
    key("reflect", SHARE, "The share of the mirror ray."),
    key("transmit", SHARE, "The share of the refracted ray."),
    key("ior", Number(PHONG_IOR), "The index of refraction."),
    key("emission", COLOR, "What the surface shows by itself."),
];

const HAIR: &[Key] = &[
    key("base_color", SHARE, "What a mass of it looks like, in place of the pigments."),
    key("eumelanin", Number(AMOUNT), "The dark pigment: 0.3 is blond, 1.3 brown and 8 black."),
    key("pheomelanin", Number(AMOUNT), "The red pigment."),
    key("absorption", COLOR, "Over the radius of a fibre, in place of the pigments."),
    key("roughness", Number(FRACTION), "Along the fibre."),
    key("radial_roughness", Number(FRACTION), "Around it."),
    key("tilt", Number(TILT), "Of its scales, in degrees."),
    key("ior", Number(FILM_IOR), "The index of refraction."),
];

const PBR: &[Key] = &[
    key("base_color", SHARE, "Of the diffuse base, the metal, or the light that is transmitted."),
    key("alpha", Number(FRACTION), "How much of the surface is there."),
    key("metallic", Number(FRACTION), "The share that is metal."),
    key("roughness", Number(FRACTION), "Its square is the width of the GGX distribution."),
    key("specular", Number(FRACTION), "The strength of a non-metal's reflection."),
    key("specular_color", COLOR, "The tint of that reflection at normal incidence."),
    key("anisotropy", Number(FRACTION), "Roughens the surface along rising u."),
    key("transmission", Number(FRACTION), "The share of the base that lets light through."),
    key("clearcoat", Number(FRACTION), "The strength of a clear layer on top."),
    key("clearcoat_roughness", Number(FRACTION), "The roughness of that layer."),
    key("sheen_color", SHARE, "The colour of a cloth-like sheen."),
    key("sheen_roughness", Number(FRACTION), "The roughness of that sheen."),
    key("diffuse_transmission", Number(FRACTION), "The share of the diffuse base that lets light through."),
    key("diffuse_transmission_color", SHARE, "The colour of that light."),
    key(
        "subsurface",
        Number(FRACTION),
        "The share of the diffuse base in which light wanders beneath the surface.",
    ),
    key(
        "subsurface_radius",
        OneOrEach(3, &Number(APERTURE)),
        "Its mean free path there, in the scene's units.",
    ),
    key("iridescence", Number(FRACTION), "The share of the surface that has a thin film."),
    key("iridescence_ior", Number(FILM_IOR), "The film's index of refraction."),
    key(
        "iridescence_thickness",
        OneOrEach(2, &Number(FILM_THICKNESS)),
        "In nanometres; or where its texture is 0 and 1.",
    ),
    key("emission", COLOR, "The radiance that the surface emits."),
    key("alpha_mode", Word(|| words(&ALPHA_MODES)), "What `alpha` does. By default, the other keys tell."),
    key("alpha_cutoff", Number(FRACTION), "A mask leaves out what is below it."),
    key("ior", Number(PBR_IOR), "The index of refraction."),
    key("anisotropy_rotation", Number(COORDINATE), "Turns the anisotropy towards v, in degrees."),
    key("solid", Flag, "Whether the surface bounds a volume that bends light, or is a thin sheet."),
    key("absorption", Either(&[COLOR, Table(&[ABSORPTION])]), "Within a solid, for each unit of length."),
    key("dispersion", Number(DISPERSION), "How far a solid parts colours: 20 over its Abbe number."),
    key("priority", Integer(0..=u32::MAX as u64), "Where solids overlap, the highest fills the space."),
    key("double_sided", Flag, "Whether the back emits too."),
    key("unlit", Flag, "Shows the base colour, whatever the light."),
    key("normal_scale", Number(NORMAL_SCALE), "Scales the slopes of the normal map."),
    key("clearcoat_normal_scale", Number(NORMAL_SCALE), "Scales the slopes of the clearcoat's normal map."),
    key(
        "textures",
        Keyed(|| words(&SLOTS), &Either(&[Text, Table(&[TEXTURE])])),
        "Normal maps, and pictures that multiply the keys of the same name.",
    ),
];

pub const ABSORPTION: &[Key] = &[
    required("color", SHARE, "What white light becomes over `distance`."),
    required("distance", Number(LENGTH), "A length within the solid."),
];

pub const SLOTS: [(&str, Slot); 20] = Slot::NAMES;

pub const TEXTURE: &[Key] = &[
    required("file", Text, "A picture."),
    key("channel", Word(|| words(&CHANNELS)), "The channel that gives a number."),
    key("color_space", Word(|| words(&IS_SRGB)), "Of an 8-bit picture. By default, only colours are sRGB."),
    key("wrap", OneOrEach(2, &Word(|| words(&WRAPS))), "What lies outside the picture, along u and v."),
    key("filter", Word(|| words(&IS_NEAREST)), "How the picture is magnified."),
    key("uv_set", Integer(0..=1), "1 for a mesh's second coordinates."),
    key("scale", OneOrEach(2, &Number(COORDINATE)), "Scales the coordinates."),
    key("rotate", Number(COORDINATE), "Then turns them, in degrees."),
    key("translate", OneOrEach(2, &Number(COORDINATE)), "Then shifts them."),
];

const SURFACE: &[Key] = &[
    key("material", Text, "A key of `materials`, or `none` for no surface."),
    key("medium", Text, "A key of `media`. It fills the shape."),
];

pub const SHAPE: Kinds = Kinds {
    is_implied: false,
    common: SURFACE,
    own: &[
        ("sphere", &[SPHERE]),
        ("rectangle", &[RECTANGLE]),
        ("mesh", &[MESH, COPIES, TRANSFORM]),
        ("points", &[POINTS, COPIES, TRANSFORM]),
        ("curves", &[CURVES, COPIES, TRANSFORM]),
        ("volume", &[COPIES, TRANSFORM]),
    ],
};

const SPHERE: &[Key] =
    &[required("center", VECTOR, "The sphere's centre."), required("radius", Number(LENGTH), "Its radius.")];

const RECTANGLE: &[Key] = &[
    required("corner", VECTOR, "One corner."),
    required("edges", Array(2, &VECTOR), "The two edges that leave it. Their cross product is the front."),
];

const MESH: &[Key] = &[
    required("file", Text, "A model: glTF, USD, FBX, 3MF, OBJ, PLY or STL, perhaps zipped."),
    key("normals", Word(|| words(&NORMALS)), "Those of the file, none, or new ones."),
    key("crease_angle", Number(HALF_TURN), "With smooth normals, edges sharper than this stay sharp."),
];

const POINTS: &[Key] = &[
    required("file", Text, "A point cloud: PLY, OBJ, glTF, USD, XYZ, PTS, PCD, LAS, LAZ or E57."),
    key(
        "point_size",
        Number(LENGTH),
        "The diameter of a point, in the file's units. By default, by their spacing.",
    ),
];

const CURVES: &[Key] = &[
    key("points", List(&List(&VECTOR)), "For each curve, its control points."),
    key("basis", Word(|| words(&Basis::NAMES)), "How a curve follows them. By default, straight."),
    key("file", Text, "In place of `points`, a model that has curves or lines: USD, glTF or OBJ."),
    key("radius", OneOrEach(2, &Number(APERTURE)), "One; or with `points`, those of the root and the tip."),
];

const COPIES: &[Key] = &[
    key("instances", List(&Table(INSTANCE)), "Copies, each transformed after the shape's own transform."),
    key("repeat", List(&Table(REPEAT)), "Each repeats all copies so far, transforming them 0, 1, 2… times."),
];

pub const INSTANCE: &[&[Key]] = &[SURFACE, TRANSFORM];
pub const REPEAT: &[&[Key]] =
    &[&[required("count", Integer(1..=limits::OBJECTS as u64), "The number of copies.")], TRANSFORM];

const TRANSFORM: &[Key] = &[
    key("matrix", Array(3, &Array(4, &Number(COORDINATE))), "Three rows of four, applied first."),
    key("scale", OneOrEach(3, &Number(COORDINATE)), "Applied second. A negative scale mirrors."),
    key("rotate", VECTOR, "Degrees about X, then Y, then Z, applied third."),
    key("translate", VECTOR, "Applied last."),
];
