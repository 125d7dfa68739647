// The glow of cloth: the Charlie distribution (Conty and Kulla 2017), with the visibility of Neubelt and
// Pettineo (2013).
#pragma once

#include "../power.cuh"
#include "../warp.cuh"
#include "scattering.cuh"

struct Sheen {
    Vector normal, view;
    // 1 over the roughness squared.
    float exponent;
    Vector weight;

    INLINE Scattering evaluate(Vector direction) const {
        float from = dot(view, normal), to = dot(direction, normal);
        if (!(to > 0.0f)) return {};
        Vector sum = direction + view;
        float sine_squared = 1.0f - (from + to) * (from + to) / fmaxf(dot(sum, sum), 1e-30f);
        float facets = power::pow(sine_squared, exponent * 0.5f) * (exponent + 2.0f) * (1.0f / TAU);
        return {weight * (facets * to * 0.25f / (from + to - from * to)), 1.0f / TAU};
    }

    // Evenly over the hemisphere, since much of the light leaves near the horizon.
    INLINE Bounce sample(Row<float, 2> numbers) const {
        return {Basis::around(normal).world(warp::cone(1.0f, numbers)), weight, true, false, false};
    }
};
