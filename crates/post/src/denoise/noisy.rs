//! A film as the denoisers read it.

use louver_scene::film::{Aov, Film};

pub struct Noisy<'a> {
    pub film: &'a Film,
    pub size: [usize; 2],
    /// In each pixel, unless the film counts them.
    pub samples: u32,
    step: usize,
    offsets: [Option<usize>; Aov::ALL.len()],
}

impl<'a> Noisy<'a> {
    pub fn new(film: &'a Film, samples: u32) -> Self {
        let mut offsets = [None; Aov::ALL.len()];
        // Guides come later in a pixel, and so replace the AOVs of the first hit.
        film.aovs.iter().for_each(|(aov, first)| offsets[aov.at_first_hit() as usize] = Some(first));
        Self { film, size: film.size.map(|len| len as usize), samples, step: film.aovs.width(), offsets }
    }

    /// Of the AOV's first float in a pixel.
    #[inline(always)]
    pub fn offset(&self, aov: Aov) -> Option<usize> {
        self.offsets[aov as usize]
    }

    #[inline(always)]
    pub fn samples_in(&self, pixel: usize) -> f32 {
        self.get(Aov::Samples, pixel).map_or(self.samples as f32, |[samples]| samples)
    }

    /// `N` is the AOV's width.
    #[inline(always)]
    pub fn get<const N: usize>(&self, aov: Aov, pixel: usize) -> Option<[f32; N]> {
        self.film.values[pixel * self.step + self.offset(aov)?..].first_chunk().copied()
    }
}
