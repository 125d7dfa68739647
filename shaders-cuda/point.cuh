// Where on its shape a ray hit, and how sure that is.
#pragma once

#include "mesh_surface.cuh"

namespace point {

INLINE Point on_sphere(const Sphere& sphere, const Ray& ray, float distance) {
    Vector outwards = scale_add(ray.direction, distance, ray.origin - sphere.center);
    // Far enough away, a sphere is smaller than the error of the distance to it.
    Vector normal = dot(outwards, outwards) >= MIN_POSITIVE ? normalize(outwards) : -ray.direction;
    return {scale_add(normal, sphere.radius, sphere.center), normal, sphere.offset, sphere.material};
}

INLINE Point on_rectangle(const Rectangle& rectangle, const Ray& ray, float distance) {
    Vector normal = rectangle.normal, rough = ray.at(distance);
    Vector position = scale_add(normal, rectangle.height - dot(normal, rough), rough);
    float error = fmaf(distance, 1.0f / 1024.0f, dot(abs(normal), abs(rough))) * ROUNDING_BOUND;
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

} // namespace point
