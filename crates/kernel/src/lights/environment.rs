//! The environment: one colour, or a map by latitude and longitude.

use core::f32::consts::PI;

use super::{LightSample, share_below};
use crate::array::Array;
use crate::data::KernelData;
use crate::layout::texture;
use crate::math::NONE;
use crate::simd::{Float, Lanes, Mask, Uint, Vector, gather, gather_whole};
use crate::texture::Footprint;
use crate::{sampler, warp};

/// Along a row of cells. The one after the last is over the rows.
#[inline(always)]
fn cdf<'a>(data: &KernelData<'a>, row: u32) -> Array<'a, f32> {
    let [columns, rows] = data.environment.cells;
    data.environment_cdfs.slice(row * (columns + 1), if row == rows { rows } else { columns } + 1)
}

/// The cdf before `cell`, and its pmf.
#[inline(always)]
fn interval(cdf: Array<f32>, cell: u32) -> [f32; 2] {
    let [start, end] = cdf.run(cell as usize);
    [start, end - start]
}

#[inline(always)]
fn search(cdf: Array<f32>, u: f32) -> (u32, [f32; 2]) {
    let cell = cdf.slice(0, cdf.len() - 1).search(|&start| start <= u);
    (cell, interval(cdf, cell))
}

/// Over solid angle, in a cell of that `pmf`.
#[inline(always)]
fn pdf<L: Lanes>(data: &KernelData, pmf: Float<L>, sin_theta: Float<L>) -> Float<L> {
    let [columns, rows] = data.environment.cells;
    pmf * (columns as f32 * rows as f32 / (2.0 * PI * PI)) / sin_theta.max(1e-10)
}

/// The two texels around `unit`, which runs from 0 to 1 over `size` of them, and the weight of the second. Past the ends
/// they are `before_first` and `after_last`.
#[inline(always)]
fn neighbours<L: Lanes>(
    unit: Float<L>,
    size: u32,
    [before_first, after_last]: [u32; 2],
) -> ([Uint<L>; 2], Float<L>) {
    /// Adding it rounds to an integer, which the low bits then hold.
    const ROUNDER: f32 = (1 << 23) as f32;
    // The comparison also catches NaN.
    let position = unit.gt(0.0).select(unit.min(1.0), 0.0) * size as f32;
    let rounded = position + ROUNDER;
    let after = rounded.to_bits() - ROUNDER.to_bits();
    let before = (after.eq(0) | !after.signed_lt(size + 1)).select_uint(before_first, after - 1);
    (
        [before, after.signed_lt(size).select_uint(after, after_last)],
        (position - (rounded - ROUNDER) + 0.5).saturate(),
    )
}

/// `u` and `v` run from the top left. The map repeats along the first, and is clamped along the second.
#[inline(always)]
fn look_up<L: Lanes>(data: &KernelData, u: Float<L>, v: Float<L>, active: Mask<L>) -> Vector<L> {
    let image = data.image(data.environment.texture);
    let [width, height] = image.map.size;
    let ([left, right], across) = neighbours(u, width, [width - 1, 0]);
    let ([above, below], down) = neighbours(v, height, [0, height - 1]);
    let (above, below) = (above * width, below * width);
    let (a, b, c, d) = (
        (above + left).to_array(),
        (above + right).to_array(),
        (below + left).to_array(),
        (below + right).to_array(),
    );
    let (across, down) = (across.to_array(), down.to_array());
    // Apart, so that the usual kind of map is blended with no test of its kind.
    let texels = if image.map.flags & texture::FLOAT != 0 {
        gather_whole(
            u.lanes(),
            active.bits(),
            #[inline(always)]
            |i| {
                image
                    .blend_floats(&Footprint {
                        texels: [a[i], b[i], c[i], d[i]],
                        across: across[i],
                        down: down[i],
                    })
                    .0
            },
        )
    } else {
        gather_whole(
            u.lanes(),
            active.bits(),
            #[inline(always)]
            |i| {
                image
                    .blend(&Footprint { texels: [a[i], b[i], c[i], d[i]], across: across[i], down: down[i] })
                    .0
            },
        )
    };
    Vector::at(&texels, 0) * Vector::splat(u.lanes(), data.environment.color)
}

/// The environment must have cells.
#[inline(always)]
pub fn sample<L: Lanes>(data: &KernelData, [u, v]: [Float<L>; 2], active: Mask<L>) -> LightSample<L> {
    let (lanes, [columns, rows]) = (u.lanes(), data.environment.cells);
    let (us, vs) = (u.to_array(), v.to_array());
    let [row, row_cdf, row_pmf, column, column_cdf, column_pmf] = gather(
        lanes,
        active.bits(),
        #[inline(always)]
        |lane| {
            let (row, [row_cdf, row_pmf]) = search(cdf(data, rows), vs[lane]);
            let (column, [column_cdf, column_pmf]) = search(cdf(data, row), us[lane]);
            [row as f32, row_cdf, row_pmf, column as f32, column_cdf, column_pmf]
        },
    );
    let u = (column + sampler::remap(u, column_cdf, column_pmf)) / columns as f32;
    let v = (row + sampler::remap(v, row_cdf, row_pmf)) / rows as f32;
    let [cos_theta, sin_theta] = (v * 0.5).cos_sin();
    let [cos_phi, sin_phi] = (u - 0.5).cos_sin();
    let pdf = pdf(data, column_pmf * row_pmf, sin_theta);
    let local = Vector::new(sin_phi * sin_theta, cos_theta, -cos_phi * sin_theta);
    LightSample {
        wi: local.by_columns(&Vector::splat_rows(lanes, data.environment.to_map)).normalize(),
        weight: (look_up(data, u, v, active) * pdf.recip()).only(pdf.gt(0.0)),
        pdf,
        casts_shadows: active,
    }
}

/// What rays see that were scattered with `bsdf_pdf`, with its MIS weight against [`sample`].
#[inline(always)]
pub fn radiance<L: Lanes>(
    data: &KernelData,
    wi: Vector<L>,
    bsdf_pdf: Float<L>,
    ceiling: Option<Float<L>>,
    active: Mask<L>,
) -> Vector<L> {
    let (lanes, [columns, rows]) = (wi.lanes(), data.environment.cells);
    if data.environment.texture == NONE {
        return Vector::splat(lanes, data.environment.color);
    }
    let Vector { x, y, z } = wi.by_rows(&Vector::splat_rows(lanes, data.environment.to_map));
    let sin_theta = x.mul_add(x, z * z).sqrt();
    let (u, v) = (x.angle_over(-z) + 0.5, sin_theta.angle_over(y) * 2.0);
    let mut color = look_up(data, u, v, active);
    if let Some(ceiling) = ceiling.filter(|_| columns > 0) {
        color = color * share_below(color.mean(), ceiling);
    }
    let contested = active & bsdf_pdf.gt(0.0);
    if columns == 0 || !contested.any() {
        return color;
    }
    let (us, vs) = ((u * columns as f32).to_array(), (v * rows as f32).to_array());
    let [pmf] = gather(
        lanes,
        contested.bits(),
        #[inline(always)]
        |lane| {
            let (column, row) = ((us[lane] as u32).min(columns - 1), (vs[lane] as u32).min(rows - 1));
            [interval(cdf(data, row), column)[1] * interval(cdf(data, rows), row)[1]]
        },
    );
    color * warp::power_heuristic(bsdf_pdf, pdf(data, pmf, sin_theta))
}
