// From a point of the picture to a ray.
#pragma once

#include "ray.cuh"

namespace camera {

// The ray through the point `within` pixel (`column`, `row`).
INLINE Ray ray(const Lens& lens, float column, float row, Row<float, 2> within) {
    float x = column - lens.middle[0] + within[0], y = row - lens.middle[1] + within[1];
    Vector middle = lens.orthographic ? lens.position : lens.forward;
    Vector point = scale_add(lens.right, x, scale_add(lens.down, y, middle));
    return lens.orthographic ? Ray{point, lens.forward} : Ray{lens.position, normalize(point)};
}

// From the camera's frame, where +X is right, +Y up and +Z behind.
INLINE Vector direction_in_world(const Lens& lens, Vector direction) {
    return lens.axes[0] * direction.x + lens.axes[1] * direction.y + lens.axes[2] * direction.z;
}

} // namespace camera
