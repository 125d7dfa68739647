//! Wavefront OBJ.

mod faces;
mod lamps;
mod lines;
mod vertices;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use louver_scene::error::{Error, Result, quoted};
use louver_scene::scene::{Material, Mesh};
use rayon::prelude::*;

use self::faces::Faces;
use self::lines::Lines;
use self::vertices::Vertices;
use super::assets::{Assets, file_name};
use super::flaws::Flaws;
use super::formats::Upright;
use super::mtl;
use super::polygons::Polygons;
use super::resolver::{Kind, Missing};
use super::text::{Text, Words};

/// Statements that say nothing about how a surface looks here.
const HARMLESS: [&str; 11] =
    ["o", "g", "mg", "bevel", "c_interp", "d_interp", "lod", "shadow_obj", "trace_obj", "ctech", "stech"];
/// Points, free-form geometry and the rest of the specification.
const UNSUPPORTED: [&str; 20] = [
    "p", "vp", "cstype", "deg", "bmat", "step", "curv", "curv2", "surf", "parm", "trim", "hole", "scrv",
    "sp", "end", "con", "maplib", "usemap", "call", "csh",
];
/// Of the statements in a piece of a file that are of neither vertices nor faces, besides a few for each face.
const MOST_OTHERS: usize = 4096;

/// Its faces or its points, and its lines.
pub fn read(path: &Path, assets: &mut Assets) -> Result<Upright<Vec<Mesh>>> {
    let (polygons, lines) =
        read_polygons(&Text::decode(path, &assets.resolver.open(path).read_text()?), assets)?;
    let lines = lines.into_curves(&polygons).map_err(|cause| Error::input(path, cause))?;
    if polygons.sizes.is_empty() && lines.has_curves() {
        return polygons.flaws.report(1, &mut assets.warnings).map(|()| (vec![lines], None));
    }
    let (mut mesh, up) = polygons.into_mesh_or_cloud(path, None, &mut assets.warnings)?;
    lamps::darken_covered_sides(&mut mesh);
    Ok(([mesh].into_iter().chain(Some(lines).filter(Mesh::has_curves)).collect(), up))
}

fn read_polygons(text: &Text, assets: &mut Assets) -> Result<(Polygons, Lines)> {
    let (mut reader, mut lines) =
        (Reader { used: vec![None], ..Reader::default() }, text.words_outside_comments());
    if let Some((vertices, pieces)) = read_pieces(&lines) {
        for (faces, others) in pieces {
            let before = reader.faces.polygons.sizes.len();
            reader.faces.append(faces);
            others
                .into_iter()
                .try_for_each(|(faces, line)| reader.statement(before + faces, line, assets))?;
        }
        return reader.finish(vertices, text, assets);
    }
    while let Some(line) = reader.faces.read(&mut lines)? {
        reader.statement(reader.faces.polygons.sizes.len(), line, assets)?;
    }
    reader.finish(Vertices::read(text.words_outside_comments(), Flaws::default())?, text, assets)
}

/// Its faces, and the lines of its other statements, each with the number of faces before it.
type Piece<'a> = (Faces<'a>, Vec<(usize, Words<'a>)>);

/// On all threads. It gives up at any flaw.
fn read_pieces<'a>(lines: &Words<'a>) -> Option<(Vertices, Vec<Piece<'a>>)> {
    let pieces = lines.clone().pieces(|_| true);
    let read = |piece: &Words| {
        Vertices::read(piece.clone(), Flaws::intolerant()).ok().filter(|own| own.flaws.is_empty())
    };
    let (mut vertices, mut starts) = (Vertices::default(), Vec::new());
    for part in pieces.par_iter().map(read).collect::<Option<Vec<_>>>()? {
        starts.push(vertices.counts());
        vertices.append(part);
    }
    let read = |(mut lines, counts)| {
        let (mut faces, mut others) = (Faces { counts, ..Faces::default() }, Vec::new());
        while let Some(line) = faces.read(&mut lines).ok()? {
            // So many can only be of a file of another kind, and would take much memory.
            (others.len() < MOST_OTHERS + 4 * faces.polygons.sizes.len()).then_some(())?;
            others.push((faces.polygons.sizes.len(), line));
        }
        faces.polygons.flaws.is_empty().then_some((faces, others))
    };
    Some((vertices, pieces.into_par_iter().zip(starts).map(read).collect::<Option<_>>()?))
}

