//! The channels of the animations that play.

use std::collections::HashSet;

use louver_scene::error::Result;
use louver_scene::scene::limits;
use louver_scene::scene::rig::{Channel, Interpolation, Property};

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::json::Json;
use super::pointer::Pointers;

const PROPERTIES: [(&str, Property); 5] = [
    ("translation", Property::Translation),
    ("rotation", Property::Rotation),
    ("scale", Property::Scale),
    ("weights", Property::Weights),
    ("extensions/KHR_node_visibility/visible", Property::Visibility),
];

/// Without a choice, every animation plays that moves nothing which an earlier one moves. Exporters write one
/// for each object of a scene, but also one for each alternative, such as walking and running.
pub fn read(
    root: Json,
    chosen: Option<usize>,
    pointers: &mut Pointers,
    buffers: &Buffers,
) -> Result<Vec<Channel>> {
    let (mut all_keys, mut moved, mut numbers) = (Vec::new(), HashSet::new(), 0);
    for (_, animation) in
        root.list("animations")?.enumerate().filter(|&(i, _)| chosen.is_none_or(|own| own == i))
    {
        let mut targets = Vec::new();
        for json in animation.list("channels")? {
            targets.extend(target(json.require("target")?)?.map(|target| (target, json)));
        }
        if targets.iter().any(|(target, _)| moved.contains(target)) {
            continue;
        }
        for (target, json) in targets {
            if moved.insert(target) {
                let sampler = json.require("sampler")?.index_into(animation, "samplers")?.1;
                let Some(keys) = Keys::new(sampler, target, buffers)? else { continue };
                if let Target::Pointer(pointer) = target
                    && !pointers.add(json, pointer)
                {
                    continue;
                }
                numbers += keys.elements * keys.output.width;
                limits::check(numbers, limits::ANIMATED_NUMBERS, "animated numbers")
                    .map_err(|cause| sampler.error(cause))?;
                all_keys.push(keys);
            }
        }
    }
    all_keys.iter().map(Keys::read).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target<'a> {
    Node(u32, Property),
    /// To anything else.
    Pointer(&'a str),
}

/// Nothing, if only an unknown extension says what moves.
fn target(json: Json<'_>) -> Result<Option<Target<'_>>> {
    let property =
        |path: &str| PROPERTIES.iter().find(|(name, _)| *name == path).map(|&(_, property)| property);
    let Some(pointer) = json.extension("KHR_animation_pointer") else {
        let node = json.optional("node", |node| Ok(node.follow("nodes")?.0 as u32))?;
        return Ok(node
            .zip(property(json.require("path")?.string()?))
            .map(|(node, own)| Target::Node(node, own)));
    };
    let (pointer, count) = (pointer.require("pointer")?.string()?, json.root().list("nodes")?.len());
    let of_node = pointer.strip_prefix("/nodes/").and_then(|rest| {
        let (node, path) = rest.split_once('/')?;
        Some(Target::Node(node.parse().ok().filter(|&node| (node as usize) < count)?, property(path)?))
    });
    Ok(of_node.or(Some(Target::Pointer(pointer))))
}

/// A channel whose numbers are counted, but not read yet.
struct Keys<'a> {
    node: u32,
    property: Property,
    interpolation: Interpolation,
    input: Accessor<'a>,
    output: Accessor<'a>,
    /// Of `output`, which may have more.
    elements: usize,
}

impl<'a> Keys<'a> {
    /// Nothing if there are none.
    fn new(sampler: Json<'a>, target: Target, buffers: &'a Buffers) -> Result<Option<Self>> {
        let kinds = [
            ("STEP", Interpolation::Step),
            ("LINEAR", Interpolation::Linear),
            ("CUBICSPLINE", Interpolation::Cubic),
        ];
        let interpolation =
            sampler.optional("interpolation", |kind| kind.choice(&kinds))?.unwrap_or(Interpolation::Linear);
        let (node, property) =
            if let Target::Node(node, property) = target { (node, property) } else { (0, Property::Driven) };
        let widths = match property {
            Property::Translation | Property::Scale => 3..=3,
            Property::Rotation => 4..=4,
            Property::Weights | Property::Visibility => 1..=1,
            Property::Driven => 1..=4,
        };
        let input = Accessor::new(sampler.require("input")?, 1..=1, buffers)?;
        let output = Accessor::new(sampler.require("output")?, widths, buffers)?;
        if input.count == 0 {
            return Ok(None);
        }
        let rows = input.count * if interpolation == Interpolation::Cubic { 3 } else { 1 };
        let output = output.expect_count(rows, "values of its keys")?;
        let elements = if property == Property::Weights { output.count / rows * rows } else { rows };
        Ok(Some(Self { node, property, interpolation, input, output, elements }))
    }

    fn read(&self) -> Result<Channel> {
        let &Self { node, property, interpolation, ref input, ref output, elements } = self;
        let times: Vec<f32> = (0..input.count).map(|i| input.floats::<1>(i)[0]).collect();
        if !times.is_sorted() || !times.iter().all(|time| time.is_finite()) {
            return Err(input.json.error("the times of an animation must be finite and in order"));
        }
        let values =
            (0..elements).flat_map(|i| output.floats::<4>(i).into_iter().take(output.width)).collect();
        Ok(Channel { node, property, interpolation, times, values })
    }
}
