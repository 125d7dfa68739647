// Generated from the Rust definitions by `make ptx`; see src/device/cuda/header.rs.
#pragma once

#include "memory.cuh"

constexpr float MIN_POSITIVE = 1.1754944e-38f;
constexpr float PI = 3.1415927f;
constexpr float TAU = 6.2831855f;
constexpr float FRAC_1_PI = 0.31830987f;
constexpr float SQRT_2 = 1.4142135f;
constexpr float LOG2_E = 1.442695f;
constexpr u32 NONE = 4294967295u;
constexpr float ROUNDING_BOUND = 9.536743e-7f;
constexpr float ROUNDER = 12582912.0f;
constexpr u32 MAX_DEPTH = 43u;
constexpr float PLANE_BIAS = 32768.0f;
constexpr u32 WIDTH = 8u;
constexpr u32 LEAF = 2147483648u;
constexpr float NORMAL_SCALE = 32767.0f;
constexpr u32 FLAT = 2147516416u;
constexpr u32 COLOR_BITS = 10u;
constexpr u32 VALUE_COUNT = 28u;
constexpr float SHARPEST = 0.001f;
constexpr float SMOOTHEST_SHEEN = 0.16129032f;
constexpr float OFF = -1.0f;
constexpr float ENDLESS = 3.4028235e38f;
constexpr float GAUSSIAN_RADIUS = 1.5f;
constexpr float BACK_FACE_STRETCH = 1.0000153f;
constexpr u32 WARP_SIZE = 32u;
constexpr u32 BLOCK_SIZE = 128u;
constexpr u32 OPEN_TASKS = 8u;
constexpr u32 LAUNCH_CYCLES = 67108864u;
constexpr u32 WHITTED_PARTS_PER_BOUNCE = 4u;

namespace object {
constexpr u32 SPHERE = 0u;
constexpr u32 RECTANGLE = 134217728u;
constexpr u32 INSTANCE = 268435456u;
constexpr u32 MISS = 402653184u;
} // namespace object

namespace lobe {
constexpr u32 HIGHLIGHT = 1u;
constexpr u32 MIRROR = 2u;
constexpr u32 GLASS = 4u;
} // namespace lobe

namespace texture {
constexpr u32 CLAMP = 1u;
constexpr u32 MIRROR = 2u;
constexpr u32 V_SHIFT = 2u;
constexpr u32 NEAREST = 16u;
constexpr u32 SRGB = 32u;
constexpr u32 FLOAT = 64u;
constexpr u32 SECOND_UVS = 128u;
constexpr u32 LEVELS_16 = 256u;
} // namespace texture

namespace light {
constexpr u32 POINT = 1u;
constexpr u32 INVERSE_SQUARE = 2u;
constexpr u32 SHADOWS = 4u;
constexpr u32 ON_CAMERA = 8u;
constexpr u32 SHAPED = 16u;
constexpr u32 SMOOTHSTEP = 32u;
constexpr u32 FOURTH_POWER = 64u;
} // namespace light

namespace feature {
constexpr u32 GLOSS = 1u;
constexpr u32 GLASS = 2u;
constexpr u32 COAT = 4u;
constexpr u32 SHEEN = 8u;
constexpr u32 TEXTURED = 16u;
constexpr u32 LAYERS = 15u;
constexpr u32 ANISOTROPIC = 32u;
constexpr u32 SOLID = 64u;
constexpr u32 ABSORBS = 128u;
constexpr u32 EMITS = 256u;
constexpr u32 DOUBLE_SIDED = 512u;
constexpr u32 UNLIT = 1024u;
constexpr u32 NORMAL_MAP = 2048u;
constexpr u32 COAT_NORMAL_MAP = 4096u;
constexpr u32 TANGENTS = 6176u;
constexpr u32 MASK = 8192u;
constexpr u32 CUT_OUT = 24576u;
constexpr u32 CULLS_BACK = 32768u;
} // namespace feature

