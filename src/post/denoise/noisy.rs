//! A film as the denoisers read it.

use crate::film::{Film, Layer};

pub struct Noisy<'a> {
    pub film: &'a Film,
    pub size: [usize; 2],
    /// In each pixel.
    pub samples: u32,
    step: usize,
    offsets: [Option<usize>; Layer::ALL.len()],
}

impl<'a> Noisy<'a> {
    pub fn new(film: &'a Film, samples: u32) -> Self {
        let mut offsets = [None; Layer::ALL.len()];
        film.layers.iter().for_each(|(layer, first)| offsets[layer as usize] = Some(first));
        Self { film, size: film.size.map(|len| len as usize), samples, step: film.layers.width(), offsets }
    }

    /// Of the layer's first float in a pixel.
    #[inline(always)]
    pub fn offset(&self, layer: Layer) -> Option<usize> {
        self.offsets[layer as usize]
    }

    /// `N` is the layer's width.
    #[inline(always)]
    pub fn get<const N: usize>(&self, layer: Layer, pixel: usize) -> Option<[f32; N]> {
        self.film.values[pixel * self.step + self.offset(layer)?..].first_chunk().copied()
    }
}
