//! Points on the surfaces that a dataset shows, from which Gaussian splatting starts.

use glam::{DVec2, DVec3, Vec3};

use crate::{Aov, Camera, Error, Finished, Result};

const POINTS: usize = 30_000;
/// The most views that list one point.
const LONGEST_TRACK: usize = 8;

pub struct Seeds {
    for_each_view: usize,
    pub points: Vec<Point>,
    /// For each view: the points that it sees, each with its pixel.
    pub observations: Vec<Vec<(usize, [f64; 2])>>,
}

pub struct Point {
    pub position: [f64; 3],
    pub color: [u8; 3],
    /// Its views, each with its place among the observations there.
    pub track: Vec<[usize; 2]>,
}

impl Seeds {
    pub fn new(views: usize) -> Self {
        Self { for_each_view: POINTS.div_ceil(views.max(1)), points: Vec::new(), observations: Vec::new() }
    }

    pub fn add(&mut self, camera: &Camera, finished: &Finished) -> Result<()> {
        let lack = || Error::usage("seed points need the 8-bit picture, and the mask and position AOVs");
        let (mask, positions) = finished.aov(Aov::Mask).zip(finished.aov(Aov::Position)).ok_or_else(lack)?;
        let (colors, positions) =
            (finished.levels().ok_or_else(lack)?.as_chunks().0, positions.as_chunks().0);
        let position = |pixel: usize| Vec3::from(positions[pixel]).as_dvec3();

        let covered: Vec<_> = (0..mask.len()).filter(|&pixel| mask[pixel] > 0.0).collect();
        let (count, known) = (self.for_each_view.min(covered.len()), self.points.len());
        // One from each of so many runs, at a place that forms no stripes.
        let start = |run: usize| run * covered.len() / count;
        let pixels = (0..count)
            .map(|run| covered[start(run) + run.wrapping_mul(40_503) % (start(run + 1) - start(run))]);
        let point =
            |pixel| Point { position: position(pixel).into(), color: colors[pixel], track: Vec::new() };
        self.points.extend(pixels.map(point));

        let (size, mut seen) = (finished.size(), Vec::new());
        let (projector, focal) = (camera.projector(size), camera.intrinsics(size).focal[1]);
        // The surface at the nearest pixel must be within two pixels' widths of it.
        let is_visible = |point: DVec3, place: [f64; 2]| {
            let DVec2 { x, y } = DVec2::from(place).round();
            let is_inside = (0.0..size[0].into()).contains(&x) && (0.0..size[1].into()).contains(&y);
            let pixel = is_inside
                .then(|| y as usize * size[0] as usize + x as usize)
                .filter(|&pixel| mask[pixel] > 0.0);
            pixel.is_some_and(|pixel| {
                position(pixel).distance(point) < 2.0 * point.distance(camera.position.into()) / focal
            })
        };
        for (index, point) in
            self.points.iter_mut().enumerate().filter(|(_, point)| point.track.len() < LONGEST_TRACK)
        {
            let place = projector.project(point.position);
            if let Some(place) =
                place.filter(|&place| index >= known || is_visible(point.position.into(), place))
            {
                point.track.push([self.observations.len(), seen.len()]);
                seen.push((index, place));
            }
        }
        self.observations.push(seen);
        Ok(())
    }
}
