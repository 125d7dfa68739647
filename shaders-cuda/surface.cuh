// From hits to the points that get shaded.
#pragma once

#include "mesh_surface.cuh"

// What a ray hit. The normals face the ray.
struct Surface {
    Vector position;
    // The step that clears the surface whatever the rounding, on the ray's side.
    Vector escape;
    // The shading normal.
    Vector normal;
    // From the facet to the smooth surface that it stands for.
    Vector lift;
    // The direction of the mirror ray.
    Vector mirror;
    Vector color;
    // The cosine between the outward normal and the ray: negative where the ray comes from outside.
    float side;
    u32 material;
};

namespace surface {

INLINE Point on_sphere(const Sphere& sphere, const Ray& ray, float distance) {
    Vector outwards = scale_add(ray.direction, distance, ray.origin - sphere.center);
    // Far enough away, a sphere is smaller than the error of the distance to it.
    Vector normal = dot(outwards, outwards) >= MIN_POSITIVE ? normalize(outwards) : -ray.direction;
    return {scale_add(normal, sphere.radius, sphere.center), normal, sphere.offset, sphere.material};
}

INLINE Point on_rectangle(const Rectangle& rectangle, const Ray& ray, float distance) {
    Vector normal = rectangle.normal, rough = ray.at(distance);
    Vector position = scale_add(normal, rectangle.height - dot(normal, rough), rough);
    float error = fmaf(distance, 1.0f / 1024.0f, dot(abs(normal), abs(position))) * ROUNDING_BOUND;
    return {position, normal, error, rectangle.material};
}

// With PHONG, the tint has the Phong material's texture in it.
template <bool PHONG>
INLINE Point on_any(const World& world, const Ray& ray, const Hit& hit, Details& details) {
    details = {false, splat(0.0f), splat(0.0f), splat(1.0f)};
    u32 index = object::index(hit.object);
    if (hit.object < object::RECTANGLE) return on_sphere(world.spheres[index], ray, hit.reach);
    if (hit.object < object::INSTANCE) return on_rectangle(world.rectangles[index], ray, hit.reach);
    return mesh_surface::find<PHONG>(world, hit, ray.direction, details);
}

INLINE Surface record(const World& world, Vector direction, const Point& point, const Details& details) {
    float side = dot(point.normal, direction);
    Vector facing = flip_by(point.normal, -side);
    Vector normal = facing, mirror = scale_add(point.normal, side * -2.0f, direction);
    if (details.smooth) {
        normal = details.normal;
        Vector glancing = scale_add(normal, dot(normal, direction) * -2.0f, direction);
        // A shading normal can send the mirror ray into the facet, which would show as a black patch.
        mirror = scale_add(facing, fminf(dot(glancing, facing), 0.0f) * -2.0f, glancing);
    }
    Vector color = world.materials[point.material].color * details.tint;
    return {point.position, facing * point.error, normal, details.lift, mirror, color, side, point.material};
}

INLINE Surface find(const World& world, const Ray& ray, const Hit& hit) {
    Details details;
    Point point = on_any<true>(world, ray, hit, details);
    return record(world, ray.direction, point, details);
}

} // namespace surface
