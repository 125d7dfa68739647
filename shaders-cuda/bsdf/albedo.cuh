// Reads the tables of the share of light that a lobe reflects.
#pragma once

#include "../layout.cuh"

namespace albedo {

// The entry before a position, and the weight of the next.
struct Cell {
    u32 index;
    float weight;
};

// `position` runs from 0 to 1 over `count` entries.
INLINE Cell cell(float position, u32 count) {
    // The comparison also catches NaN.
    float scaled = fminf(position > 0.0f ? position : 0.0f, 1.0f) * float(count - 1);
    float rounded = fminf(fmaxf(scaled - 0.5f, 0.0f), float(count - 2)) + ROUNDER;
    return {__float_as_uint(rounded) & 0xff, scaled - (rounded - ROUNDER)};
}

INLINE Row<float, 2> look_up(const World& world, u32 table, float cosine, float roughness) {
    Cell column = cell(sqrtf(cosine), SIDE), row = cell(roughness, SIDE);
    u32 first = (table * SIDE + row.index) * SIDE + column.index;
    auto blend = [](Row<float, 2> from, Row<float, 2> to, float share) {
        return Row<float, 2>{lerp(from[0], to[0], share), lerp(from[1], to[1], share)};
    };
    auto across = [&](u32 left) {
        return blend(world.albedos[left], world.albedos[left + 1], column.weight);
    };
    return blend(across(first), across(first + SIDE), row.weight);
}

INLINE Row<float, 2> anisotropic(const World& world, Vector view, float roughness, float strength) {
    float azimuth = fabsf(view.x) * recip_sqrt(fmaxf(fmaf(view.x, view.x, view.y * view.y), 1e-30f));
    Cell column = cell(azimuth, STEPS), row = cell(strength, STEPS);
    Row<float, 2> sum = {};
#pragma unroll 1
    for (u32 corner = 0; corner < 4; corner++) {
        u32 table = (row.index + corner / 2) * STEPS + column.index + (corner % 2 + ANISOTROPIC);
        float weight = (corner % 2 == 0 ? 1.0f - column.weight : column.weight) *
                       (corner / 2 == 0 ? 1.0f - row.weight : row.weight);
        Row<float, 2> pair = look_up(world, table, view.z, roughness);
        sum = {fmaf(pair[0], weight, sum[0]), fmaf(pair[1], weight, sum[1])};
    }
    return sum;
}

} // namespace albedo
