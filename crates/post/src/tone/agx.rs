//! Troy Sobotka's AgX: the view of that name in his OpenColorIO configuration, sobotka/AgX.

use louver_kernel::simd::{Float, Lanes, Vector};

use super::transform;

/// Moves the primaries towards white, so that bright colours fade to it.
const INSET: [[f32; 3]; 3] =
    [[0.842479, 0.078434, 0.079224], [0.042328, 0.878469, 0.079166], [0.042376, 0.078434, 0.879143]];
const GREY: f32 = 0.18;
/// The stops below and above grey that the curve covers.
const STOPS: [f32; 2] = [10.0, 6.5];
/// Of the toe and the shoulder.
const POWERS: [f32; 2] = [3.0, 3.25];
/// At grey, in the display's range for each stop.
const SLOPE: f32 = 2.0 / (STOPS[0] + STOPS[1]);
/// Of the display that the result is encoded for.
pub const GAMMA: f32 = 2.2;

/// The result is already encoded for a display.
#[inline(always)]
pub fn map<L: Lanes>(color: Vector<L>) -> Vector<L> {
    let Vector { x, y, z } = transform(INSET, color);
    Vector::new(curve(x), curve(y), curve(z))
}

/// Jed Smith's sigmoid, from which the configuration's table is made: on either side of grey, a straight
/// line that bends to reach black or white at the last stop.
#[inline(always)]
fn curve<L: Lanes>(value: Float<L>) -> Float<L> {
    let stops = (value * (1.0 / GREY)).max(1e-6).log2().max(-STOPS[0]).min(STOPS[1]);
    let is_toe = stops.is_negative();
    let power = is_toe.select(POWERS[0], POWERS[1]);
    let progress = stops * is_toe.select(-1.0 / STOPS[0], 1.0 / STOPS[1]);
    let bend_of = |side: usize| (2.0 * SLOPE * STOPS[side]).powf(POWERS[side]) - 1.0;
    let bend = progress.pow(power).mul_add(is_toe.select(bend_of(0), bend_of(1)), 1.0);
    (stops * SLOPE).mul_add(bend.recip().pow(power.recip()), 0.5)
}
