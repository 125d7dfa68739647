//! Renders on a GPU, and turns the sums that it delivers into means.

use rayon::prelude::*;

use super::{RenderStats, Renderer, World};
use crate::device::{Watch, cuda};
use crate::error::Result;
use crate::kernel::Launch;
use crate::scene::{Camera, Settings};

/// The floats that a thread takes at a time.
const GRAIN: usize = 1 << 15;

impl Renderer {
    /// Nothing if the render is left to the CPU.
    pub(super) fn render_on_gpu(
        &self,
        world: &World,
        camera: &Camera,
        settings: &Settings,
        pixels: &mut [f32],
        watch: Watch,
    ) -> Option<Result<RenderStats>> {
        let cuda = self.cuda.as_ref()?;
        if let Err(reason) = cuda::check(&world.arrays, settings) {
            return (!cuda.is_optional).then_some(Err(reason));
        }
        Some(self.cpu.pool.install(|| {
            let launch = Launch::new(&world.arrays, camera, settings);
            let (kernel, spp) = (&cuda::WHITTED, launch.frame.spp as f32);
            let row_length = (launch.window.width * kernel.channels) as usize;
            let rendered = cuda.render(kernel, &launch, &world.copies, watch, &mut |band| {
                let means = pixels[band.first_row as usize * row_length..].par_iter_mut();
                means.zip(band.sums).with_min_len(GRAIN).for_each(|(mean, sum)| *mean = sum / spp);
            })?;
            let cuda::Rendered { rays, time, complete, band_height, stats } = rendered;
            let (cancelled, gpu) = (!complete, Some(stats));
            Ok(RenderStats { rays, time, cancelled, bands: Vec::new(), band_height, gpu })
        }))
    }
}
