//! The `v`, `vt` and `vn` statements of an OBJ file.

use glam::{DVec3, Vec2, Vec3};
use louver_scene::error::Result;
use louver_scene::scene::limits;

use crate::flaws::Flaws;
use crate::text::{Text, Words};
use crate::vertex_colors;

#[derive(Default)]
pub struct Vertices {
    pub positions: Vec<DVec3>,
    pub uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
    /// One for each position, or none at all.
    pub colors: Vec<Vec3>,
    pub flaws: Flaws,
}

impl Vertices {
    /// A bad one keeps its place, so that those after it keep their numbers.
    pub fn read(mut lines: Words, flaws: Flaws) -> Result<Self> {
        let mut all = Self { flaws, ..Self::default() };
        while let Some(mut line) = lines.line() {
            match line.next() {
                Some("v") => {
                    let (mut start, read) = (line.clone(), line.any_vector());
                    let position = all.flaws.catch(&line, read)?;
                    if position.is_some_and(|position| !limits::holds(position)) {
                        all.flaws.add(|| start.point().expect_err("it is out of bounds"));
                    }
                    all.positions.push(position.unwrap_or(DVec3::NAN));
                    let read = color(&mut line);
                    if let Some(color) = all.flaws.catch(&line, read)?.flatten() {
                        all.colors.resize(all.positions.len() - 1, Vec3::NAN);
                        all.colors.push(color);
                    }
                }
                Some("vn") => {
                    let read = line.any_vector();
                    all.normals.push(all.flaws.catch(&line, read)?.unwrap_or_default().as_vec3());
                }
                Some("vt") => {
                    let read = uv(&mut line);
                    all.uvs.push(all.flaws.catch(&line, read)?.unwrap_or_default());
                }
                _ => {}
            }
        }
        Ok(all)
    }

    /// Of the positions, texture coordinates and normals.
    pub fn counts(&self) -> [usize; 3] {
        [self.positions.len(), self.uvs.len(), self.normals.len()]
    }

    pub fn append(&mut self, later: Self) {
        if !later.colors.is_empty() {
            self.colors.resize(self.positions.len(), Vec3::NAN);
            self.colors.extend(later.colors);
        }
        self.positions.extend(later.positions);
        self.uvs.extend(later.uvs);
        self.normals.extend(later.normals);
    }

    /// When it has all those of `text`.
    pub fn finish_colors(&mut self, text: &Text) {
        if self.colors.is_empty() {
            self.colors = polypaint(&text.content);
        }
        if !self.colors.is_empty() {
            self.colors.resize(self.positions.len(), Vec3::NAN);
            vertex_colors::decode(&mut self.colors);
        }
    }
}

fn uv(line: &mut Words) -> Result<Vec2> {
    let u = line.number()?;
    let v = if line.peek().is_some() { line.number()? } else { 0.0 };
    Ok(Vec2::new(u as f32, v as f32))
}

/// After a position, one more number is a weight. Three are a colour, and a fourth its alpha.
fn color(line: &mut Words) -> Result<Option<Vec3>> {
    let mut color = Vec3::ZERO;
    for channel in color.as_mut() {
        if line.peek().is_none() {
            return Ok(None);
        }
        *channel = line.number()? as f32;
    }
    Ok(Some(color))
}

/// ZBrush's `#MRGB` comments hold a mask, red, green and blue for each vertex, in hexadecimal.
fn polypaint(content: &str) -> Vec<Vec3> {
    const START: &str = "#MRGB ";
    let blocks = memchr::memmem::find_iter(content.as_bytes(), START)
        .filter_map(|at| content[at + START.len()..].split_whitespace().next());
    let color = |digits: &[u8; 8]| {
        let levels = str::from_utf8(digits).ok().and_then(|digits| u32::from_str_radix(digits, 16).ok());
        levels.map_or(Vec3::NAN, |levels| Vec3::from_slice(&levels.to_be_bytes().map(f32::from)[1..]) / 255.0)
    };
    blocks.flat_map(|block| block.as_bytes().as_chunks().0).map(color).collect()
}
