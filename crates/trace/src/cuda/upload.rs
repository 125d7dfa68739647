//! Copies a world to a GPU.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytemuck::Pod;
use cudarc::driver::{CudaSlice, CudaStream, DevicePtr, DriverError};
use louver_kernel::array::{Array, gpu_stride};
use louver_kernel::data::KernelData;
use louver_scene::error::Result;
use louver_shaders_cuda::layout::{Bvh, GpuWorld};

use super::Cuda;
use super::bvh::Bvhs;
use super::driver::{DriverResult, Stopwatch};
use crate::Launch;
use crate::stats::timed;
use crate::world::Memory;

/// The copies of one world, each on another GPU.
#[derive(Default)]
pub struct Copies(Mutex<Vec<Arc<Resident>>>);

pub struct Resident {
    card: usize,
    /// Its arrays are on the GPU, and must not be read here.
    pub record: GpuWorld<'static>,
    pub bytes: u64,
    pub layout_time: Duration,
    pub upload_time: Duration,
    _arrays: Arrays,
}

/// Memory on a GPU.
pub struct Arrays(Vec<CudaSlice<u8>>);

impl Drop for Arrays {
    fn drop(&mut self) {
        let Some(stream) = self.0.first().map(|array| array.stream().clone()) else { return };
        // cudarc frees memory in whatever context is current, and this thread may have none or another GPU's.
        let _ = stream.context().bind_to_thread();
        self.0.clear();
        // The driver's pool keeps freed memory from other processes until the host next waits.
        let _ = stream.synchronize();
    }
}

impl Copies {
    pub(super) fn on(&self, cuda: &Cuda, launch: &Launch) -> Result<Arc<Resident>> {
        let (card, world, albedos) = (cuda.card.index, launch.world, launch.albedos);
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A copy that was made for Whitted lacks the tables of albedos, which take time to make.
        let serves = |copy: &&Arc<Resident>| {
            copy.card == card && copy.record.data.albedos.len() as usize >= albedos.len()
        };
        let find = |copies: &[Arc<Resident>]| copies.iter().find(serves).cloned();
        if let Some(copy) = find(&lock()) {
            return Ok(copy);
        }
        // Without the lock, since a thread that waits for rayon may take up another render of this world.
        let (bvhs, layout_time) = timed(|| Bvhs::new(world));
        let mut copies = lock();
        if let Some(copy) = find(&copies) {
            return Ok(copy);
        }
        copies.retain(|copy| copy.card != card);
        let bvhs = bvhs?;
        let mut staging = Staging::on(cuda);
        let record = staging.world(launch, &bvhs);
        Ok(copies.push_mut(Arc::new(staging.finish(cuda, "the scene", record, layout_time)?)).clone())
    }
}

impl Resident {
    /// Its record also has what the launch's round has learned, which is all that it owns.
    pub(super) fn with_round(&self, cuda: &Cuda, launch: &Launch) -> Result<Self> {
        let (mut staging, mut data) = (Staging::on(cuda), self.record.data);
        if let Some(photons) = launch.photons {
            data = photons.added_to(data, &mut staging);
        }
        if let Some(field) = launch.field {
            data = field.added_to(data, &mut staging);
        }
        let what = if launch.photons.is_some() { "a photon map" } else { "a guiding field" };
        staging.finish(cuda, what, GpuWorld { data, ..self.record }, Duration::ZERO)
    }
}

type Parts<'a> = Vec<Cow<'a, [u8]>>;

/// Arrays that have room on the GPU. They are copied together, so that the copy can be timed alone.
struct Staging<'a> {
    stream: &'a Arc<CudaStream>,
    arrays: Vec<(Parts<'a>, CudaSlice<u8>)>,
    bytes: u64,
    /// The first. After it, arrays are only counted.
    failure: Option<DriverError>,
}