namespace albedo {
constexpr u32 SIDE = 32u;
constexpr u32 GLOSS = 0u;
constexpr u32 SHEEN = 1u;
constexpr u32 ANISOTROPIC = 2u;
constexpr u32 STEPS = 6u;
} // namespace albedo

namespace emitter {
constexpr u32 SPHERE = 256u;
constexpr u32 PARALLELOGRAM = 512u;
constexpr u32 DOUBLE_SIDED = 1024u;
constexpr u32 TEXTURED = 2048u;
constexpr u32 GROUP = 4096u;
constexpr u32 MIRRORED = 8192u;
constexpr u32 UNSEEN = 16384u;
} // namespace emitter

namespace cluster {
constexpr u32 CENTER = 0u;
constexpr u32 HALF_SIZE = 3u;
constexpr u32 AXIS = 6u;
constexpr u32 SLACK = 9u;
constexpr u32 SPREAD = 10u;
constexpr u32 POWER = 11u;
constexpr u32 SOFTENING = 12u;
} // namespace cluster

namespace frame {
constexpr u32 GRID = 1u;
constexpr u32 GAUSSIAN = 2u;
constexpr u32 PATH = 4u;
constexpr u32 SHOWS_SKY = 8u;
constexpr u32 CULLS = 16u;
} // namespace frame

namespace purpose {
constexpr u32 LENS = 0u;
constexpr u32 SCATTER = 1u;
constexpr u32 LIGHT = 2u;
constexpr u32 CHOICE = 3u;
constexpr u32 REFRACT = 4u;
constexpr u32 RAY_ALPHA = 5u;
constexpr u32 SHADOW_ALPHA = 6u;
constexpr u32 GROUND = 7u;
constexpr u32 COUNT = 8u;
} // namespace purpose

namespace whitted {
constexpr float LEAST_WEIGHT = 6.1035156e-5f;
} // namespace whitted

namespace bsdf {
constexpr float COAT_REFLECTANCE = 0.04f;
} // namespace bsdf

namespace shade {
constexpr float ROULETTE_LEVEL = 0.35f;
constexpr u32 ROULETTE_DEPTH = 1u;
} // namespace shade

namespace tree {
constexpr float RAREST_PICK = 8.0f;
} // namespace tree

namespace ground {
constexpr u32 DEPTH = 1024u;
} // namespace ground

namespace layer {
constexpr u32 COLOR = 1u;
constexpr u32 ALPHA = 2u;
constexpr u32 MOMENT = 4u;
constexpr u32 ALBEDO = 8u;
constexpr u32 NORMAL = 16u;
constexpr u32 DEPTH = 32u;
constexpr u32 DISTANCE = 64u;
constexpr u32 ID = 128u;
constexpr u32 VECTORS = 25u;
constexpr u32 MEAN_FLOATS = 11u;
} // namespace layer

struct CompressedNode {
    Vector origin;
    u32 exponents;
    u32 first_child;
    u32 first_item;
    u32 children;
    u32 items;
    Row<Row<u32, 2>, 6> planes;
};
static_assert(sizeof(CompressedNode) == 80);
static_assert(OFFSET_OF(CompressedNode, origin) == 0);
static_assert(OFFSET_OF(CompressedNode, exponents) == 12);
static_assert(OFFSET_OF(CompressedNode, first_child) == 16);
static_assert(OFFSET_OF(CompressedNode, first_item) == 20);
static_assert(OFFSET_OF(CompressedNode, children) == 24);
static_assert(OFFSET_OF(CompressedNode, items) == 28);
static_assert(OFFSET_OF(CompressedNode, planes) == 32);

struct Triangle {
    Row<Vector, 3> vertices;
    u32 slot;
    u32 material;
    u32 unused;
};
static_assert(sizeof(Triangle) == 48);
static_assert(OFFSET_OF(Triangle, vertices) == 0);
static_assert(OFFSET_OF(Triangle, slot) == 36);
static_assert(OFFSET_OF(Triangle, material) == 40);
static_assert(OFFSET_OF(Triangle, unused) == 44);

