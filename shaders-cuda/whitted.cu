// The kernel of the Whitted integrator.

#include "tile.cuh"
#include "whitted.cuh"

// Four blocks to a multiprocessor leave a thread 128 registers.
extern "C" __global__ void __launch_bounds__(BLOCK_SIZE, 4)
    render_whitted(const __grid_constant__ World world, const __grid_constant__ Frame frame,
                   const __grid_constant__ Band band) {
    render_band<3>(band, 3, [&](u32 x, u32 y, u32 sample, RayCounts& counts, Row<float, 3>& values) {
        Vector color = whitted::shade(world, frame, band, tile::aim(frame, x, y, sample), counts);
        values = {color.x, color.y, color.z};
    });
}
