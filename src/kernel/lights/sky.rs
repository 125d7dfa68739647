//! The environment: one colour, or a panorama by latitude and longitude.

use std::f32::consts::PI;

use super::Arrival;
use crate::kernel::{sampler, warp};
use crate::simd::{Float, Lanes, Mask, Vector, gather};
use crate::world::World;

#[inline(always)]
fn turn<L: Lanes>(lanes: L, world: &World) -> [Vector<L>; 3] {
    let [x, y, z] = world.sky.to_panorama;
    [Vector::splat(lanes, x), Vector::splat(lanes, y), Vector::splat(lanes, z)]
}

/// The running sums of the chances along a row of cells. The one after the last is over the rows.
#[inline(always)]
fn shares(world: &World, row: usize) -> &[f32] {
    let [columns, rows] = world.sky.cells.map(|count| count as usize);
    &world.sky_shares[row * (columns + 1)..][..if row == rows { rows } else { columns } + 1]
}

/// The cell that `number` falls in, where it starts, and its chance.
#[inline(always)]
fn search(shares: &[f32], number: f32) -> (usize, f32, f32) {
    let cell = shares[1..shares.len() - 1].partition_point(|&share| share <= number);
    (cell, shares[cell], shares[cell + 1] - shares[cell])
}

/// Over solid angle, in a cell of that `chance`, at `sine` from the poles.
#[inline(always)]
fn density<L: Lanes>(world: &World, chance: Float<L>, sine: Float<L>) -> Float<L> {
    chance * (world.sky.cells[0] as f32 * world.sky.cells[1] as f32 / (2.0 * PI * PI)) / sine.max(1e-10)
}

/// `u` and `v` run from the top left.
#[inline(always)]
fn look_up<L: Lanes>(world: &World, u: Float<L>, v: Float<L>, active: Mask<L>) -> Vector<L> {
    let (map, us, vs) =
        (&world.textures.maps[world.sky.texture as usize], u.to_array(), v.complement().to_array());
    let texels = gather(
        u.lanes(),
        active.bits(),
        #[inline(always)]
        |lane| world.textures.look_up(map, [us[lane], vs[lane]]).truncate().to_array(),
    );
    Vector::at(&texels, 0) * Vector::splat(u.lanes(), world.sky.color)
}

/// The sky must have cells.
#[inline(always)]
pub fn sample<L: Lanes>(world: &World, [u, v]: [Float<L>; 2], active: Mask<L>) -> Arrival<L> {
    let (lanes, [columns, rows], us, vs) = (u.lanes(), world.sky.cells, u.to_array(), v.to_array());
    let [row, row_start, row_chance, column, start, chance] = gather(
        lanes,
        active.bits(),
        #[inline(always)]
        |lane| {
            let (row, row_start, row_chance) = search(shares(world, rows as usize), vs[lane]);
            let (column, start, chance) = search(shares(world, row), us[lane]);
            [row as u32 as f32, row_start, row_chance, column as u32 as f32, start, chance]
        },
    );
    let u = (column + sampler::stretch(u, start, chance)) / columns as f32;
    let v = (row + sampler::stretch(v, row_start, row_chance)) / rows as f32;
    let ([rise, sine], [ahead, aside]) = ((v * 0.5).cos_sin(), (u - 0.5).cos_sin());
    let density = density(world, chance * row_chance, sine);
    Arrival {
        direction: Vector::new(aside * sine, rise, -ahead * sine).by_columns(&turn(lanes, world)).normalize(),
        light: (look_up(world, u, v, active) * density.recip()).only(density.gt(0.0)),
        density,
        casts_shadows: active,
    }
}

/// What rays see that were scattered with density `scattered`, weighed against [`sample`].
#[inline(always)]
pub fn radiance<L: Lanes>(
    world: &World,
    direction: Vector<L>,
    scattered: Float<L>,
    active: Mask<L>,
) -> Vector<L> {
    let (lanes, [columns, rows]) = (direction.lanes(), world.sky.cells);
    if world.sky.texture as usize >= world.textures.maps.len() {
        return Vector::splat(lanes, world.sky.color);
    }
    let Vector { x, y, z } = direction.by_rows(&turn(lanes, world));
    let sine = x.mul_add(x, z * z).sqrt();
    let (u, v) = (x.angle_over(-z) + 0.5, sine.angle_over(y) * 2.0);
    let (color, contested) = (look_up(world, u, v, active), active & scattered.gt(0.0));
    if columns == 0 || !contested.any() {
        return color;
    }
    let (us, vs) = ((u * columns as f32).to_array(), (v * rows as f32).to_array());
    let [chance] = gather(
        lanes,
        contested.bits(),
        #[inline(always)]
        |lane| {
            let (column, row) =
                ((us[lane] as u32).min(columns - 1) as usize, (vs[lane] as u32).min(rows - 1) as usize);
            let (along, over) = (shares(world, row), shares(world, rows as usize));
            [(along[column + 1] - along[column]) * (over[row + 1] - over[row])]
        },
    );
    color * warp::power_heuristic(scattered, density(world, chance, sine))
}
