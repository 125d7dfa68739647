//! GIF. All frames share one palette and an ordered dither, so nothing flickers that stands still.

use std::io::{self, Write};

use color_quant::NeuQuant;
use rayon::prelude::*;

use super::Spool;
use crate::picture::over_white;

/// The palette's last two entries are these.
const BACKGROUND: u8 = 254;
const TRANSPARENT: u8 = 255;
/// The palette is learned from about this many pixels, of up to so many frames.
const SAMPLED_PIXELS: usize = 1 << 18;
const SAMPLED_FRAMES: u32 = 16;
/// Bayer's (1973) matrix, in levels.
const DITHER: [[i8; 4]; 4] = [[-2, 0, -1, 1], [1, -1, 2, 0], [-1, 1, -2, 0], [2, 0, 1, -1]];

/// A GIF's alpha is all or nothing.
fn flattened([r, g, b, alpha]: [u8; 4]) -> Option<[u8; 3]> {
    (alpha >= 128).then(|| [r, g, b].map(|level| over_white(level, f32::from(alpha) / 255.0)))
}

pub(super) fn write(out: &mut dyn Write, mut spool: Spool, fps: f64) -> io::Result<()> {
    // A plain background must stay exact, and need not use the palette up.
    let background = flattened(spool.frame(0)?[0]);
    let (mut samples, step) = (Vec::new(), spool.frames.div_ceil(SAMPLED_FRAMES));
    for index in (0..spool.frames).step_by(step as usize) {
        let colors: Vec<_> = spool
            .frame(index)?
            .into_iter()
            .filter_map(flattened)
            .filter(|&own| Some(own) != background)
            .collect();
        let spacing = (colors.len() * spool.frames.div_ceil(step) as usize / SAMPLED_PIXELS) | 1;
        samples.extend(colors.into_iter().step_by(spacing).map(|[r, g, b]| [r, g, b, 255]));
    }
    // The network needs many steps to settle, however small the picture.
    let samples: Vec<_> =
        samples.iter().copied().cycle().take(samples.len().max(SAMPLED_PIXELS / 4)).collect();
    let quantizer =
        NeuQuant::new(1, BACKGROUND.into(), samples.first().map_or(&[255; 4], |_| samples.as_flattened()));
    let palette = [quantizer.color_map_rgb(), background.unwrap_or_default().into(), vec![255; 3]].concat();

    let [width, height] = spool.size.map(|side| side as u16);
    let mut encoder = gif::Encoder::new(out, width, height, &palette).map_err(io::Error::other)?;
    encoder.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
    for index in 0..spool.frames {
        let entry = |(at, &pixel): (usize, &[u8; 4])| match flattened(pixel) {
            None => TRANSPARENT,
            color if color == background => BACKGROUND,
            Some(color) => {
                let dither = DITHER[at / usize::from(width) % 4][at % usize::from(width) % 4];
                let [r, g, b] = color.map(|level| level.saturating_add_signed(dither));
                quantizer.index_of(&[r, g, b, 255]) as u8
            }
        };
        let entries: Vec<_> =
            spool.frame(index)?.par_iter().enumerate().with_min_len(1 << 12).map(entry).collect();
        // Delays are hundredths of a second, and browsers slow those below two down.
        let start = |index: u32| (f64::from(index) * 100.0 / fps).round();
        let frame = gif::Frame {
            delay: (start(index + 1) - start(index)).max(2.0) as u16,
            dispose: gif::DisposalMethod::Background,
            ..gif::Frame::from_indexed_pixels(width, height, entries, Some(TRANSPARENT))
        };
        encoder.write_frame(&frame).map_err(io::Error::other)?;
    }
    encoder.into_inner().map(drop).map_err(io::Error::other)
}