struct Sphere {
    Vector center;
    float radius;
    float radius_squared;
    float offset;
    u32 material;
};
static_assert(sizeof(Sphere) == 28);
static_assert(OFFSET_OF(Sphere, center) == 0);
static_assert(OFFSET_OF(Sphere, radius) == 12);
static_assert(OFFSET_OF(Sphere, radius_squared) == 16);
static_assert(OFFSET_OF(Sphere, offset) == 20);
static_assert(OFFSET_OF(Sphere, material) == 24);

struct Rectangle {
    Vector normal;
    float height;
    u32 material;
    Row<Vector, 2> axes;
    Row<float, 2> shifts;
};
static_assert(sizeof(Rectangle) == 52);
static_assert(OFFSET_OF(Rectangle, normal) == 0);
static_assert(OFFSET_OF(Rectangle, height) == 12);
static_assert(OFFSET_OF(Rectangle, material) == 16);
static_assert(OFFSET_OF(Rectangle, axes) == 20);
static_assert(OFFSET_OF(Rectangle, shifts) == 44);

struct Instance {
    Row<Vector, 3> to_world;
    Row<Vector, 3> to_object;
    Vector translation;
    u32 material;
    u32 root;
    u32 first_slot;
    u32 normals;
    u32 colors;
    u32 uvs;
};
static_assert(sizeof(Instance) == 108);
static_assert(OFFSET_OF(Instance, to_world) == 0);
static_assert(OFFSET_OF(Instance, to_object) == 36);
static_assert(OFFSET_OF(Instance, translation) == 72);
static_assert(OFFSET_OF(Instance, material) == 84);
static_assert(OFFSET_OF(Instance, root) == 88);
static_assert(OFFSET_OF(Instance, first_slot) == 92);
static_assert(OFFSET_OF(Instance, normals) == 96);
static_assert(OFFSET_OF(Instance, colors) == 100);
static_assert(OFFSET_OF(Instance, uvs) == 104);

struct Extras {
    u32 second_uvs;
    u32 tangents;
    u32 alphas;
    u32 ids;
    float handedness;
};
static_assert(sizeof(Extras) == 20);
static_assert(OFFSET_OF(Extras, second_uvs) == 0);
static_assert(OFFSET_OF(Extras, tangents) == 4);
static_assert(OFFSET_OF(Extras, alphas) == 8);
static_assert(OFFSET_OF(Extras, ids) == 12);
static_assert(OFFSET_OF(Extras, handedness) == 16);

struct Material {
    Vector color;
    Vector emission;
    float ambient;
    float diffuse;
    Vector specular;
    float shininess;
    Vector reflect;
    Vector transmit;
    float ior;
    u32 lobes;
    u32 texture;
};
static_assert(sizeof(Material) == 84);
static_assert(OFFSET_OF(Material, color) == 0);
static_assert(OFFSET_OF(Material, emission) == 12);
static_assert(OFFSET_OF(Material, ambient) == 24);
static_assert(OFFSET_OF(Material, diffuse) == 28);
static_assert(OFFSET_OF(Material, specular) == 32);
static_assert(OFFSET_OF(Material, shininess) == 44);
static_assert(OFFSET_OF(Material, reflect) == 48);
static_assert(OFFSET_OF(Material, transmit) == 60);
static_assert(OFFSET_OF(Material, ior) == 72);
static_assert(OFFSET_OF(Material, lobes) == 76);
static_assert(OFFSET_OF(Material, texture) == 80);

