//! Copies a world to a GPU.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use cudarc::driver::{CudaSlice, CudaStream, DevicePtr};

use super::Cuda;
use super::driver::{DriverResult, Stopwatch};
use super::layout::{Array, Cluster, Float4, Roots, Triangle};
use super::trees::Trees;
use crate::bvh::CompressedNode;
use crate::error::Result;
use crate::kernel::Launch;
use crate::stats::timed;
use crate::world::{World, layout};

/// Defines the kernels' `World`, its declaration in the header, and its upload, from one list.
macro_rules! world_record {
    (|$world:ident, $trees:ident, $albedos:ident|
     arrays { $($array:ident: $element:ty = $source:expr,)* }
     joined { $($joined:ident: $part:ty = $parts:expr,)* }
     values { $($field:ident: $type:ty = $value:expr,)* }) => {
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(C)]
        pub struct WorldRecord {
            $($array: Array<$element>,)*
            $($joined: Array<$part>,)*
            $($field: $type,)*
        }

        impl WorldRecord {
            fn new<'a>(
                $world: &'a World,
                $trees: &'a Trees,
                $albedos: &'a [[f32; 2]],
                staging: &mut Staging<'a>,
            ) -> DriverResult<Self> {
                Ok(Self { $($array: staging.add([&$source[..]])?,)* $($joined: staging.add($parts)?,)* $($field: $value,)* })
            }

            #[cfg(test)]
            pub fn declaration() -> String {
                super::header::record!(WorldRecord as "World", { $($array,)* $($joined,)* $($field,)* })
            }
        }
    };
}

world_record! {
    |world, trees, albedos|
    arrays {
        nodes: CompressedNode = &trees.nodes,
        triangles: Triangle = &trees.triangles,
        objects: u32 = &trees.objects,
        spheres: layout::Sphere = &world.spheres,
        rectangles: layout::Rectangle = &world.rectangles,
        instances: layout::Instance = &world.instances,
        normals: [u32; 3] = &world.triangles.normals,
        colors: [u32; 3] = &world.triangles.colors,
        uvs: [[f32; 2]; 3] = &world.triangles.uvs,
        materials: layout::Material = &world.appearance.materials,
        lights: layout::Light = &world.appearance.lights,
        textures: layout::Texture = &world.textures.maps,
        levels: f32 = &world.textures.levels,
        extras: layout::Extras = &world.extras,
        tangents: [u32; 3] = &world.triangles.tangents,
        alphas: u32 = &world.triangles.alphas,
        ids: u32 = &world.ids,
        triangle_ids: u32 = &world.triangles.ids,
        pbrs: layout::Pbr = &world.materials.records,
        bindings: layout::Binding = &world.materials.bindings,
        albedos: [f32; 2] = albedos,
        emitters: layout::Emitter = &world.lights.emitters,
        sources: layout::EmitterSource = &world.lights.sources,
        members: layout::Member = &world.lights.members,
        clusters: Cluster = &trees.clusters,
        suns: layout::Sun = &world.lights.suns,
        sky_shares: f32 = &world.sky_shares,
    }
    joined {
        texels: u32 = world.textures.words(),
    }
    values {
        roots: Roots = trees.roots,
        environment: [f32; 3] = world.appearance.environment,
        sky: layout::Sky = world.sky,
        features: u32 = world.materials.features,
    }
}

/// The copies of one world, each on another GPU.
#[derive(Default)]
pub struct Copies(Mutex<Vec<Arc<Resident>>>);

pub struct Resident {
    card: usize,
    pub record: WorldRecord,
    pub bytes: u64,
    pub layout_time: Duration,
    pub upload_time: Duration,
    arrays: Vec<CudaSlice<u8>>,
}

impl Drop for Resident {
    fn drop(&mut self) {
        let Some(stream) = self.arrays.first().map(|array| array.stream().clone()) else { return };
        // cudarc frees memory in whatever context is current, and this thread may have none or another GPU's.
        let _ = stream.context().bind_to_thread();
        self.arrays.clear();
        // The driver's pool keeps freed memory from other processes until the host next waits.
        let _ = stream.synchronize();
    }
}

