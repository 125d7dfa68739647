// The kernel of the Whitted integrator.

#include "sampler.cuh"
#include "whitted.cuh"

// Four blocks to a multiprocessor leave a thread 128 registers.
extern "C" __global__ void __launch_bounds__(BLOCK_SIZE, 4)
    render_whitted(const __grid_constant__ World world, const __grid_constant__ Frame frame,
                   const __grid_constant__ Band band) {
    float grid_side = sqrtf(float(frame.spp));
    render_band<WHITTED_CHANNELS>(band, [&](u32 x, u32 y, u32 sample, RayCounts& counts) {
        Row<float, 2> within = frame.flags & frame::GRID ? sampler::grid(sample, grid_side)
                                                         : sampler::sobol(sample, x, y, frame.seed);
        Vector color = whitted::shade(world, frame, band, camera::ray(frame.lens, x, y, within), counts);
        return Row<float, WHITTED_CHANNELS>{color.x, color.y, color.z};
    });
}
