//! Values that vary over a shape.

use glam::DVec3;
use louver_scene::error::Result;
use openusd::sdf::Value;

use super::prim::{Prim, numbers, words};
use crate::polygons::Aov;

#[derive(Clone, Copy, PartialEq)]
pub enum Rate {
    Constant,
    /// One for each face or curve.
    Uniform,
    Vertex,
    /// One for each vertex of a mesh, or for each end of a curve's segments.
    Varying,
    FaceVarying,
}

pub struct Primvar {
    pub rate: Rate,
    /// A number or a pair is filled up with zeros.
    values: Vec<DVec3>,
    indices: Vec<u32>,
}

/// A value for each corner of a mesh. Corners that have the same index join smoothly.
#[derive(Clone)]
pub struct Layer {
    pub values: Vec<DVec3>,
    pub corners: Vec<u32>,
}

impl Primvar {
    /// `default` is its rate, unless it states one.
    pub fn read(prim: &Prim, name: &str, default: Rate) -> Result<Option<Self>> {
        let Some(value) = prim.value(name)? else { return Ok(None) };
        let width = match value {
            Value::Vec2fVec(_) | Value::Vec2dVec(_) | Value::Vec2hVec(_) => 2,
            Value::Vec3fVec(_) | Value::Vec3dVec(_) | Value::Vec3hVec(_) | Value::Vec3f(_) => 3,
            Value::Vec4fVec(_) | Value::Vec4dVec(_) | Value::Vec4hVec(_) => 4,
            _ => 1,
        };
        let padded = |own: &[f64]| DVec3::from([0, 1, 2].map(|axis| own.get(axis).copied().unwrap_or(0.0)));
        let values: Vec<_> = numbers(&value).unwrap_or_default().chunks(width).map(padded).collect();
        let rate = match &*prim.metadata(name, "interpolation")?.and_then(words).unwrap_or_default().concat()
        {
            "constant" => Rate::Constant,
            "uniform" => Rate::Uniform,
            "vertex" => Rate::Vertex,
            "varying" => Rate::Varying,
            "faceVarying" => Rate::FaceVarying,
            _ => default,
        };
        let indices = prim.indices(&format!("{name}:indices"))?;
        let is_sound = !values.is_empty() && indices.iter().all(|&index| (index as usize) < values.len());
        Ok(is_sound.then_some(Self { rate, values, indices }))
    }

    pub fn len(&self) -> usize {
        if self.indices.is_empty() { self.values.len() } else { self.indices.len() }
    }

    /// Past the end, it is the last.
    fn index(&self, element: usize) -> u32 {
        let element = element.min(self.len() - 1);
        self.indices.get(element).copied().unwrap_or(element as u32)
    }

    pub fn get(&self, element: usize) -> DVec3 {
        self.values[self.index(if self.rate == Rate::Constant { 0 } else { element }) as usize]
    }

    /// For faces of these `sizes`, whose `corners` are vertices.
    pub fn into_layer(self, sizes: &[u32], corners: &[u32]) -> Layer {
        let faces =
            sizes.iter().enumerate().flat_map(|(face, &size)| std::iter::repeat_n(face, size as usize));
        let element = |(corner, (face, &vertex)): (usize, (usize, &u32))| match self.rate {
            Rate::Constant => 0,
            Rate::Uniform => face,
            Rate::Vertex | Rate::Varying => vertex as usize,
            Rate::FaceVarying => corner,
        };
        Layer {
            corners: faces.zip(corners).enumerate().map(|own| self.index(element(own))).collect(),
            values: self.values,
        }
    }
}

impl Layer {
    pub fn into_aov<T>(layer: Option<Self>, narrow: impl Fn(DVec3) -> T) -> Aov<T> {
        let (values, corners) = layer.map(|own| (own.values, own.corners)).unzip();
        Aov { values: values.into_iter().flatten().map(narrow).collect(), corners }
    }
}
