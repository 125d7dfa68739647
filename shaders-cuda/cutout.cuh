// Whether a ray passes through a triangle whose material has alpha, or that is culled.
#pragma once

#include "culling.cuh"
#include "mesh_surface.cuh"
#include "sampler.cuh"

// A filter for traversal, with the dice of its ray for the triangles that stop only some.
struct Cutouts {
    const World& world;
    const Frame& frame;
    // Whether any material has alpha, or a shell is open; and whether this is a camera ray that culls.
    bool needed, culls;
    const Vector& direction;
    const sampler::Dice& dice;
    u32 depth, purpose;
    // Blended surfaces count as masked at one half, so that no dice are thrown.
    bool is_exact;

    // It depends on no other hit, so triangles may be asked in any order.
    INLINE bool lets_through(const Hit& hit, const Triangle& triangle) const {
        Instance instance = world.instances[object::index(hit.object)];
        Pbr material = world.pbrs[instance.material == NONE ? triangle.material : instance.material];
        Face face = {instance, triangle, material};
        if ((culls && face.is_culled(frame, direction, hit.reach)) || face.is_cut_away(frame)) return true;
        if (!(material.features & feature::CUT_OUT)) return false;
        Extras extras = world.extras[object::index(hit.object)];
        auto blend = [&](Vector at) { return at.x + (at.y - at.x) * hit.u + (at.z - at.x) * hit.v; };
        u32 within_mesh = triangle.slot - instance.first_slot;
        float alpha = material.alpha;
        if (material.alpha_texture != NONE) {
            Texture map = world.textures[material.alpha_texture];
            u32 first = map.flags & texture::SECOND_UVS ? extras.second_uvs : instance.uvs;
            Row<Row<float, 2>, 3> uvs = {};
            if (first != NONE) uvs = world.uvs[first + within_mesh];
            float u = blend({uvs[0][0], uvs[1][0], uvs[2][0]}), v = blend({uvs[0][1], uvs[1][1], uvs[2][1]});
            alpha *= texture::look_up(world, map, u, v).channel(material.alpha_channel);
        }
        if (extras.alphas != NONE)
            alpha *= blend(mesh_surface::unpack_color(world.alphas[extras.alphas + within_mesh]));
        if (material.features & feature::MASK) return alpha < material.alpha_cutoff;
        if (is_exact) return alpha < 0.5f;
        u32 key = sampler::hash(hit.object * 0x9e3779b9u ^ triangle.slot) ^ dice.key;
        return alpha <= sampler::Dice{key, dice.reversed}.pair(depth, purpose)[0];
    }

    INLINE bool operator()(const Hit& hit, const Triangle& triangle) const {
        return !(needed || culls) || !lets_through(hit, triangle);
    }
};
