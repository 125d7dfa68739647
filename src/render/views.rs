//! The views of a dataset or a sequence, and what they need to know of each other.

use std::sync::Arc;

use glam::DVec3;
use louver_scene::math::Bounds;
use louver_scene::scene::Motion;
use louver_trace::cpu::Flow;
use serde_json::{Value, json};

use super::{RenderJob, Renderer};
use crate::dataset::seed_of;
use crate::film::depth_scale_for;
use crate::{Aov, Camera, Error, Result, Scene, Settings};

/// The lowest and the highest of a framed model's views, in degrees.
const USUAL_ELEVATIONS: [f64; 2] = [0.0, 60.0];

pub struct NextFrame {
    pub flow: Flow,
    /// What a checkpoint knows it by.
    pub camera: Camera,
    pub time: Option<f64>,
}

impl RenderJob {
    /// The cameras of a dataset.
    ///
    /// They are the first `count` of the scene's camera file, unless one of its views was chosen; see
    /// [`Self::view_size`]. Otherwise they cover the zone between two `elevations`, in degrees. With none, they go round
    /// at the height of the scene's own camera, or else from 0° to 60°; a single view is that of the job.
    pub fn views(
        &self,
        renderer: &Renderer,
        count: u32,
        elevations: Option<[f64; 2]>,
    ) -> Result<Vec<Camera>> {
        if self.file_views().is_some() {
            return (0..count as usize).map(|index| Ok(self.scene.file_view(index)?.0)).collect();
        }
        if count == 1 && elevations.is_none() {
            return Ok(vec![self.camera]);
        }
        let orbit = renderer.install(|| self.scene.orbit());
        let elevations = elevations.or(self.scene.is_framed().then_some(USUAL_ELEVATIONS));
        let camera =
            |view| elevations.map_or_else(|| orbit.ring(view, count), |zone| orbit.spiral(view, count, zone));
        checked((0..count).map(camera))
    }

    /// Likewise, but anywhere in the zone. They depend on the model's `name` and the seed of the settings, so every
    /// machine agrees.
    pub fn random_views(
        &self,
        renderer: &Renderer,
        count: u32,
        elevations: Option<[f64; 2]>,
        name: &str,
    ) -> Result<Vec<Camera>> {
        let (orbit, seed) = (renderer.install(|| self.scene.orbit()), seed_of(name, self.settings().seed));
        checked((0..count).map(|view| orbit.random(view, seed, elevations.unwrap_or(USUAL_ELEVATIONS))))
    }

    /// How many its camera file has, if its views are those.
    pub fn file_views(&self) -> Option<usize> {
        self.scene.aim.file.as_ref().filter(|_| self.scene.aim.view.is_none()).map(|file| file.views())
    }

    /// Of the picture of one of [`Self::views`]. Each camera of a file may have its own.
    pub fn view_size(&self, index: usize) -> Result<[u32; 2]> {
        if self.file_views().is_some() {
            Ok(self.scene.file_view(index)?.1)
        } else {
            Ok(self.settings().size)
        }
    }

    /// For the pictures that follow.
    pub fn set_size(&mut self, size: [u32; 2]) -> Result<()> {
        let mut settings: Settings = self.settings().clone();
        settings.size = size;
        settings.check().map(|()| self.scene.set_settings(settings)).map_err(Error::usage)
    }

    /// Where [`Aov::Flow`] leads, until the next pose: to `scene`, which is this job's in any pose, as `camera` shows it
    /// at `size`. Without this, the flow is zero.
    pub fn set_next_frame(&mut self, scene: &Scene, camera: Camera, size: [u32; 2]) -> Result<()> {
        camera.check().and_then(|()| Settings::check_size(size)).map_err(Error::usage)?;
        let flow = Flow {
            motion: Motion::between(&self.scene.contents, &scene.contents),
            next: camera.projector(size),
        };
        self.next_frame = Some(Arc::new(NextFrame { flow, camera, time: scene.time }));
        Ok(())
    }

    /// A [depth scale](crate::WriteOptions::depth_scale) that holds all that these `cameras` can see of the scene.
    pub fn depth_scale(&self, cameras: impl IntoIterator<Item = Camera>) -> f64 {
        let scene = &self.scene.contents;
        let bounds = scene.envelope.iter().copied().fold(scene.bounds(), Bounds::union);
        let corners = bounds.corners().into_iter().filter(|_| !bounds.is_empty());
        let reach =
            |camera: Camera| corners.clone().map(move |corner| corner.distance(DVec3::from(camera.position)));
        depth_scale_for(cameras.into_iter().flat_map(reach).fold(0.0, f64::max))
    }

    /// What its pictures cannot be read without: `normalization` if the scene has one, and `ids` if they are rendered.
    pub fn about(&self) -> Value {
        let mut about = json!({});
        if let Some(normalization) = self.scene.normalization() {
            about["normalization"] = json!(normalization);
        }
        if self.requested_aovs.contains(&Aov::Id) {
            about["ids"] = json!(self.scene.id_table());
        }
        about
    }
}

fn checked(cameras: impl Iterator<Item = Camera>) -> Result<Vec<Camera>> {
    cameras.map(|camera| camera.check().map(|()| camera).map_err(Error::usage)).collect()
}
