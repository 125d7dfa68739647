//! A separable Gaussian blur whose two passes are fused.
//!
//! The vertical pass writes to a line buffer, and the horizontal pass reads it while it is still in cache,
//! so the picture is read once and written once. Both passes treat a row as a run of floats, whatever the
//! channels. A few rows go through the vertical pass together, so that each load serves all of them.

use louver_kernel::simd::{Float, Lanes, MAX_WIDTH, Simd, WithLanes, prefetch};
use rayon::prelude::*;

use super::image::Image;
use super::lanes::in_lanes;

/// The vertical pass keeps sums for this many rows and vectors: twelve of AVX2's sixteen registers.
pub const ROWS: usize = 6;
const VECTORS_DOWN: usize = 2;
/// The sums of the horizontal pass, enough to hide the latency of a multiply-add.
const VECTORS_ACROSS: usize = 8;
/// The most taps that share a load in the horizontal pass.
const SHARING_TAPS: usize = 4;
/// How far the vertical pass asks for memory ahead, in floats.
const AHEAD: usize = 64;
const MOST_CHANNELS: usize = 4;
const BAND_HEIGHT: usize = 2 * ROWS;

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

    /// The floats of a line buffer before the row starts, and in all: the passes work in blocks that overhang.
    pub fn line_layout(&self, image: Image) -> (usize, usize) {
        let margin = self.across.len() / 2 * image.channels;
        (margin, image.row_len() + 2 * margin + (VECTORS_ACROSS + SHARING_TAPS) * MAX_WIDTH * image.channels)
    }

    /// Fills `out`, which is as long as `image`. Runs on the current pool.
    pub fn blur(&self, simd: Simd, image: Image, out: &mut [f32]) {
        let (margin, line_len) = self.line_layout(image);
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
        let (len, (margin, _)) = (image.row_len(), kernel.line_layout(image));
        for (group, out) in out.chunks_mut(ROWS * len).enumerate() {
            kernel.vertical_pass(lanes, image, first_row + group * ROWS, &mut lines, margin);
            for (line, out) in lines.iter_mut().zip(out.chunks_mut(len)) {
                kernel.horizontal_pass(lanes, image.channels, line, out);
            }
        }
    }
}

impl Gaussian {
    /// Blurs the rows from `first_row` on down their columns, each into its line from `margin` on. A line needs
    /// room for two vectors more.
    #[inline(always)]
    pub fn vertical_pass<L: Lanes>(
        &self,
        lanes: L,
        image: Image,
        first_row: usize,
        lines: &mut [&mut [f32]; ROWS],
        margin: usize,
    ) {
        let top = first_row as isize - (self.down.len() - ROWS) as isize / 2;
        let source = |y| image.row(self.edges.pixel(y, image.size[1]));
        let sources: Vec<_> = (top..).map(source).take(self.down.len()).collect();
        let (len, block) = (image.row_len(), VECTORS_DOWN * L::WIDTH);
        for at in (0..len).step_by(block) {
            let mut sums = [[Float::splat(lanes, 0.0); VECTORS_DOWN]; ROWS];
            if at + block <= len {
                for (source, weights) in sources.iter().zip(&self.down) {
                    // The processor cannot follow so many streams by itself.
                    prefetch(source.as_ptr().wrapping_add(at + AHEAD).cast());
                    add_to_rows(lanes, &mut sums, &source[at..at + block], weights);
                }
            } else {
                let mut padded = [0.0; VECTORS_DOWN * MAX_WIDTH];
                for (source, weights) in sources.iter().zip(&self.down) {
                    padded[..len - at].copy_from_slice(&source[at..]);
                    add_to_rows(lanes, &mut sums, &padded, weights);
                }
            }
            for (line, sums) in lines.iter_mut().zip(sums) {
                for (index, sum) in sums.iter().enumerate() {
                    sum.store(&mut line[margin + at + index * L::WIDTH..]);
                }
            }
        }
    }

