// Adds some samples to every pixel of a band of rows.
//
// The threads are persistent (Aila and Laine 2009): a warp takes a task of 32 samples, traces them, and takes
// another. A pixel's samples lie side by side in the warp, where they are the most coherent of rays.
#pragma once

#include "layout.cuh"

constexpr u32 WHOLE_WARP = ~0u;

// The rays that one thread traced, besides camera rays.
struct RayCounts {
    u32 bounce, shadow;
};

INLINE u32 lane() { return threadIdx.x % WARP_SIZE; }

// Part `index` of the calling thread's scratch memory. A warp's parts are adjacent.
INLINE float4& scratch(const Band& band, u32 index) {
    return band.scratch[(index * gridDim.x + blockIdx.x) * BLOCK_SIZE + threadIdx.x];
}

// Or NONE if the launch has run for long enough, in which case the host launches again for the rest.
INLINE u32 next_task(const Band& band, bool in_time) {
    u32 task = NONE;
    if (lane() == 0 && in_time) task = atomicAdd(&band.counters[0].next_task, 1u);
    return __shfl_sync(WHOLE_WARP, task, 0);
}

INLINE void add_across_warp(u64& total, u32 count) {
    u64 sum = count;
    for (u32 distance = WARP_SIZE / 2; distance > 0; distance /= 2) {
        sum += __shfl_xor_sync(WHOLE_WARP, sum, distance);
    }
    if (lane() == 0 && sum != 0) atomicAdd(&total, sum);
}

// `trace(x, y, sample, counts)` gives the CHANNELS values of one sample of a pixel of the frame.
template <u32 CHANNELS, typename Trace> INLINE void render_band(const Band& band, Trace trace) {
    __shared__ Row<float, CHANNELS> values[BLOCK_SIZE];
    RayCounts counts = {0, 0};
    u32 start = u32(clock64());
    for (u32 task = next_task(band, true); task < band.tasks;
         task = next_task(band, u32(clock64()) - start < LAUNCH_CYCLES)) {
        // The place in the band of a pixel of this task's tile, and whether the band has it.
        auto locate = [&](u32 pixel, u32& column, u32& row) {
            column =
                (task % band.tiles_across << band.tile_bits[0]) + (pixel & ((1u << band.tile_bits[0]) - 1));
            row = (task / band.tiles_across << band.tile_bits[1]) + (pixel >> band.tile_bits[0]);
            return column < band.size[0] && row < band.size[1];
        };
        u32 samples = 1u << band.sample_bits, column, row;
        if (locate(lane() >> band.sample_bits, column, row)) {
            u32 sample = band.first_sample + (lane() & (samples - 1));
            values[threadIdx.x] = trace(band.corner[0] + column, band.corner[1] + row, sample, counts);
        }
        __syncwarp();

        for (u32 job = lane(); job < CHANNELS * (WARP_SIZE >> band.sample_bits); job += WARP_SIZE) {
            u32 pixel = job / CHANNELS, channel = job % CHANNELS;
            if (!locate(pixel, column, row)) continue;
            float& stored = band.sums[(row * band.size[0] + column) * CHANNELS + channel];
            float sum = band.first_sample == 0 ? 0.0f : stored;
            // One by one, in the order of their indices, however they were batched.
            for (u32 sample = 0; sample < samples; sample++) {
                sum += values[threadIdx.x - lane() + pixel * samples + sample][channel];
            }
            stored = sum;
        }
        __syncwarp();
    }
    add_across_warp(band.counters[0].bounce_rays, counts.bounce);
    add_across_warp(band.counters[0].shadow_rays, counts.shadow);
}
