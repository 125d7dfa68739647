//! The variants that the top prims of a stage offer, and the layer that selects one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use louver_scene::error::Result;
use openusd::sdf;

use super::Context;
use super::prim::{Prim, words};
use crate::choices::pick;

/// The levels of prims that are looked at. Assets keep their variants at the top.
const LEVELS: usize = 2;

pub struct Variant {
    set: String,
    choice: String,
    prims: Vec<sdf::Path>,
}

impl Variant {
    pub fn name(&self) -> String {
        format!("{}={}", self.set, self.choice)
    }
}

fn of_prim(prim: &Prim) -> Result<BTreeSet<(String, String)>> {
    let mut all = BTreeSet::new();
    for (identifier, path) in prim.check(prim.inner.prim_stack())? {
        let Some(layer) = prim.context.stage.layer(&identifier) else { continue };
        let list = |path: &sdf::Path, key| {
            layer
                .data()
                .try_field(path, key)
                .ok()
                .flatten()
                .and_then(|own| words(own.into_owned()))
                .unwrap_or_default()
        };
        for set in list(&path, "variantSetChildren") {
            let choices = list(&path.append_variant_selection(&set, ""), "variantChildren");
            all.extend(choices.into_iter().map(|choice| (set.clone(), choice)));
        }
    }
    Ok(all)
}

pub fn list(context: &Context) -> Result<Vec<Variant>> {
    let (mut all, mut level) = (BTreeMap::<_, Vec<_>>::new(), context.roots()?);
    for _ in 0..LEVELS {
        for prim in &level {
            of_prim(prim)?.into_iter().for_each(|own| all.entry(own).or_default().push(prim.path().clone()));
        }
        level = level.iter().map(Prim::children).collect::<Result<Vec<_>>>()?.concat();
    }
    Ok(all.into_iter().map(|((set, choice), prims)| Variant { set, choice, prims }).collect())
}

/// The text of a layer that makes the `choice`, on every prim that offers it. The name of its set may be left out.
pub fn choose(file: &Path, choice: &Option<String>, variants: &[Variant]) -> Result<Option<String>> {
    let names: Vec<_> = variants.iter().map(Variant::name).collect();
    let by_own_name = variants.iter().position(|own| Some(&own.choice) == choice.as_ref());
    let index = if by_own_name.is_some() { by_own_name } else { pick(file, "variant", choice, &names)? };
    Ok(index.map(|index| {
        let Variant { set, choice, prims } = &variants[index];
        let over = |path: &sdf::Path, within: String| {
            let selection = if prims.contains(path) {
                format!("(variants = {{ string {set} = {choice:?} }})")
            } else {
                String::new()
            };
            format!("over {:?} {selection} {{\n{within}}}\n", path.name().unwrap_or_default())
        };
        let roots: BTreeSet<_> = prims.iter().filter_map(|path| path.ancestors_below_root().last()).collect();
        let tree = |root: &sdf::Path| {
            let children = prims.iter().filter(|path| path.parent().as_ref() == Some(root));
            over(root, children.map(|path| over(path, String::new())).collect())
        };
        format!("#usda 1.0\n{}", roots.iter().map(tree).collect::<String>())
    }))
}
