//! Basis curves, as tubes of triangles.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, DVec4};
use louver_scene::error::Result;
use louver_scene::math::Bounds;
use louver_scene::scene::{Attribute, Mesh};

use super::Output;
use super::prim::{Prim, vectors};
use super::primvar::{Primvar, Rate};
use super::shapes::color;

/// Many curves get coarser tubes: the sides, and the steps along each cubic segment.
const FINE: [usize; 2] = [12, 8];
const COARSE: [usize; 2] = [3, 2];
const MOST_FINE_POINTS: usize = 1 << 13;

#[derive(Clone, Copy, PartialEq)]
enum Basis {
    Linear,
    Bezier,
    BSpline,
    CatmullRom,
}

impl Basis {
    /// Of a segment's four points.
    fn weights(self, t: f64) -> DVec4 {
        let (s, t2, t3) = (1.0 - t, t * t, t * t * t);
        match self {
            Self::Linear => DVec4::new(s, t, 0.0, 0.0),
            Self::Bezier => DVec4::new(s * s * s, 3.0 * s * s * t, 3.0 * s * t2, t3),
            Self::BSpline => {
                DVec4::new(s * s * s, 3.0 * t3 - 6.0 * t2 + 4.0, 3.0 * (t + t2 - t3) + 1.0, t3) / 6.0
            }
            Self::CatmullRom => {
                DVec4::new(-t * s * s, 3.0 * t3 - 5.0 * t2 + 2.0, t + 4.0 * t2 - 3.0 * t3, t3 - t2) / 2.0
            }
        }
    }
}

/// One curve, and where its values start in the primvars.
struct Curve {
    basis: Basis,
    is_periodic: bool,
    /// Whether a point is imagined beyond each end, so that the curve reaches its own ends.
    is_pinned: bool,
    index: usize,
    first: usize,
    count: usize,
    first_varying: usize,
}

impl Curve {
    fn segments(&self) -> usize {
        match self.basis {
            Basis::Bezier => self.count.saturating_sub(usize::from(!self.is_periodic)) / 3,
            _ if self.is_periodic => self.count,
            basis => self.count.saturating_sub(if basis == Basis::Linear || self.is_pinned { 1 } else { 3 }),
        }
    }

    fn varyings(&self) -> usize {
        self.segments() + usize::from(!self.is_periodic)
    }

    fn blend(&self, segment: usize, t: f64, value: impl Fn(usize) -> DVec3) -> DVec3 {
        let (own, last) = (|point: usize| value(self.first + point % self.count), self.count - 1);
        let point = |at: usize| match at {
            _ if !self.is_pinned => own(at),
            0 => 2.0 * own(0) - own(1),
            _ if at > self.count => 2.0 * own(last) - own(last - 1),
            _ => own(at - 1),
        };
        let (start, weights) =
            (segment * if self.basis == Basis::Bezier { 3 } else { 1 }, self.basis.weights(t));
        (0..4).map(|slot| point(start + slot) * weights[slot]).sum()
    }

    fn value(&self, primvar: &Primvar, segment: usize, t: f64) -> DVec3 {
        let end = |end: usize| primvar.get(self.first_varying + end % self.varyings());
        match primvar.rate {
            Rate::Constant | Rate::Uniform => primvar.get(self.index),
            Rate::Vertex => self.blend(segment, t, |point| primvar.get(point)),
            Rate::Varying | Rate::FaceVarying => end(segment).lerp(end(segment + 1), t),
        }
    }
}

pub fn read(prim: &Prim, colors: Option<Primvar>, output: &mut Output) -> Result<Mesh> {
    let (points, counts) = (vectors(&prim.numbers("points")?), prim.indices("curveVertexCounts")?);
    if counts.iter().map(|&count| count as usize).sum::<usize>() > points.len() {
        return Err(prim.error("its curves have more points than it has"));
    }
    let widths = Primvar::read(prim, "primvars:widths", Rate::Constant)?.or(Primvar::read(
        prim,
        "widths",
        Rate::Vertex,
    )?);
    let basis = match (&*prim.word("type")?, &*prim.word("basis")?) {
        ("linear", _) => Basis::Linear,
        (_, "bspline") => Basis::BSpline,
        (_, "catmullRom") => Basis::CatmullRom,
        _ => Basis::Bezier,
    };
    let (wrap, [sides, steps]) =
        (prim.word("wrap")?, if points.len() > MOST_FINE_POINTS { COARSE } else { FINE });
    let steps = if basis == Basis::Linear { 1 } else { steps };
    prim.check(output.builder.count_triangles(2 * sides * steps * points.len()))?;
    // With no widths, they are lines.
    let thin = Bounds::around(points.iter().copied()).size().length() / 500.0;
    let is_pinned = wrap == "pinned" && matches!(basis, Basis::BSpline | Basis::CatmullRom);
    let mut curve = Curve {
        basis,
        is_periodic: wrap == "periodic",
        is_pinned,
        index: 0,
        first: 0,
        count: 0,
        first_varying: 0,
    };

    let (mut positions, mut normals, mut tints, mut triangles) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for count in counts {
        curve.count = count as usize;
        let (segments, mut across) = (if count > 1 { curve.segments() } else { 0 }, DVec3::ZERO);
        let place = |ring: usize| {
            let segment = (ring / steps).min(segments - 1);
            (segment, (ring - segment * steps) as f64 / steps as f64)
        };
        let center = |ring: usize| {
            let (segment, t) = place(ring.min(segments * steps));
            curve.blend(segment, t, |point| points[point])
        };
        for ring in (0..=segments * steps).filter(|_| segments > 0) {
            let (along, (segment, t)) =
                ((center(ring + 1) - center(ring.saturating_sub(1))).normalize_or(DVec3::Z), place(ring));
            // Each ring turns as little as it can from the one before.
            across = across.reject_from_normalized(along).normalize_or(along.any_orthonormal_vector());
            let radius = widths.as_ref().map_or(thin, |widths| curve.value(widths, segment, t).x) / 2.0;
            let (first, middle) = (positions.len(), center(ring));
            for side in 0..sides {
                let around = DVec2::from_angle(TAU * side as f64 / sides as f64);
                let normal = across * around.x + along.cross(across) * around.y;
                positions.push(middle + normal * radius);
                normals.push(normal.as_vec3());
                tints.extend(colors.as_ref().map(|colors| color(curve.value(colors, segment, t))));
                if ring > 0 {
                    let [a, b] = [first + side, first + (side + 1) % sides].map(|corner| corner as u32);
                    triangles.extend([[a - sides as u32, b - sides as u32, b], [a - sides as u32, b, a]]);
                }
            }
        }
        (curve.index, curve.first, curve.first_varying) =
            (curve.index + 1, curve.first + curve.count, curve.first_varying + curve.varyings());
    }
    let mesh = prim.check(Mesh::checked(&positions, triangles))?;
    Ok(Mesh {
        normals: Attribute::of_vertices(normals),
        colors: Attribute::of_vertices(tints),
        is_analytic: true,
        ..mesh
    })
}
