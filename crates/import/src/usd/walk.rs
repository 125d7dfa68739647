//! Goes down a stage, makes the nodes, and lists what is visible with what it inherits.

use std::collections::HashMap;
use std::rc::Rc;

use glam::{DAffine3, DQuat, DVec3};
use louver_scene::error::Result;
use louver_scene::scene::limits;
use louver_scene::scene::rig::{Interpolation, Property};
use openusd::schemas::shade::MaterialBindingAPI;
use openusd::sdf::{self, Value};

use super::prim::{Prim, vectors, words};
use super::transform::{Stack, rotation};
use super::{Output, lights, solids};

/// These hold nothing to see.
const UNSEEN: [&str; 9] = [
    "Material",
    "Shader",
    "NodeGraph",
    "GeomSubset",
    "SkelAnimation",
    "BlendShape",
    "RenderSettings",
    "RenderProduct",
    "RenderVar",
];
/// These could be seen, but louver does not show them.
const UNSUPPORTED: [&str; 8] = [
    "NurbsPatch",
    "NurbsCurves",
    "HermiteCurves",
    "TetMesh",
    "Volume",
    "PortalLight",
    "GeometryLight",
    "PluginLight",
];

/// Where a prim is, and what it inherits.
#[derive(Clone)]
pub struct Place<'a> {
    pub node: u32,
    /// Of the node, at rest.
    pub world: DAffine3,
    /// Within the node, below a point instancer.
    pub copies: Option<Rc<Vec<DAffine3>>>,
    pub material: Option<Prim<'a>>,
    /// The nearest prim with a display colour.
    pub colored: Option<Prim<'a>>,
    pub skeleton: Option<Prim<'a>>,
    pub animation: Option<Prim<'a>>,
    depth: usize,
}

impl Place<'_> {
    pub fn top(node: u32, world: DAffine3) -> Self {
        Self {
            node,
            world,
            copies: None,
            material: None,
            colored: None,
            skeleton: None,
            animation: None,
            depth: 0,
        }
    }
}

pub struct Walk<'a> {
    top: Place<'a>,
    pub shapes: Vec<(Prim<'a>, Place<'a>)>,
    pub lights: Vec<(Prim<'a>, Place<'a>)>,
    pub cameras: Vec<(Prim<'a>, Place<'a>)>,
    pub skeletons: HashMap<sdf::Path, Place<'a>>,
    visits: usize,
}

/// Its own binding or, where it takes part in binding, the one that wins among its own and its ancestors'.
pub fn bound_material<'a>(prim: &Prim<'a>) -> Result<Option<Prim<'a>>> {
    if let Some(api) = prim.check(MaterialBindingAPI::get(&prim.context.stage, prim.path().clone()))? {
        for purpose in ["preview", "full"] {
            if let Some(path) = prim.check(api.compute_bound_material(purpose))? {
                return Ok(Some(Prim::at(prim.context, path)));
            }
        }
    }
    // Older files bind without saying that they do.
    Ok(prim.targets("material:binding")?.pop())
}

impl<'a> Walk<'a> {
    pub fn new(top: Place<'a>) -> Self {
        Self {
            top,
            shapes: Vec::new(),
            lights: Vec::new(),
            cameras: Vec::new(),
            skeletons: HashMap::new(),
            visits: 0,
        }
    }

    pub fn visit(&mut self, prim: Prim<'a>, above: &Place<'a>, output: &mut Output) -> Result<()> {
        self.visits += 1;
        prim.check(limits::check(self.visits, limits::PRIMS, "prims"))?;
        prim.check(limits::check(above.depth, limits::NESTING, "prims within each other"))?;
        let kind = prim.kind()?;
        let is_defined = prim.check(prim.inner.specifier())? == Some(sdf::Specifier::Def);
        if !is_defined || UNSEEN.contains(&&*kind) || !prim.check(prim.inner.is_active())? {
            return Ok(());
        }
        let blinks = if above.copies.is_none() { prim.times(["visibility"])? } else { Vec::new() };
        let is_hidden = blinks.is_empty() && prim.word("visibility")? == "invisible";
        let is_hidden = is_hidden || matches!(&*prim.word("purpose")?, "guide" | "proxy");
        // A camera or a skeleton works unseen.
        if is_hidden && !matches!(&*kind, "Camera" | "Skeleton") {
            return Ok(());
        }
        let place = self.place(&prim, above, &blinks, output)?;
        let own = (prim.clone(), place.clone());
        match &*kind {
            "PointInstancer" => return self.scatter(&prim, &place, output),
            "Skeleton" => _ = self.skeletons.insert(prim.path().clone(), place.clone()),
            "Camera" if place.copies.is_none() => self.cameras.push(own),
            "Mesh" | "Points" | "BasisCurves" => self.shapes.push(own),
            kind if solids::KINDS.contains(&kind) => self.shapes.push(own),
            kind if lights::KINDS.contains(&kind) && place.copies.is_none() => self.lights.push(own),
            kind if UNSUPPORTED.contains(&kind) || lights::KINDS.contains(&kind) => {
                _ = output.dropped.insert(kind.into())
            }
            _ => {}
        }
        prim.children()?.into_iter().try_for_each(|child| self.visit(child, &place, output))
    }