struct Values {
    Vector color;
    Vector emission;
    float metallic;
    float roughness;
    float specular;
    Vector reflectance;
    float transmission;
    Vector normal;
    float coat;
    float coat_roughness;
    Vector coat_normal;
    Vector sheen;
    float sheen_roughness;
    Vector anisotropy;
};
static_assert(sizeof(Values) == 112);
static_assert(OFFSET_OF(Values, color) == 0);
static_assert(OFFSET_OF(Values, emission) == 12);
static_assert(OFFSET_OF(Values, metallic) == 24);
static_assert(OFFSET_OF(Values, roughness) == 28);
static_assert(OFFSET_OF(Values, specular) == 32);
static_assert(OFFSET_OF(Values, reflectance) == 36);
static_assert(OFFSET_OF(Values, transmission) == 48);
static_assert(OFFSET_OF(Values, normal) == 52);
static_assert(OFFSET_OF(Values, coat) == 64);
static_assert(OFFSET_OF(Values, coat_roughness) == 68);
static_assert(OFFSET_OF(Values, coat_normal) == 72);
static_assert(OFFSET_OF(Values, sheen) == 84);
static_assert(OFFSET_OF(Values, sheen_roughness) == 96);
static_assert(OFFSET_OF(Values, anisotropy) == 100);

struct Pbr {
    Values values;
    u32 features;
    u32 first_binding;
    u32 binding_count;
    float ior;
    float grazing;
    float normal_scale;
    float coat_normal_scale;
    Row<float, 2> rotation;
    Vector absorption;
    u32 glass_table;
    float alpha;
    float alpha_cutoff;
    u32 alpha_texture;
    u32 alpha_channel;
    u32 shell;
};
static_assert(sizeof(Pbr) == 184);
static_assert(OFFSET_OF(Pbr, values) == 0);
static_assert(OFFSET_OF(Pbr, features) == 112);
static_assert(OFFSET_OF(Pbr, first_binding) == 116);
static_assert(OFFSET_OF(Pbr, binding_count) == 120);
static_assert(OFFSET_OF(Pbr, ior) == 124);
static_assert(OFFSET_OF(Pbr, grazing) == 128);
static_assert(OFFSET_OF(Pbr, normal_scale) == 132);
static_assert(OFFSET_OF(Pbr, coat_normal_scale) == 136);
static_assert(OFFSET_OF(Pbr, rotation) == 140);
static_assert(OFFSET_OF(Pbr, absorption) == 148);
static_assert(OFFSET_OF(Pbr, glass_table) == 160);
static_assert(OFFSET_OF(Pbr, alpha) == 164);
static_assert(OFFSET_OF(Pbr, alpha_cutoff) == 168);
static_assert(OFFSET_OF(Pbr, alpha_texture) == 172);
static_assert(OFFSET_OF(Pbr, alpha_channel) == 176);
static_assert(OFFSET_OF(Pbr, shell) == 180);

struct Binding {
    u32 texture;
    u32 channel;
    u32 count;
    u32 value;
};
static_assert(sizeof(Binding) == 16);
static_assert(OFFSET_OF(Binding, texture) == 0);
static_assert(OFFSET_OF(Binding, channel) == 4);
static_assert(OFFSET_OF(Binding, count) == 8);
static_assert(OFFSET_OF(Binding, value) == 12);

struct Texture {
    u32 first_texel;
    Row<u32, 2> size;
    u32 flags;
    Row<Vector, 2> transform;
    u32 picture;
};
static_assert(sizeof(Texture) == 44);
static_assert(OFFSET_OF(Texture, first_texel) == 0);
static_assert(OFFSET_OF(Texture, size) == 4);
static_assert(OFFSET_OF(Texture, flags) == 12);
static_assert(OFFSET_OF(Texture, transform) == 16);
static_assert(OFFSET_OF(Texture, picture) == 40);

