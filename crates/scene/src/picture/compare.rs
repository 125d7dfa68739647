//! Measures how far apart two pictures are.

use super::color::{Quantizer, Transfer};
use super::{Picture, Pixels};

/// The absolute difference of every channel of every pixel, in levels of 1/255.
pub struct Difference(Vec<[f32; 3]>);

impl Difference {
    /// The pictures must have the same size. Beside an 8-bit picture, a linear one is encoded as sRGB.
    pub fn new(a: &Picture, b: &Picture) -> Self {
        let apart = |a: f32, b: f32| if a == b { 0.0 } else { (a - b).abs() };
        let levels: Vec<f32> = match (&a.pixels, &b.pixels) {
            (Pixels::Linear(a), Pixels::Linear(b)) => {
                a.iter().zip(b).map(|(&a, &b)| 255.0 * apart(a, b)).collect()
            }
            (Pixels::Levels(a), Pixels::Levels(b)) => {
                a.iter().zip(b).map(|(a, &b)| a.abs_diff(b).into()).collect()
            }
            (Pixels::Levels(a), Pixels::Linear(b)) | (Pixels::Linear(b), Pixels::Levels(a)) => {
                let srgb = Quantizer::new(Transfer::Srgb);
                let apart = |a: &u8, b: f32| if b.is_nan() { b } else { a.abs_diff(srgb.level(b)).into() };
                a.iter().zip(b).map(|(a, &b)| apart(a, b)).collect()
            }
        };
        // A NaN is as wrong as a pixel can be.
        let worst_if_nan = |level: f32| if level.is_nan() { f32::INFINITY } else { level };
        Self(levels.as_chunks().0.iter().map(|pixel| pixel.map(worst_if_nan)).collect())
    }

    /// In either picture.
    pub fn pixel_count(&self) -> usize {
        self.0.len()
    }

    /// Those whose channels all differ by at most `tolerance`.
    pub fn pixels_within(&self, tolerance: f32) -> usize {
        self.0.iter().filter(|pixel| pixel.iter().all(|&level| level <= tolerance)).count()
    }

    /// In any channel.
    pub fn largest(&self) -> f32 {
        self.0.as_flattened().iter().copied().fold(0.0, f32::max)
    }

    /// In decibels; infinite for equal pictures.
    pub fn psnr(&self) -> f64 {
        let levels = self.0.as_flattened();
        let mean_square =
            levels.iter().map(|&level| f64::from(level).powi(2)).sum::<f64>() / levels.len() as f64;
        10.0 * (255.0 * 255.0 / mean_square).log10()
    }

    /// The difference itself, on the scale of the pictures.
    pub fn linear_pixels(&self) -> Pixels {
        Pixels::Linear(self.0.as_flattened().iter().map(|level| level / 255.0).collect())
    }

    /// Black where equal, grey within `tolerance`, and red to yellow as the difference grows beyond it.
    pub fn marked_pixels(&self, tolerance: f32) -> Pixels {
        let mark = |pixel: &[f32; 3]| match pixel.iter().copied().fold(0.0, f32::max) {
            0.0 => [0; 3],
            level if level <= tolerance => [48; 3],
            level => [255, (level.log2() * 32.0) as u8, 0],
        };
        Pixels::Levels(self.0.iter().flat_map(mark).collect())
    }
}
