//! Wavefront OBJ.

mod lamps;
mod vertices;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use louver_scene::error::{Result, quoted};
use louver_scene::math::NONE;
use louver_scene::scene::{Material, Mesh};

use self::vertices::Vertices;
use super::assets::{Assets, file_name};
use super::mtl;
use super::polygons::Polygons;
use super::resolver::{Kind, Missing};
use super::text::{Text, Words};

/// Statements that say nothing about how a surface looks here.
const HARMLESS: [&str; 11] =
    ["o", "g", "mg", "bevel", "c_interp", "d_interp", "lod", "shadow_obj", "trace_obj", "ctech", "stech"];
/// Points, lines, free-form geometry and the rest of the specification.
const UNSUPPORTED: [&str; 21] = [
    "p", "l", "vp", "cstype", "deg", "bmat", "step", "curv", "curv2", "surf", "parm", "trim", "hole", "scrv",
    "sp", "end", "con", "maplib", "usemap", "call", "csh",
];

pub fn read(path: &Path, assets: &mut Assets) -> Result<Mesh> {
    let polygons = read_polygons(&Text::decode(path, &assets.resolver.open(path).read_text()?), assets)?;
    let mut mesh = polygons.into_mesh(path, &mut assets.warnings)?;
    lamps::darken_covered_sides(&mut mesh);
    Ok(mesh)
}

fn read_polygons(text: &Text, assets: &mut Assets) -> Result<Polygons> {
    // Faces need only the number of vertices before them, so the two are read side by side.
    let (reader, vertices) = rayon::join(|| read_faces(text, assets), || Vertices::read(text));
    reader?.finish(vertices?, text, assets)
}

/// All statements but those of vertices, which are only counted.
fn read_faces<'a>(text: &'a Text, assets: &mut Assets) -> Result<Reader<'a>> {
    let mut reader = Reader { used: vec![None], ..Reader::default() };
    let mut lines = text.words_outside_comments();
    while let Some(mut line) = lines.line() {
        match line.next() {
            None => {}
            Some("v") => reader.counts[0] += 1,
            Some("vt") => reader.counts[1] += 1,
            Some("vn") => reader.counts[2] += 1,
            Some("f" | "fo") => reader.face(&mut line)?,
            Some("s") => {
                reader.group = match line.next() {
                    None | Some("off" | "null") => 0,
                    Some(word) => word.parse().unwrap_or(1),
                }
            }
            Some("usemtl") => reader.use_material(line.name_readings()),
            Some("mtllib") => reader.read_libraries(&mut line, assets)?,
            Some(keyword) if HARMLESS.contains(&keyword) => {}
            Some(keyword) => reader.skip(text, keyword, assets)?,
        }
    }
    Ok(reader)
}

#[derive(Default)]
struct Reader<'a> {
    polygons: Polygons,
    /// Of the positions, texture coordinates and normals so far.
    counts: [usize; 3],
    library: HashMap<String, Material>,
    seen_libraries: HashSet<&'a str>,
    missing_libraries: Vec<Missing>,
    /// The names after `usemtl`, following the unnamed material of faces that come before any.
    used: Vec<Option<[&'a str; 2]>>,
    used_indices: HashMap<&'a str, u32>,
    material: u32,
    group: u32,
    skipped: HashSet<&'a str>,
    /// For each of `counts`: the highest index that a face names, and where.
    highest: [Option<(u32, &'a str)>; 3],
}

impl<'a> Reader<'a> {
    fn face(&mut self, line: &mut Words<'a>) -> Result<()> {
        let first = self.polygons.corners.len();
        let mut unreadable = None;
        for word in line.by_ref() {
            let Some([position, uv, normal]) = self.corner(word) else {
                unreadable = Some(word);
                break;
            };
            let polygons = &mut self.polygons;
            if uv != NONE {
                polygons.uvs.set_corner(polygons.corners.len(), uv);
            }
            if normal != NONE {
                polygons.normals.set_corner(polygons.corners.len(), normal);
            }
            polygons.corners.push(position);
        }
        let size = self.polygons.corners.len() - first;
        if size < 3 || unreadable.is_some() {
            let corner =
                "a corner such as `7`, `7/3/2` or `-1//-1`, which counts from 1 or back from the latest";
            let error = || line.expected(unreadable.map_or("at least three corners", |_| corner), unreadable);
            if line.is_cut_off() {
                return Err(error());
            }
            let Polygons { corners, uvs, normals, flaws, .. } = &mut self.polygons;
            for list in [Some(corners), uvs.corners.as_mut(), normals.corners.as_mut()].into_iter().flatten()
            {
                list.truncate(first);
            }
            flaws.add(error);
            return Ok(());
        }
        self.polygons.sizes.push(size as u32);
        self.polygons.face_materials.push(self.material);
        self.polygons.face_groups.push(self.group);
        Ok(())
    }

    fn corner(&mut self, word: &'a str) -> Option<[u32; 3]> {
        let (mut indices, mut start) = ([NONE; 3], 0);
        // On words this short, `str::split` takes longer to set up than to search.
        for (kind, bytes) in word.as_bytes().split(|&byte| byte == b'/').enumerate() {
            let (count, part) = (*self.counts.get(kind)? as i64, &word[start..start + bytes.len()]);
            start += bytes.len() + 1;
            // Some exporters write 0 for an attribute that they lack.
            if kind > 0 && matches!(part, "" | "0") {
                continue;
            }
            let number = i64::from(part.parse::<i32>().ok()?);
            indices[kind] = u32::try_from(if number < 0 { count + number } else { number - 1 }).ok()?;
            if self.highest[kind].is_none_or(|(highest, _)| indices[kind] > highest) {
                self.highest[kind] = Some((indices[kind], part));
            }
        }
        Some(indices)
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
            return self.polygons.flaws.add_unreadable(error);
        }
        if self.skipped.insert(keyword) {
            let kind = if UNSUPPORTED.contains(&keyword) { "unsupported" } else { "unknown" };
            assets
                .warnings
                .add(format_args!("{}: {kind} `{keyword}` statements are ignored", text.place(keyword)));
        }
        Ok(())
    }

    fn finish(mut self, vertices: Vertices, text: &Text, assets: &mut Assets) -> Result<Polygons> {
        self.read_namesake_library(text.path, assets)?;
        self.polygons.flaws.append(vertices.flaws);
        // Faces may come before their vertices, so indices are checked last.
        for ((highest, count), kind) in self.highest.iter().zip(self.counts).zip(["v", "vt", "vn"]) {
            match *highest {
                // Exporters that leave out an attribute often keep its indices.
                Some(_) if count == 0 && kind != "v" => {}
                Some((index, word)) if index as usize >= count => self.polygons.flaws.add(|| {
                    text.error(
                        word,
                        format_args!("the face refers to `{kind}` {word}, but the file has {count}"),
                    )
                }),
                _ => {}
            }
        }
        let polygons = &mut self.polygons;
        polygons.colors.values = vertices.colors;
        (polygons.positions, polygons.uvs.values, polygons.normals.values) =
            (vertices.positions, vertices.uvs, vertices.normals);
        polygons.uvs.finish_corners(polygons.corners.len());
        polygons.normals.finish_corners(polygons.corners.len());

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
        Ok(self.polygons)
    }
}
