//! The `l` statements of an OBJ file, as thin curves.

use louver_scene::scene::{Curves, Material, Mesh};

use crate::polygons::Polygons;

/// Both are for each line.
pub struct Lines {
    pub vertices: Vec<Vec<u32>>,
    pub materials: Vec<u32>,
}

impl Lines {
    /// They take only the base colours of their materials.
    pub fn into_curves(
        self,
        Polygons { positions, colors, materials, .. }: &Polygons,
    ) -> Result<Mesh, String> {
        let (mut curves, tint) =
            (Curves::default(), |&material: &u32| materials[material as usize].pbr.base_color);
        let is_plain = colors.values.is_empty() && self.materials.iter().all(|&own| own == self.materials[0]);
        for (line, tint) in
            self.vertices.iter().zip(self.materials.iter().map(tint)).filter(|(line, _)| line.len() > 1)
        {
            let vertices = line.iter().map(|&vertex| vertex as usize);
            let color = |vertex| colors.values.get(vertex).map_or(tint, |&own| own * tint);
            let colors: Vec<_> = vertices.clone().filter(|_| !is_plain).map(color).collect();
            // A vertex that is missing or broken is a flaw already.
            let points: Option<Vec<_>> = vertices
                .map(|vertex| positions.get(vertex).copied().filter(|point| point.is_finite()))
                .collect();
            points.map_or(Ok(()), |points| curves.add_line(&points, &colors))?;
        }
        let mut mesh = curves.into_mesh();
        if let Some(first) = self.materials.first().filter(|_| is_plain) {
            mesh.materials = vec![Material::satin(tint(first), None)];
        }
        Ok(mesh)
    }
}
