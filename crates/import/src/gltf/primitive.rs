//! The triangles of one primitive, and access to its vertices.

use std::ops::RangeInclusive;

use bytemuck::Zeroable;
use louver_scene::error::Result;
use louver_scene::parallel::tabulate;

use super::accessor::{Accessor, declared_count};
use super::buffers::Buffers;
use super::draco::{self, Draco};
use super::json::Json;
use crate::flaws::Flaws;
use crate::polygons::into_triangles;

const TRIANGLES: usize = 4;
const STRIP: usize = 5;
const FAN: usize = 6;

pub struct Primitive<'a> {
    pub json: Json<'a>,
    buffers: &'a Buffers<'a>,
    draco: Option<Draco<'a>>,
    /// The number of vertices in the file.
    stored: usize,
    /// For each vertex that is kept, its place in the file. If absent, all are kept, in order.
    pub picks: Option<Vec<u32>>,
    /// Indices of the kept vertices.
    pub triangles: Vec<[u32; 3]>,
    pub flaws: Flaws,
}

/// Whether `primitive` has positions, and is neither points nor lines.
pub fn is_surface(primitive: Json) -> Result<bool> {
    match primitive.whole_or("mode", TRIANGLES)? {
        ..TRIANGLES => Ok(false),
        TRIANGLES..=FAN => Ok(primitive.require("attributes")?.get("POSITION").is_some()),
        _ => Err(primitive.require("mode")?.must_be("a mode from 0 to 6")),
    }
}

/// What a surface adds to the stored triangles or vertices, going by its description alone.
pub fn declared_size(primitive: Json) -> Result<usize> {
    let vertices = declared_count(primitive.require("attributes")?.require("POSITION")?)?;
    let corners = primitive.optional("indices", declared_count)?.unwrap_or(vertices);
    let triangles = if primitive.whole_or("mode", TRIANGLES)? == TRIANGLES { corners / 3 } else { corners };
    let vertices = vertices.min(corners).saturating_mul(1 + primitive.list("targets")?.len());
    // Even an empty one has a material, which is as large as a few triangles.
    Ok(triangles.max(vertices).max(16))
}

impl<'a> Primitive<'a> {
    pub fn new(json: Json<'a>, buffers: &'a Buffers) -> Result<Self> {
        let decode = |draco| Draco::decode(draco, declared_size(json)?, buffers);
        let draco = json.extension(draco::EXTENSION).map(decode).transpose()?;
        let mut primitive = Self {
            json,
            buffers,
            draco,
            stored: 0,
            picks: None,
            triangles: Vec::new(),
            flaws: Flaws::default(),
        };
        let stored = primitive.attribute("POSITION", 3..=3)?.map_or(0, |positions| positions.count);
        primitive.stored = stored;

        let indices = match (&primitive.draco, json.get("indices")) {
            (Some(draco), _) => draco.indices(),
            (None, Some(reference)) => Accessor::new(reference, 1..=1, buffers)?.indices()?,
            (None, None) => (0..stored as u32).collect(),
        };
        let mode = if primitive.draco.is_some() { TRIANGLES } else { json.whole_or("mode", TRIANGLES)? };
        let mut indices = assemble(indices, mode).into_flattened();
        for triangle in indices.as_chunks_mut::<3>().0 {
            if let Some(index) = triangle.iter().find(|&&index| index as usize >= stored) {
                let error = || {
                    json.error(format_args!("it refers to vertex {index}, but has only {stored} vertices"))
                };
                if stored == 0 {
                    return Err(error());
                }
                primitive.flaws.add(error);
                *triangle = [0; 3];
            }
        }
        // Many small primitives may share one large list of vertices.
        if indices.len() < stored {
            let mut picks = indices.clone();
            picks.sort_unstable();
            picks.dedup();
            indices.iter_mut().for_each(|index| *index = picks.partition_point(|pick| pick < index) as u32);
            primitive.picks = Some(picks);
        }
        primitive.triangles = into_triangles(indices);
        Ok(primitive)
    }

    /// What `read` makes of the place in the file of each kept vertex.
    pub fn gather<T: Zeroable + Send>(&self, read: impl Fn(usize) -> T + Sync) -> Vec<T> {
        match &self.picks {
            Some(picks) => tabulate(picks.len(), |vertex| read(picks[vertex] as usize)),
            None => tabulate(self.stored, read),
        }
    }

    pub fn attribute(&self, name: &str, widths: RangeInclusive<usize>) -> Result<Option<Accessor<'a>>> {
        self.json.require("attributes")?.optional(name, |reference| {
            let compressed =
                self.draco.as_ref().map(|draco| draco.attribute(name, reference, widths.clone()));
            match compressed.transpose()?.flatten() {
                Some(accessor) => Ok(accessor),
                None => self.plain_attribute(reference, widths),
            }
        })
    }

    pub fn plain_attribute(
        &self,
        reference: Json<'a>,
        widths: RangeInclusive<usize>,
    ) -> Result<Accessor<'a>> {
        Accessor::new(reference, widths, self.buffers)?.expect_count(self.stored, "vertices")
    }
}

fn assemble(indices: Vec<u32>, mode: usize) -> Vec<[u32; 3]> {
    let steps = 0..indices.len().saturating_sub(2);
    match mode {
        STRIP => steps.map(|i| [i, i + 1 + i % 2, i + 2 - i % 2].map(|i| indices[i])).collect(),
        FAN => steps.map(|i| [i + 1, i + 2, 0].map(|i| indices[i])).collect(),
        _ => into_triangles(indices),
    }
}
