// Light through microfacets. A solid reflects and refracts (Walter et al. 2007). A thin sheet only transmits,
// in the mirror image of a reflection; the gloss above it does the reflecting.
#pragma once

#include "../fresnel.cuh"
#include "facets.cuh"
#include "scattering.cuh"

struct Glass {
    Basis basis;
    Facets facets;
    bool solid;
    // The index of refraction beyond the surface, over that on the view's side.
    float ratio;
    // Scales what a solid reflects, unless that is all of the light.
    float specular;
    // The weights of reflected and of transmitted light.
    Vector reflected, transmitted;

    // The share of light at `cosine` to a facet that it reflects, and the cosine of the rest `beyond` it.
    INLINE float split(float cosine, float& beyond) const {
        beyond = sqrtf(fmaxf(1.0f - (1.0f - cosine * cosine) / (ratio * ratio), 0.0f));
        return solid ? fresnel::reflectance(ratio, cosine, beyond) * (beyond > 0.0f ? specular : 1.0f) : 0.0f;
    }

    INLINE Scattering evaluate(Vector direction) const {
        if (facets.sharp) return {};
        Vector local = basis.local(direction);
        bool crosses = local.z < 0.0f, refracts = crosses && solid;
        Vector bent = refracts ? local * ratio : Vector{local.x, local.y, fabsf(local.z)};
        Vector sum = bent + facets.view;
        float squared = fmaxf(dot(sum, sum), 1e-30f);
        Vector normal = sum * flip_by(recip_sqrt(squared), sum.z);
        float cosine = dot(facets.view, normal), onwards = dot(bent, normal);
        if (!(cosine > 0.0f && (onwards < 0.0f || !refracts))) return {};

        float beyond, share = split(cosine, beyond);
        float jacobian = fabsf(onwards) * (refracts ? ratio : 1.0f) / squared;
        float density = facets.density(normal) * cosine * jacobian * (crosses ? 1.0f - share : share);
        return {select(crosses, transmitted, reflected) * (density * facets.unshadowed(local)), density};
    }

    // `choice` decides between reflection and transmission.
    INLINE Bounce sample(Row<float, 2> numbers, float choice) const {
        Vector normal = facets.sample(numbers), local = facets.reflect(normal);
        float cosine = dot(facets.view, normal), inverse = recip(ratio), beyond;
        bool crosses = choice >= split(cosine, beyond);
        if (crosses) {
            local = solid ? scale_add(normal, cosine * inverse - beyond, facets.view * -inverse)
                          : Vector{local.x, local.y, -local.z};
        }
        return {basis.world(local), select(crosses, transmitted, reflected),
                (crosses ? -local.z : local.z) > 0.0f, facets.sharp, crosses};
    }
};
