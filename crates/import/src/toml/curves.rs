//! The curves that a scene file spells out.

use louver_scene::error::Result;
use louver_scene::math::Bounds;
use louver_scene::scene::{Basis, Curves, LINE_RADIUS, Mesh};

use super::keys;
use super::table::Table;
use super::value::Value;

pub fn read(shape: &Table) -> Result<Mesh> {
    let basis = shape.optional("basis", |value| value.choice(&Basis::NAMES))?.unwrap_or(Basis::Linear);
    let strands =
        shape.require("points")?.list("curves", |curve| Ok((curve, curve.list("points", Value::point)?)))?;
    let thin = || {
        [Bounds::around(strands.iter().flat_map(|(_, points)| points.iter().copied())).size().length()
            * LINE_RADIUS; 2]
    };
    let radii =
        shape.optional("radius", |value| value.pair("numbers", |radius| radius.number(keys::APERTURE)))?;
    let ([root, tip], mut curves) = (radii.unwrap_or_else(thin), Curves::default());
    for (curve, points) in &strands {
        let radius = |index: usize| root + (tip - root) * (index as f64 / (points.len() - 1).max(1) as f64);
        let points: Vec<_> =
            points.iter().enumerate().map(|(index, point)| point.extend(radius(index))).collect();
        curves.add(basis, &points, &[]).map_err(|cause| curve.error(cause))?;
    }
    Ok(curves.into_mesh())
}