#[derive(Default)]
struct Reader<'a> {
    faces: Faces<'a>,
    library: HashMap<String, Material>,
    seen_libraries: HashSet<&'a str>,
    missing_libraries: Vec<Missing>,
    /// The names after `usemtl`, following the unnamed material of faces that come before any.
    used: Vec<Option<[&'a str; 2]>>,
    used_indices: HashMap<&'a str, u32>,
    material: u32,
    line_materials: Vec<u32>,
    group: u32,
    skipped: HashSet<&'a str>,
}

impl<'a> Reader<'a> {
    /// One of neither a vertex nor a face, which follows this many `faces`.
    fn statement(&mut self, faces: usize, mut line: Words<'a>, assets: &mut Assets) -> Result<()> {
        self.dress(faces);
        match line.next().unwrap_or_default() {
            "s" => {
                self.group = match line.next() {
                    None | Some("off" | "null") => 0,
                    Some(word) => word.parse().unwrap_or(1),
                }
            }
            "usemtl" => self.use_material(line.name_readings()),
            "mtllib" => self.read_libraries(&mut line, assets)?,
            "l" => self.line_materials.push(self.material),
            "p" if faces == 0 => {}
            keyword if HARMLESS.contains(&keyword) => {}
            keyword => self.skip(line.text, keyword, assets)?,
        }
        Ok(())
    }

    /// Gives the current material and group to those of the first `faces` that have none.
    fn dress(&mut self, faces: usize) {
        self.faces.polygons.face_materials.resize(faces, self.material);
        self.faces.polygons.face_groups.resize(faces, self.group);
    }

