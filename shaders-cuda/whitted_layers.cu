// The kernel of the Whitted integrator, for the ground and for layers besides the colour.

#include "path/path.cuh"
#include "whitted.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_SIZE, 4)
    render_whitted_layers(const __grid_constant__ World world, const __grid_constant__ Frame frame,
                          const __grid_constant__ Band band) {
    using Floats = Row<float, layer::MEAN_FLOATS>;
    auto trace = [&](u32 x, u32 y, u32 sample, RayCounts& counts, Floats& values) {
        Vector color = whitted::shade(world, frame, band, tile::aim(frame, x, y, sample), counts);
        Path path = Path::start(frame, x, y, sample);
        Vertex vertex;
        auto channel = [&](u32 index) -> float& { return values[index]; };
        Tracer<true>{world, frame, counts}.advance(path, vertex, sample_in(frame, channel), color);
    };
    render_band<layer::MEAN_FLOATS>(band, band.channels, trace);
}
