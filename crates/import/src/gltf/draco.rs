//! Primitives compressed with Draco.

use std::ops::RangeInclusive;

use draco_core::{DataType, DecodeLimits, DecoderBuffer, MeshDecoder};
use louver_scene::error::Result;

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::json::Json;

pub const EXTENSION: &str = "KHR_draco_mesh_compression";

/// Far more than the most regular grid packs into a byte.
const FACES_PER_BYTE: usize = 1 << 12;

pub struct Draco<'a> {
    extension: Json<'a>,
    mesh: draco_core::Mesh,
}

impl<'a> Draco<'a> {
    /// The limit on triangles has been checked against `declared_size`, so the data may not hold many more.
    pub fn decode(extension: Json<'a>, declared_size: usize, buffers: &Buffers) -> Result<Self> {
        let bytes = buffers.view(extension.require("bufferView")?)?;
        let faces = (2 * declared_size).min(bytes.len() * FACES_PER_BYTE) as u64;
        let limits =
            DecodeLimits::permissive().with_max_faces(faces).with_max_decoded_bytes(faces * 256 + (1 << 16));
        let mut mesh = draco_core::Mesh::new();
        MeshDecoder::new()
            .decode(&mut DecoderBuffer::new(bytes).with_limits(limits), &mut mesh)
            .map_err(|cause| extension.error(format_args!("the compressed data is damaged, or past the limit that its size and its accessors set: {cause}")))?;
        if mesh.num_points() as u64 > 3 * faces {
            return Err(extension.error("the compressed data is damaged: it has too many vertices"));
        }
        Ok(Self { extension, mesh })
    }

    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// The attribute `name`, which the accessor `reference` describes, if it is among the compressed ones.
    pub fn attribute(
        &self,
        name: &str,
        reference: Json<'a>,
        widths: RangeInclusive<usize>,
    ) -> Result<Option<Accessor<'a>>> {
        self.extension.require("attributes")?.optional(name, |id| {
            let values = u32::try_from(id.whole()?).ok().and_then(|id| self.mesh.attribute_by_unique_id(id));
            let values = values.ok_or_else(|| id.error("the compressed data has no such attribute"))?;
            let mut accessor = Accessor::zeros(reference, widths)?;
            if name.starts_with("COLOR") || name.starts_with("WEIGHTS") {
                accessor = accessor.normalized();
            }
            accessor.width = accessor.width.min(values.num_components().max(1).into());
            let floats = values.read_f32s(self.mesh.num_points(), accessor.width);
            Ok(accessor
                .holding(&floats, !matches!(values.data_type(), DataType::Float32 | DataType::Float64)))
        })
    }
}
