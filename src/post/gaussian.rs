//! A separable Gaussian blur whose two passes are fused.
//!
//! The vertical pass writes to a line buffer, and the horizontal pass reads it while it is still in cache,
//! so the picture is read once and written once. Both passes treat a row as a run of floats, whatever the
//! channels. A few rows go through the vertical pass together, so that each load serves all of them.

use rayon::prelude::*;

use super::image::Image;
use super::lanes::in_lanes;
use crate::simd::{Float, Lanes, MAX_WIDTH, Simd, WithLanes};

/// The vertical pass keeps sums for this many rows and vectors: twelve of AVX2's sixteen registers.
const ROWS: usize = 4;
const VECTORS_DOWN: usize = 3;
/// The sums of the horizontal pass, enough to hide the latency of a multiply-add.
const VECTORS_ACROSS: usize = 8;
const BAND_HEIGHT: usize = 4 * ROWS;

/// What lies beyond the border.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edges {
    /// The border pixel.
    Repeat,
    /// The picture, reflected. This keeps the sum of its pixels.
    Mirror,
}

impl Edges {
    /// The pixel that stands at `position`, on an axis of `len` pixels.
    #[inline(always)]
    fn pixel(self, position: isize, len: usize) -> usize {
        match self {
            Self::Repeat => position.clamp(0, len as isize - 1) as usize,
            Self::Mirror => {
                let phase = position.rem_euclid(2 * len as isize) as usize;
                phase.min(2 * len - 1 - phase)
            }
        }
    }
}

/// A kernel that reaches three standard deviations.
pub struct Gaussian {
    edges: Edges,
    across: Vec<f32>,
    /// For each source row of a group of rows, its weight in each of them.
    down: Vec<[f32; ROWS]>,
}

impl Gaussian {
    /// For pictures of `size`. `sigma` is in pixels, and positive.
    pub fn new(sigma: f32, edges: Edges, size: [usize; 2]) -> Self {
        let [across, down] = size.map(|len| weights(sigma.into(), edges, len));
        let weight = |source: usize, row| source.checked_sub(row).and_then(|tap| down.get(tap)).copied();
        let down = (0..down.len() + ROWS - 1)
            .map(|source| std::array::from_fn(|row| weight(source, row).unwrap_or(0.0)))
            .collect();
        Self { edges, across, down }
    }

    /// Fills `out`, which is as long as `image`. Runs on the current pool.
    pub fn blur(&self, simd: Simd, image: Image, out: &mut [f32]) {
        let margin = self.across.len() / 2 * image.channels;
        // The passes work in whole blocks, which may overhang a row.
        let line_len = image.row_len() + 2 * margin + VECTORS_ACROSS * MAX_WIDTH;
        let scratch = || std::array::from_fn(|_| vec![0.0; line_len + MAX_WIDTH]);
        out.par_chunks_mut(BAND_HEIGHT * image.row_len()).enumerate().for_each_init(
            scratch,
            |buffers: &mut [Vec<f32>; ROWS], (band, out)| {
                let lines = buffers.each_mut().map(|buffer| {
                    // So that the vertical pass stores whole cache lines.
                    let skip = buffer[margin..].as_ptr().align_offset(4 * MAX_WIDTH) % MAX_WIDTH;
                    &mut buffer[skip..]
                });
                in_lanes(simd, Band { kernel: self, image, first_row: band * BAND_HEIGHT, lines, out });
            },
        );
    }
}

/// They sum to 1. Taps that can only ever see the border pixel are merged, which bounds the work.
fn weights(sigma: f64, edges: Edges, len: usize) -> Vec<f32> {
    let reach = (3.0 * sigma).ceil() as isize;
    let radius = if edges == Edges::Repeat { reach.min(len as isize - 1) } else { reach };
    let mut weights = vec![0.0; 2 * radius as usize + 1];
    for tap in -reach..=reach {
        weights[(tap.clamp(-radius, radius) + radius) as usize] +=
            (-0.5 * (tap as f64 / sigma).powi(2)).exp();
    }
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| (weight / total) as f32).collect()
}

struct Band<'a> {
    kernel: &'a Gaussian,
    image: Image<'a>,
    first_row: usize,
    lines: [&'a mut [f32]; ROWS],
    out: &'a mut [f32],
}

impl WithLanes for Band<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self { kernel, image, first_row, mut lines, out } = self;
        let ([width, height], channels, len) = (image.size, image.channels, image.row_len());
        let (radius, above) = (kernel.across.len() / 2, (kernel.down.len() - ROWS) / 2);
        let mut sources = Vec::with_capacity(kernel.down.len());
        for (group, out) in out.chunks_mut(ROWS * len).enumerate() {
            let top = (first_row + group * ROWS) as isize - above as isize;
            sources.clear();
            sources.extend(
                (top..).zip(&kernel.down).map(|(y, &row)| (image.row(kernel.edges.pixel(y, height)), row)),
            );
            vertical_pass(lanes, &sources, &mut lines, radius * channels);
            for (line, out) in lines.iter_mut().zip(out.chunks_mut(len)) {
                for x in (0..radius).chain(radius + width..2 * radius + width) {
                    let from = radius + kernel.edges.pixel(x as isize - radius as isize, width);
                    line.copy_within(from * channels..(from + 1) * channels, x * channels);
                }
                horizontal_pass(lanes, &kernel.across, channels, line, out);
            }
        }
    }
}

