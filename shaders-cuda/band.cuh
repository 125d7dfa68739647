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

// The calling thread's own `T` in shared memory, where it takes no registers from traversal.
template <typename T> INLINE T& parked() {
    // An odd number of words gives each lane a bank of its own.
    struct Padded {
        T value;
        u32 unused;
    };
    if constexpr (sizeof(T) / sizeof(u32) % 2 == 1) {
        __shared__ T all[BLOCK_SIZE];
        return all[threadIdx.x];
    } else {
        __shared__ Padded all[BLOCK_SIZE];
        return all[threadIdx.x].value;
    }
}

INLINE bool is_in_time(u32 start) { return u32(clock64()) - start < LAUNCH_CYCLES; }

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

INLINE void add_counts(const Band& band, const RayCounts& counts) {
    add_across_warp(band.counters[0].bounce_rays, counts.bounce);
    add_across_warp(band.counters[0].shadow_rays, counts.shadow);
}

// One of the 32 samples of a task.
struct Place {
    // In the band, which may lack it.
    u32 column, row;
    u32 sample;

    static INLINE Place of(const Band& band, u32 task, u32 index) {
        u32 pixel = index >> band.sample_bits;
        return {(task % band.tiles_across << band.tile_bits[0]) + (pixel & ((1u << band.tile_bits[0]) - 1)),
                (task / band.tiles_across << band.tile_bits[1]) + (pixel >> band.tile_bits[0]),
                band.first_sample + (index & ((1u << band.sample_bits) - 1))};
    }

    INLINE bool is_in(const Band& band) const { return column < band.size[0] && row < band.size[1]; }

    // In the frame.
    INLINE u32 x(const Band& band) const { return band.corner[0] + column; }
    INLINE u32 y(const Band& band) const {
        u32 own = band.first_row + row;
        return band.corner[1] + own / 2 * band.pair_step + own % 2;
    }
};

// The whole warp adds up a task, whose samples have each `value(index, channel)`.
template <typename Value> INLINE void add_samples(const Band& band, u32 task, u32 channels, Value value) {
    __syncwarp();
#pragma unroll 1
    for (u32 job = lane(); job < channels * (WARP_SIZE >> band.sample_bits); job += WARP_SIZE) {
        u32 first = job / channels << band.sample_bits, channel = job % channels;
        Place place = Place::of(band, task, first);
        if (!place.is_in(band)) continue;
        float& stored = band.sums[(place.row * band.size[0] + place.column) * channels + channel];
        float sum = band.first_sample == 0 ? 0.0f : stored;
        // One by one, in the order of their indices, however they were batched.
        for (u32 sample = 0; sample < 1u << band.sample_bits; sample++) sum += value(first + sample, channel);
        stored = sum;
    }
    __syncwarp();
}

// `trace(x, y, sample, counts, values)` sets the `channels` values of one sample of a pixel of the frame.
template <u32 MOST_CHANNELS, typename Trace>
INLINE void render_band(const Band& band, u32 channels, Trace trace) {
    __shared__ Row<float, MOST_CHANNELS> values[BLOCK_SIZE];
    RayCounts counts = {0, 0};
    u32 start = u32(clock64());
    for (u32 task = next_task(band, true); task < band.tasks; task = next_task(band, is_in_time(start))) {
        Place place = Place::of(band, task, lane());
        if (place.is_in(band)) {
            trace(place.x(band), place.y(band), place.sample, counts, values[threadIdx.x]);
        }
        add_samples(band, task, channels,
                    [&](u32 index, u32 channel) { return values[threadIdx.x - lane() + index][channel]; });
    }
    add_counts(band, counts);
}
