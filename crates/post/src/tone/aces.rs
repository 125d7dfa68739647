//! The Academy's ACES 1 output transform for an sRGB monitor: the reference rendering transform (RRT) and
//! the 100-nit output device transform (ODT) in full, since the usual fit to them is eleven levels off in reds.

use std::f32::consts::{LN_10, LOG10_2};

use louver_kernel::simd::{Float, Lanes, Vector};

use super::transform;

const REC709_TO_AP0: [[f32; 3]; 3] =
    [[0.439633, 0.382989, 0.177378], [0.089776, 0.813440, 0.096784], [0.017541, 0.111547, 0.870912]];
const AP0_TO_AP1: [[f32; 3]; 3] =
    [[1.451439, -0.236511, -0.214928], [-0.076554, 1.17623, -0.099676], [0.008316, -0.006032, 0.997716]];
const AP1_TO_REC709: [[f32; 3]; 3] =
    [[1.705051, -0.621792, -0.083259], [-0.130256, 1.140804, -0.010548], [-0.024003, -0.128969, 1.152972]];
const AP1_LUMINANCE: [f32; 3] = [0.272229, 0.674082, 0.053689];

/// A quadratic spline from one decimal logarithm to another, level beyond its ends.
struct Spline<const KNOTS: usize> {
    start: f32,
    /// Where each knot is, and the slope there.
    knots: [(f32, f32); KNOTS],
}

#[rustfmt::skip]
const RRT: Spline<7> = Spline {
    start: -4.0,
    knots: [
        (-5.26018, 0.0), (-3.75503, 0.559827), (-2.24988, 1.77532), (-0.744727, 1.55),
        (1.06145, 0.878702), (2.86763, 0.183745), (4.67381, 0.0),
    ],
};
#[rustfmt::skip]
const ODT: Spline<16> = Spline {
    start: -1.69897,
    knots: [
        (-2.54062, 0.0), (-2.08036, 0.480309), (-1.62009, 0.540556), (-1.15982, 0.791498),
        (-0.699558, 0.905563), (-0.239292, 0.984604), (0.220975, 0.968848), (0.681241, 1.0),
        (1.01285, 0.870783), (1.34445, 0.737021), (1.67606, 0.420681), (2.00766, 0.237632),
        (2.33927, 0.145354), (2.67087, 0.084164), (3.00248, 0.04), (4.0, 0.04),
    ],
};
/// Black and white in a cinema, in nits.
const CINEMA: [f32; 2] = [0.02, 48.0];
const DIM_SURROUND_GAMMA: f32 = 0.9811;

#[inline(always)]
pub fn map<L: Lanes>(color: Vector<L>) -> Vector<L> {
    let color = transform(REC709_TO_AP0, color);
    let (least, most) = (color.x.min(color.y).min(color.z), color.max_component());
    let saturation = (most - least) / most.max(0.01);
    let color = tame_reds(color * glow(color, saturation), saturation);
    let Vector { x, y, z } = desaturate(transform(AP0_TO_AP1, color), 0.96);
    let color = Vector::new(curve(x), curve(y), curve(z));

    // Halved, since `pow` takes no base above 1.
    let half = luminance(color).max(1e-10) * 0.5;
    let excess = half.pow(half.like(1.0 - DIM_SURROUND_GAMMA)) * (1.0 - DIM_SURROUND_GAMMA).exp2();
    transform(AP1_TO_REC709, desaturate(color * excess.recip(), 0.93))
}

/// The factor that lifts dark, saturated colours.
#[inline(always)]
fn glow<L: Lanes>(color: Vector<L>, saturation: Float<L>) -> Float<L> {
    let differences = color - Vector::new(color.y, color.z, color.x);
    let chroma = (differences.dot(differences) * 0.5).sqrt();
    let brightness = chroma.mul_add(1.75 / 3.0, color.mean()).max(1e-6);
    let darkness = (brightness.like(0.08) / brightness - 0.5).saturate();
    let offset = (saturation - 0.4) * 2.5;
    let rest = offset.abs().complement().max(0.0);
    let gain = ((rest * rest).complement().flip_by(offset) + 1.0) * 0.025;
    gain.mul_add(darkness, 1.0)
}

/// Pulls red towards a pivot, weighted by a cubic B-spline over 135° of hue.
#[inline(always)]
fn tame_reds<L: Lanes>(color: Vector<L>, saturation: Float<L>) -> Vector<L> {
    let Vector { x: red, y: green, z: blue } = color;
    let turns = ((green - blue) * 3f32.sqrt()).angle_over(red + red - green - blue);
    let knots = turns.abs() * (4.0 * 360.0 / 135.0);
    let (outer, inner) = ((-knots + 2.0).max(0.0), knots.complement().max(0.0));
    let weight = outer * outer * outer * 0.25 - inner * inner * inner;
    Vector::new(red.lerp(red.like(0.03), weight * saturation * 0.18), green, blue)
}

#[inline(always)]
fn luminance<L: Lanes>(color: Vector<L>) -> Float<L> {
    color.dot(Vector::splat(color.lanes(), AP1_LUMINANCE))
}

#[inline(always)]
fn desaturate<L: Lanes>(color: Vector<L>, kept: f32) -> Vector<L> {
    color.scale_add(color.x.like(kept), Vector::grey(luminance(color) * (1.0 - kept)))
}

/// From the scene's light to the screen's, between 0 at black and 1 at white.
#[inline(always)]
fn curve<L: Lanes>(value: Float<L>) -> Float<L> {
    let log_nits = ODT.at(RRT.at(value.max(1e-10).log2() * LOG10_2));
    let nits = ((-log_nits + 2.0) * LN_10).decay() * 100.0;
    (nits - CINEMA[0]) * (1.0 / (CINEMA[1] - CINEMA[0]))
}

impl<const KNOTS: usize> Spline<KNOTS> {
    /// Integrates the slope over every segment, so that no lane needs to look one up.
    #[inline(always)]
    fn at<L: Lanes>(&self, x: Float<L>) -> Float<L> {
        let mut y = x.like(self.start);
        for &[(from, slope), (to, next_slope)] in self.knots.array_windows() {
            let run = (x - from).max(0.0).min(to - from);
            y = run.mul_add(0.5 * (next_slope - slope) / (to - from), slope).mul_add(run, y);
        }
        y
    }
}
