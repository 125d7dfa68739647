// Aims shadow rays from a vertex: one at an emitter, one at a sun and one at the sky.
//
// Choosing among the three would need to know which is blocked, as a sun is indoors.
#pragma once

#include "../lights/emitter.cuh"
#include "../lights/sky.cuh"
#include "../lights/sun.cuh"
#include "state.cuh"
#include "vertices.cuh"

// A shadow ray.
struct alignas(16) Connection {
    Ray ray;
    float reach, density;
    // At first the radiance over the density; after shading, what it adds to the path.
    Vector light;
};

// Room for a ray to each kind of light, and for the one that the ground scatters. It is indexed, so it lies
// on the stack, where it takes no registers from shading or traversal.
using Connections = Row<Connection, 4>;

struct Connectors {
    // Only those that could add light are kept, so that a warp traces as few rounds of them as it can.
    Connections& all;
    u32 count;
    // Drawn with the choice of emitter: whether the path goes on.
    float roulette;

    // `depth` only tells the dice apart.
    INLINE void aim(const World& world, const Path& path, const Vertex& vertex, u32 depth) {
        Row<float, 2> choices = path.dice.pair(depth, purpose::CHOICE);
        roulette = choices[1];
        Row<float, 2> numbers = path.dice.pair(depth, purpose::LIGHT);
        if (world.clusters.length > 0) aim_at_emitter(world, vertex, numbers, choices[0]);
        if (world.suns.length > 0) store(vertex, sun::sample(world, numbers));
        if (world.sky.cells[0] > 0) store(vertex, sky::sample(world, numbers));
    }

    INLINE void aim_at_emitter(const World& world, const Vertex& vertex, Row<float, 2> numbers,
                               float choice) {
        float u = numbers[0], v = numbers[1];
        // Among a few emitters, one number can pick both the emitter and the point, and stay stratified.
        bool is_shallow = world.clusters.length == WIDTH;
        tree::Pick pick = tree::pick(world, {vertex.position, vertex.receiver()}, is_shallow ? u : choice);
        if (!pick.found) return;
        Vector end;
        Arrival arrival =
            emitter::sample(world, pick, vertex.position, {is_shallow ? pick.leftover : u, v}, end);
        store(vertex, arrival, &end);
    }

    INLINE void store(const Vertex& vertex, const Arrival& arrival, const Vector* end = nullptr) {
        if (!(mean(arrival.light) > 0.0f)) return;
        Vector direction = arrival.direction;
        Vector origin = vertex.origin(direction, vertex.lit_from_behind(direction));
        float reach = ENDLESS;
        if (end) {
            Vector span = *end - origin;
            float squared = fmaxf(dot(span, span), 1e-30f);
            direction = span * recip_sqrt(squared);
            reach = sqrtf(squared) * (1.0f - 4.0f * ROUNDING_BOUND);
        }
        // Nothing is nearer than zero, so such a ray is neither blocked nor absorbed.
        all[count++] = {
            {origin, direction}, arrival.casts_shadows ? reach : 0.0f, arrival.density, arrival.light};
    }
};
