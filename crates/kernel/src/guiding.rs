//! Path guiding: directions towards where light has been found before. docs/guiding.md describes the method.
//!
//! As in Ruppert et al. (2020), each cell has a mixture of lobes that allow for parallax. These are elliptical and
//! have heavy tails, and their pdfs need no exponential.

use core::f32::consts::FRAC_2_PI;

use crate::array::Array;
use crate::data::KernelData;
use crate::in_lanes;
use crate::layout::{GUIDING_LOBES, GuidingCell, GuidingLobe, GuidingLobeLanes, Record, guiding_split};
use crate::sampler::remap;
use crate::simd::{Column, Column3, Float, Keys, Lanes, MAX_WIDTH, Mask, Uint, Vector};
use crate::warp;

/// The pdf along the axis of a lobe whose widths are 1.
pub const UNIT_PEAK: f32 = FRAC_2_PI;

/// Fills `cells` for the first `count` points.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn find_cells<L: Lanes>(
    lanes: L,
    tree: Array<u32>,
    [positions, normals]: [&Column3; 2],
    count: usize,
    cells: &mut Column<u32>,
) {
    in_lanes!(lanes, {
        let packets = (0..count.div_ceil(L::WIDTH)).map(|packet| packet * L::WIDTH);
        for at in packets.clone() {
            cells.store(at, Uint::splat(lanes, 1));
        }
        // A level at a time, so that the loads of all packets overlap.
        for _ in 1..tree.len().ilog2() {
            for at in packets.clone() {
                let split = entries(lanes, tree, cells.packet(at));
                let Vector { x, y, z } = normals
                    .load(lanes, at)
                    .where_else(split.has(guiding_split::NORMAL), positions.load(lanes, at));
                let value = split.has(guiding_split::Z).select(z, split.has(guiding_split::Y).select(y, x));
                cells.store(at, (cells.load(lanes, at) << 1) + value.gt(split.as_float()).select_uint(1, 0));
            }
        }
        for at in packets {
            cells.store(at, entries(lanes, tree, cells.packet(at)));
        }
    });
}

#[inline(always)]
fn entries<L: Lanes>(lanes: L, tree: Array<u32>, indices: &[u32; MAX_WIDTH]) -> Uint<L> {
    let mut entries = [0; MAX_WIDTH];
    for lane in 0..L::WIDTH {
        entries[lane] = *tree.at(indices[lane]);
    }
    Uint::load(lanes, &entries)
}

/// A direction in the terms of a lobe.
pub struct Projection<L: Lanes> {
    /// Its slopes in widths, times `cosine`.
    pub across: [Float<L>; 2],
    pub cosine: Float<L>,
    /// 1 over the squared length of those three.
    pub nearness: Float<L>,
}

impl<L: Lanes> GuidingLobeLanes<L> {
    /// For a ray along `wi` that starts at `offset` from the cell's centre.
    #[inline(always)]
    pub fn project(&self, wi: Vector<L>, offset: Vector<L>) -> Projection<L> {
        let cosine = self.rows[2].dot(wi).max(0.0);
        let centred = offset.scale_add(self.parallax * cosine, wi);
        let (u, v) = (self.rows[0].dot(centred), self.rows[1].dot(centred));
        Projection {
            across: [u, v],
            cosine,
            nearness: u.mul_add(u, v.mul_add(v, cosine.mul_add(cosine, 1e-9))).recip(),
        }
    }

    /// Times its pmf.
    #[inline(always)]
    pub fn pdf(&self, projection: &Projection<L>) -> Float<L> {
        let root = projection.cosine * projection.nearness;
        self.peak * root * (root * root)
    }

    #[inline(always)]
    fn sample(&self, [u, v]: [Float<L>; 2], offset: Vector<L>) -> Vector<L> {
        let [a, b, axis] = self.rows;
        let slopes = warp::on_circle((u.complement().recip_sqrt() - 1.0).max(0.0).sqrt(), v, u.like(1.0));
        let shift = Vector::new(a.dot(offset), b.dot(offset), u.like(0.0));
        // The adjugate of the rows.
        shift
            .scale_add(-self.parallax, slopes)
            .by_columns(&[b.cross(axis), axis.cross(a), a.cross(b)])
            .normalize()
    }
}

/// The mixtures at a packet of vertices.
pub struct Mixture<'a, L: Lanes> {
    lobes: Array<'a, GuidingLobe>,
    cells: &'a [u32; MAX_WIDTH],
    keys: Keys,
    offset: Vector<L>,
    cosine_pmf: Float<L>,
    pmfs: [Float<L>; GUIDING_LOBES],
}

impl<'a, L: Lanes> Mixture<'a, L> {
    /// At least one lane must be `active`.
    #[inline(always)]
    pub fn new(
        data: &KernelData<'a>,
        cells: &'a [u32; MAX_WIDTH],
        position: Vector<L>,
        active: Mask<L>,
    ) -> Self {
        let (lanes, keys) = (position.lanes(), Keys::new(position.lanes(), cells, active));
        let cell = GuidingCell::load(lanes, keys, cells, data.guiding_cells, |cell| cell);
        Self {
            lobes: data.guiding_lobes,
            cells,
            keys,
            offset: position - cell.center,
            cosine_pmf: cell.cosine_pmf,
            pmfs: cell.pmfs,
        }
    }

    /// Given the pdf of following the cosine. Nothing is drawn from below the surface.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn pdf(&self, wi: &Vector<L>, cosine_pdf: &Float<L>) -> Float<L> {
        let lanes = wi.lanes();
        in_lanes!(lanes, {
            let mut pdf = *cosine_pdf * self.cosine_pmf;
            for index in 0..GUIDING_LOBES as u32 {
                let lobe = GuidingLobe::load(lanes, self.keys, self.cells, self.lobes, |cell| {
                    cell * GUIDING_LOBES as u32 + index
                });
                pdf = pdf + lobe.pdf(&lobe.project(*wi, self.offset));
            }
            pdf.only(cosine_pdf.gt(0.0))
        })
    }

    /// A direction may be below the surface.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn sample(&self, normal: &Vector<L>, &[u, v]: &[Float<L>; 2]) -> Vector<L> {
        let lanes = u.lanes();
        in_lanes!(lanes, {
            let (mut start, mut own, mut cdf) = (u.like(0.0), self.cosine_pmf, self.cosine_pmf);
            let (first, mut index) =
                (Uint::load(lanes, self.cells) * GUIDING_LOBES as u32, Uint::splat(lanes, 0));
            for (&pmf, own_index) in self.pmfs.iter().zip(0..) {
                let reached = u.ge(cdf) & pmf.gt(0.0);
                (start, own) = (reached.select(cdf, start), reached.select(pmf, own));
                index = reached.select_uint(own_index, index);
                cdf = cdf + pmf;
            }
            let u = [remap(u, start, own), v];
            let diffuse = warp::Frame::around(*normal).to_world(warp::cosine_hemisphere(u));
            let (is_guided, indices) = (start.gt(0.0) & self.keys.active(lanes), (first + index).to_array());
            if !is_guided.any() {
                return diffuse;
            }
            let lobe = GuidingLobe::load(
                lanes,
                Keys::new(lanes, &indices, is_guided),
                &indices,
                self.lobes,
                |index| index,
            );
            lobe.sample(u, self.offset).where_else(is_guided, diffuse)
        })
    }
}
