// The kernel of the path tracer. It also traces the rays through pixels' centres, for either integrator.

#include "dealer.cuh"
#include "path/path.cuh"

// Four blocks to a multiprocessor leave a thread 128 registers.
extern "C" __global__ void __launch_bounds__(BLOCK_SIZE, 4)
    render_path(const __grid_constant__ World world, const __grid_constant__ Frame frame,
                const __grid_constant__ Band band) {
    Dealer& dealer = parked<Dealer>() = Dealer::begin();
    RayCounts& counts = parked<RayCounts>() = {0, 0};
    Path& path = parked<Path>();
    auto channel = [&](u32 index) -> float& { return Dealer::value(band, dealer.own, index); };
    while (!dealer.is_done()) {
        Place place = {};
        if (dealer.deal(band, place)) path = Path::start(frame, place.x(band), place.y(band), place.sample);
        Vertex vertex;
        Tracer<false> tracer = {world, frame, counts};
        if (dealer.own != NONE && !tracer.advance(path, vertex, sample_in(frame, channel))) dealer.own = NONE;
        dealer.collect(band);
    }
    add_counts(band, counts);
}
