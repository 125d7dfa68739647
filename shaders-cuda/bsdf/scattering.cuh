// What lobes return.
#pragma once

#include "../layout.cuh"

// For light from one direction. Perfect mirrors and perfectly clear glass are left out.
struct Scattering {
    // The BSDF times the cosine.
    Vector value;
    // Of drawing that direction.
    float density;

    INLINE void add(const Scattering& lobe, float chance) {
        value = value + lobe.value;
        density = density + lobe.density * chance;
    }
};

// A direction that has been drawn.
struct Bounce {
    Vector direction;
    // What the path's throughput is multiplied by.
    Vector weight;
    bool valid;
    // It was the only one that its lobe could give.
    bool sharp;
    // It goes through the surface.
    bool crosses;

    // From a lobe that had this `chance`.
    INLINE Bounce over(float chance) const {
        return {direction, weight * recip(chance), valid, sharp, crosses};
    }
};
