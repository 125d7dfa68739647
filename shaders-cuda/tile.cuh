// The camera ray of a sample.
#pragma once

#include "camera.cuh"
#include "sampler.cuh"

namespace tile {

INLINE Ray aim(const Frame& frame, u32 x, u32 y, u32 sample) {
    u32 key = sampler::pixel_key(x, y, frame.seed);
    Row<float, 2> within = frame.flags & frame::GRID ? sampler::grid(sample, sqrtf(float(frame.spp)))
                                                     : sampler::sobol(sample, key);
    if (frame.flags & frame::GAUSSIAN) within = camera::gaussian(within);
    Ray ray = camera::ray(frame.lens, float(x), float(y), within);
    if (!(frame.lens.aperture > 0.0f)) return ray;
    return camera::defocus(frame.lens, ray, sampler::Dice::of(sample, key).pair(0, purpose::LENS));
}

} // namespace tile
