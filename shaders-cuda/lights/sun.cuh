// Lights that are infinitely far away, each in one direction or a small disk.
#pragma once

#include "../sampler.cuh"
#include "../warp.cuh"
#include "arrival.cuh"

namespace sun {

// A sun that casts no shadows cannot be seen either: scattered rays would find its shadows.
INLINE bool can_be_hit(const Sun& sun) { return sun.extent > 0.0f && (sun.flags & light::SHADOWS); }

// There must be at least one.
INLINE Arrival sample(const World& world, Row<float, 2> numbers) {
    u32 chosen = 0;
#pragma unroll 1
    for (u32 index = 1; index < u32(world.suns.length); index++) {
        if (numbers[0] >= world.suns[index].before) chosen = index;
    }
    Sun sun = world.suns[chosen];
    Vector local = warp::cone(sun.extent, {sampler::stretch(numbers[0], sun.before, sun.chance), numbers[1]});
    return {Basis::around(sun.towards).world(local), sun.color * recip(sun.chance),
            can_be_hit(sun) ? sun.chance / (TAU * sun.extent) : 0.0f, (sun.flags & light::SHADOWS) != 0};
}

// What a ray sees that was scattered with `density`, weighed against `sample`.
INLINE Vector radiance(const World& world, Vector direction, float density) {
    Vector sum = splat(0.0f);
#pragma unroll 1
    for (u32 index = 0; index < u32(world.suns.length); index++) {
        Sun sun = world.suns[index];
        // Half the squared chord is 1 minus the cosine, without the cancellation.
        Vector chord = direction - sun.towards;
        if (!can_be_hit(sun) || !(dot(chord, chord) <= 2.0f * sun.extent)) continue;
        float angle = TAU * sun.extent;
        sum = scale_add(sun.color, warp::power_heuristic(density, sun.chance / angle) / angle, sum);
    }
    return sum;
}

} // namespace sun
