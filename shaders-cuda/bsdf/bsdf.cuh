// How a surface scatters light: one layered model for every material.
#pragma once

#include "layers.cuh"

namespace bsdf {

// The smooth normal, tilted by the normal map.
INLINE Vector shading_normal(const Paint& paint, const Meeting& meeting) {
    if (!paint.has(feature::NORMAL_MAP)) return meeting.normal;
    return meeting.bumped(paint.values.normal, paint.fixed().normal_scale);
}

struct Bsdf {
    // With the normal map in it.
    Vector normal;
    Layers layers;

    // `color` is the base colour, and `normal` the `shading_normal`.
    static INLINE Bsdf of(const Paint& paint, const Meeting& meeting, Vector color, Vector normal,
                          Room& room) {
        Bsdf bsdf = {normal, {room, {}, {}, 0.0f, 0.0f, 0.0f, 0.0f, color, 1.0f}};
        if (paint.has(feature::LAYERS)) bsdf.layers.build({paint, meeting, color, normal});
        return bsdf;
    }

    INLINE Scattering evaluate(Vector direction) const {
        float cosine = fmaxf(dot(normal, direction), 0.0f) * FRAC_1_PI;
        Scattering sum = {layers.diffuse * cosine, cosine * layers.matte_chance};
        layers.add_to(sum, direction);
        return sum;
    }

    // Also gives the `density` of the direction, which is 0 if it is sharp. Only glass uses `choice`.
    INLINE Bounce sample(Row<float, 2> numbers, float choice, float& density) const {
        float u = numbers[0], v = numbers[1];
        Bounce bounce;
        if (u < layers.matte_chance) {
            Vector local = warp::cosine({sampler::stretch(u, 0.0f, layers.matte_chance), v});
            bounce = {Basis::around(normal).world(local), layers.diffuse, true, false, false};
        } else {
            bounce = layers.sample(u, v, choice);
        }
        bounce.direction = renormalize(bounce.direction);
        density = 0.0f;
        if (bounce.sharp || !bounce.valid) return bounce;
        // Every rough lobe could have drawn it, so all of them weigh in (Veach and Guibas 1995).
        Scattering all = evaluate(bounce.direction);
        density = all.density;
        bounce.weight = all.value * recip(density);
        bounce.valid = density > 1e-20f;
        return bounce;
    }
};

} // namespace bsdf
