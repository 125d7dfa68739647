//! Animation of materials, lights and lenses.

use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use super::{Property, Rig};
use crate::scene::{Light, Material, Scene, View};

/// Knows what the channels of [`Property::Driven`] stand for. Its bounds keep the auto traits of the library's `Scene`.
pub trait Driver: Debug + Send + Sync + UnwindSafe + RefUnwindSafe {
    /// `values` are those of the channels, in their order.
    fn drive(&self, values: &[Vec<f64>]) -> Result<Driven, String>;
}

#[derive(Default)]
pub struct Driven {
    /// Each with the index of its mesh, and its own index there.
    pub materials: Vec<([u32; 2], Material)>,
    /// Each with its index in the rig.
    pub lights: Vec<(usize, Light)>,
    pub lens: Option<View>,
}

/// As a rig has them.
type Fittings = (Vec<(u32, Light)>, Option<(u32, View)>);

impl Rig {
    /// Gives `scene` its materials at `time`, and returns the lights and the camera.
    pub(super) fn drive(&self, time: Option<f64>, scene: &mut Scene) -> Result<Fittings, String> {
        let mut lights = self.lights.clone();
        let Some((driver, time)) = self.driver.as_ref().zip(time) else { return Ok((lights, self.camera)) };
        let channels = self.channels.iter().filter(|channel| channel.property == Property::Driven);
        let driven = driver.drive(&channels.map(|channel| channel.value_at(time)).collect::<Vec<_>>())?;
        for ([mesh, index], mut material) in driven.materials.into_iter().filter(|_| scene.paint.is_none()) {
            material.pbr.absorption /=
                scene.normalization.map_or(1.0, |normalization| normalization.scale as f32);
            Arc::make_mut(&mut scene.meshes[mesh as usize]).materials[index as usize] = material;
        }
        driven.lights.into_iter().for_each(|(index, light)| lights[index].1 = light);
        Ok((lights, self.camera.map(|(node, lens)| (node, driven.lens.unwrap_or(lens)))))
    }
}
