// A floor that is unseen but for the shadows on it.
//
// It lies under every shape, so only camera rays that miss them all can reach it. Each of those darkens what
// is behind by the share of a matte floor's light that is blocked.
#pragma once

#include "connect.cuh"

namespace ground {

// Whether a `ray` that missed meets the ground, and the `vertex` where it does.
INLINE bool find(const World& world, const Ray& ray, Vertex& vertex) {
    Vector up = world.sky.up;
    float height = dot(ray.origin, up) - world.sky.ground, fall = -dot(ray.direction, up);
    if (!(height > 0.0f && fall > 1e-4f)) return false;
    Vector rough = ray.at(height / fall);
    vertex = Vertex::on_plane(scale_add(up, -dot(rough, up) + world.sky.ground, rough), up);
    return true;
}

// Adds the ray that a matte floor would scatter.
INLINE void scatter(const World& world, const Path& path, const Vertex& vertex, Connectors& connectors) {
    Vector local = warp::cosine(path.dice.pair(DEPTH, purpose::GROUND));
    Vector direction = Basis::around(world.sky.up).world(local);
    float density = local.z * FRAC_1_PI;
    Vector seen = sky::radiance(world, direction, density) + sun::radiance(world, direction, density);
    // It has been weighed against the lights' samples already.
    connectors.store(vertex, {direction, seen * recip(density), 0.0f, true});
}

// Sums of all the light that has been sampled, and of the part that arrives.
struct Light {
    float total, arriving;

    INLINE void add(const World& world, const Connection& connection, bool arrives) {
        float cosine = fmaxf(dot(connection.ray.direction, world.sky.up), 0.0f) * FRAC_1_PI;
        float light = mean(connection.light) * cosine * warp::power_heuristic(connection.density, cosine);
        total += light;
        if (arrives) arriving += light;
    }

    INLINE float shadow() const { return total > 0.0f ? 1.0f - arriving / total : 0.0f; }
};

} // namespace ground
