//! Basis curves.

use glam::{DVec3, DVec4};
use louver_scene::error::Result;
use louver_scene::math::Bounds;
use louver_scene::scene::{self, Curves, LINE_RADIUS, Mesh};

use super::Output;
use super::prim::{Prim, vectors};
use super::primvar::{Primvar, Rate};
use super::shapes::color;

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
    let wrap = prim.word("wrap")?;
    // With no widths, they are lines.
    let thin = Bounds::around(points.iter().copied()).size().length() * LINE_RADIUS;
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

    let mut curves = Curves::default();
    for count in counts {
        curve.count = count as usize;
        let segments = if count > 1 { curve.segments() } else { 0 };
        let at = |segment: usize, t: f64| {
            let radius = widths.as_ref().map_or(thin, |widths| curve.value(widths, segment, t).x / 2.0);
            curve.blend(segment, t, |point| points[point]).extend(radius)
        };
        if segments > 0 {
            // The Bézier spline through four points of each segment.
            let mut controls = vec![at(0, 0.0)];
            for [a, b, c, d] in
                (0..segments).map(|segment| [0.0, 1.0, 2.0, 3.0].map(|third| at(segment, third / 3.0)))
            {
                controls.extend([
                    (18.0 * b - 5.0 * a - 9.0 * c + 2.0 * d) / 6.0,
                    (18.0 * c - 5.0 * d - 9.0 * b + 2.0 * a) / 6.0,
                    d,
                ]);
            }
            controls.iter_mut().for_each(|point| point.w = point.w.max(0.0));
            let ends = (0..segments).map(|segment| (segment, 0.0)).chain([(segments - 1, 1.0)]);
            let tints: Vec<_> = ends
                .filter_map(|(segment, t)| Some(color(curve.value(colors.as_ref()?, segment, t))))
                .collect();
            prim.check(curves.add(scene::Basis::Bezier, &controls, &tints))?;
        }
        (curve.index, curve.first, curve.first_varying) =
            (curve.index + 1, curve.first + curve.count, curve.first_varying + curve.varyings());
    }
    let mesh = curves.into_mesh();
    prim.check(output.builder.count_triangles(mesh.radii.len())).map(|()| mesh)
}