    fn use_material(&mut self, readings: [&'a str; 2]) {
        self.material = *self.used_indices.entry(readings[0]).or_insert_with(|| {
            self.used.push(Some(readings).filter(|[name, _]| !matches!(*name, "" | "(null)")));
            self.used.len() as u32 - 1
        });
    }

    /// The line holds one name that may have spaces, or several with their spaces escaped.
    fn read_libraries(&mut self, line: &mut Words<'a>, assets: &mut Assets) -> Result<()> {
        let (owner, whole) = (line.text.path, file_name(line, &assets.resolver, Kind::Data));
        if !self.seen_libraries.insert(whole) {
            return Ok(());
        }
        let mut names = vec![whole.to_owned()];
        if assets.resolver.find(owner, whole, Kind::Data).is_err() {
            let pieces = whole.split_inclusive([' ', '\t']);
            names = vec![String::new()];
            for piece in pieces {
                let name = names.last_mut().expect("there is always a name in progress");
                name.push_str(piece);
                if name.trim_end().trim_end_matches('"').to_ascii_lowercase().ends_with(".mtl") {
                    names.push(String::new());
                }
            }
        }
        for name in names.iter().map(|name| name.trim()).filter(|name| !name.is_empty()) {
            match assets.resolver.find(owner, name, Kind::Data) {
                Ok(path) => self.read_library(&path, assets)?,
                Err(missing) => self.missing_libraries.push(missing),
            }
        }
        Ok(())
    }

    fn read_library(&mut self, path: &Path, assets: &mut Assets) -> Result<()> {
        self.library
            .extend(mtl::read(&Text::decode(path, &assets.resolver.open(path).read_text()?), assets)?);
        Ok(())
    }

    /// People rename a model and its library together, and leave the old name inside.
    fn read_namesake_library(&mut self, model: &Path, assets: &mut Assets) -> Result<()> {
        let is_wanted =
            self.library.is_empty() && (self.used.len() > 1 || !self.missing_libraries.is_empty());
        let name = format!("{}.mtl", model.file_stem().unwrap_or_default().to_string_lossy());
        if is_wanted && let Ok(path) = assets.resolver.find(model, &name, Kind::Data) {
            self.read_library(&path, assets)?;
            self.missing_libraries.retain(Missing::is_out_of_reach);
        }
        for missing in &self.missing_libraries {
            assets
                .warnings
                .add(format_args!("{}: cannot find the material library {missing}", model.display()));
        }
        Ok(())
    }

    fn skip(&mut self, text: &Text, keyword: &'a str, assets: &mut Assets) -> Result<()> {
        // Exporters add statements of their own, but those are words, and few.
        let is_word =
            keyword.len() <= 20 && keyword.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
        if !is_word || self.skipped.len() > 2 * UNSUPPORTED.len() {
            let error = text.error(keyword, format_args!("{} is not an OBJ statement", quoted(keyword)));
            return self.faces.polygons.flaws.add_unreadable(error);
        }
        if self.skipped.insert(keyword) {
            let kind = if UNSUPPORTED.contains(&keyword) { "unsupported" } else { "unknown" };
            assets
                .warnings
                .add(format_args!("{}: {kind} `{keyword}` statements are ignored", text.place(keyword)));
        }
        Ok(())
    }

    fn finish(
        mut self,
        mut vertices: Vertices,
        text: &Text,
        assets: &mut Assets,
    ) -> Result<(Polygons, Lines)> {
        self.read_namesake_library(text.path, assets)?;
        self.dress(self.faces.polygons.sizes.len());
        vertices.finish_colors(text);
        self.faces.polygons.flaws.append(vertices.flaws);
        // Faces may come before their vertices, so indices are checked last.
        for ((highest, count), kind) in
            self.faces.highest.iter().zip(self.faces.counts).zip(["v", "vt", "vn"])
        {
            match *highest {
                // Exporters that leave out an attribute often keep its indices.
                Some(_) if count == 0 && kind != "v" => {}
                Some((index, word)) if index as usize >= count => self.faces.polygons.flaws.add(|| {
                    text.error(
                        word,
                        format_args!("the face refers to `{kind}` {word}, but the file has {count}"),
                    )
                }),
                _ => {}
            }
        }
        let polygons = &mut self.faces.polygons;
        polygons.colors.values = vertices.colors;
        (polygons.positions, polygons.uvs.values, polygons.normals.values) =
            (vertices.positions, vertices.uvs, vertices.normals);
        polygons.uvs.finish_corners(polygons.corners.len());
        if !polygons.sizes.is_empty() {
            polygons.normals.finish_corners(polygons.corners.len());
        }

        let plain = if polygons.colors.values.is_empty() { Material::clay() } else { Material::painted() };
        // Scanners write one material, and no `usemtl`.
        let mut defined = self.library.values();
        let only = defined
            .next()
            .filter(|first| self.used.len() == 1 && defined.all(|other| other.name == first.name));
        let mut undefined = Vec::new();
        for name in &self.used {
            let material = name.iter().flatten().find_map(|&reading| self.library.get(reading));
            undefined.extend(name.filter(|_| material.is_none()).map(|[name, _]| quoted(name)));
            polygons.materials.push(material.or(only).unwrap_or(&plain).clone());
        }
        if !undefined.is_empty() && self.missing_libraries.is_empty() {
            let more = if undefined.len() > 8 { " and more" } else { "" };
            undefined.truncate(8);
            let (file, names) = (text.path.display(), undefined.join(", "));
            assets
                .warnings
                .add(format_args!("{file}: no material library defines {names}{more}; plain grey is used"));
        }
        Ok((self.faces.polygons, Lines { vertices: self.faces.lines, materials: self.line_materials }))
    }
}