struct Light {
    Vector vector;
    u32 flags;
    Vector color;
    float extent;
    Vector axis;
    float shift;
};
static_assert(sizeof(Light) == 48);
static_assert(OFFSET_OF(Light, vector) == 0);
static_assert(OFFSET_OF(Light, flags) == 12);
static_assert(OFFSET_OF(Light, color) == 16);
static_assert(OFFSET_OF(Light, extent) == 28);
static_assert(OFFSET_OF(Light, axis) == 32);
static_assert(OFFSET_OF(Light, shift) == 44);

struct Emitter {
    Vector corner;
    Row<Vector, 2> edges;
    float size;
    Vector color;
    float clearance;
    u32 flags;
    u32 parent;
};
static_assert(sizeof(Emitter) == 64);
static_assert(OFFSET_OF(Emitter, corner) == 0);
static_assert(OFFSET_OF(Emitter, edges) == 12);
static_assert(OFFSET_OF(Emitter, size) == 36);
static_assert(OFFSET_OF(Emitter, color) == 40);
static_assert(OFFSET_OF(Emitter, clearance) == 52);
static_assert(OFFSET_OF(Emitter, flags) == 56);
static_assert(OFFSET_OF(Emitter, parent) == 60);

struct EmitterSource {
    u32 object;
    u32 slot;
    u32 texture;
    Row<Row<float, 2>, 3> uvs;
    u32 first_member;
    u32 members;
};
static_assert(sizeof(EmitterSource) == 44);
static_assert(OFFSET_OF(EmitterSource, object) == 0);
static_assert(OFFSET_OF(EmitterSource, slot) == 4);
static_assert(OFFSET_OF(EmitterSource, texture) == 8);
static_assert(OFFSET_OF(EmitterSource, uvs) == 12);
static_assert(OFFSET_OF(EmitterSource, first_member) == 36);
static_assert(OFFSET_OF(EmitterSource, members) == 40);

struct Member {
    float before;
    float pmf;
    u32 slot;
    u32 flags;
    Vector color;
    Vector corner;
    Row<Vector, 2> edges;
    u32 texture;
    Row<Row<float, 2>, 3> uvs;
};
static_assert(sizeof(Member) == 92);
static_assert(OFFSET_OF(Member, before) == 0);
static_assert(OFFSET_OF(Member, pmf) == 4);
static_assert(OFFSET_OF(Member, slot) == 8);
static_assert(OFFSET_OF(Member, flags) == 12);
static_assert(OFFSET_OF(Member, color) == 16);
static_assert(OFFSET_OF(Member, corner) == 28);
static_assert(OFFSET_OF(Member, edges) == 40);
static_assert(OFFSET_OF(Member, texture) == 64);
static_assert(OFFSET_OF(Member, uvs) == 68);

struct Cluster {
    Row<float, 13> rows;
    u32 child;
    u32 parent;
    u32 child_count;
};
static_assert(sizeof(Cluster) == 64);
static_assert(OFFSET_OF(Cluster, rows) == 0);
static_assert(OFFSET_OF(Cluster, child) == 52);
static_assert(OFFSET_OF(Cluster, parent) == 56);
static_assert(OFFSET_OF(Cluster, child_count) == 60);

struct Sun {
    Vector towards;
    float extent;
    Vector color;
    u32 flags;
    float before;
    float chance;
};
static_assert(sizeof(Sun) == 40);
static_assert(OFFSET_OF(Sun, towards) == 0);
static_assert(OFFSET_OF(Sun, extent) == 12);
static_assert(OFFSET_OF(Sun, color) == 16);
static_assert(OFFSET_OF(Sun, flags) == 28);
static_assert(OFFSET_OF(Sun, before) == 32);
static_assert(OFFSET_OF(Sun, chance) == 36);

