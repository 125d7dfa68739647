//! Where in the frame anything can be seen, so that rays are not even made for the empty margins.

use std::ops::Range;

use glam::{DVec2, DVec3};
use louver_kernel::camera::{GAUSSIAN_RADIUS, Lens};
use louver_kernel::math::NONE;
use louver_kernel::params::mode;
use louver_scene::film::Aov;

use crate::{Launch, lens};

/// The projected corners of some convex shapes that together contain the scene.
pub struct Silhouette {
    /// Absent if every ray must be traced, as when a shape reaches behind the camera and projection fails.
    outlines: Option<Vec<Outline>>,
}

struct Outline {
    corners: [DVec2; 8],
    /// In pixels: how far rounding might move a ray or a corner.
    slack: f64,
}

impl Silhouette {
    /// The whole frame, unless a ray that misses gives only the plain background.
    pub fn of(launch: &Launch) -> Self {
        let (params, world) = (&launch.params, launch.world);
        let margins_are_plain = !params.has(mode::SHOWS_ENVIRONMENT | mode::MOTION | mode::CAMERA_MOTION)
            && world.materials.world_volume == NONE
            && !launch.has_shadow_catcher()
            && params.lens.aperture == 0.0
            && !launch.aovs.has(Aov::Moment);
        let spread = if params.has(mode::GAUSSIAN) { GAUSSIAN_RADIUS.into() } else { 0.0 };
        if margins_are_plain {
            Self::new(&params.lens, &world.hulls, spread)
        } else {
            Self { outlines: None }
        }
    }

    /// Samples lie up to `spread` outside their pixels.
    pub fn new(lens: &Lens, hulls: &[[DVec3; 8]], spread: f64) -> Self {
        let outline = |hull: &[DVec3; 8]| {
            let mut outline = Outline { corners: [DVec2::ZERO; 8], slack: 0.0 };
            for (corner, &point) in outline.corners.iter_mut().zip(hull) {
                let (pixel, error) = lens::project(lens, point)?;
                (*corner, outline.slack) = (pixel, outline.slack.max(error + spread));
            }
            Some(outline)
        };
        Self { outlines: hulls.iter().map(outline).collect() }
    }

    /// Those of `columns` outside which no ray in `rows` can hit anything.
    pub fn columns(&self, columns: Range<u32>, rows: Range<u32>) -> Range<u32> {
        let Some(outlines) = &self.outlines else { return columns };
        let (mut left, mut right) = (f64::MAX, f64::MIN);
        for Outline { corners, slack } in outlines {
            let (top, bottom) = (f64::from(rows.start) - slack, f64::from(rows.end) + slack);
            // Every edge of the outline joins two corners, so its extremes lie on one of these segments.
            for (a, b) in (0..8).flat_map(|i| (0..i).map(move |j| (corners[i], corners[j]))) {
                if a.y.max(b.y) >= top && a.y.min(b.y) <= bottom {
                    for (end, other) in [(a, b), (b, a)] {
                        let y = end.y.clamp(top, bottom);
                        let x = if y == end.y {
                            end.x
                        } else {
                            end.x + (other.x - end.x) * (y - end.y) / (other.y - end.y)
                        };
                        (left, right) = (left.min(x - slack), right.max(x + slack));
                    }
                }
            }
        }
        let start = (left as u32).clamp(columns.start, columns.end);
        start..(right as u32).saturating_add(1).clamp(start, columns.end)
    }
}
