//! The takes that play, baked into keys that need no pivots, layers or Euler angles.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use louver_scene::error::{Error, Result};
use louver_scene::scene::rig::{Interpolation, Property};

use super::{explain, memory, vector};
use crate::rigging::Builder;

/// A node, and the element and the weight at rest of each of its blend channels.
pub type Morph = (u32, Vec<(u32, f64)>);
type Keys = Vec<(f64, Vec<f64>)>;

const PROPERTIES: [Property; 4] =
    [Property::Translation, Property::Rotation, Property::Scale, Property::Weights];
const WEIGHTS: usize = 3;

/// Without a choice, as in glTF, every take plays that moves nothing which an earlier one moves.
pub fn read(
    path: &Path,
    file: &ufbx::Scene,
    chosen: Option<usize>,
    morphs: &[Morph],
    builder: &mut Builder,
    file_bytes: usize,
) -> Result<()> {
    let (moves, mut playing) = (|keys: &Keys| keys.iter().any(|key| key.1 != keys[0].1), BTreeMap::new());
    for (_, take) in file
        .anim_stacks
        .iter()
        .enumerate()
        .filter(|&(index, take)| chosen.map_or_else(|| !is_borrowed(file, take), |own| own == index))
    {
        let options = ufbx::BakeOpts {
            temp_allocator: memory(file_bytes),
            result_allocator: memory(file_bytes),
            trim_start_time: true,
            key_reduction_enabled: true,
            ..Default::default()
        };
        let baked = ufbx::bake_anim(file, &take.anim, options).map_err(|error| explain(path, &error))?;
        let (moving, still): (Vec<_>, Vec<_>) =
            channels(&baked, morphs).into_iter().partition(|(_, keys)| moves(keys));
        // Blender puts the keys of blend shapes into every take.
        let is_moved = |target: &(u32, usize)| playing.get(target).is_some_and(moves);
        let is_taken = moving.iter().any(|(target, _)| target.1 != WEIGHTS && is_moved(target));
        if chosen.is_some() || !(moving.is_empty() || is_taken) {
            let fresh: Vec<_> = moving.into_iter().filter(|(target, _)| !is_moved(target)).collect();
            playing.extend(fresh);
            still.into_iter().for_each(|(target, keys)| _ = playing.entry(target).or_insert(keys));
        }
    }
    for ((node, property), keys) in playing {
        let added = builder.add_channel((node, PROPERTIES[property]), Interpolation::Linear, keys);
        added.map_err(|cause| Error::input(path, cause))?;
    }
    Ok(())
}

/// Blender writes a take `Object|Action` for each action that would fit an object, also for those of other objects.
fn is_borrowed(file: &ufbx::Scene, take: &ufbx::AnimStack) -> bool {
    let Some((object, action)) = take.element.name.split_once('|') else { return false };
    let owner = action.split_once("Action").map(|(owner, _)| owner).filter(|owner| *owner != object);
    owner.is_some_and(|owner| ufbx::find_anim_stack(file, &format!("{owner}|{action}")).is_some())
}

/// By node and the index of the property.
fn channels(baked: &ufbx::BakedAnim, morphs: &[Morph]) -> Vec<((u32, usize), Keys)> {
    let vectors = |keys: &[ufbx::BakedVec3]| {
        keys.iter().map(|key| (key.time, vector(key.value).to_array().into())).collect()
    };
    let mut all = Vec::new();
    for node in &baked.nodes {
        let turns = node
            .rotation_keys
            .iter()
            .map(|key| (key.time, vec![key.value.x, key.value.y, key.value.z, key.value.w]));
        let keys = [vectors(&node.translation_keys), turns.collect(), vectors(&node.scale_keys)];
        all.extend((0..).zip(keys).map(|(property, keys)| ((node.typed_id, property), keys)));
    }
    let percents = baked.elements.iter().filter_map(|element| {
        Some((
            element.element_id,
            element.props.iter().find(|own| own.name == "DeformPercent")?.keys.as_ref(),
        ))
    });
    let percents: HashMap<_, _> = percents.filter(|(_, keys)| !keys.is_empty()).collect();
    for (node, blends) in morphs {
        let mut times: Vec<_> = blends
            .iter()
            .filter_map(|(id, _)| percents.get(id))
            .flat_map(|keys| *keys)
            .map(|key| key.time)
            .collect();
        times.sort_unstable_by(f64::total_cmp);
        times.dedup();
        let weight = |time, (id, at_rest): &(u32, f64)| {
            percents.get(id).map_or(*at_rest, |keys| value_at(keys, time) / 100.0)
        };
        let key = |time: f64| (time, blends.iter().map(|blend| weight(time, blend)).collect());
        all.push(((*node, WEIGHTS), times.into_iter().map(key).collect()));
    }
    all
}

fn value_at(keys: &[ufbx::BakedVec3], time: f64) -> f64 {
    let next = keys.partition_point(|key| key.time <= time);
    let (before, after) = (&keys[next.saturating_sub(1)], &keys[next.min(keys.len() - 1)]);
    let share =
        if after.time > before.time { (time - before.time) / (after.time - before.time) } else { 0.0 };
    before.value.x + (after.value.x - before.value.x) * share
}
