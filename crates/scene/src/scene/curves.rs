//! Curves: meshes with radii and straight segments, into which splines are cut.

use std::sync::Arc;

use glam::{DVec3, DVec4, Vec3};

use super::{Attribute, Material, Mesh, Scene, limits};

/// A piece of a spline turns by about this much at most, in radians, unless it would take more than `MOST_PIECES`.
const TURN: f64 = 0.14;
const MOST_PIECES: f64 = 16.0;
/// The radius of lines that have none, as a share of the diagonal of their model.
pub const LINE_RADIUS: f64 = 1.0 / 600.0;
const UNSIZED: f32 = 1e-30;

/// How a curve follows its points. The splines are cubic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Basis {
    /// Straight from each to the next.
    Linear,
    /// Through every third. It has 4, 7, 10… points.
    Bezier,
    /// Smoothest, and through none. It has at least 4 points.
    BSpline,
    /// Smoothly through all.
    CatmullRom,
}

impl Basis {
    /// As a TOML scene has them.
    pub const NAMES: [(&'static str, Self); 4] = [
        ("linear", Self::Linear),
        ("bezier", Self::Bezier),
        ("bspline", Self::BSpline),
        ("catmull-rom", Self::CatmullRom),
    ];
}

/// Gathers the strands of one mesh.
#[derive(Default)]
pub struct Curves {
    origin: DVec3,
    positions: Vec<Vec3>,
    radii: Vec<f32>,
    colors: Vec<Vec3>,
    segments: Vec<u32>,
}

impl Curves {
    /// Each of the `points` has its radius in `w`. There are no linear `colors`, one, or one for each point.
    pub fn add(&mut self, basis: Basis, points: &[DVec4], colors: &[Vec3]) -> Result<(), String> {
        let (count, limit) = (points.len(), limits::COORDINATE);
        if let Some(wild) =
            points.iter().position(|point| !(point.abs().cmple(DVec4::splat(limit)).all() && point.w >= 0.0))
        {
            return Err(format!(
                "point {wild} of the curve is not finite, is past the limit of ±{limit:e}, or has a negative radius"
            ));
        }
        let (spans, needed) = match basis {
            Basis::Linear | Basis::CatmullRom => (count.saturating_sub(1), "at least 2"),
            Basis::Bezier => (if count % 3 == 1 { count / 3 } else { 0 }, "4, 7, 10…"),
            Basis::BSpline => (count.saturating_sub(3), "at least 4"),
        };
        if spans == 0 {
            return Err(format!("a curve of this basis has {needed} points, and not {count}"));
        }
        if self.positions.is_empty() {
            self.origin = points[0].truncate();
        }
        // `along` runs from 0 to 1.
        let color = |along: f64| {
            let place = along * colors.len().checked_sub(1)? as f64;
            Some(colors[place as usize].lerp(colors[place.ceil() as usize], place.fract() as f32))
        };
        for span in 0..spans {
            let [a, b, c, d] = bezier(basis, points, span);
            let legs = [b - a, c - b, d - c].map(|leg| leg.truncate().normalize_or_zero());
            let turn = if basis == Basis::Linear {
                0.0
            } else {
                legs[0].distance(legs[1]) + legs[1].distance(legs[2])
            };
            let pieces = (turn / TURN).ceil().clamp(1.0, MOST_PIECES);
            for piece in usize::from(span > 0)..=pieces as usize {
                let t = piece as f64 / pieces;
                let middle = b.lerp(c, t);
                let point = a.lerp(b, t).lerp(middle, t).lerp(middle.lerp(c.lerp(d, t), t), t);
                self.push(point, color((span as f64 + t) / spans as f64), piece > 0);
            }
            limits::check_segments(self.positions.len())?;
        }
        Ok(())
    }

    /// One that has no radius until [`Scene::size_lines`].
    pub fn add_line(&mut self, points: &[DVec3], colors: &[Vec3]) -> Result<(), String> {
        self.add(
            Basis::Linear,
            &points.iter().map(|point| point.extend(UNSIZED.into())).collect::<Vec<_>>(),
            colors,
        )
    }

