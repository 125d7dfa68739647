// Where in its pixel a sample lies: a pure function of the pixel, the sample's index and the seed.
#pragma once

#include "vector.cuh"

namespace sampler {

// The finaliser of MurmurHash3.
INLINE u32 hash(u32 x) {
    x = (x ^ (x >> 16)) * 0x85ebca6bu;
    x = (x ^ (x >> 13)) * 0xc2b2ae35u;
    return x ^ (x >> 16);
}

// Flips each digit by a function of the digits before it (Laine and Karras 2011).
INLINE float scramble(u32 reversed_digits, u32 key) {
    u32 x = reversed_digits + key;
    x ^= x * 0x6c50b47cu;
    x ^= x * 0xb82f1e52u;
    x ^= x * 0xc7afe638u;
    x ^= x * 0x8d22f6e6u;
    return float(__brev(x) >> 8) * (1.0f / (1 << 24));
}

// The centre of cell `sample` of a square grid.
INLINE Row<float, 2> grid(u32 sample, float side) {
    float middle = float(sample) + 0.5f, cell = recip(side);
    float row = rintf(fmaf(middle, cell, -0.5f));
    return {fmaf(row, -side, middle) * cell, (row + 0.5f) * cell};
}

// The first two Sobol dimensions, Owen-scrambled by hashing (Burley 2020). `sample` is below 65,536.
INLINE Row<float, 2> sobol(u32 sample, u32 x, u32 y, u32 seed) {
    u32 pixel = hash(hash(x | y << 16) ^ seed), second = sample;
    second ^= (second >> 1) & 0x5555;
    second ^= (second >> 2) & 0x3333;
    second ^= (second >> 4) & 0x0f0f;
    second ^= second >> 8;
    return {scramble(sample, pixel), scramble(second, hash(pixel + 1))};
}

} // namespace sampler
