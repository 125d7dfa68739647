// Generated from the Rust definitions by `make ptx`; see src/device/cuda/header.rs.
#pragma once

#include "memory.cuh"

constexpr float MIN_POSITIVE = 1.1754944e-38f;
constexpr u32 NONE = 4294967295u;
constexpr float ROUNDING_BOUND = 9.536743e-7f;
constexpr u32 MAX_DEPTH = 43u;
constexpr float PLANE_BIAS = 32768.0f;
constexpr float NORMAL_SCALE = 32767.0f;
constexpr u32 FLAT = 2147516416u;
constexpr u32 COLOR_BITS = 10u;
constexpr float ENDLESS = 3.4028235e38f;
constexpr float GAUSSIAN_RADIUS = 1.5f;
constexpr u32 WARP_SIZE = 32u;
constexpr u32 BLOCK_SIZE = 128u;
constexpr u32 LAUNCH_CYCLES = 67108864u;
constexpr u32 WHITTED_CHANNELS = 3u;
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
} // namespace texture

namespace light {
constexpr u32 POINT = 1u;
constexpr u32 INVERSE_SQUARE = 2u;
constexpr u32 SHADOWS = 4u;
constexpr u32 ON_CAMERA = 8u;
constexpr u32 SHAPED = 16u;
constexpr u32 SMOOTHSTEP = 32u;
} // namespace light

namespace frame {
constexpr u32 GRID = 1u;
constexpr u32 GAUSSIAN = 2u;
} // namespace frame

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

struct Texture {
    u32 first_texel;
    Row<u32, 2> size;
    u32 flags;
    Row<Vector, 2> transform;
};
static_assert(sizeof(Texture) == 40);
static_assert(OFFSET_OF(Texture, first_texel) == 0);
static_assert(OFFSET_OF(Texture, size) == 4);
static_assert(OFFSET_OF(Texture, flags) == 12);
static_assert(OFFSET_OF(Texture, transform) == 16);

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
    Array<u32> texels;
    Array<float> levels;
    Roots roots;
    Vector environment;
};
static_assert(sizeof(World) == 256);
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
static_assert(OFFSET_OF(World, texels) == 192);
static_assert(OFFSET_OF(World, levels) == 208);
static_assert(OFFSET_OF(World, roots) == 224);
static_assert(OFFSET_OF(World, environment) == 244);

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
};
static_assert(sizeof(Frame) == 140);
static_assert(OFFSET_OF(Frame, lens) == 0);
static_assert(OFFSET_OF(Frame, spp) == 104);
static_assert(OFFSET_OF(Frame, seed) == 108);
static_assert(OFFSET_OF(Frame, bounces) == 112);
static_assert(OFFSET_OF(Frame, flags) == 116);
static_assert(OFFSET_OF(Frame, background) == 120);
static_assert(OFFSET_OF(Frame, clamp) == 132);
static_assert(OFFSET_OF(Frame, layers) == 136);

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
    Row<u32, 2> size;
    u32 first_sample;
    u32 sample_bits;
    Row<u32, 2> tile_bits;
    u32 tiles_across;
    u32 tasks;
};
static_assert(sizeof(Band) == 88);
static_assert(OFFSET_OF(Band, sums) == 0);
static_assert(OFFSET_OF(Band, scratch) == 16);
static_assert(OFFSET_OF(Band, counters) == 32);
static_assert(OFFSET_OF(Band, corner) == 48);
static_assert(OFFSET_OF(Band, size) == 56);
static_assert(OFFSET_OF(Band, first_sample) == 64);
static_assert(OFFSET_OF(Band, sample_bits) == 68);
static_assert(OFFSET_OF(Band, tile_bits) == 72);
static_assert(OFFSET_OF(Band, tiles_across) == 80);
static_assert(OFFSET_OF(Band, tasks) == 84);
