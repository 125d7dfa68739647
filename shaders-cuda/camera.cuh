// From a point of the picture to a ray.
#pragma once

#include "power.cuh"
#include "ray.cuh"
#include "warp.cuh"

namespace camera {

// The ray through the point `within` pixel (`column`, `row`).
INLINE Ray ray(const Lens& lens, float column, float row, Row<float, 2> within) {
    float x = column - lens.middle[0] + within[0], y = row - lens.middle[1] + within[1];
    Vector middle = lens.orthographic ? lens.position : lens.forward;
    Vector point = scale_add(lens.right, x, scale_add(lens.down, y, middle));
    return lens.orthographic ? Ray{point, lens.forward} : Ray{lens.position, normalize(point)};
}

// A `ray` through the middle of the lens, moved to another point of it.
INLINE Ray defocus(const Lens& lens, const Ray& ray, Row<float, 2> pair) {
    Vector on_lens = warp::on_circle(sqrtf(pair[0]) * lens.aperture, pair[1], 0.0f);
    Vector shift = scale_add(lens.axes[0], on_lens.x, lens.axes[1] * on_lens.y);
    float slant = dot(ray.direction, lens.forward);
    return {ray.origin + shift, normalize(scale_add(shift, slant * -recip(lens.focus), ray.direction))};
}

// From the camera's frame, where +X is right, +Y up and +Z behind.
INLINE Vector direction_in_world(const Lens& lens, Vector direction) {
    return lens.axes[0] * direction.x + lens.axes[1] * direction.y + lens.axes[2] * direction.z;
}

// From a point of the pixel to one that is drawn from the filter, so that all samples weigh the same.
INLINE Row<float, 2> gaussian(Row<float, 2> within) {
    // The share of a Gaussian that lies within three deviations of its centre.
    constexpr float INSIDE = 0.988891f;
    float deviations = sqrtf(fmaxf(power::log2(1.0f - within[0] * INSIDE) * (-2.0f * power::LN_2), 0.0f));
    Vector offset = warp::on_circle(deviations * (GAUSSIAN_RADIUS / 3.0f), within[1], 0.0f);
    return {offset.x + 0.5f, offset.y + 0.5f};
}

} // namespace camera
