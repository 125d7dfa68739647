//! The environment: one colour, or a map by latitude and longitude.

use core::f32::consts::PI;

use super::{LightSample, share_below};
use crate::array::Array;
use crate::data::KernelData;
use crate::math::NONE;
use crate::simd::{Float, Lanes, Mask, Vector, gather};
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

/// `u` and `v` run from the top left.
#[inline(always)]
fn look_up<L: Lanes>(data: &KernelData, u: Float<L>, v: Float<L>, active: Mask<L>) -> Vector<L> {
    let image = data.image(data.environment.texture);
    let (us, vs) = (u.to_array(), v.complement().to_array());
    let texels = gather(
        u.lanes(),
        active.bits(),
        #[inline(always)]
        |lane| image.look_up([us[lane], vs[lane]]).rgb(),
    );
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
