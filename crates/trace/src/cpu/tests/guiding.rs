//! A guiding mixture samples directions with the pdf that it reports.

use std::f32::consts::PI;

use glam::Vec3;
use louver_kernel::array::Array;
use louver_kernel::data::KernelData;
use louver_kernel::guiding::{Mixture, UNIT_PEAK};
use louver_kernel::layout::{GuidingCell, GuidingLobe};
use louver_kernel::simd::{Float, Lanes, MAX_WIDTH, Mask, Vector, WithLanes, on_every_lane_type};

use super::chi_square::{self, in_packets};

fn lobe(axis: [f32; 3], [wide, narrow]: [f32; 2], parallax: f32, pmf: f32) -> GuidingLobe {
    let axis = Vec3::from(axis).normalize();
    let (x, y) = axis.any_orthonormal_pair();
    // Sheared too, as a fitted one is.
    let rows = [x / wide, (y + 0.4 * x) / narrow, axis];
    let volume = rows[0].cross(rows[1]).dot(axis);
    GuidingLobe { rows: rows.map(Into::into), parallax, peak: pmf * UNIT_PEAK * volume, unused: 0.0 }
}

lane_test! {
    fn a_mixture_with_parallax_and_lobes_that_reach_below_the_surface(lanes) {
        let pmfs = [0.3, 0.0, 0.25, 0.2];
        let lobes = [
            lobe([0.1, 0.2, 1.0], [0.4, 0.15], 0.5, pmfs[0]),
            lobe([0.0, 1.0, 1.0], [0.3, 0.3], 0.0, pmfs[1]),
            lobe([1.0, -0.3, 0.2], [0.5, 0.25], -0.3, pmfs[2]),
            lobe([-1.0, 0.5, 0.6], [2.0, 1.0], 0.0, pmfs[3]),
        ];
        let cells = [GuidingCell { center: [1.0, 2.0, 3.0], cosine_pmf: 0.25, pmfs }];
        let data =
            KernelData { guiding_cells: Array::new(&cells), guiding_lobes: Array::new(&lobes), ..KernelData::default() };
        let position = Vector::splat(lanes, [1.6, 1.5, 3.2]);
        let mixture = Mixture::new(&data, &[0; MAX_WIDTH], position, Mask::splat(lanes, true));
        let sample = |[u, v, _]: [Float<L>; 3]| {
            let wi = mixture.sample(&Vector::splat(lanes, [0.0, 0.0, 1.0]), &[u, v]);
            (wi, wi.z.gt(0.0).bits())
        };
        let pdfs = |points: &[Vec3]| in_packets(lanes, points, |wi| mixture.pdf(&wi, &(wi.z.max(0.0) * PI.recip())));
        assert_eq!(chi_square::agree(lanes, chi_square::SPHERE, sample, pdfs), Ok(()), "in {} lanes", L::WIDTH);
    }
}
