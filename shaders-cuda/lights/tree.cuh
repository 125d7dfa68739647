// Picks an emitter for a point, with a chance that follows a bound on its light.
#pragma once

#include "../sampler.cuh"

// A point that is lit from the side of `normal`, or from all sides if that is zero.
struct Receiver {
    Vector position, normal;
};

namespace tree {

using Weights = Row<float, WIDTH>;

// The result is zero only if no light can arrive.
INLINE float importance(const Receiver& receiver, const Cluster& bounds) {
    auto row = [&](u32 index) { return bounds.rows[index]; };
    Vector position = receiver.position, normal = receiver.normal;
    Vector center = {row(cluster::CENTER), row(cluster::CENTER + 1), row(cluster::CENTER + 2)};
    Vector half_size = {row(cluster::HALF_SIZE), row(cluster::HALF_SIZE + 1), row(cluster::HALF_SIZE + 2)};
    Vector axis = {row(cluster::AXIS), row(cluster::AXIS + 1), row(cluster::AXIS + 2)};
    Vector outwards = position - center;
    float squared = fmaxf(dot(outwards, outwards) + row(cluster::SOFTENING), 1e-30f);
    float falloff = recip(squared);
    float nearness = sqrtf(squared) * falloff;
    float emitted = fmaf(dot(axis, outwards) + row(cluster::SLACK), nearness, row(cluster::SPREAD));
    float height = dot(abs(normal), half_size) - dot(normal, outwards);
    float received = fmaf(height, nearness, dot(normal, normal) < 0.5f ? 1.0f : 0.0f);
    return row(cluster::POWER) * falloff * saturate(emitted) * saturate(received);
}

// Of each child.
INLINE Weights importances(const World& world, u32 node, const Receiver& receiver) {
    Weights all = {};
    u32 count = world.clusters[WIDTH * node].child_count;
#pragma unroll
    for (u32 slot = 0; slot < WIDTH; slot++) {
        if (slot >= count) break;
        all[slot] = importance(receiver, world.clusters[WIDTH * node + slot]);
    }
    return all;
}

INLINE float total_of(const Weights& weights) {
    float total = 0.0f;
#pragma unroll
    for (u32 slot = 0; slot < WIDTH; slot++) total += weights[slot];
    return total;
}

struct Pick {
    u32 emitter;
    float chance;
    // What is left of the number that made the choice.
    float leftover;
    bool found;

    // `emitter` is a node whose children have `weights`. It becomes one of them, or by chance none if they sum to
    // less than `glare`.
    INLINE void descend(const World& world, const Weights& weights, float glare) {
        float total = total_of(weights), whole = fmaxf(total, fminf(total * RAREST_PICK, glare));
        float target = leftover * whole;
        float sum = 0.0f, start = 0.0f, own = 0.0f;
        u32 chosen = 0;
#pragma unroll
        for (u32 slot = 0; slot < WIDTH; slot++) {
            if (target >= sum && weights[slot] > 0.0f) {
                start = sum;
                own = weights[slot];
                chosen = slot;
            }
            sum += weights[slot];
        }
        found = own > 0.0f && target <= total;
        if (!found) return;
        emitter = world.clusters[WIDTH * emitter + chosen].child;
        chance = chance * (own / whole);
        leftover = sampler::stretch(target, start, own);
    }
};

// The tree must not be empty.
INLINE Pick pick(const World& world, const Receiver& receiver, float number) {
    Pick pick = {0, 1.0f, number, true};
#pragma unroll 1
    do {
        pick.descend(world, importances(world, pick.emitter, receiver), pick.emitter == 0 ? world.sky.glare : 0.0f);
    } while (pick.found && !(pick.emitter & LEAF));
    pick.emitter &= ~LEAF;
    return pick;
}

// That `pick` gives `emitter`.
INLINE float chance(const World& world, u32 emitter, const Receiver& receiver) {
    float chance = 1.0f;
#pragma unroll 1
    for (u32 place = world.emitters[emitter].parent; place != NONE; place = world.clusters[place].parent) {
        Weights weights = importances(world, place / WIDTH, receiver);
        // By selection, since indexing would move the weights out of registers.
        float own = 0.0f;
#pragma unroll
        for (u32 slot = 0; slot < WIDTH; slot++) own += slot == place % WIDTH ? weights[slot] : 0.0f;
        float total = total_of(weights), glare = place < WIDTH ? world.sky.glare : 0.0f;
        chance *= own / fmaxf(fmaxf(total, fminf(total * RAREST_PICK, glare)), MIN_POSITIVE);
    }
    return chance;
}

} // namespace tree
