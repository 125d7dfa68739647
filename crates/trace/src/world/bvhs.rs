//! Builds the BVH of each BLAS, and shares the pieces of slivers among them.

use std::sync::Arc;

use glam::Vec3A;
use louver_scene::error::{Error, ErrorKind, Result};
use louver_scene::scene::limits;
use louver_scene::storage::Storage;
use rayon::iter::Either;
use rayon::prelude::*;

use super::blas::Blas;
use super::meshes::GRAIN;
use super::slivers::Slivers;
use crate::bvh::{Aabb, Bvh, LEAF_SIZE, Primitive};

/// The pieces of slivers in all: this many, and one for every four triangles.
const SPARE_PIECES: usize = 1 << 20;

/// With the pieces that its slivers asked for, and the share of them that they got.
#[derive(Clone)]
pub struct BuiltBvh {
    pub bvh: Bvh,
    pieces: f64,
    share: f32,
}

/// `known` gives any that an earlier world had.
pub fn build_bvhs(
    blases: &[Blas],
    known: impl Fn(&Blas) -> Option<Arc<BuiltBvh>> + Sync,
) -> Result<Vec<Arc<BuiltBvh>>> {
    let count = blases.iter().map(Blas::triangle_count).sum::<usize>();
    if count > limits::TRIANGLES {
        let limit = limits::TRIANGLES;
        return Err(Error::new(
            ErrorKind::Input,
            format_args!("the meshes are past the limit of {limit} triangles"),
        ));
    }
    let most_pieces = (SPARE_PIECES + count / 4).min(limits::TRIANGLES - count);
    let whole = |blas| build_bvh(blas).map(|bvh| (Slivers::find(blas, &bvh), bvh));
    let begin =
        |blas| known(blas).map_or_else(|| whole(blas).map(Either::Right), |built| Ok(Either::Left(built)));
    let begun = blases.par_iter().map(begin).collect::<Result<Vec<_>>>()?;
    let wanted: f64 = begun
        .iter()
        .map(|own| own.as_ref().either(|built| built.pieces, |(slivers, _)| slivers.pieces()))
        .sum();
    let share = (most_pieces as f64 / wanted).min(1.0) as f32;
    let finish = |(blas, own): (_, Either<Arc<BuiltBvh>, _>)| {
        let (slivers, bvh): (Slivers, _) = match own {
            Either::Left(built) if built.pieces == 0.0 || built.share == share => return Ok(built),
            Either::Left(_) => whole(blas)?,
            Either::Right(whole) => whole,
        };
        Ok(Arc::new(BuiltBvh { pieces: slivers.pieces(), share, bvh: slivers.cut(blas, bvh, share) }))
    };
    blases.par_iter().zip(begun).map(finish).collect()
}

fn build_bvh(blas: &Blas) -> Result<Bvh> {
    let mut solid = Vec::new();
    for (part, &start) in blas.parts.iter().zip(&blas.starts) {
        let with_area = (0..part.mesh.triangles.len()).filter(|&index| part.mesh.has_area(index));
        solid.extend(with_area.map(|index| start + index as u32));
    }
    let mut primitives = Storage::zeroed(solid.len())?;
    primitives.par_iter_mut().zip(solid).with_min_len(GRAIN).for_each(|(primitive, number)| {
        let (part, index) = blas.locate(number);
        let mut bounds = Aabb::around(part.vertices(index).map(Vec3A::from));
        for positions in &part.mesh.poses {
            bounds = bounds.union(Aabb::around(
                part.mesh.triangles[index].map(|vertex| positions[vertex as usize].into()),
            ));
        }
        *primitive = Primitive::new(bounds, number);
    });
    Ok(Bvh::build(&mut primitives, LEAF_SIZE))
}
