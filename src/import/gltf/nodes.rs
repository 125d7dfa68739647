//! The hierarchy of nodes, and the cameras, lights, skins and copies that hang on it.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::{DAffine3, DMat4, DQuat, DVec3};

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::json::Json;
use super::material::{brightness, color};
use crate::error::{Result, Warnings};
use crate::scene::rig::{Joint, Node, Pose};
use crate::scene::{Cone, Light, Source, View, limits};

pub struct Hierarchy {
    pub nodes: Vec<Node>,
    /// Parents come before their children.
    pub order: Vec<u32>,
    /// Whether a node is part of the default scene.
    pub in_scene: Vec<bool>,
    pub hidden: Vec<bool>,
}

impl Hierarchy {
    pub fn read(root: Json) -> Result<Self> {
        let items: Vec<_> = root.list("nodes")?.collect();
        let mut nodes = items.iter().map(|&json| node(json)).collect::<Result<Vec<_>>>()?;
        for (json, parent) in items.iter().zip(0..) {
            for child in json.list("children")? {
                let index = child.follow("nodes")?.0;
                if let Some(other) = nodes[index].parent.replace(parent).filter(|&other| other != parent) {
                    return Err(child.error(format_args!(
                        "node {index} is already a child of node {other}: nodes must form trees, with no cycles"
                    )));
                }
            }
        }

        let scene = match root.get("scene").filter(|_| root.get("scenes").is_some()) {
            Some(index) => Some(index.follow("scenes")?.1),
            None => root.list("scenes")?.next(),
        };
        let (mut in_scene, mut hidden) = (vec![scene.is_none(); items.len()], vec![false; items.len()]);
        for top in scene.map(|scene| scene.list("nodes")).transpose()?.into_iter().flatten() {
            in_scene[top.follow("nodes")?.0] = true;
        }
        let order = parents_first(&nodes, &items)?;
        for i in order.iter().map(|&i| i as usize) {
            let visibility = items[i].extension("KHR_node_visibility");
            hidden[i] = !visibility.map_or(Ok(true), |json| json.flag_or("visible", true))?;
            if let Some(parent) = nodes[i].parent {
                in_scene[i] |= in_scene[parent as usize];
                hidden[i] |= hidden[parent as usize];
            }
        }
        Ok(Self { nodes, order, in_scene, hidden })
    }
}

fn parents_first(nodes: &[Node], items: &[Json]) -> Result<Vec<u32>> {
    const ON_THE_WAY: usize = usize::MAX;
    let (mut depths, mut order, mut chain) = (vec![0; nodes.len()], Vec::new(), Vec::new());
    for start in 0..nodes.len() as u32 {
        let mut above = Some(start);
        while let Some(i) = above.filter(|&i| depths[i as usize] == 0) {
            depths[i as usize] = ON_THE_WAY;
            chain.push(i);
            above = nodes[i as usize].parent;
        }
        let mut depth = above.map_or(0, |i| depths[i as usize]);
        if let Some(i) = above.filter(|_| depth == ON_THE_WAY) {
            return Err(items[i as usize].error("the node is its own ancestor: the hierarchy has a cycle"));
        }
        while let Some(i) = chain.pop() {
            depth += 1;
            if depth > limits::NODE_DEPTH {
                let limit = limits::NODE_DEPTH;
                return Err(
                    items[i as usize].error(format_args!("its depth is past the limit of {limit} nodes"))
                );
            }
            depths[i as usize] = depth;
            order.push(i);
        }
    }
    Ok(order)
}

fn node(json: Json) -> Result<Node> {
    let mesh = json.optional("mesh", |mesh| mesh.follow("meshes"))?.map(|(_, mesh)| mesh);
    let weighted = mesh.filter(|_| json.get("weights").is_none()).unwrap_or(json);
    let matrix = affine(json.numbers_or("matrix", DMat4::IDENTITY.to_cols_array())?);
    let pose = Pose {
        translation: json.numbers_or("translation", [0.0; 3])?.into(),
        rotation: DQuat::from_array(json.numbers_or("rotation", [0.0, 0.0, 0.0, 1.0])?),
        scale: json.numbers_or("scale", [1.0; 3])?.into(),
        weights: weighted.list("weights")?.map(Json::number).collect::<Result<_>>()?,
    };
    Ok(Node { parent: None, matrix: (matrix != DAffine3::IDENTITY).then_some(matrix), pose })
}

fn affine(columns: [f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(&columns))
}

