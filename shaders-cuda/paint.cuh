// The material of a surface, with its textures applied.
#pragma once

#include "mesh_surface.cuh"

struct Paint {
    const World& world;
    u32 material, features;
    Values values;

    INLINE void mix(const Chart& chart) {
        Row<float, VALUE_COUNT> floats;
        memcpy(&floats, &values, sizeof floats);
        u32 first = fixed().first_binding, end = first + fixed().binding_count, last = NONE;
        Texel texel = {};
#pragma unroll 1
        for (u32 index = first; index < end; index++) {
            Binding binding = world.bindings[index];
            if (binding.texture != last) {
                Texture map = world.textures[binding.texture];
                bool second = map.flags & texture::SECOND_UVS;
                texel = texture::look_up(world, map, second ? chart.second_uv[0] : chart.uv[0],
                                         second ? chart.second_uv[1] : chart.uv[1]);
                last = binding.texture;
            }
            Vector by = binding.count == 1 ? Vector{texel.channel(binding.channel), 1.0f, 1.0f} : texel.color;
            // By selection, since indexing would move the values out of registers.
#pragma unroll
            for (u32 value = 0; value < VALUE_COUNT; value++) {
                if (binding.value == value) floats[value] *= by.x;
                if (value >= 1 && binding.value == value - 1) floats[value] *= by.y;
                if (value >= 2 && binding.value == value - 2) floats[value] *= by.z;
            }
        }
        memcpy(&values, &floats, sizeof floats);
    }

    INLINE bool has(u32 feature) const { return (features & feature) != 0; }

    // For the fields that no texture changes, which are loaded where they are needed.
    INLINE Pbr fixed() const { return world.pbrs[material]; }
};