    fn push(&mut self, point: DVec4, color: Option<Vec3>, is_joined: bool) {
        let (position, radius) = ((point.truncate() - self.origin).as_vec3(), point.w.max(0.0) as f32);
        let before = self.positions.last().zip(self.radii.last()).filter(|_| is_joined);
        if before.is_some_and(|(&other, &other_radius)| other != position && radius.max(other_radius) > 0.0) {
            self.segments.push(self.positions.len() as u32 - 1);
        }
        if color.is_some() || !self.colors.is_empty() {
            self.colors.resize(self.positions.len(), Vec3::ONE);
            self.colors.push(color.unwrap_or(Vec3::ONE).clamp(Vec3::ZERO, Vec3::ONE));
        }
        self.positions.push(position);
        self.radii.push(radius);
    }

    /// Its bounds are empty if it has no segments.
    pub fn into_mesh(self) -> Mesh {
        let Self { origin, positions, radii, colors, segments } = self;
        let empty = Mesh::empty();
        if segments.is_empty() {
            return empty;
        }
        let colors = Attribute::of_vertices(colors);
        let materials = vec![if colors.is_some() { Material::painted() } else { Material::clay() }];
        let mut mesh = Mesh { origin, positions, radii, segments, colors, materials, ..empty };
        mesh.fit_points();
        mesh
    }
}

/// The control points of one span.
fn bezier(basis: Basis, points: &[DVec4], span: usize) -> [DVec4; 4] {
    match (basis, &points[span..]) {
        (Basis::Bezier, _) => [0, 1, 2, 3].map(|index| points[3 * span + index]),
        (Basis::BSpline, &[a, b, c, d, ..]) => {
            [(a + 4.0 * b + c) / 6.0, (2.0 * b + c) / 3.0, (b + 2.0 * c) / 3.0, (b + 4.0 * c + d) / 6.0]
        }
        (_, rest) => {
            let (b, c, is_smooth) = (rest[0], rest[1], basis == Basis::CatmullRom);
            let a = span.checked_sub(1).filter(|_| is_smooth).map_or(2.0 * b - c, |before| points[before]);
            let d = rest.get(2).filter(|_| is_smooth).map_or(2.0 * c - b, |&after| after);
            [b, b + (c - a) / 6.0, c - (d - b) / 6.0, c]
        }
    }
}

impl Scene {
    /// Makes its lines thin beside the whole of it.
    pub fn size_lines(&mut self) {
        let is_unsized = |mesh: &Mesh| mesh.has_curves() && mesh.radii[0] == UNSIZED;
        if !self.meshes.iter().any(|mesh| is_unsized(mesh)) {
            return;
        }
        let radius = self.bounds().size().length() * LINE_RADIUS;
        let scales = self
            .instances
            .iter()
            .map(|own| (own.mesh as usize, own.transform.matrix3.determinant().abs().cbrt()));
        // A mesh may be hidden in this pose.
        for (index, scale) in scales.chain((0..self.meshes.len()).map(|index| (index, 1.0))) {
            if is_unsized(&self.meshes[index]) {
                let mesh = Arc::make_mut(&mut self.meshes[index]);
                mesh.size_curves(if radius > 0.0 && radius.is_finite() {
                    radius / scale
                } else {
                    mesh.bounds.size().length() * LINE_RADIUS
                });
            }
        }
    }
}

impl Mesh {
    pub fn has_curves(&self) -> bool {
        !self.segments.is_empty()
    }

    /// Gives all of its curves one radius.
    pub fn size_curves(&mut self, radius: f64) {
        if self.has_curves() {
            self.radii.fill(radius as f32);
            self.fit_points();
        }
    }

    /// What is left of its curves where `height`, of a stored position, is not above 0.
    pub(super) fn curves_below(&self, height: impl Fn(Vec3) -> f64) -> Result<Self, String> {
        let mut curves = Curves::default();
        for first in self.segments.iter().map(|&first| first as usize) {
            let [from, to] = [first, first + 1].map(|vertex| height(self.positions[vertex]));
            let [a, b] = [first, first + 1].map(|vertex| {
                (self.origin + self.positions[vertex].as_dvec3()).extend(self.radii[vertex].into())
            });
            let crossing = a.lerp(b, from / (from - to));
            if from.min(to) <= 0.0 {
                let colors = self.colors.as_ref().map_or(&[][..], |colors| &colors.values[first..][..2]);
                curves.add(
                    Basis::Linear,
                    &[if from > 0.0 { crossing } else { a }, if to > 0.0 { crossing } else { b }],
                    colors,
                )?;
            }
        }
        Ok(Self { materials: self.materials.clone(), ..curves.into_mesh() })
    }
}
