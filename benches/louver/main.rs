//! From single vector operations up to whole frames. `make bench FILTER=vector` runs a part.

mod build;
mod frames;
mod intersections;
mod post;
mod vectors;

use std::time::Duration;

use criterion::Criterion;

fn main() {
    let quick = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1));
    let mut criterion = quick.sample_size(10).configure_from_args();
    vectors::bench(&mut criterion);
    intersections::bench(&mut criterion);
    build::bench(&mut criterion);
    frames::bench(&mut criterion);
    post::bench(&mut criterion);
    criterion.final_summary();
}