    /// Fills the margins of `line`, and blurs it into `out`, a row of pixels of 1, 3 or 4 `channels`.
    #[inline(always)]
    pub fn horizontal_pass<L: Lanes>(&self, lanes: L, channels: usize, line: &mut [f32], out: &mut [f32]) {
        let (radius, width) = (self.across.len() / 2, out.len() / channels);
        for x in (0..radius).chain(radius + width..2 * radius + width) {
            let from = radius + self.edges.pixel(x as isize - radius as isize, width);
            line.copy_within(from * channels..(from + 1) * channels, x * channels);
        }
        match channels {
            1 => convolve::<L, 1>(lanes, &self.across, line, out),
            3 => convolve::<L, 3>(lanes, &self.across, line, out),
            _ => convolve::<L, MOST_CHANNELS>(lanes, &self.across, line, out),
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
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = Float::load(lanes, &values[index * L::WIDTH..]).mul_add(weight, *sum);
        }
    }
}

/// Most loads here straddle vectors, and would set the pace. But sums that lie `L::WIDTH` pixels apart need the
/// same values for taps that lie as far apart, so those are worked together.
#[inline(always)]
fn convolve<L: Lanes, const CHANNELS: usize>(lanes: L, weights: &[f32], line: &[f32], out: &mut [f32]) {
    let (stride, mut padded) = (CHANNELS * L::WIDTH, [0.0; MOST_CHANNELS * VECTORS_ACROSS * MAX_WIDTH]);
    let block = VECTORS_ACROSS * stride;
    for (start, out) in (0..).step_by(block).zip(out.chunks_mut(block)) {
        let is_whole = out.len() == block;
        let target = if is_whole { &mut *out } else { &mut padded[..block] };
        for offset in (0..stride).step_by(L::WIDTH) {
            let mut sums = [Float::splat(lanes, 0.0); VECTORS_ACROSS];
            for (group, weights) in weights.chunks(SHARING_TAPS * L::WIDTH).enumerate() {
                let line = &line[start + offset + group * SHARING_TAPS * stride..];
                match weights.len().div_ceil(L::WIDTH) {
                    1 => add_taps::<L, CHANNELS, 1>(lanes, &mut sums, weights, line),
                    2 => add_taps::<L, CHANNELS, 2>(lanes, &mut sums, weights, line),
                    _ => add_taps::<L, CHANNELS, SHARING_TAPS>(lanes, &mut sums, weights, line),
                }
            }
            for (index, sum) in sums.iter().enumerate() {
                sum.store(&mut target[offset + index * stride..]);
            }
        }
        if !is_whole {
            out.copy_from_slice(&padded[..out.len()]);
        }
    }
}

/// For up to `SHARING * L::WIDTH` weights.
#[inline(always)]
fn add_taps<L: Lanes, const CHANNELS: usize, const SHARING: usize>(
    lanes: L,
    sums: &mut [Float<L>; VECTORS_ACROSS],
    weights: &[f32],
    line: &[f32],
) {
    let stride = CHANNELS * L::WIDTH;
    for first in 0..weights.len().min(L::WIDTH) {
        let line = &line[first * CHANNELS..][..(VECTORS_ACROSS + SHARING - 1) * stride];
        let shared: [f32; SHARING] =
            std::array::from_fn(|tap| weights.get(first + tap * L::WIDTH).copied().unwrap_or(0.0));
        for (index, sum) in sums.iter_mut().enumerate() {
            for (tap, &weight) in shared.iter().enumerate() {
                *sum = Float::load(lanes, &line[(index + tap) * stride..]).mul_add(weight, *sum);
            }
        }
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
        for width in (1..=70).chain(125..=131) {
            for (channels, edges) in [(3, Edges::Repeat), (4, Edges::Repeat), (1, Edges::Mirror)] {
                let sigma = [1e-3, 0.3, 1.0, 1.7, 2.5, 3.5][random.usize(..6)];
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
