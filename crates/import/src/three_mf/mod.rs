//! 3MF: the core, the colours and textures of the materials extension, and the production extension.

mod model;
mod surface;
mod xml;

use std::collections::HashMap;
use std::f64::consts::FRAC_PI_2;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use glam::{DAffine3, DVec3};
use louver_scene::error::{Error, Result};
use louver_scene::scene::rig::Part;
use louver_scene::scene::{Scene, limits};
use percent_encoding::percent_decode_str;

use self::model::{Model, Reference};
use crate::assets::Assets;
use crate::choices::{Choices, pick};
use crate::resolver::Kind;
use crate::rigging::Builder;
use crate::text::Text;

pub fn read(path: &Path, choices: &Choices, assets: &mut Assets) -> Result<Scene> {
    for (kind, choice) in
        [("camera", &choices.camera), ("animation", &choices.animation), ("variant", &choices.variant)]
    {
        pick(path, kind, choice, &[])?;
    }
    assets.resolver.mount(path, |_| false)?;
    let root = find_part(&path.join("_rels"), &start_part(path, assets)?, assets)?;
    let mut reader = Reader {
        assets,
        models: HashMap::new(),
        meshes: HashMap::new(),
        builder: Builder::default(),
        visits: 0,
    };
    let model = reader.model(&root)?;
    let upright = DAffine3::from_rotation_x(-FRAC_PI_2) * DAffine3::from_scale(DVec3::splat(model.metres));
    reader.builder.add_node(None, upright);
    model.build.iter().try_for_each(|item| reader.place(&root, item, DAffine3::IDENTITY, "", 0))?;
    reader.builder.finish(path)
}

fn decoded(name: &str) -> String {
    percent_decode_str(name).decode_utf8_lossy().into()
}

fn find_part(owner: &Path, name: &str, assets: &Assets) -> Result<PathBuf> {
    let find = |name: &str| assets.resolver.find(owner, name, Kind::Data);
    find(name)
        .or_else(|_| find(&decoded(name)))
        .map_err(|missing| Error::input(owner, format_args!("cannot find {missing}")))
}

/// The name of the model that the package's relationships point to.
fn start_part(path: &Path, assets: &Assets) -> Result<String> {
    let relationships = path.join("_rels/.rels");
    let (bytes, mut name) = (assets.resolver.open(&relationships).read()?, None);
    xml::for_each(&Text::decode(&relationships, &bytes), |element| {
        if element.text("Type")?.is_some_and(|kind| kind.ends_with("/3dmodel")) {
            name = element.text("Target")?;
        }
        Ok(())
    })?;
    name.ok_or_else(|| Error::input(path, "this is not a 3MF file: `_rels/.rels` names no model in it"))
}

struct Reader<'a> {
    assets: &'a mut Assets,
    models: HashMap<PathBuf, Rc<Model>>,
    meshes: HashMap<(PathBuf, u32), u32>,
    builder: Builder,
    visits: usize,
}

impl Reader<'_> {
    fn model(&mut self, path: &Path) -> Result<Rc<Model>> {
        if !self.models.contains_key(path) {
            let bytes = self.assets.resolver.open(path).read()?;
            let model = Model::read(&Text::decode(path, &bytes), &mut self.assets.warnings)?;
            self.models.insert(path.to_owned(), model.into());
        }
        Ok(self.models[path].clone())
    }

    /// The outermost object that has a name gives it to all its parts.
    fn place(
        &mut self,
        owner: &Path,
        item: &Reference,
        above: DAffine3,
        name: &str,
        depth: usize,
    ) -> Result<()> {
        let path =
            &item.part.as_ref().map_or(Ok(owner.to_owned()), |part| find_part(owner, part, self.assets))?;
        let (model, id, transform) = (self.model(path)?, item.object, above * item.transform);
        let fault = |cause: String| Error::input(path, format_args!("object {id}: {cause}"));
        self.visits += 1;
        limits::check(depth, limits::NESTING, "components within each other").map_err(fault)?;
        limits::check(self.visits, limits::PRIMS, "components").map_err(fault)?;
        let object = model.objects.get(&id).ok_or_else(|| fault("it is used, but not defined".into()))?;
        let name = if name.is_empty() { &object.name } else { name };
        if !object.is_printed {
            return Ok(());
        }
        if !object.triangles.is_empty() {
            let key = (path.clone(), id);
            if !self.meshes.contains_key(&key) {
                self.builder.count_triangles(object.triangles.len()).map_err(fault)?;
                let mesh = surface::mesh(path, object, &model, self.assets)?;
                self.meshes.insert(key.clone(), self.builder.add_mesh(mesh));
            }
            let part =
                Part { node: 0, mesh: self.meshes[&key], is_skinned: false, copies: Some(vec![transform]) };
            self.builder.add_part(name, part).map_err(fault)?;
        }
        object
            .components
            .iter()
            .try_for_each(|component| self.place(path, component, transform, name, depth + 1))
    }
}
