// The point where a path scatters.
#pragma once

#include "../bsdf/normals.cuh"
#include "../paint.cuh"
#include "../point.cuh"

// The normals face the ray.
struct Vertex {
    Vector position, facet;
    // How far along `facet` a ray must start to clear the surface, whatever the rounding.
    float clearance;
    Vector normal;
    // The cosine between the outward normal and the ray: negative where the ray comes from outside.
    float side;
    u32 material, features;
    // From the facet to the smooth surface that it stands for.
    Vector lift;
    Vector tint;

    // A point on a matte plane that no ray can hit.
    static INLINE Vertex on_plane(Vector position, Vector normal) {
        return {position, normal, 0.0f, normal, 0.0f, NONE, 0, splat(0.0f), splat(1.0f)};
    }

    static INLINE Vertex find(const World& world, const Ray& ray, const Hit& hit) {
        Details details;
        Point point = point::on_any<false>(world, ray, hit, details);
        float side = dot(point.normal, ray.direction);
        Vector facet = flip_by(point.normal, -side), normal = select(details.smooth, details.normal, facet);
        u32 features = world.pbrs[point.material].features;
        return {point.position, facet,    point.error,  normal,      side,
                point.material, features, details.lift, details.tint};
    }

    // A material that needs a chart is only ever on triangles.
    INLINE Chart find_chart(const World& world, const Hit& hit) const {
        if (!(features & (feature::TEXTURED | feature::TANGENTS)) || hit.object < object::INSTANCE) return {};
        Chart chart = mesh_surface::chart(world, hit);
        // From behind, the whole frame is reversed.
        return {chart.uv, chart.second_uv, flip_by(chart.tangent, -side), flip_by(chart.handedness, -side)};
    }

    INLINE Paint painted(const World& world, const Chart& chart) const {
        Paint paint = {world, material, features, world.pbrs[material].values};
        if (features & feature::TEXTURED) paint.mix(chart);
        return paint;
    }

    INLINE Meeting meeting(const Ray& ray, const Chart& chart) const {
        return {-ray.direction, facet, normal, chart.tangent, chart.handedness, !is_negative(side)};
    }

    // The smooth normal, or zero where light from behind counts too.
    INLINE Vector receiver() const { return select(features & feature::GLASS, splat(0.0f), normal); }

    // Whether light from `direction` comes through the surface.
    INLINE bool lit_from_behind(Vector direction) const {
        return (features & feature::GLASS) && dot(facet, direction) < 0.0f;
    }

    // Where a ray towards `direction` starts. One that a shading normal sends into the facet meets it again.
    INLINE Vector origin(Vector direction, bool crosses) const {
        Vector cleared = scale_add(facet, crosses ? -clearance : clearance, position);
        return scale_add(lift, crosses ? 0.0f : mesh_surface::lift_share(dot(normal, direction)), cleared);
    }
};