    /// `blinks` are the time codes at which its visibility may change.
    fn place(
        &self,
        prim: &Prim<'a>,
        above: &Place<'a>,
        blinks: &[f64],
        output: &mut Output,
    ) -> Result<Place<'a>> {
        let has_color = prim.value("primvars:displayColor")?.is_some();
        let mut place = Place {
            material: bound_material(prim)?.or(above.material.clone()),
            colored: has_color.then(|| prim.clone()).or(above.colored.clone()),
            skeleton: prim.targets("skel:skeleton")?.pop().or(above.skeleton.clone()),
            animation: prim.targets("skel:animationSource")?.pop().or(above.animation.clone()),
            depth: above.depth + 1,
            ..above.clone()
        };
        let (stack, builder) = (Stack::read(prim)?, &mut output.builder);
        let (own, keys) = (stack.at(prim.context.start), stack.keys(prim.context));
        if let Some(copies) = place.copies.as_mut() {
            if own != DAffine3::IDENTITY {
                prim.check(builder.count_numbers(copies.len()))?;
                *copies = Rc::new(copies.iter().map(|copy| *copy * own).collect());
            }
            output.dropped.extend((!keys.is_empty()).then(|| "the motion of point instancers".into()));
            return Ok(place);
        }
        let parent = if stack.resets { &self.top } else { above };
        (place.node, place.world) = (builder.add_node(Some(parent.node), own), parent.world * own);
        prim.check(builder.add_motion(place.node, &keys))?;
        if !blinks.is_empty() {
            // What has no size is not shown.
            let size = |code| {
                Ok(f64::from(
                    prim.value_at("visibility", code)?.and_then(words).is_none_or(|own| own != ["invisible"]),
                ))
            };
            let keys = blinks.iter().map(|&code| Ok((prim.context.seconds(code), [size(code)?; 3])));
            place.node = builder.add_node(Some(place.node), DAffine3::IDENTITY);
            let node = &mut builder.rig.nodes[place.node as usize];
            (node.matrix, node.pose.scale) = (None, DVec3::splat(size(prim.context.start)?));
            prim.check(builder.add_channel(
                (place.node, Property::Scale),
                Interpolation::Step,
                keys.collect::<Result<Vec<_>>>()?,
            ))?;
        }
        Ok(place)
    }

    /// The prototypes of a point instancer, each with all its copies.
    fn scatter(&mut self, prim: &Prim<'a>, place: &Place<'a>, output: &mut Output) -> Result<()> {
        let (prototypes, choices) = (prim.targets("prototypes")?, prim.indices("protoIndices")?);
        let (positions, scales) = (vectors(&prim.numbers("positions")?), vectors(&prim.numbers("scales")?));
        let turns = [prim.numbers("orientationsf")?, prim.numbers("orientations")?]
            .into_iter()
            .find(|own| !own.is_empty());
        let (turns, ids) = (turns.unwrap_or_default(), prim.numbers("ids")?);
        let mut hidden = prim.numbers("invisibleIds")?;
        for (layer, path) in prim.check(prim.inner.prim_stack())? {
            let stated = prim
                .context
                .stage
                .layer(&layer)
                .and_then(|layer| Some(layer.data().try_field(&path, "inactiveIds").ok()??.into_owned()));
            if let Some(Value::Int64ListOp(list)) = stated {
                let items =
                    [list.explicit_items, list.prepended_items, list.appended_items, list.added_items];
                hidden.extend(items.concat().into_iter().map(|id| id as f64));
            }
        }
        hidden.sort_unstable_by(f64::total_cmp);
        let outer = place.copies.clone().unwrap_or(Rc::new(vec![DAffine3::IDENTITY]));
        prim.check(limits::check_objects(choices.len().saturating_mul(outer.len())))?;
        prim.check(output.builder.count_numbers(choices.len() * outer.len()))?;
        if !prim.times(["positions", "orientations", "orientationsf", "scales"])?.is_empty() {
            output.dropped.insert("the motion of point instancers".into());
        }

        let mut copies = vec![Vec::new(); prototypes.len()];
        for (index, (&choice, &position)) in choices.iter().zip(&positions).enumerate() {
            let id = ids.get(index).copied().unwrap_or(index as f64);
            let turn = turns.as_chunks().0.get(index).map_or(DQuat::IDENTITY, rotation);
            let own = DAffine3::from_scale_rotation_translation(
                *scales.get(index).unwrap_or(&DVec3::ONE),
                turn,
                position,
            );
            let list = copies
                .get_mut(choice as usize)
                .ok_or_else(|| prim.error(format_args!("it has no prototype {choice}")))?;
            if hidden.binary_search_by(|other| other.total_cmp(&id)).is_err() {
                list.extend(outer.iter().map(|outer| *outer * own));
            }
        }
        for (prototype, copies) in prototypes.into_iter().zip(copies).filter(|(_, copies)| !copies.is_empty())
        {
            self.visit(prototype, &Place { copies: Some(copies.into()), ..place.clone() }, output)?;
        }
        Ok(())
    }
}
