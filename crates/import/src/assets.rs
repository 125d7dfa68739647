//! What the importers of one scene share: its files, its textures, and what had to be left out.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec4;
use louver_scene::error::{Error, Result, Warnings, quoted};
use louver_scene::files::FileId;
use louver_scene::picture::{MAX_PIXELS, Texels, Texture};
use louver_scene::scene::{TextureMap, limits};
use rayon::prelude::*;

use super::input::Input;
use super::resolver::{Kind, Resolver};
use super::text::Words;
use super::udim::{self, Atlas};

/// The outer error stops the load. The inner one is a reason to do without the texture.
type Fetched = Result<std::result::Result<Arc<Texture>, String>>;

pub struct Assets {
    pub resolver: Resolver,
    pub warnings: Warnings,
    /// A file is decoded once, however many names it has.
    textures: HashMap<FileId, Fetched>,
    atlases: HashMap<Vec<([u32; 2], PathBuf)>, Arc<Texture>>,
    texel_bytes: usize,
}

impl Assets {
    pub fn new(resolver: Resolver) -> Self {
        Self {
            resolver,
            warnings: Warnings::default(),
            textures: HashMap::new(),
            atlases: HashMap::new(),
            texel_bytes: 0,
        }
    }

    /// The texture that the file `owner` calls `name`. One that cannot be had is a warning, unless it is past a limit.
    pub fn texture(&mut self, owner: &Path, name: &str) -> Result<Option<Arc<Texture>>> {
        if let Some(atlas) = self.atlas(owner, name)? {
            return Ok(Some(atlas));
        }
        let fetched = match self.resolver.find(owner, name, Kind::Texture) {
            Ok(path) => {
                let input = self.resolver.open(&path);
                let id = input.id();
                self.decode(owner, [(id.clone(), input)].into())?;
                self.textures[&id].clone()?
            }
            Err(missing) => Err(format!("{}: cannot find the texture {missing}", owner.display())),
        };
        Ok(fetched.map_err(|cause| self.warnings.add(format_args!("{cause}; the plain colour is used"))).ok())
    }

    /// Likewise for the `bytes` of a picture that `owner` holds. `name` tells it from the others there.
    pub fn embedded_texture(
        &mut self,
        owner: &Path,
        name: &str,
        bytes: &[u8],
    ) -> Result<Option<Arc<Texture>>> {
        let path = PathBuf::from(format!("{}/{}", owner.display(), name));
        let id = FileId::Place(path.clone());
        if !self.textures.contains_key(&id) {
            self.decode(owner, [(id.clone(), Input { path, bytes: Some(bytes.to_vec().into()) })].into())?;
        }
        let fetched = self.textures[&id].clone()?;
        Ok(fetched.map_err(|cause| self.warnings.add(format_args!("{cause}; the plain colour is used"))).ok())
    }

    /// With each linear texel changed.
    pub fn remapped(
        &mut self,
        owner: &Path,
        map: &TextureMap,
        change: &(dyn Fn(Vec4) -> Vec4 + Sync),
    ) -> Result<TextureMap> {
        let texture = Texture::from_fn(map.texture.size, &Texels::Levels16(Vec::new()), |index| {
            change(map.linear_texel(index)).clamp(Vec4::ZERO, Vec4::ONE)
        });
        self.count_texels(texture.bytes()).map_err(|cause| Error::input(owner, cause))?;
        Ok(TextureMap {
            texture: Texture { tiles: map.texture.tiles, ..texture }.into(),
            srgb: false,
            ..map.clone()
        })
    }

    /// Nothing unless `name` stands for UDIM tiles, and some of them can be had.
    fn atlas(&mut self, owner: &Path, name: &str) -> Result<Option<Arc<Texture>>> {
        let find =
            |(place, name): (_, String)| Some((place, self.resolver.find(owner, &name, Kind::Texture).ok()?));
        let found: Vec<([u32; 2], PathBuf)> = udim::names(name).filter_map(find).collect();
        if found.is_empty() || self.atlases.contains_key(&found) {
            return Ok(self.atlases.get(&found).cloned());
        }
        let inputs: Vec<_> = found.iter().map(|(place, path)| (*place, self.resolver.open(path))).collect();
        let bytes = inputs.iter().filter_map(|(_, input)| input.picture().texel_bytes()).sum();
        self.count_texels(bytes).map_err(|cause| Error::input(owner, cause))?;
        let mut tiles = Vec::new();
        for (place, fetched) in
            inputs.par_iter().map(|(place, input)| (*place, fetch(input))).collect::<Vec<_>>()
        {
            match fetched? {
                Ok(tile) => tiles.push((place, tile)),
                Err(cause) => self.warnings.add(format_args!("{cause}; the tile is grey")),
            }
        }
        let tiles: Vec<_> = tiles.iter().map(|(place, tile)| (*place, &**tile)).collect();
        let Some(atlas) = (!tiles.is_empty()).then(|| Atlas::new(&tiles)) else { return Ok(None) };
        limits::check(atlas.pixels(), MAX_PIXELS as usize, "pixels in a set of tiles")
            .and_then(|()| self.count_texels(atlas.bytes().saturating_sub(bytes)))
            .map_err(|cause| Error::input(owner, format_args!("{}: {cause}", quoted(name))))?;
        Ok(Some(self.atlases.entry(found).or_insert(Arc::new(atlas.stitch())).clone()))
    }

    /// Decodes in parallel the textures that are about to be asked for.
    pub fn read_ahead<'n>(&mut self, owner: &Path, names: impl Iterator<Item = &'n str>) -> Result<()> {
        let paths = names.filter_map(|name| self.resolver.find(owner, name, Kind::Texture).ok());
        let inputs = paths.map(|path| self.resolver.open(&path));
        self.decode(owner, inputs.map(|input| (input.id(), input)).collect())
    }

    fn decode(&mut self, owner: &Path, mut files: BTreeMap<FileId, Input>) -> Result<()> {
        files.retain(|id, _| !self.textures.contains_key(id));
        let total = files.par_iter().filter_map(|(_, input)| input.picture().texel_bytes()).sum();
        self.count_texels(total).map_err(|cause| Error::input(owner, cause))?;
        self.textures.par_extend(files.into_par_iter().map(|(id, input)| (id, fetch(&input))));
        Ok(())
    }

    /// Fails if `bytes` more take the scene's textures past the limit.
    pub fn count_texels(&mut self, bytes: usize) -> std::result::Result<(), String> {
        self.texel_bytes += bytes;
        limits::check(self.texel_bytes, limits::TEXEL_BYTES, "bytes of textures")
    }
}

fn fetch(input: &Input) -> Fetched {
    match input.picture().decode() {
        Ok(texture) => Ok(Ok(Arc::new(texture))),
        Err(cause) if cause.stops_a_load() => Err(cause.of(&input.path)),
        Err(cause) => Ok(Err(cause.of(&input.path).to_string())),
    }
}

/// The rest of `line` as a file name, with a `#` and what follows if that file exists.
pub fn file_name<'a>(line: &mut Words<'a>, resolver: &Resolver, kind: Kind) -> &'a str {
    let [whole, before_comment] = line.name_readings();
    if whole != before_comment && resolver.find(line.text.path, whole, kind).is_ok() {
        whole
    } else {
        before_comment
    }
}
