//! The trees of nodes.

use glam::{DAffine3, DMat4, DQuat, DVec3};
use louver_scene::error::Result;
use louver_scene::scene::limits;
use louver_scene::scene::rig::{Node, Pose};

use super::json::Json;
use super::nodes::affine;

pub const RELATIVE_TO_CENTRE: &str = "CESIUM_RTC";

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
        let weights = items.iter().map(|&json| Ok(weights(json)?.len())).sum::<Result<usize>>()?;
        limits::check(weights, limits::ANIMATED_NUMBERS, "morph weights")
            .map_err(|cause| root.error(cause))?;
        let mut nodes = items.iter().map(|&json| node(json)).collect::<Result<Vec<_>>>()?;
        for (json, parent) in items.iter().zip(0..) {
            for child in json.list("children")? {
                let Ok((index, _)) = child.follow("nodes").map_err(|error| root.flaws().add(|| error)) else {
                    continue;
                };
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
        let mut order = parents_first(&nodes, &items)?;
        for i in order.iter().map(|&i| i as usize) {
            hidden[i] = !nodes[i].pose.is_visible;
            if let Some(parent) = nodes[i].parent {
                in_scene[i] |= in_scene[parent as usize];
                hidden[i] |= hidden[parent as usize];
            }
        }
        if let Some(rtc) = root.extension(RELATIVE_TO_CENTRE) {
            // The centre has Z up, as the globe does.
            let [x, y, z] = rtc.numbers_or("center", [0.0; 3]);
            let (top, matrix) = (nodes.len() as u32, Some(DAffine3::from_translation(DVec3::new(x, z, -y))));
            nodes.iter_mut().for_each(|node| _ = node.parent.get_or_insert(top));
            let pose = Pose::default();
            nodes.push(Node { parent: None, matrix, pose });
            order.insert(0, top);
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

/// Those of its morph targets: its own, or else those of its mesh.
fn weights(node: Json<'_>) -> Result<impl ExactSizeIterator<Item = Json<'_>>> {
    let mesh = node.get("mesh").and_then(|mesh| mesh.follow("meshes").ok()).map(|(_, mesh)| mesh);
    mesh.filter(|_| node.get("weights").is_none()).unwrap_or(node).list("weights")
}

fn node(json: Json) -> Result<Node> {
    let matrix = affine(json.numbers_or("matrix", DMat4::IDENTITY.to_cols_array()));
    let pose = Pose {
        translation: json.numbers_or("translation", [0.0; 3]).into(),
        rotation: DQuat::from_array(json.numbers_or("rotation", [0.0, 0.0, 0.0, 1.0])),
        scale: json.numbers_or("scale", [1.0; 3]).into(),
        weights: weights(json)?.map(Json::number).collect::<Result<_>>()?,
        is_visible: json.extension("KHR_node_visibility").is_none_or(|json| json.flag_or("visible", true)),
    };
    Ok(Node { parent: None, matrix: (matrix != DAffine3::IDENTITY).then_some(matrix), pose })
}
