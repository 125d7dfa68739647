// A path between two bounces.
#pragma once

#include "../tile.cuh"

struct Path {
    Ray ray;
    Vector throughput;
    // What it has gathered so far.
    Vector radiance;
    // With which its ray was scattered; 0 if no light could have been sampled that way.
    float density;
    // The normal for which an emitter was picked where the ray starts.
    Vector receiver;
    // The material of the solid that the ray is in, or NONE.
    u32 medium;
    sampler::Dice dice;
    u32 depth;

    // From the camera.
    static INLINE Path start(const Frame& frame, u32 x, u32 y, u32 sample) {
        sampler::Dice dice = sampler::Dice::of(sample, sampler::pixel_key(x, y, frame.seed));
        return {tile::aim(frame, x, y, sample), splat(1.0f), splat(0.0f), 0.0f, splat(0.0f), NONE, dice, 0};
    }

    // Adds `light`, which has been scattered `bounces` times.
    INLINE void gather_light(Vector light, u32 bounces, const Frame& frame) {
        if (bounces >= 2 && frame.clamp <= ENDLESS)
            light = light * (frame.clamp / fmaxf(max_component(light), frame.clamp));
        // The comparison also keeps out NaN, which one degenerate triangle could spread over a pixel.
        if (mean(light) < 1e30f) radiance = radiance + light;
    }
};