struct Sky {
    Vector color;
    u32 texture;
    Row<Vector, 3> to_panorama;
    Row<u32, 2> cells;
    float glare;
    Vector up;
    float ground;
    u32 has_ground;
};
static_assert(sizeof(Sky) == 84);
static_assert(OFFSET_OF(Sky, color) == 0);
static_assert(OFFSET_OF(Sky, texture) == 12);
static_assert(OFFSET_OF(Sky, to_panorama) == 16);
static_assert(OFFSET_OF(Sky, cells) == 52);
static_assert(OFFSET_OF(Sky, glare) == 60);
static_assert(OFFSET_OF(Sky, up) == 64);
static_assert(OFFSET_OF(Sky, ground) == 76);
static_assert(OFFSET_OF(Sky, has_ground) == 80);

struct Roots {
    u32 top;
    u32 loose_spheres;
    u32 loose_rectangles;
    u32 loose_instances;
    u32 first_loose_instance;
};
static_assert(sizeof(Roots) == 20);
static_assert(OFFSET_OF(Roots, top) == 0);
static_assert(OFFSET_OF(Roots, loose_spheres) == 4);
static_assert(OFFSET_OF(Roots, loose_rectangles) == 8);
static_assert(OFFSET_OF(Roots, loose_instances) == 12);
static_assert(OFFSET_OF(Roots, first_loose_instance) == 16);

struct World {
    Array<CompressedNode> nodes;
    Array<Triangle> triangles;
    Array<u32> objects;
    Array<Sphere> spheres;
    Array<Rectangle> rectangles;
    Array<Instance> instances;
    Array<Row<u32, 3>> normals;
    Array<Row<u32, 3>> colors;
    Array<Row<Row<float, 2>, 3>> uvs;
    Array<Material> materials;
    Array<Light> lights;
    Array<Texture> textures;
    Array<float> levels;
    Array<Extras> extras;
    Array<Row<u32, 3>> tangents;
    Array<u32> alphas;
    Array<u32> ids;
    Array<u32> triangle_ids;
    Array<Pbr> pbrs;
    Array<Binding> bindings;
    Array<Row<float, 2>> albedos;
    Array<Emitter> emitters;
    Array<EmitterSource> sources;
    Array<Member> members;
    Array<Cluster> clusters;
    Array<Sun> suns;
    Array<float> sky_shares;
    Array<u32> texels;
    Roots roots;
    Vector environment;
    Sky sky;
    u32 features;
};
static_assert(sizeof(World) == 568);
static_assert(OFFSET_OF(World, nodes) == 0);
static_assert(OFFSET_OF(World, triangles) == 16);
static_assert(OFFSET_OF(World, objects) == 32);
static_assert(OFFSET_OF(World, spheres) == 48);
static_assert(OFFSET_OF(World, rectangles) == 64);
static_assert(OFFSET_OF(World, instances) == 80);
static_assert(OFFSET_OF(World, normals) == 96);
static_assert(OFFSET_OF(World, colors) == 112);
static_assert(OFFSET_OF(World, uvs) == 128);
static_assert(OFFSET_OF(World, materials) == 144);
static_assert(OFFSET_OF(World, lights) == 160);
static_assert(OFFSET_OF(World, textures) == 176);
static_assert(OFFSET_OF(World, levels) == 192);
static_assert(OFFSET_OF(World, extras) == 208);
static_assert(OFFSET_OF(World, tangents) == 224);
static_assert(OFFSET_OF(World, alphas) == 240);
static_assert(OFFSET_OF(World, ids) == 256);
static_assert(OFFSET_OF(World, triangle_ids) == 272);
static_assert(OFFSET_OF(World, pbrs) == 288);
static_assert(OFFSET_OF(World, bindings) == 304);
static_assert(OFFSET_OF(World, albedos) == 320);
static_assert(OFFSET_OF(World, emitters) == 336);
static_assert(OFFSET_OF(World, sources) == 352);
static_assert(OFFSET_OF(World, members) == 368);
static_assert(OFFSET_OF(World, clusters) == 384);
static_assert(OFFSET_OF(World, suns) == 400);
static_assert(OFFSET_OF(World, sky_shares) == 416);
static_assert(OFFSET_OF(World, texels) == 432);
static_assert(OFFSET_OF(World, roots) == 448);
static_assert(OFFSET_OF(World, environment) == 468);
static_assert(OFFSET_OF(World, sky) == 480);
static_assert(OFFSET_OF(World, features) == 564);

