//! Hands a world's arrays to the kernels, wherever a device keeps them.

use bytemuck::Pod;
use louver_kernel::array::Array;
use louver_kernel::data::KernelData;

use super::World;

/// A device's memory.
pub trait Memory<'a> {
    fn place<T: Pod>(&mut self, elements: &'a [T]) -> Array<'a, T>;
}

/// The CPU reads arrays where they are.
pub struct InPlace;

impl<'a> Memory<'a> for InPlace {
    fn place<T: Pod>(&mut self, elements: &'a [T]) -> Array<'a, T> {
        Array::new(elements)
    }
}

impl World {
    /// The triangles, the light tree, the pictures and the albedos are left to the device.
    pub(crate) fn data_in<'a>(&'a self, memory: &mut impl Memory<'a>) -> KernelData<'a> {
        KernelData {
            spheres: memory.place(&self.spheres),
            rectangles: memory.place(&self.rectangles),
            instances: memory.place(&self.instances),
            extras: memory.place(&self.extras),
            points: memory.place(&self.points.balls),
            point_attributes: memory.place(&self.points.attributes),
            clusters: memory.place(&self.points.clusters),
            curves: memory.place(&self.curves.blocks),
            curve_owners: memory.place(&self.curves.owners),
            curve_colors: memory.place(&self.curves.colors),
            motions: memory.place(&self.motions.records),
            keys: memory.place(&self.motions.keys),
            bends: memory.place(&self.motions.bends),
            volumes: memory.place(&self.materials.volumes.records),
            grids: memory.place(&self.materials.volumes.grids),
            majorants: memory.place(&self.materials.volumes.majorants),
            world_volume: self.materials.world_volume,
            mappings: memory.place(&self.textures.mappings),
            normals: memory.place(&self.triangles.normals),
            tangents: memory.place(&self.triangles.tangents),
            colors: memory.place(&self.triangles.colors),
            uvs: memory.place(&self.triangles.uvs),
            alphas: memory.place(&self.triangles.alphas),
            numbers: memory.place(&self.triangles.ids),
            textures: memory.place(&self.textures.maps),
            srgb: memory.place(&self.textures.srgb),
            materials: memory.place(&self.materials.records),
            bindings: memory.place(&self.materials.bindings),
            emitters: memory.place(&self.lights.emitters),
            sources: memory.place(&self.lights.sources),
            members: memory.place(&self.lights.members),
            suns: memory.place(&self.lights.suns),
            environment_cdfs: memory.place(&self.environment_cdfs),
            phong_materials: memory.place(&self.appearance.materials),
            phong_lights: memory.place(&self.appearance.lights),
            phong_environment: self.appearance.environment,
            environment: self.environment,
            shadow_catcher: self.shadow_catcher,
            origin: self.origin.as_vec3().into(),
            features: self.materials.features,
            nested_tables: self.materials.nested_tables,
            ..KernelData::default()
        }
    }

    /// Without the pictures and the albedos, which only a render needs.
    pub(crate) fn cpu_data(&self) -> KernelData<'_> {
        KernelData {
            cpu_triangles: Array::new(&self.triangles.blocks),
            cpu_light_tree: Array::new(&self.lights.nodes),
            ..self.data_in(&mut InPlace)
        }
    }
}
