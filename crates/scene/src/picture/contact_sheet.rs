//! Many small pictures in one, each with its name.

use std::path::Path;

use glam::Vec3;

use super::color::{Quantizer, Transfer, srgb_levels};
use super::{Format, Picture, Pixels, Rgba, font, holds_floats, over_white, write};
use crate::error::{Error, Result};

/// Of a thumbnail. Many of them are smaller, so that the sheet stays about this wide.
const LARGEST_SIDE: usize = 256;
const SMALLEST_SIDE: usize = 48;
const WIDEST: usize = 8192;
const GAP: usize = 4;
const PAPER: [u8; 3] = [32; 3];
const INK: [u8; 3] = [224; 3];

/// A grid of thumbnails, filled row by row.
pub struct ContactSheet {
    columns: usize,
    side: usize,
    thumbnails: Vec<Thumbnail>,
}

struct Thumbnail {
    size: [usize; 2],
    pixels: Vec<[u8; 3]>,
    label: String,
}

impl ContactSheet {
    /// The most pictures that one shows.
    pub const MOST: usize = 16_384;

    /// For about `count` pictures. Each run of `group` of them stays in one row.
    pub fn new(count: usize, group: usize) -> Self {
        let square = (count.clamp(1, Self::MOST) as f64).sqrt().ceil() as usize;
        let columns = square.next_multiple_of(group.max(1)).min(count.max(1));
        Self { columns, side: (WIDEST / columns).clamp(SMALLEST_SIDE, LARGEST_SIDE), thumbnails: Vec::new() }
    }

    /// Fails unless `path` names an 8-bit format.
    pub fn check(path: &Path) -> Result<()> {
        let refusal = || format!("{}: a contact sheet must end in .png, .jpg, .webp or .ppm", path.display());
        if Format::of(path).is_ok() && !holds_floats(path) { Ok(()) } else { Err(Error::usage(refusal())) }
    }

    /// Any alpha is laid over white. Past [`Self::MOST`] it does nothing.
    pub fn add(&mut self, picture: &Rgba, label: &str) {
        let whole = picture.size.map(|side| side as usize);
        if self.thumbnails.len() == Self::MOST || picture.pixels.len() < (whole[0] * whole[1]).max(1) {
            return;
        }
        let longest = whole[0].max(whole[1]).max(self.side);
        let size = whole.map(|side| (side * self.side).div_ceil(longest));
        let (linear, quantizer) = (srgb_levels(), Quantizer::new(Transfer::Srgb));
        let span =
            |axis: usize, at: usize| at * whole[axis] / size[axis]..(at + 1) * whole[axis] / size[axis];
        let mean = |at: usize| {
            let (columns, rows) = (span(0, at % size[0]), span(1, at / size[0]));
            let count = (columns.len() * rows.len()) as f32;
            let light = |&[r, g, b, alpha]: &[u8; 4]| {
                Vec3::from(
                    [r, g, b].map(|level| linear[usize::from(over_white(level, f32::from(alpha) / 255.0))]),
                )
            };
            let sum: Vec3 =
                rows.flat_map(|y| &picture.pixels[y * whole[0]..][columns.clone()]).map(light).sum();
            (sum / count).to_array().map(|value| quantizer.level(value))
        };
        self.thumbnails.push(Thumbnail {
            size,
            pixels: (0..size[0] * size[1]).map(mean).collect(),
            label: label.into(),
        });
    }

    /// Whether nothing was added.
    pub fn is_empty(&self) -> bool {
        self.thumbnails.is_empty()
    }

    /// In the format that `path` names.
    pub fn write(&self, path: &Path) -> Result<()> {
        Self::check(path)?;
        let [width, height] =
            [0, 1].map(|axis| self.thumbnails.iter().map(|own| own.size[axis]).fold(1, usize::max));
        let scale = if width >= 192 { 2 } else { 1 };
        let cell = [width + GAP, height + GAP + (font::HEIGHT + 2) * scale];
        let rows = self.thumbnails.len().div_ceil(self.columns);
        let size = [self.columns * cell[0] + GAP, rows * cell[1] + GAP];
        let mut sheet = vec![PAPER; size[0] * size[1]];
        for (index, Thumbnail { size: own, pixels, label }) in self.thumbnails.iter().enumerate() {
            let corner =
                (index / self.columns * cell[1] + GAP) * size[0] + index % self.columns * cell[0] + GAP;
            for (y, row) in pixels.chunks(own[0]).enumerate() {
                sheet[corner + y * size[0] + (width - own[0]) / 2..][..own[0]].copy_from_slice(row);
            }
            // Names differ most at their ends.
            let shown = label.chars().skip(label.chars().count().saturating_sub(width / scale / font::WIDTH));
            for [x, y] in font::dots(shown) {
                for row in y * scale..(y + 1) * scale {
                    sheet[corner + (height + 2 * scale + row) * size[0] + x * scale..][..scale].fill(INK);
                }
            }
        }
        write(
            path,
            &Picture { size: size.map(|side| side as u32), pixels: Pixels::Levels(sheet.into_flattened()) },
        )
    }
}
