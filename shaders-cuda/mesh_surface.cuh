// The point, normals and colour where a ray hit a triangle.
#pragma once

#include "ray.cuh"
#include "texture.cuh"

// A point on a shape.
struct Point {
    Vector position;
    // The geometric normal, pointing outwards.
    Vector normal;
    // A bound on the error of `position`, and of a new ray's test against this shape, along `normal`.
    float error;
    u32 material;
};

// What only triangles have.
struct Details {
    bool smooth;
    // The shading normal, on the ray's side of the facet.
    Vector normal;
    Vector lift;
    // From vertex colours and textures.
    Vector tint;
};

// Where textures and tangents lie on a surface. All is zero where the mesh does not say.
struct Chart {
    Row<float, 2> uv, second_uv;
    // In world space, at any length. Its cross product with the outward normal, times `handedness`, is the
    // way in which v falls.
    Vector tangent;
    float handedness;
};

namespace mesh_surface {

// How much of the lift a ray takes that leaves at `cosine` to the smooth normal. It is only near the
// terminator, so that contact shadows stay where they belong.
INLINE float lift_share(float cosine) { return cosine > 0.0f ? saturate(fmaf(cosine, -3.0f, 2.4f)) : 0.0f; }

INLINE Matrix absolute(const Matrix& matrix) { return {abs(matrix[0]), abs(matrix[1]), abs(matrix[2])}; }

INLINE Vector unpack_normal(u32 packed) {
    float x = float(i32(packed << 16) >> 16), y = float(i32(packed) >> 16);
    float z = -fabsf(x) - fabsf(y) + NORMAL_SCALE, fold = fminf(z, 0.0f);
    return normalize({x + flip_by(fold, x), y + flip_by(fold, y), z});
}

INLINE Vector unpack_color(u32 packed) {
    constexpr u32 FULL = (1 << COLOR_BITS) - 1;
    Vector levels = {float(packed & FULL), float(packed >> COLOR_BITS & FULL),
                     float(packed >> 2 * COLOR_BITS)};
    return levels * levels * (1.0f / float(FULL * FULL));
}

INLINE Row<float, 2> blend_uvs(const Row<Row<float, 2>, 3>& uvs, Vector weights) {
    return {dot(weights, {uvs[0][0], uvs[1][0], uvs[2][0]}), dot(weights, {uvs[0][1], uvs[1][1], uvs[2][1]})};
}

// A triangle in its own space, and the weights of its vertices at the hit.
struct Facet {
    Matrix vertices;
    Vector weights, position;

    INLINE Point point(const Instance& instance, Vector direction, u32 material) const {
        Vector v0 = vertices[0], edge1 = vertices[1] - v0, edge2 = vertices[2] - v0,
               area = cross(edge1, edge2);
        Vector placed = by_rows(position, instance.to_world) + instance.translation;
        // The errors of interpolating, of the transform both ways and of a new ray's plane test all go with
        // these magnitudes, and count only along the normal.
        Vector size1 = abs(edge1), size2 = abs(edge2);
        Vector magnitudes = by_rows(abs(v0) + size1 + size2, absolute(instance.to_world));
        magnitudes = scale_add(abs(instance.translation), 0.25f, magnitudes);

        float largest = max_component(abs(area));
        if (!(largest >= MIN_POSITIVE))
            return {placed, -direction, max_component(magnitudes) * ROUNDING_BOUND, material};
        // Scaled before it is squared, which could leave the range of a float.
        Vector tame = area * recip(largest), outwards = by_columns(tame, instance.to_object);
        float shrink = recip_sqrt(dot(outwards, outwards));
        float placing = dot(by_columns(abs(tame), absolute(instance.to_object)), magnitudes);
        // Cancellation in the cross product tilts the plane of a sliver.
        Vector tilt = {fmaf(size1.y, size2.z, size1.z * size2.y), fmaf(size1.z, size2.x, size1.x * size2.z),
                       fmaf(size1.x, size2.y, size1.y * size2.x)};
        float tilting = dot(tilt, abs(position - v0)) / largest * 0.5f;
        float least = max_component(magnitudes) * (1.0f / 1024.0f);
        return {placed, outwards * shrink, fmaf(placing + tilting, shrink, least) * ROUNDING_BOUND, material};
    }

