//! Takes the noise out of a film, with the built-in filter or with Open Image Denoise.

mod builtin;
mod means;
mod noisy;
pub mod oidn;
mod regression;
mod risk;
mod tile;

use louver_kernel::simd::Simd;
use louver_scene::error::{Error, ErrorKind, Result, Warnings};
use louver_scene::film::{Aov, Film};
use louver_scene::scene::{Denoiser, Display};
use rayon::prelude::*;

use self::noisy::Noisy;
pub use self::risk::better_denoiser;

/// Finds a missing library out before any tracing. `Auto` stays only if there are two denoisers to pick from.
pub fn choose(display: &mut Display, warnings: &mut Warnings) -> Result<()> {
    display.denoiser = display.denoiser.map(|wanted| available(wanted, warnings)).transpose()?;
    Ok(())
}

fn available(wanted: Denoiser, warnings: &mut Warnings) -> Result<Denoiser> {
    if wanted == Denoiser::Builtin {
        return Ok(wanted);
    }
    let Err(cause) = oidn::check() else { return Ok(wanted) };
    let problem = format!("cannot use Open Image Denoise: {cause}");
    if wanted == Denoiser::Oidn {
        return Err(Error::new(ErrorKind::Device, problem));
    }
    if oidn::named_file().is_some() {
        warnings.add(format_args!("{problem}; the built-in denoiser is used"));
    }
    Ok(Denoiser::Builtin)
}

/// Which denoiser ran.
pub struct Denoised {
    pub by: Denoiser,
    /// Why Open Image Denoise gave up. A render is not thrown away for that.
    pub failure: Option<String>,
}

/// Fills `out` with the film's colour, and its alpha if it has one. `wanted` is what [`choose`] gave.
pub fn denoise(film: &Film, samples: u32, wanted: Denoiser, simd: Simd, out: &mut [f32]) -> Result<Denoised> {
    let by = if wanted == Denoiser::Auto { better_denoiser(film, samples, simd)? } else { wanted };
    let mut denoised = Denoised { by, failure: None };
    let mut run = |noisy: &Noisy, out: &mut [f32], channels| {
        if denoised.by != Denoiser::Builtin {
            let Err(cause) = oidn::denoise(noisy, out, channels) else { return Ok(()) };
            denoised = Denoised { by: Denoiser::Builtin, failure: Some(cause) };
        }
        builtin::denoise(simd, noisy, out, channels)
    };
    let noisy = &Noisy::new(film, samples);
    if !film.aovs.has(Aov::Alpha) {
        return run(noisy, out, 3).map(|()| denoised);
    }
    run(noisy, out, 4)?;

    // A silhouette's alpha has next to no noise. That of the shadow catcher, which has no normal, has much.
    let alpha = |pixel| noisy.get(Aov::Alpha, pixel).map_or(1.0, |[alpha]| alpha);
    let is_bare = |pixel| noisy.get(Aov::Normal, pixel) == Some([0.0; 3]);
    let pixels = out.as_chunks_mut::<4>().0;
    let mut shadows = Vec::new();
    if (0..pixels.len()).into_par_iter().any(|pixel| is_bare(pixel) && alpha(pixel) > 0.0) {
        shadows.resize(3 * pixels.len(), 0.0);
        run(&Noisy::new(&alpha_as_color(noisy)?, samples), &mut shadows, 3)?;
    }
    pixels.par_iter_mut().enumerate().with_min_len(1 << 12).for_each(|(pixel, out)| {
        let shadow = shadows.get(3 * pixel + 1).filter(|_| is_bare(pixel));
        out[3] = shadow.map_or(alpha(pixel), |shadow| shadow.clamp(0.0, 1.0));
        if is_bare(pixel) || alpha(pixel) == 0.0 {
            out[..3].copy_from_slice(&noisy.get(Aov::Color, pixel).unwrap_or([0.0; 3]));
        }
    });
    Ok(denoised)
}

/// The moment is that of samples that are each 0 or 1.
fn alpha_as_color(noisy: &Noisy) -> Result<Film> {
    let mut film = Film::new(noisy.film.size, noisy.film.aovs)?;
    film.values.copy_from_slice(&noisy.film.values);
    film.values.par_chunks_mut(film.aovs.width()).enumerate().for_each(|(pixel, values)| {
        let [alpha] = noisy.get(Aov::Alpha, pixel).unwrap_or([1.0]);
        values[..3].fill(alpha);
        noisy.offset(Aov::Moment).into_iter().for_each(|moment| values[moment] = alpha);
    });
    Ok(film)
}