struct Lens {
    Vector position;
    Vector forward;
    Vector right;
    Vector down;
    Row<float, 2> middle;
    u32 orthographic;
    Row<Vector, 3> axes;
    float aperture;
    float focus;
};
static_assert(sizeof(Lens) == 104);
static_assert(OFFSET_OF(Lens, position) == 0);
static_assert(OFFSET_OF(Lens, forward) == 12);
static_assert(OFFSET_OF(Lens, right) == 24);
static_assert(OFFSET_OF(Lens, down) == 36);
static_assert(OFFSET_OF(Lens, middle) == 48);
static_assert(OFFSET_OF(Lens, orthographic) == 56);
static_assert(OFFSET_OF(Lens, axes) == 60);
static_assert(OFFSET_OF(Lens, aperture) == 96);
static_assert(OFFSET_OF(Lens, focus) == 100);

struct Frame {
    Lens lens;
    u32 spp;
    u32 seed;
    u32 bounces;
    u32 flags;
    Vector background;
    float clamp;
    u32 layers;
    Row<float, 2> clip;
    u32 open_shells;
};
static_assert(sizeof(Frame) == 152);
static_assert(OFFSET_OF(Frame, lens) == 0);
static_assert(OFFSET_OF(Frame, spp) == 104);
static_assert(OFFSET_OF(Frame, seed) == 108);
static_assert(OFFSET_OF(Frame, bounces) == 112);
static_assert(OFFSET_OF(Frame, flags) == 116);
static_assert(OFFSET_OF(Frame, background) == 120);
static_assert(OFFSET_OF(Frame, clamp) == 132);
static_assert(OFFSET_OF(Frame, layers) == 136);
static_assert(OFFSET_OF(Frame, clip) == 140);
static_assert(OFFSET_OF(Frame, open_shells) == 148);

struct Counters {
    u64 bounce_rays;
    u64 shadow_rays;
    u32 next_task;
    u32 unused;
};
static_assert(sizeof(Counters) == 24);
static_assert(OFFSET_OF(Counters, bounce_rays) == 0);
static_assert(OFFSET_OF(Counters, shadow_rays) == 8);
static_assert(OFFSET_OF(Counters, next_task) == 16);
static_assert(OFFSET_OF(Counters, unused) == 20);

struct Band {
    Buffer<float> sums;
    Buffer<float4> scratch;
    Buffer<Counters> counters;
    Row<u32, 2> corner;
    u32 first_row;
    u32 pair_step;
    Row<u32, 2> size;
    u32 first_sample;
    u32 sample_bits;
    Row<u32, 2> tile_bits;
    u32 tiles_across;
    u32 tasks;
    u32 channels;
    u32 unused;
};
static_assert(sizeof(Band) == 104);
static_assert(OFFSET_OF(Band, sums) == 0);
static_assert(OFFSET_OF(Band, scratch) == 16);
static_assert(OFFSET_OF(Band, counters) == 32);
static_assert(OFFSET_OF(Band, corner) == 48);
static_assert(OFFSET_OF(Band, first_row) == 56);
static_assert(OFFSET_OF(Band, pair_step) == 60);
static_assert(OFFSET_OF(Band, size) == 64);
static_assert(OFFSET_OF(Band, first_sample) == 72);
static_assert(OFFSET_OF(Band, sample_bits) == 76);
static_assert(OFFSET_OF(Band, tile_bits) == 80);
static_assert(OFFSET_OF(Band, tiles_across) == 88);
static_assert(OFFSET_OF(Band, tasks) == 92);
static_assert(OFFSET_OF(Band, channels) == 96);
static_assert(OFFSET_OF(Band, unused) == 100);
