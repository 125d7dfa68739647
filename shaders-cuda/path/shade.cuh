// What happens to a path at its vertex: it gathers emission, weighs its shadow rays, and scatters.
#pragma once

#include "../bsdf/bsdf.cuh"
#include "connect.cuh"

namespace shade {

struct Shader {
    const World& world;
    const Frame& frame;
    const Hit& hit;
    const Vertex& vertex;

    // Says whether the path goes on, which it cannot unless it `scatters`.
    template <typename Sample>
    INLINE bool shade(Path& path, Connectors& connectors, bool scatters, const Sample& sample) const {
        bool records = path.depth == 0 && (frame.layers & (layer::ALBEDO | layer::NORMAL));
        bool glows = vertex.features & (feature::EMITS | feature::UNLIT);
        if (!scatters && !records && !glows) return false;
        // Before the paint, whose values would take registers from the light tree.
        float emission_weight = glows ? weigh_emission(path) : 0.0f;
        Chart chart = vertex.find_chart(world, hit);
        Paint paint = vertex.painted(world, chart);
        Vector color = paint.values.color * vertex.tint;
        if (world.features & feature::ABSORBS) absorb(path);
        if (glows) add_emission(path, paint, color, emission_weight);
        Meeting meeting = vertex.meeting(path.ray, chart);
        Vector normal = bsdf::shading_normal(paint, meeting);
        if (records) sample.record_surface(color, normal);
        if (!scatters) return false;
        if (paint.has(feature::UNLIT)) color = splat(0.0f);
        bsdf::Room room;
        bsdf::Bsdf bsdf = bsdf::Bsdf::of(paint, meeting, color, normal, room);
        weigh_connections(path, connectors, bsdf);
        return scatter(path, bsdf, connectors.roulette);
    }

    // The share of light that gets `distance` through `medium`.
    INLINE Vector transmittance(u32 medium, float distance) const {
        Vector depth = world.pbrs[medium].absorption * distance;
        return {power::decay(depth.x), power::decay(depth.y), power::decay(depth.z)};
    }

    // Dims a path whose ray ran through a solid.
    INLINE void absorb(Path& path) const {
        // A ray that meets the back of a solid was in it, even if it never came in.
        bool leaves = (vertex.features & feature::SOLID) && !is_negative(vertex.side);
        u32 medium = leaves ? vertex.material : path.medium;
        if (medium != NONE) path.throughput = path.throughput * transmittance(medium, hit.reach);
    }

    // Against the chance that the last vertex aimed at this point. It is 0 from a side that does not shine.
    INLINE float weigh_emission(const Path& path) const {
        bool shines = (vertex.features & feature::EMITS) &&
                      (is_negative(vertex.side) || (vertex.features & feature::DOUBLE_SIDED));
        if (!shines) return 0.0f;
        if (!(path.density > 0.0f)) return 1.0f;
        float sampled = emitter::density(world, hit, {path.ray.origin, path.receiver}, vertex.side);
        return warp::power_heuristic(path.density, sampled);
    }

    INLINE void add_emission(Path& path, const Paint& paint, Vector color, float weight) const {
        Vector light = select(paint.has(feature::UNLIT), color, paint.values.emission * weight);
        path.gather_light(light * path.throughput, path.depth, frame);
    }

    INLINE void weigh_connections(const Path& path, Connectors& connectors, const bsdf::Bsdf& bsdf) const {
        u32 kept = 0;
#pragma unroll 1
        for (u32 index = 0; index < connectors.count; index++) {
            Scattering scattering = bsdf.evaluate(connectors.all[index].ray.direction);
            Connection connection = connectors.all[index];
            float weight = warp::power_heuristic(connection.density, scattering.density);
            connection.light = connection.light * (scattering.value * weight) * path.throughput;
            if (world.features & feature::ABSORBS) {
                bool in_solid = connection.reach < ENDLESS && path.medium != NONE;
                if (in_solid && !vertex.lit_from_behind(connection.ray.direction))
                    connection.light = connection.light * transmittance(path.medium, connection.reach);
            }
            if (mean(connection.light) > 0.0f) connectors.all[kept++] = connection;
        }
        connectors.count = kept;
    }

    INLINE bool scatter(Path& path, const bsdf::Bsdf& bsdf, float roulette) const {
        bool solid = vertex.features & feature::SOLID;
        float choice = solid ? path.dice.pair(path.depth, purpose::REFRACT)[0] : roulette, density;
        Bounce bounce = bsdf.sample(path.dice.pair(path.depth, purpose::SCATTER), choice, density);
        if (solid && bounce.crosses) path.medium = is_negative(vertex.side) ? vertex.material : NONE;

        Vector throughput = path.throughput * bounce.weight;
        // What refraction takes from radiance on the way in, it gives back on the way out.
        float worth = max_component(throughput) * (path.medium == NONE ? 1.0f : 2.0f);
        float chance = path.depth < ROULETTE_DEPTH ? 1.0f : fminf(worth * (1.0f / ROULETTE_LEVEL), 1.0f);
        if (!(bounce.valid && worth > 0.0f && roulette < chance)) return false;
        path.ray = {vertex.origin(bounce.direction, bounce.crosses), bounce.direction};
        path.throughput = throughput * recip(chance);
        path.density = density;
        path.receiver = vertex.receiver();
        return true;
    }
};

} // namespace shade
