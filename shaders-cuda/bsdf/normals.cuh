// The normals and tangents that lobes lie around.
#pragma once

#include "../warp.cuh"

// Whether `vector` has a part that is perpendicular to `normal`, and that part as a `unit` vector.
INLINE bool perpendicular(Vector vector, Vector normal, Vector& unit) {
    Vector flat = scale_add(normal, -dot(vector, normal), vector);
    float squared = dot(flat, flat);
    unit = flat * recip_sqrt(squared);
    return squared > fmaf(dot(vector, vector), 1e-6f, 1e-30f);
}

// A surface as a ray meets it. All vectors but the tangent are unit vectors on the ray's side.
struct Meeting {
    // Back along the ray.
    Vector view;
    // The geometric normal, and the smooth one.
    Vector facet, normal;
    // At any length; zero if there is none. The bitangent is `handedness` times `cross(normal, tangent)`.
    Vector tangent;
    float handedness;
    // It meets the back.
    bool inside;

    // Whether there is a tangent space, and `local` from there `in_world`.
    INLINE bool to_world(Vector local, Vector& in_world) const {
        Vector along;
        bool exists = perpendicular(tangent, normal, along);
        in_world = by_columns(local, {along, flip_by(cross(normal, along), handedness), normal});
        return exists;
    }

    // The normal, tilted by `texel`.
    INLINE Vector bumped(Vector texel, float scale) const {
        Vector slant = scale_add(texel, 2.0f, splat(-1.0f)), tilted;
        if (!to_world({slant.x * scale, slant.y * scale, fmaxf(slant.z, 1e-3f)}, tilted)) return normal;
        return normalize(tilted);
    }

    // `shading`, bent just enough that its mirror ray clears the facet, which would show as a black patch.
    INLINE Vector safe(Vector shading) const {
        Vector mirror = scale_add(shading, dot(shading, view) * 2.0f, -view);
        float lack = fminf(dot(view, facet) * 0.5f, 0.02f) - dot(mirror, facet);
        if (!(lack > 0.0f || dot(shading, view) <= 0.0f)) return shading;
        Vector halfway = normalize(scale_add(facet, fmaxf(lack, 0.0f), mirror)) + view;
        return select(dot(halfway, halfway) > 1e-8f, normalize(halfway), facet);
    }

    // `basis`, turned so that its first axis is along `direction` of tangent space.
    INLINE Basis aligned(Basis basis, Vector direction) const {
        Vector wanted, along;
        if (!to_world(direction, wanted) || !perpendicular(wanted, basis.normal(), along)) return basis;
        return {{along, cross(basis.normal(), along), basis.normal()}};
    }

    INLINE Vector view_in(const Basis& basis) const {
        Vector local = basis.local(view);
        return {local.x, local.y, fmaxf(local.z, 1e-4f)};
    }
};
