//! Gathers boxes of very different sizes and places into a few clusters.

use crate::bvh::Aabb;

/// A cluster is compact if it is at most this many times as wide as its smallest member.
const COMPACT: f32 = 16.0;

/// At most `most`, which are as compact as that allows.
pub fn cluster<T>(members: Vec<(Aabb, T)>, most: usize) -> Vec<Cluster<T>> {
    let mut clusters = Vec::from_iter((!members.is_empty()).then(|| Cluster::of(members)));
    while clusters.len() < most
        && let Some(loosest) =
            (0..clusters.len()).max_by(|&a, &b| clusters[a].looseness.total_cmp(&clusters[b].looseness))
        && clusters[loosest].looseness > COMPACT
    {
        let halves = clusters.swap_remove(loosest).split();
        clusters.extend(halves);
    }
    clusters
}

pub struct Cluster<T> {
    pub bounds: Aabb,
    pub members: Vec<(Aabb, T)>,
    looseness: f32,
}

fn width(bounds: Aabb) -> f32 {
    bounds.size().length()
}

impl<T> Cluster<T> {
    fn of(members: Vec<(Aabb, T)>) -> Self {
        let bounds = members.iter().fold(Aabb::EMPTY, |all, member| all.union(member.0));
        let smallest = members.iter().map(|member| width(member.0)).fold(f32::MAX, f32::min);
        Self { bounds, members, looseness: width(bounds) / smallest.max(1e-9 * width(bounds)).max(1e-30) }
    }

    /// By size if some member is nearly as large as the whole, and otherwise by place.
    fn split(self) -> Vec<Self> {
        let is_large = |bounds: Aabb| width(bounds) > width(self.bounds) / 4.0;
        let by_size = self.members.iter().any(|member| is_large(member.0));
        let axis = self.bounds.size().max_position();
        let is_first = |(bounds, _): &(Aabb, T)| match by_size {
            true => is_large(*bounds),
            false => bounds.center()[axis] < self.bounds.center()[axis],
        };
        let (first, second): (Vec<_>, Vec<_>) = self.members.into_iter().partition(is_first);
        let is_stuck = first.is_empty() || second.is_empty();
        let halves = [first, second].into_iter().filter(|half| !half.is_empty()).map(Self::of);
        halves.map(|half| Self { looseness: if is_stuck { 0.0 } else { half.looseness }, ..half }).collect()
    }
}
