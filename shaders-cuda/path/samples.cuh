// What a camera ray brings back, for every layer of the film.
#pragma once

#include "../ray.cuh"

// `channel(index)` is the place of one of the sample's floats, which are in the order of a pixel's.
template <typename Channel> struct Sample {
    u32 layers;
    Channel channel;

    INLINE u32 first_of(u32 layer) const {
        u32 before = layers & (layer - 1);
        return __popc(before) + 2 * __popc(before & layer::VECTORS);
    }

    INLINE void set(u32 layer, float value) const {
        if (layers & layer) channel(first_of(layer)) = value;
    }

    INLINE void set(u32 layer, Vector value) const {
        if (!(layers & layer)) return;
        channel(first_of(layer)) = value.x;
        channel(first_of(layer) + 1) = value.y;
        channel(first_of(layer) + 2) = value.z;
    }

    INLINE void record_surface(Vector albedo, Vector normal) const {
        set(layer::ALBEDO, albedo);
        set(layer::NORMAL, normal);
    }

    // `shadow` is the share of the ground's light that is blocked, where the camera ray ends on it.
    INLINE void finish(Vector color, bool covered, float shadow) const {
        if (!covered) record_surface(splat(0.0f), splat(0.0f));
        color = color * (1.0f - shadow);
        set(layer::COLOR, color);
        set(layer::ALPHA, covered ? 1.0f : shadow);
        float grey = fminf(mean(color), 1e16f);
        set(layer::MOMENT, grey * grey);
    }

    // From a traced `ray` through the pixel's centre, and the `position` that it hit, if any.
    INLINE void record_centre(const World& world, const Lens& lens, const Ray& ray, const Hit& hit,
                              Vector position) const {
        bool missed = hit.object == object::MISS;
        Vector span = position - ray.origin;
        set(layer::DEPTH, missed ? 0.0f : unfused_dot(position - lens.position, lens.forward));
        set(layer::DISTANCE, missed ? 0.0f : sqrtf(unfused_dot(span, span)));
        set(layer::ID, missed ? 0.0f : float(number_of(world, hit)));
    }

    static INLINE u32 number_of(const World& world, const Hit& hit) {
        u32 index = object::index(hit.object), spheres = u32(world.spheres.length);
        if (hit.object < object::RECTANGLE) return world.ids[index];
        if (hit.object < object::INSTANCE) return world.ids[spheres + index];
        u32 first = world.extras[index].ids;
        if (first == NONE) return world.ids[spheres + u32(world.rectangles.length) + index];
        return world
            .triangle_ids[first + world.triangles[hit.triangle].slot - world.instances[index].first_slot];
    }
};

template <typename Channel> INLINE Sample<Channel> sample_in(const Frame& frame, Channel channel) {
    return {frame.layers, channel};
}