/// Only the lens: the node gives the rest.
pub fn camera(json: Json, warnings: &mut Warnings) -> Result<View> {
    let orthographic = json.require("type")?.choice(&[("perspective", false), ("orthographic", true)])?;
    let mut lens = View { orthographic, ..View::default() };
    if orthographic {
        let height = 2.0 * json.require("orthographic")?.require("ymag")?.number()?.abs();
        lens.height = Some(height).filter(|&height| height > 0.0 && height <= limits::COORDINATE);
    } else {
        let fov = json.require("perspective")?.require("yfov")?.number()?.to_degrees();
        lens.fov = Some(fov).filter(|&fov| fov > 0.0 && fov < 180.0);
    }
    if lens.height.or(lens.fov).is_none() {
        warnings.add(json.error("the extent of its view is impossible; the default is used"));
    }
    Ok(lens)
}

/// The light of `node`, in the node's own space.
pub fn light(node: Json) -> Result<Option<Light>> {
    const EXTENSION: &str = "KHR_lights_punctual";
    let Some(index) = node.extension(EXTENSION).and_then(|json| json.get("light")) else { return Ok(None) };
    let json = index.index_into(node.root().extension(EXTENSION).unwrap_or(index), "lights")?.1;
    let range = json.optional("range", Json::number)?.filter(|&range| range > 0.0).unwrap_or(f64::INFINITY);
    let point = |cone| Source::Point { position: DVec3::ZERO, inverse_square: true, range, cone };
    let kinds = ["directional", "point", "spot"].map(|kind| (kind, kind));
    let source = match json.require("type")?.choice(&kinds)? {
        "directional" => Source::Directional { towards: DVec3::Z, radius: 0.0 },
        "point" => point(None),
        _ => {
            let spot = json.get("spot").unwrap_or(json);
            let outer = spot.number_or("outerConeAngle", FRAC_PI_4)?.clamp(0.0, FRAC_PI_2);
            let inner = spot.number_or("innerConeAngle", 0.0)?.clamp(0.0, outer);
            point(Some(Cone { axis: DVec3::NEG_Z, inner, outer, smoothstep: false }))
        }
    };
    let color = color(json, "color", 1.0, limits::BRIGHTNESS)?.as_dvec3()
        * json.number_or("intensity", 1.0)?.max(0.0);
    Ok(Some(Light { source, color: brightness(json, color)?, shadows: true }))
}

pub fn skin(json: Json, buffers: &Buffers) -> Result<Vec<Joint>> {
    let joints = json.list("joints")?;
    let matrices = json.optional("inverseBindMatrices", |reference| {
        Accessor::new(reference, 16..=16, buffers)?.expect_count(joints.len(), "joints")
    })?;
    let joint = |(i, node): (usize, Json)| {
        let inverse_bind = matrices.as_ref().map_or(DAffine3::IDENTITY, |matrices| affine(matrices.get(i)));
        Ok(Joint { node: node.follow("nodes")?.0 as u32, inverse_bind })
    };
    joints.enumerate().map(joint).collect()
}

/// The transforms that `EXT_mesh_gpu_instancing` gives `node`, if there are no more than `room`.
pub fn copies(node: Json, room: usize, buffers: &Buffers) -> Result<Option<Vec<DAffine3>>> {
    let attributes = node.extension("EXT_mesh_gpu_instancing").and_then(|json| json.get("attributes"));
    let counts = attributes.into_iter().flat_map(|json| json.keys().filter_map(move |key| json.get(key)));
    let count = counts
        .map(|reference| reference.follow("accessors")?.1.require("count")?.whole())
        .next()
        .transpose()?;
    if count.unwrap_or(1) > room {
        let limit = limits::OBJECTS;
        return Err(node.error(format_args!("the scene is past the limit of {limit} shapes and instances")));
    }
    let Some((attributes, count)) = attributes.zip(count) else { return Ok(None) };
    let read = |name, width| {
        attributes.optional(name, |reference| {
            Accessor::new(reference, width..=width, buffers)?.expect_count(count, "copies")
        })
    };
    let (translations, rotations, scales) =
        (read("TRANSLATION", 3)?, read("ROTATION", 4)?, read("SCALE", 3)?);
    let copy = |i| {
        let pose = Pose {
            translation: translations.as_ref().map_or(DVec3::ZERO, |all| all.get(i).into()),
            rotation: rotations.as_ref().map_or(DQuat::IDENTITY, |all| DQuat::from_array(all.get(i))),
            scale: scales.as_ref().map_or(DVec3::ONE, |all| all.get(i).into()),
            weights: Vec::new(),
        };
        pose.transform()
    };
    Ok(Some((0..count).map(copy).collect()))
}
