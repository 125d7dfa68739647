// The path tracer (Kajiya 1986), a bounce at a time.
//
// At each depth a path goes through the same steps: trace, find the vertex, aim at the lights, shade, trace
// the shadow rays. The ground and the rays through pixels' centres take those steps too, so that the code of
// each, and above all that of traversal, is there only once.
#pragma once

#include "../band.cuh"
#include "../cutout.cuh"
#include "../traverse/traverse.cuh"
#include "ground.cuh"
#include "samples.cuh"
#include "shade.cuh"

// With WHITTED, it adds only the ground and the other layers to a colour that Whitted found.
template <bool WHITTED> struct Tracer {
    const World& world;
    const Frame& frame;
    RayCounts& counts;

    // Takes `path` one ray further, and says whether it goes on. If not, it has filled its `sample`.
    template <typename Sample>
    INLINE bool advance(Path& path, Vertex& vertex, const Sample& sample, Vector whitted = {}) const {
        bool probes_centre = !WHITTED && !(frame.layers & layer::COLOR);
        Hit hit = trace(path, probes_centre);
        bool missed = hit.object == object::MISS;
        if (!missed) vertex = Vertex::find(world, path.ray, hit);
        if (probes_centre) {
            sample.record_centre(world, frame.lens, path.ray, hit,
                                 missed ? Vector{} : Vector(vertex.position));
            return false;
        }
        bool lands =
            missed && path.depth == 0 && world.sky.has_ground && ground::find(world, path.ray, vertex);
        if (!WHITTED && missed) add_sky(path);

        Connections room;
        Connectors connectors = {room, 0, 0.0f};
        bool scatters = !WHITTED && !missed && path.depth < frame.bounces;
        u32 dice_depth = lands ? ground::DEPTH : path.depth;
        if (scatters || lands) connectors.aim(world, path, vertex, dice_depth);
        if (lands) ground::scatter(world, path, vertex, connectors);
        bool goes_on =
            !missed && shade::Shader{world, frame, hit, vertex}.shade(path, connectors, scatters, sample);

        ground::Light on_ground = {};
#pragma unroll 1
        for (u32 index = 0; index < connectors.count; index++) {
            bool arrives = trace_shadow(path, room[index], dice_depth);
            if (lands) {
                on_ground.add(world, room[index], arrives);
            } else if (arrives) {
                path.gather_light(room[index].light, path.depth + 1, frame);
            }
        }
        if (goes_on) {
            path.depth++;
            return true;
        }
        sample.finish(select(WHITTED, whitted, path.radiance), !missed || path.depth > 0, on_ground.shadow());
        return false;
    }

    INLINE Cutouts cutouts(const Path& path, u32 depth, u32 purpose, bool is_exact) const {
        bool needed = !WHITTED && ((world.features & feature::CUT_OUT) || frame.open_shells != 0) &&
                      (frame.flags & frame::PATH);
        bool culls = !WHITTED && purpose == purpose::RAY_ALPHA && depth == 0 && (frame.flags & frame::CULLS);
        return {world, frame, needed, culls, path.ray.direction, path.dice, depth, purpose, is_exact};
    }

    INLINE Hit trace(const Path& path, bool is_exact) const {
        if (path.depth > 0) counts.bounce++;
        return traverse::nearest(world, path.ray, cutouts(path, path.depth, purpose::RAY_ALPHA, is_exact));
    }

    // Whether its light arrives. `dice_depth` only tells the dice apart.
    INLINE bool trace_shadow(const Path& path, const Connection& connection, u32 dice_depth) const {
        Ray ray = connection.ray;
        float reach = connection.reach;
        if (reach == 0.0f) return true;
        counts.shadow++;
        return !traverse::blocked(world, ray, reach, cutouts(path, dice_depth, purpose::SHADOW_ALPHA, false));
    }

    // For a ray that hit nothing.
    INLINE void add_sky(Path& path) const {
        Vector direction = path.ray.direction, seen = frame.background;
        if (path.depth > 0 || (frame.flags & frame::SHOWS_SKY))
            seen =
                sky::radiance(world, direction, path.density) + sun::radiance(world, direction, path.density);
        path.gather_light(seen * path.throughput, path.depth, frame);
    }
};