/// Writes the weighted sums of `sources` to each line, from `margin` on.
#[inline(always)]
fn vertical_pass<L: Lanes>(
    lanes: L,
    sources: &[(&[f32], [f32; ROWS])],
    lines: &mut [&mut [f32]; ROWS],
    margin: usize,
) {
    let (len, block) = (sources[0].0.len(), VECTORS_DOWN * L::WIDTH);
    for at in (0..len).step_by(block) {
        let mut sums = [[Float::splat(lanes, 0.0); VECTORS_DOWN]; ROWS];
        if at + block <= len {
            for (source, weights) in sources {
                add_to_rows(lanes, &mut sums, &source[at..at + block], weights);
            }
        } else {
            let mut padded = [0.0; VECTORS_DOWN * MAX_WIDTH];
            for (source, weights) in sources {
                padded[..len - at].copy_from_slice(&source[at..]);
                add_to_rows(lanes, &mut sums, &padded, weights);
            }
        }
        for (line, sums) in lines.iter_mut().zip(sums) {
            store(sums, &mut line[margin + at..]);
        }
    }
}

#[inline(always)]
fn add_to_rows<L: Lanes>(
    lanes: L,
    sums: &mut [[Float<L>; VECTORS_DOWN]; ROWS],
    values: &[f32],
    weights: &[f32; ROWS],
) {
    for (sums, &weight) in sums.iter_mut().zip(weights) {
        add(lanes, sums, values, weight);
    }
}

/// `line` has the margins that the taps need, which are `step` floats apart.
#[inline(always)]
fn horizontal_pass<L: Lanes>(lanes: L, weights: &[f32], step: usize, line: &[f32], out: &mut [f32]) {
    let block = VECTORS_ACROSS * L::WIDTH;
    for (index, out) in out.chunks_mut(block).enumerate() {
        let mut sums = [Float::splat(lanes, 0.0); VECTORS_ACROSS];
        let mut rest = &line[index * block..];
        for &weight in weights {
            add(lanes, &mut sums, rest, weight);
            rest = &rest[step..];
        }
        if out.len() == block {
            store(sums, out);
        } else {
            let mut padded = [0.0; VECTORS_ACROSS * MAX_WIDTH];
            store(sums, &mut padded);
            out.copy_from_slice(&padded[..out.len()]);
        }
    }
}

#[inline(always)]
fn add<L: Lanes, const N: usize>(lanes: L, sums: &mut [Float<L>; N], values: &[f32], weight: f32) {
    for (sum, values) in sums.iter_mut().zip(values[..N * L::WIDTH].chunks_exact(L::WIDTH)) {
        *sum = Float::load(lanes, values).mul_add(weight, *sum);
    }
}

#[inline(always)]
fn store<L: Lanes, const N: usize>(sums: [Float<L>; N], out: &mut [f32]) {
    for (sum, out) in sums.iter().zip(out[..N * L::WIDTH].chunks_exact_mut(L::WIDTH)) {
        sum.store(out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The two-dimensional sum, term by term.
    fn direct(image: Image, sigma: f64, edges: Edges) -> Vec<f64> {
        let beyond = |mut at: i64, len: usize| {
            let len = len as i64;
            while edges == Edges::Mirror && !(0..len).contains(&at) {
                at = if at < 0 { -1 - at } else { 2 * len - 1 - at };
            }
            at.clamp(0, len - 1) as usize
        };
        let reach = (3.0 * sigma).ceil() as i64;
        let taps: Vec<_> =
            (-reach..=reach).map(|d| (d, (-(d * d) as f64 / (2.0 * sigma * sigma)).exp())).collect();
        let total = taps.iter().map(|tap| tap.1).sum::<f64>().powi(2);
        let ([width, height], channels) = (image.size, image.channels);
        let value = |index: usize| {
            let (x, y) = ((index / channels % width) as i64, (index / channels / width) as i64);
            let across = |row: &[f32]| -> f64 {
                let at = |dx| f64::from(row[beyond(x + dx, width) * channels + index % channels]);
                taps.iter().map(|&(dx, weight)| weight * at(dx)).sum()
            };
            taps.iter().map(|&(dy, weight)| weight * across(image.row(beyond(y + dy, height)))).sum::<f64>()
        };
        (0..image.values.len()).into_par_iter().map(|index| value(index) / total).collect()
    }

    fn check(random: &mut fastrand::Rng, size: [usize; 2], channels: usize, sigma: f32, edges: Edges) {
        let values: Vec<f32> = (0..size[0] * size[1] * channels).map(|_| random.f32()).collect();
        let image = Image { size, channels, values: &values };
        let expected = direct(image, sigma.into(), edges);
        for simd in Simd::available() {
            let mut out = vec![f32::NAN; values.len()];
            Gaussian::new(sigma, edges, size).blur(simd, image, &mut out);
            let is_close =
                out.iter().zip(&expected).all(|(&ours, exact)| (f64::from(ours) - exact).abs() < 1e-5);
            assert!(is_close, "{size:?} x {channels}, sigma {sigma}, {edges:?}, {simd}");
        }
    }

    #[test]
    fn every_width_and_height_matches_the_direct_convolution() {
        let random = &mut fastrand::Rng::with_seed(1);
        for width in 1..=90 {
            for (channels, edges) in [(3, Edges::Repeat), (4, Edges::Repeat), (3, Edges::Mirror)] {
                let sigma = [1e-3, 0.3, 1.0, 1.7, 2.5][random.usize(..5)];
                check(random, [width, 1 + width * 7 % 37], channels, sigma, edges);
            }
        }
    }

    #[test]
    fn kernels_wider_than_the_picture_match_it_too() {
        let random = &mut fastrand::Rng::with_seed(2);
        for (size, sigma) in
            [([1, 1], 5.0), ([2, 40], 5.0), ([50, 3], 8.0), ([13, 11], 20.0), ([3, 2], 150.0)]
        {
            check(random, size, 3, sigma, Edges::Repeat);
            check(random, size, 4, sigma.min(8.0), Edges::Mirror);
        }
    }
}