impl Copies {
    pub(super) fn on(&self, cuda: &Cuda, launch: &Launch) -> Result<Arc<Resident>> {
        let (card, world, albedos) = (cuda.card.index, launch.geometry.world, launch.albedos);
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A copy that was made for Whitted lacks the tables of albedos, which take time to make.
        let serves =
            |copy: &&Arc<Resident>| copy.card == card && copy.record.albedos.0[1] >= albedos.len() as u64;
        let find = |copies: &[Arc<Resident>]| copies.iter().find(serves).cloned();
        if let Some(copy) = find(&lock()) {
            return Ok(copy);
        }
        // Without the lock, since a thread that waits for rayon may take up another render of this world.
        let (trees, layout_time) = timed(|| Trees::new(world));
        let mut copies = lock();
        if let Some(copy) = find(&copies) {
            return Ok(copy);
        }
        copies.retain(|copy| copy.card != card);
        let (trees, mut staging) = (trees?, Staging { stream: &cuda.compute, arrays: Vec::new(), bytes: 0 });
        let uploaded = WorldRecord::new(world, &trees, albedos, &mut staging)
            .and_then(|record| Ok((record, staging.copy()?)));
        let Staging { arrays, bytes, .. } = staging;
        let action = format_args!("take the scene, which needs at least {} MiB", bytes.div_ceil(1 << 20));
        let (record, upload_time) = uploaded.map_err(|cause| cuda.card.failure(action, cause))?;
        let arrays = arrays.into_iter().map(|(_, array)| array).collect();
        Ok(copies
            .push_mut(Arc::new(Resident { card, record, bytes, layout_time, upload_time, arrays }))
            .clone())
    }
}

type Parts<'a> = Vec<Cow<'a, [u8]>>;

/// Arrays that have room on the GPU. They are copied together, so that the copy can be timed alone.
struct Staging<'a> {
    stream: &'a Arc<CudaStream>,
    arrays: Vec<(Parts<'a>, CudaSlice<u8>)>,
    bytes: u64,
}

impl<'a> Staging<'a> {
    /// Kernels read the elements of the `parts`, one after another, as `T`.
    fn add<T, Source: Pod>(
        &mut self,
        parts: impl IntoIterator<Item = &'a [Source]>,
    ) -> DriverResult<Array<T>> {
        const { assert!(size_of::<T>() == size_of::<Source>()) };
        let parts = Vec::from_iter(parts);
        let length: usize = parts.iter().map(|part| part.len()).sum();
        // The driver refuses to allocate nothing.
        if length == 0 {
            return Ok(Array([0, 0], PhantomData));
        }
        let parts: Vec<_> = parts.into_iter().map(padded).collect();
        let bytes = parts.iter().map(|part| part.len()).sum();
        self.bytes += bytes as u64;
        // SAFETY: `copy` fills it before any kernel runs.
        let array = unsafe { self.stream.alloc(bytes) }?;
        let address = array.device_ptr(self.stream).0;
        self.arrays.push((parts, array));
        Ok(Array([address, length as u64], PhantomData))
    }

    fn copy(&mut self) -> DriverResult<Duration> {
        let stopwatch = Stopwatch::new(self.stream.context())?;
        stopwatch.start.record(self.stream)?;
        for (parts, array) in &mut self.arrays {
            let mut start = 0;
            for part in parts {
                self.stream.memcpy_htod(&part[..], &mut array.slice_mut(start..start + part.len()))?;
                start += part.len();
            }
        }
        stopwatch.end.record(self.stream)?;
        stopwatch.wait()
    }
}

/// As `Array` of shaders-cuda/memory.cuh reads them: large elements in whole 16-byte loads.
fn padded<T: Pod>(elements: &[T]) -> Cow<'_, [u8]> {
    let (size, load) = (size_of::<T>(), size_of::<Float4>());
    if size < load || size.is_multiple_of(load) {
        return Cow::Borrowed(bytemuck::cast_slice(elements));
    }
    let stride = size.next_multiple_of(load);
    let mut bytes = vec![0; elements.len() * stride];
    for (place, element) in bytes.chunks_exact_mut(stride).zip(elements) {
        place[..size].copy_from_slice(bytemuck::bytes_of(element));
    }
    Cow::Owned(bytes)
}
