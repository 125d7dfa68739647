//! The `v`, `vt` and `vn` statements of an OBJ file.

use glam::{DVec3, Vec2, Vec3};

use crate::error::Result;
use crate::import::polygons::linear_color;
use crate::import::text::{Text, Words};

#[derive(Default)]
pub struct Vertices {
    pub positions: Vec<DVec3>,
    pub uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
    /// Up to the last position that has one.
    encoded_colors: Vec<Option<Vec3>>,
}

impl Vertices {
    pub fn read(text: &Text) -> Result<Self> {
        let (mut vertices, mut lines) = (Self::default(), text.words_outside_comments());
        while let Some(mut line) = lines.line() {
            match line.next() {
                Some("v") => vertices.position(&mut line)?,
                Some("vn") => vertices.normals.push(line.normal()?.as_vec3()),
                Some("vt") => {
                    let u = line.number()?;
                    let v = if line.peek().is_some() { line.number()? } else { 0.0 };
                    vertices.uvs.push(Vec2::new(u as f32, v as f32));
                }
                _ => {}
            }
        }
        Ok(vertices)
    }

    fn position(&mut self, line: &mut Words) -> Result<()> {
        self.positions.push(line.point()?);
        let mut extras = [0.0; 4];
        let mut count = 0;
        while count < extras.len() && line.peek().is_some() {
            extras[count] = line.number()? as f32;
            count += 1;
        }
        // One more number is a weight. Three are a colour, and a fourth its alpha.
        if count >= 3 {
            self.encoded_colors.resize(self.positions.len() - 1, None);
            self.encoded_colors.push(Some(Vec3::from_slice(&extras)));
        }
        Ok(())
    }

    /// One for each position, or none at all.
    pub fn linear_colors(&self) -> Vec<Vec3> {
        let in_levels = self.encoded_colors.iter().flatten().any(|color| color.max_element() > 2.0);
        let scale = if in_levels { 1.0 / 255.0 } else { 1.0 };
        let decode = |color: &Option<Vec3>| {
            color.map_or(Vec3::ONE, |color| linear_color((color.as_dvec3() * scale).into()))
        };
        let mut colors: Vec<_> = self.encoded_colors.iter().map(decode).collect();
        if !colors.is_empty() {
            colors.resize(self.positions.len(), Vec3::ONE);
        }
        colors
    }
}