impl<'a> Memory<'a> for Staging<'a> {
    fn place<T: Pod>(&mut self, elements: &'a [T]) -> Array<'a, T> {
        // SAFETY: they are padded, and the driver aligns every allocation for any load.
        unsafe { Array::on_gpu(self.allocate(vec![padded(elements)]), elements.len()) }
    }
}

impl<'a> Staging<'a> {
    fn on(cuda: &'a Cuda) -> Self {
        Self { stream: &cuda.compute, arrays: Vec::new(), bytes: 0, failure: None }
    }

    fn finish(
        mut self,
        cuda: &Cuda,
        what: &str,
        record: GpuWorld<'a>,
        layout_time: Duration,
    ) -> Result<Resident> {
        let (uploaded, bytes) = (self.copy(), self.bytes);
        let action = format_args!("take {what}, which needs at least {} MiB", bytes.div_ceil(1 << 20));
        let upload_time = uploaded.map_err(|cause| cuda.card.failure(action, cause))?;
        // SAFETY: its arrays are on the GPU, so they borrow nothing here.
        let record = unsafe { std::mem::transmute::<GpuWorld<'a>, GpuWorld<'static>>(record) };
        let arrays = Arrays(self.arrays.into_iter().map(|(_, array)| array).collect());
        Ok(Resident { card: cuda.card.index, record, bytes, layout_time, upload_time, _arrays: arrays })
    }

    fn world(&mut self, launch: &'a Launch, bvhs: &'a Bvhs) -> GpuWorld<'a> {
        let data = KernelData {
            gpu_triangles: self.place(&bvhs.triangles),
            gpu_light_tree: self.place(&bvhs.light_tree),
            albedos: self.place(launch.albedos),
            pictures: self.pictures(launch),
            ..launch.world.data_in(self)
        };
        let bvh =
            Bvh { nodes: self.place(&bvhs.nodes), objects: self.place(&bvhs.objects), roots: bvhs.roots };
        GpuWorld { data, bvh }
    }

    /// In one allocation, since there may be thousands.
    fn pictures(&mut self, launch: &'a Launch) -> Array<'a, Array<'a, [u8; 4]>> {
        let pictures = || launch.world.textures.words();
        let mut next = self.allocate(pictures().map(padded).collect());
        let mut table = Vec::new();
        for words in pictures() {
            table.extend([next, words.len() as u64].map(u64::to_ne_bytes).as_flattened());
            next += size_of_val(words) as u64;
        }
        // SAFETY: an `Array` is its address and then its length.
        unsafe { Array::on_gpu(self.allocate(vec![table.into()]), pictures().count()) }
    }

    /// Returns the address at which the `parts` will follow each other.
    fn allocate(&mut self, parts: Parts<'a>) -> u64 {
        let bytes = parts.iter().map(|part| part.len()).sum();
        self.bytes += bytes as u64;
        // The driver refuses to allocate nothing.
        if bytes == 0 || self.failure.is_some() {
            return 0;
        }
        // SAFETY: `copy` fills it before any kernel runs.
        match unsafe { self.stream.alloc(bytes) } {
            Ok(array) => self.arrays.push_mut((parts, array)).1.device_ptr(self.stream).0,
            Err(cause) => {
                self.failure = Some(cause);
                0
            }
        }
    }

    fn copy(&mut self) -> DriverResult<Duration> {
        self.failure.map_or(Ok(()), Err)?;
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

fn padded<T: Pod>(elements: &[T]) -> Cow<'_, [u8]> {
    let (size, stride) = (size_of::<T>(), gpu_stride::<T>());
    if size == stride {
        return Cow::Borrowed(bytemuck::cast_slice(elements));
    }
    let mut bytes = vec![0; elements.len() * stride];
    for (place, element) in bytes.chunks_exact_mut(stride).zip(elements) {
        place[..size].copy_from_slice(bytemuck::bytes_of(element));
    }
    Cow::Owned(bytes)
}
