// The numbers that a sample draws: a pure function of the pixel, the sample's index and the seed.
#pragma once

#include "layout.cuh"

namespace sampler {

// The finaliser of MurmurHash3.
INLINE u32 hash(u32 x) {
    x = (x ^ (x >> 16)) * 0x85ebca6bu;
    x = (x ^ (x >> 13)) * 0xc2b2ae35u;
    return x ^ (x >> 16);
}

// Flips each digit by a function of the digits before it (Laine and Karras 2011; Vegdahl 2021).
INLINE u32 scramble(u32 reversed_digits, u32 key) {
    u32 x = ((reversed_digits ^ (reversed_digits * 0x3d20adeau)) + key) * (key >> 16 | 1);
    x ^= x * 0x05526c56u;
    return x ^ (x * 0x53a22864u);
}

INLINE float fraction(u32 reversed_digits) {
    return float(__brev(reversed_digits) >> 8) * (1.0f / (1 << 24));
}

// The centre of cell `sample` of a square grid.
INLINE Row<float, 2> grid(u32 sample, float side) {
    float middle = float(sample) + 0.5f, cell = recip(side);
    float row = rintf(fmaf(middle, cell, -0.5f));
    return {fmaf(row, -side, middle) * cell, (row + 0.5f) * cell};
}

// What tells a pixel's samples from those of other pixels and seeds.
INLINE u32 pixel_key(u32 x, u32 y, u32 seed) { return hash(hash(x | y << 16) ^ seed); }

// The first two Sobol dimensions, Owen-scrambled by hashing (Burley 2020). `sample` is below 65,536.
INLINE Row<float, 2> sobol(u32 sample, u32 key) {
    u32 second = sample;
    second ^= (second >> 1) & 0x5555;
    second ^= (second >> 2) & 0x3333;
    second ^= (second >> 4) & 0x0f0f;
    second ^= second >> 8;
    return {fraction(scramble(sample, key)), fraction(scramble(second, hash(key + 1)))};
}

// One sample, from which any number of pairs can be drawn.
struct Dice {
    u32 key;
    // The sample's index, with its 16 bits reversed.
    u32 reversed;

    static INLINE Dice of(u32 sample, u32 key) { return {key, __brev(sample) >> 16}; }

    // Each pair is stratified over a pixel's samples, which it takes in an order of its own.
    INLINE Row<float, 2> pair(u32 depth, u32 purpose) const {
        u32 own = hash(key + (depth * purpose::COUNT + purpose + 2) * 0x9e3779b9u);
        return sobol(__brev(scramble(reversed, own)) >> 16, hash(own));
    }
};

// Stretches the part of the unit interval from `start`, `length` long, over all of it, so that a number that
// has made a choice can be used again.
INLINE float stretch(float number, float start, float length) {
    return fminf(fmaxf((number - start) / fmaxf(length, MIN_POSITIVE), 0.0f), 1.0f - 1.0f / (1 << 24));
}

} // namespace sampler
