//! The shape `curve`. Flat ones and ribbons are round too.

use glam::DVec3;
use louver_scene::error::Result;
use louver_scene::scene::{Basis, Curves};

use super::statement::{ANY, Statement};

pub fn add(shape: &Statement, curves: &mut Curves) -> Result<()> {
    shape.pass_over(&["type", "N", "splitdepth"]);
    let mut points: Vec<DVec3> = shape.require("P")?.groups()?.iter().map(|&point| point.into()).collect();
    let mut basis = match shape.string("basis")? {
        None | Some("bezier") => Basis::Bezier,
        Some("bspline") => Basis::BSpline,
        Some(_) => return Err(shape.require("basis")?.must_be("\"bezier\" or \"bspline\"")),
    };
    if shape.number_in("degree", 2.0..=3.0, 3.0)? < 3.0 {
        let is_bezier = basis == Basis::Bezier;
        if points.len() < 3 || (is_bezier && points.len().is_multiple_of(2)) {
            return Err(shape
                .require("P")?
                .must_be("at least 3 points, and for a Bézier curve an odd number"));
        }
        let mut cubic = Vec::new();
        for span in points.windows(3).step_by(if is_bezier { 2 } else { 1 }) {
            let [first, last] =
                [span[0], span[2]].map(|end| if is_bezier { end } else { end.midpoint(span[1]) });
            cubic.pop();
            cubic.extend([first, first.lerp(span[1], 2.0 / 3.0), last.lerp(span[1], 2.0 / 3.0), last]);
        }
        (points, basis) = (cubic, Basis::Bezier);
    }
    let width = |name, default| shape.number_in(name, 0.0..=*ANY.end(), default);
    let both = width("width", 1.0)?;
    let (root, tip) = (width("width0", both)? / 2.0, width("width1", both)? / 2.0);
    // A B-spline starts near its second point.
    let skipped = f64::from(basis == Basis::BSpline);
    let along =
        |index: usize| (index as f64 - skipped) / (points.len() as f64 - 1.0 - 2.0 * skipped).max(1.0);
    let sized = points
        .iter()
        .enumerate()
        .map(|(index, point)| point.extend((root + (tip - root) * along(index)).max(0.0)));
    curves.add(basis, &sized.collect::<Vec<_>>(), &[]).map_err(|cause| shape.place.error(cause))
}
