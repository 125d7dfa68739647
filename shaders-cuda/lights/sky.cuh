// The environment: one colour, or a panorama by latitude and longitude.
#pragma once

#include "../sampler.cuh"
#include "../texture.cuh"
#include "../warp.cuh"
#include "arrival.cuh"

namespace sky {

// Where the running sums of the chances along a row of cells start. The row after the last is over the rows.
INLINE u32 shares(const World& world, u32 row) { return row * (world.sky.cells[0] + 1); }

struct Cell {
    u32 index;
    float start, chance;
};

INLINE Cell cell_at(const World& world, u32 shares, u32 index) {
    float start = world.sky_shares[shares + index];
    return {index, start, world.sky_shares[shares + index + 1] - start};
}

// The cell that `number` falls in, among `count`.
INLINE Cell search(const World& world, u32 shares, u32 count, float number) {
    u32 index = 0;
    // Every lane takes as many steps.
#pragma unroll 1
    for (u32 left = count; left > 1; left -= left / 2) {
        if (world.sky_shares[shares + index + left / 2] <= number) index += left / 2;
    }
    return cell_at(world, shares, index);
}

// Over solid angle, in a cell of that `chance`, at `sine` from the poles.
INLINE float density(const World& world, float chance, float sine) {
    float cells = float(world.sky.cells[0]) * float(world.sky.cells[1]);
    return chance * (cells / (2.0f * PI * PI)) / fmaxf(sine, 1e-10f);
}

// `u` and `v` run from the top left.
INLINE Vector look_up(const World& world, float u, float v) {
    return texture::look_up(world, world.textures[world.sky.texture], u, 1.0f - v).color * world.sky.color;
}

// The sky must have cells.
INLINE Arrival sample(const World& world, Row<float, 2> numbers) {
    u32 columns = world.sky.cells[0], rows = world.sky.cells[1];
    Cell row = search(world, shares(world, rows), rows, numbers[1]);
    Cell column = search(world, shares(world, row.index), columns, numbers[0]);
    float u =
        (float(column.index) + sampler::stretch(numbers[0], column.start, column.chance)) / float(columns);
    float v = (float(row.index) + sampler::stretch(numbers[1], row.start, row.chance)) / float(rows);
    Row<float, 2> polar = angles::cos_sin(v * 0.5f), around = angles::cos_sin(u - 0.5f);
    float rise = polar[0], sine = polar[1], own = density(world, column.chance * row.chance, sine);
    if (!(own > 0.0f)) return {};
    Vector direction = by_columns({around[1] * sine, rise, -around[0] * sine}, world.sky.to_panorama);
    return {normalize(direction), look_up(world, u, v) * recip(own), own, true};
}

// What a ray sees that was scattered with density `scattered`, weighed against `sample`.
INLINE Vector radiance(const World& world, Vector direction, float scattered) {
    if (world.sky.texture == NONE) return world.sky.color;
    u32 columns = world.sky.cells[0], rows = world.sky.cells[1];
    Vector turned = by_rows(direction, world.sky.to_panorama);
    float sine = sqrtf(fmaf(turned.x, turned.x, turned.z * turned.z));
    float u = angles::angle_over(turned.x, -turned.z) + 0.5f, v = angles::angle_over(sine, turned.y) * 2.0f;
    Vector color = look_up(world, u, v);
    if (columns == 0 || !(scattered > 0.0f)) return color;
    auto index = [](float position, u32 count) {
        return u32(fminf(fmaxf(position * float(count), 0.0f), float(count - 1)));
    };
    Cell row = cell_at(world, shares(world, rows), index(v, rows));
    Cell column = cell_at(world, shares(world, row.index), index(u, columns));
    return color * warp::power_heuristic(scattered, density(world, column.chance * row.chance, sine));
}

} // namespace sky
