// Emitters that stand for several triangles of an instance. A triangle is picked by its power, and then
// placed.
#pragma once

#include "../mesh_surface.cuh"

namespace group {

// The last member for which `is_reached` holds, or else the first.
template <typename Test>
INLINE Member search(const World& world, const EmitterSource& source, Test is_reached) {
    u32 index = source.first_member;
#pragma unroll 1
    for (u32 left = source.members; left > 1; left -= left / 2) {
        if (is_reached(world.members[index + left / 2])) index += left / 2;
    }
    return world.members[index];
}

INLINE Vector turn(const Matrix& rows, Vector vector) {
    return {unfused_dot(rows[0], vector), unfused_dot(rows[1], vector), unfused_dot(rows[2], vector)};
}

// Turns a group's `shape` and `source` into those of its `member`.
INLINE void place(const World& world, const Member& member, Emitter& shape, EmitterSource& source) {
    Instance instance = world.instances[object::index(source.object)];
    Vector extent = abs(member.corner) + abs(member.edges[0]) + abs(member.edges[1]);
    Vector reach = turn(mesh_surface::absolute(instance.to_world), extent) + abs(instance.translation);
    bool mirrored = shape.flags & emitter::MIRRORED;
    Vector a = turn(instance.to_world, select(mirrored, member.edges[1], member.edges[0]));
    Vector b = turn(instance.to_world, select(mirrored, member.edges[0], member.edges[1]));
    Vector across = {a.y * b.z - b.y * a.z, a.z * b.x - b.z * a.x, a.x * b.y - b.x * a.y};
    // Scaled before it is squared, which could leave the range of a float.
    float largest = fmaxf(max_component(abs(across)), MIN_POSITIVE);
    Vector tame = across * recip(largest);
    float length = sqrtf(unfused_dot(tame, tame));
    shape.corner = turn(instance.to_world, member.corner) + instance.translation;
    shape.edges = {a, b};
    shape.size = 0.5f * largest * length;
    shape.color = shape.color * member.color;
    shape.clearance =
        2.0f * ROUNDING_BOUND * (unfused_dot(abs(tame), reach) / length + max_component(reach) / 256.0f);
    shape.flags |= member.flags;
    if (source.texture == NONE) source.texture = member.texture;
#pragma unroll
    for (u32 axis = 0; axis < 2; axis++) {
        float second = member.uvs[1][axis], third = member.uvs[2][axis];
        source.uvs[0][axis] = member.uvs[0][axis];
        source.uvs[1][axis] = mirrored ? third : second;
        source.uvs[2][axis] = mirrored ? second : third;
    }
}

} // namespace group