    // `facing` is the geometric normal on the ray's side.
    INLINE void smooth(const Instance& instance, Row<u32, 3> packed, Vector facing, Details& details) const {
        if (packed[0] == FLAT) return;
        Matrix normals = {unpack_normal(packed[0]), unpack_normal(packed[1]), unpack_normal(packed[2])};
        Vector blended = by_columns(by_columns(weights, normals), instance.to_object);
        float side = dot(blended, facing), length_squared = dot(blended, blended);
        if (!(length_squared >= MIN_POSITIVE)) return;

        // The blend of the point's projections on the vertices' tangent planes (Hanika 2021).
        Vector lift = splat(0.0f);
        auto add = [&](u32 corner, float weight) {
            Vector normal = flip_by(normals[corner], side);
            lift = scale_add(normal, fmaxf(dot(vertices[corner] - position, normal), 0.0f) * weight, lift);
        };
        add(0, weights.x);
        add(1, weights.y);
        add(2, weights.z);
        details.smooth = true;
        details.normal = blended * flip_by(recip_sqrt(length_squared), side);
        details.lift = by_rows(lift, instance.to_world);
    }
};

// Changes only those `details` that the mesh has attributes for.
template <bool PHONG>
INLINE Point find(const World& world, const Hit& hit, Vector direction, Details& details) {
    Instance instance = world.instances[object::index(hit.object)];
    Triangle triangle = world.triangles[hit.triangle];
    Matrix vertices = triangle.vertices;
    Vector position =
        scale_add(vertices[1] - vertices[0], hit.u, (vertices[2] - vertices[0]) * hit.v) + vertices[0];
    Facet facet = {vertices, {-hit.u - hit.v + 1.0f, hit.u, hit.v}, position};
    Point point =
        facet.point(instance, direction, instance.material == NONE ? triangle.material : instance.material);

    u32 within_mesh = triangle.slot - instance.first_slot;
    if (instance.normals != NONE) {
        Vector facing = flip_by(-point.normal, dot(point.normal, direction));
        facet.smooth(instance, world.normals[instance.normals + within_mesh], facing, details);
    }
    if (instance.colors != NONE) {
        Row<u32, 3> packed = world.colors[instance.colors + within_mesh];
        details.tint = by_columns(
            facet.weights, {unpack_color(packed[0]), unpack_color(packed[1]), unpack_color(packed[2])});
    }
    u32 map = !PHONG || instance.uvs == NONE ? NONE : world.materials[point.material].texture;
    if (map != NONE) {
        Row<float, 2> uv = blend_uvs(world.uvs[instance.uvs + within_mesh], facet.weights);
        details.tint = details.tint * texture::look_up(world, world.textures[map], uv[0], uv[1]).color;
    }
    return point;
}

INLINE Chart chart(const World& world, const Hit& hit) {
    Instance instance = world.instances[object::index(hit.object)];
    Extras extras = world.extras[object::index(hit.object)];
    Vector weights = {-hit.u - hit.v + 1.0f, hit.u, hit.v};
    u32 within_mesh = world.triangles[hit.triangle].slot - instance.first_slot;
    Chart chart = {{}, {}, splat(0.0f), extras.handedness};
    if (instance.uvs != NONE) chart.uv = blend_uvs(world.uvs[instance.uvs + within_mesh], weights);
    if (extras.second_uvs != NONE)
        chart.second_uv = blend_uvs(world.uvs[extras.second_uvs + within_mesh], weights);
    if (extras.tangents == NONE) return chart;
    Row<u32, 3> packed = world.tangents[extras.tangents + within_mesh];
    if (packed[0] == FLAT) return chart;
    Matrix corners = {unpack_normal(packed[0]), unpack_normal(packed[1]), unpack_normal(packed[2])};
    chart.tangent = by_rows(by_columns(weights, corners), instance.to_world);
    chart.handedness = flip_by(extras.handedness, __uint_as_float(packed[0] << 31));
    return chart;
}

} // namespace mesh_surface
