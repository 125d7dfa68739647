// Reflection from microfacets, with Schlick's (1994) Fresnel term: metals, the shine of non-metals, and
// coats.
#pragma once

#include "facets.cuh"
#include "scattering.cuh"

// The share of the grazing reflectance in Schlick's term.
INLINE float schlick(float cosine) {
    float slant = fmaxf(1.0f - cosine, 1e-6f);
    return (slant * slant) * (slant * slant) * slant;
}

struct alignas(16) Gloss {
    Basis basis;
    Facets facets;
    // The reflectance at normal and at grazing incidence, with every weight of the lobe in it.
    Vector facing, grazing;

    // Given the parts of the albedo that go with each reflectance.
    INLINE Vector reflectance(Row<float, 2> parts) const {
        return scale_add(facing, parts[0], grazing * parts[1]);
    }

    INLINE Scattering evaluate(Vector direction) const {
        Vector local = basis.local(direction);
        if (!(local.z > 0.0f) || facets.sharp) return {};
        Vector normal = normalize(local + facets.view);
        float density = facets.density(normal) * 0.25f, slant = schlick(dot(facets.view, normal));
        return {reflectance({1.0f - slant, slant}) * (density * facets.unshadowed(local)), density};
    }

    INLINE Bounce sample(Row<float, 2> numbers) const {
        Vector local = facets.reflect(facets.sample(numbers));
        float slant = schlick(facets.view.z);
        return {basis.world(local), reflectance({1.0f - slant, slant}), local.z > 0.0f, facets.sharp, false};
    }
};
