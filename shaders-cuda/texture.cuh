// Looks values up in textures.
#pragma once

#include "layout.cuh"

struct Texel {
    Vector color;
    float alpha;

    INLINE float channel(u32 index) const {
        return index == 0 ? color.x : index == 1 ? color.y : index == 2 ? color.z : alpha;
    }
};

namespace texture {

// The two texels around a coordinate on one axis.
struct Neighbours {
    u32 before, after;
    // Of the second.
    float weight;
};

INLINE float fraction(float value) { return value - floorf(value); }

INLINE Neighbours neighbours(float coordinate, u32 size, u32 wrap, bool nearest) {
    bool repeats = !(wrap & (CLAMP | MIRROR));
    float unit = wrap & CLAMP ? coordinate
                 : repeats    ? fraction(coordinate)
                              : 1.0f - fabsf(2.0f * fraction(coordinate * 0.5f) - 1.0f);
    // Counted from the centre of texel -1. The comparison also catches NaN.
    float position = (unit > 0.0f ? fminf(unit, 1.0f) : 0.0f) * float(size) + 0.5f;
    u32 after = u32(position) < size ? u32(position) : size, last = size - 1;
    float weight = position - float(after);
    u32 before_first = repeats ? last : 0, after_last = repeats ? 0 : last;
    return {after > 0 ? after - 1 : before_first, after < size ? after : after_last,
            nearest ? float(weight >= 0.5f) : weight};
}

INLINE Texel texel(const World& world, const Texture& map, u32 index) {
    if (map.flags & FLOAT) {
        auto word = [&](u32 channel) {
            return __uint_as_float(world.texels[map.first_texel + 4 * index + channel]);
        };
        return {{word(0), word(1), word(2)}, word(3)};
    }
    if (map.flags & LEVELS_16) {
        u32 first = world.texels[map.first_texel + 2 * index],
            last = world.texels[map.first_texel + 2 * index + 1];
        auto decode = [&](u32 level) {
            if (!(map.flags & SRGB)) return float(level) * (1.0f / 65535.0f);
            u32 coarse = level / 257;
            float below = world.levels[coarse], above = world.levels[coarse < 255 ? coarse + 1 : 255];
            return below + (above - below) * (float(level % 257) * (1.0f / 257.0f));
        };
        return {{decode(first & 65535), decode(first >> 16), decode(last & 65535)},
                float(last >> 16) * (1.0f / 65535.0f)};
    }
    u32 levels = world.texels[map.first_texel + index];
    auto decode = [&](u32 level) {
        return map.flags & SRGB ? world.levels[level] : float(level) * (1.0f / 255.0f);
    };
    return {{decode(levels & 255), decode(levels >> 8 & 255), decode(levels >> 16 & 255)},
            float(levels >> 24) * (1.0f / 255.0f)};
}

INLINE Texel blend(Texel a, Texel b, float weight) {
    return {a.color + (b.color - a.color) * weight, a.alpha + (b.alpha - a.alpha) * weight};
}

// The bilinear blend of four texels, each decoded to linear light first.
INLINE Texel look_up(const World& world, const Texture& map, float u, float v) {
    auto mapped = [&](Vector row) { return row.x * u + row.y * v + row.z; };
    Neighbours columns = neighbours(mapped(map.transform[0]), map.size[0], map.flags, map.flags & NEAREST);
    Neighbours rows =
        neighbours(mapped(map.transform[1]), map.size[1], map.flags >> V_SHIFT, map.flags & NEAREST);
    auto across = [&](u32 row) {
        u32 first = row * map.size[0];
        return blend(texel(world, map, first + columns.before), texel(world, map, first + columns.after),
                     columns.weight);
    };
    return blend(across(rows.before), across(rows.after), rows.weight);
}

} // namespace texture
