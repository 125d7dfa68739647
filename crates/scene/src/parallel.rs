//! Fills arrays on all threads.

use bytemuck::Zeroable;
use rayon::prelude::*;

use crate::scene::Mesh;

/// The `value` at each index below `count`. Rayon's code, some 9 kB, is compiled once for each type of element
/// and not for each closure.
pub fn tabulate<T: Zeroable + Send>(count: usize, value: impl Fn(usize) -> T + Sync) -> Vec<T> {
    fn share<T: Send>(all: &mut [T], fill: &(dyn Fn(usize, &mut [T]) + Sync)) {
        all.par_chunks_mut(Mesh::SHARE).enumerate().for_each(|(index, part)| fill(index * Mesh::SHARE, part));
    }
    let mut all = bytemuck::zeroed_vec(count);
    share(&mut all, &|first, part| part.iter_mut().zip(first..).for_each(|(own, index)| *own = value(index)));
    all
}
