//! Intel Open Image Denoise: in this process or, where it cannot run there, in a helper.

pub mod helper;
mod library;

use std::sync::OnceLock;

use louver_scene::film::Aov;

use self::library::Device;
pub use self::library::named_file;
use super::noisy::Noisy;

/// Pixels of `step` floats. The `offsets` are those of the colour, and of any albedo and normal.
#[derive(Default)]
struct Images<'a> {
    values: &'a [f32],
    size: [usize; 2],
    step: usize,
    offsets: Vec<usize>,
}

fn check_here() -> Result<(), String> {
    static FIRST: OnceLock<(u32, Result<(), String>)> = OnceLock::new();
    match FIRST.get_or_init(|| (std::process::id(), Device::new(1).map(drop))) {
        (process, Ok(())) if *process != std::process::id() => {
            Err("a fork has left its threads behind".into())
        }
        (_, outcome) => outcome.clone(),
    }
}

/// Says why it cannot be used.
pub fn check() -> Result<(), String> {
    static IN_HELPER: OnceLock<Option<Result<(), String>>> = OnceLock::new();
    let in_helper = || helper::denoise(1, &Images::default(), &mut [], 3);
    check_here().or_else(|cause| IN_HELPER.get_or_init(in_helper).clone().unwrap_or(Err(cause)))
}

/// Fills the first three floats of each pixel of `out`, which has `channels`.
pub fn denoise(noisy: &Noisy, out: &mut [f32], channels: usize) -> Result<(), String> {
    // It takes normals only beside albedos.
    let offsets =
        [Aov::Color, Aov::Albedo, Aov::Normal].into_iter().map_while(|aov| noisy.offset(aov)).collect();
    let images =
        Images { values: &noisy.film.values, size: noisy.size, step: noisy.film.aovs.width(), offsets };
    let threads = rayon::current_num_threads();
    match check_here() {
        Ok(()) => Device::new(threads)?.denoise(&images, out, channels),
        Err(cause) => helper::denoise(threads, &images, out, channels).unwrap_or(Err(cause)),
    }
}
