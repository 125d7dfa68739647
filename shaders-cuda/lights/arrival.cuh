// What every kind of light gives when it is sampled.
#pragma once

#include "../layout.cuh"

// Light that arrives at a point, unless something is in the way.
struct Arrival {
    // Towards the light.
    Vector direction;
    // The radiance over the density. It is zero if nothing was found.
    Vector light;
    // Over solid angle; 0 for a light that no scattered ray can hit.
    float density;
    bool casts_shadows;
};
