// Points on triangles, parallelograms, spheres and point lights.
#pragma once

#include "../lighting.cuh"
#include "../warp.cuh"
#include "arrival.cuh"
#include "group.cuh"
#include "tree.cuh"

namespace emitter {

// A point on an emitter.
struct Spot {
    Vector direction;
    // Where a shadow ray stops.
    Vector end;
    // The solid angle that it stands for, or the falloff of a point light. Zero if no light leaves it this
    // way.
    float share;
};

// An emitter, seen from `position`.
struct Seen : Emitter {
    Vector position;

    // Of the two edges. A triangle takes the low-distortion map of Heitz (2019).
    INLINE Row<float, 2> weights(Row<float, 2> numbers) const {
        float fold = flags & PARALLELOGRAM ? 0.0f : fminf(numbers[0], numbers[1]) * 0.5f;
        return {numbers[0] - fold, numbers[1] - fold};
    }

    INLINE Spot on_flat(Row<float, 2> weights) const {
        Vector point = scale_add(edges[0], weights[0], edges[1] * weights[1]) + corner;
        Vector towards = point - position;
        float squared = fmaxf(dot(towards, towards), 1e-30f);
        Vector direction = towards * recip_sqrt(squared);
        Vector normal = cross(edges[0], edges[1]) * ((flags & PARALLELOGRAM ? 1.0f : 0.5f) / size);
        float cosine = -dot(normal, direction), seen = flags & DOUBLE_SIDED ? fabsf(cosine) : cosine;
        return {direction, scale_add(normal, flip_by(clearance, cosine), point), size * seen / squared};
    }

    // Evenly over the cone that it fills. From inside, only scattered rays find it.
    INLINE Spot on_sphere(Row<float, 2> numbers) const {
        Vector towards = corner - position;
        float radius = size, squared = fmaxf(dot(towards, towards), 1e-30f);
        float distance = sqrtf(squared), sine_squared = radius * radius / squared;
        float extent = sine_squared / (sqrtf(fmaxf(1.0f - sine_squared, 0.0f)) + 1.0f);
        Vector local = warp::cone(extent, numbers);
        Vector direction = Basis::around(towards * recip(distance)).world(local);
        float half_chord =
            sqrtf(fmaxf(radius * radius - squared * fmaf(local.x, local.x, local.y * local.y), 0.0f));
        Vector outwards = normalize(scale_add(direction, distance * local.z - half_chord, -towards));
        Vector end = scale_add(outwards, fmaf(distance, 4.0f * ROUNDING_BOUND, radius + clearance), corner);
        return {direction, end, sine_squared < 1.0f ? extent * TAU : 0.0f};
    }

    INLINE Spot on_point() const {
        Vector towards = corner - position, axis = edges[0];
        float shift = edges[1].x, extent = edges[1].y, squared = fmaxf(dot(towards, towards), 1e-30f);
        Vector direction = towards * recip_sqrt(squared);
        float shaped = lighting::shaping(shift - dot(axis, direction), flags, squared * extent);
        return {direction, corner, shaped / (flags & light::INVERSE_SQUARE ? squared : 1.0f)};
    }
};

// Also gives the `end` of the shadow ray. The `pick` must have found an emitter.
INLINE Arrival sample(const World& world, const tree::Pick& pick, Vector position, Row<float, 2> numbers,
                      Vector& end) {
    Seen seen = {world.emitters[pick.emitter], position};
    EmitterSource source = {};
    float chance = pick.chance;
    if (seen.flags & (GROUP | TEXTURED)) source = world.sources[pick.emitter];
    if (seen.flags & GROUP) {
        Member member =
            group::search(world, source, [&](const Member& one) { return one.before <= numbers[0]; });
        group::place(world, member, seen, source);
        chance = chance * member.pmf;
        numbers[0] = sampler::stretch(numbers[0], member.before, member.pmf);
    }
    Row<float, 2> weights = seen.weights(numbers);
    bool is_point = seen.flags & light::POINT;
    Spot spot = is_point              ? seen.on_point()
                : seen.flags & SPHERE ? seen.on_sphere(numbers)
                                      : seen.on_flat(weights);
    end = spot.end;
    if (!(spot.share > 1e-30f && chance > 1e-20f)) return {};
    Vector color = seen.color;
    if (seen.flags & TEXTURED) {
        auto blend = [&](u32 axis) {
            float a = source.uvs[0][axis], b = source.uvs[1][axis], c = source.uvs[2][axis];
            return a + (b - a) * weights[0] + (c - a) * weights[1];
        };
        color = color * texture::look_up(world, world.textures[source.texture], blend(0), blend(1)).color;
    }
    return {spot.direction, min(color * (spot.share / chance), 1e30f),
            seen.flags & (light::POINT | UNSEEN) ? 0.0f : chance / spot.share,
            (seen.flags & light::SHADOWS) != 0};
}

// The last emitter that starts no later than this `slot` of `object`, or else the first.
INLINE u32 search(const World& world, u32 object, u32 slot) {
    u32 index = 0;
#pragma unroll 1
    for (u32 left = u32(world.sources.length); left > 1; left -= left / 2) {
        EmitterSource source = world.sources[index + left / 2];
        if (source.object < object || (source.object == object && source.slot <= slot)) index += left / 2;
    }
    return index;
}

// With which `sample` would have drawn the point that a ray from `receiver` hit, meeting it at `cosine`.
INLINE float density(const World& world, const Hit& hit, const Receiver& receiver, float cosine) {
    if (world.sources.length == 0) return 0.0f;
    u32 slot = hit.object < object::INSTANCE ? 0 : world.triangles[hit.triangle].slot;
    u32 index = search(world, hit.object, slot);
    if (world.sources[index].object != hit.object) return 0.0f;
    float chance = tree::chance(world, index, receiver);
    Emitter shape = world.emitters[index];
    EmitterSource source = world.sources[index];
    if (shape.flags & GROUP) {
        Member member = group::search(world, source, [&](const Member& one) { return one.slot <= slot; });
        group::place(world, member, shape, source);
        chance = chance * member.pmf;
        source.slot = member.slot;
    }
    if (source.slot != slot) return 0.0f;
    if (!(shape.flags & SPHERE))
        return chance * hit.reach * hit.reach / fmaxf(shape.size * fabsf(cosine), 1e-30f);
    Vector towards = shape.corner - receiver.position;
    float sine_squared = shape.size * shape.size / unfused_dot(towards, towards);
    return sine_squared < 1.0f ? chance * (1.0f + sqrtf(1.0f - sine_squared)) / (TAU * sine_squared) : 0.0f;
}

} // namespace emitter
