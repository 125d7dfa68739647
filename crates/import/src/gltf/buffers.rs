//! The bytes that a glTF file refers to. A view is decompressed on first use.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::OnceLock;

use louver_scene::error::{ErrorKind, Result};
use louver_scene::scene::limits;

use super::json::Json;
use super::meshopt;
use super::uri::Resource;
use crate::input::Contents;
use crate::resolver::{Kind, Resolver};

pub struct Buffers<'a> {
    /// The binary chunk of a GLB.
    binary: Option<&'a [u8]>,
    /// By URI. One that cannot be had is an error only if it is used.
    loaded: HashMap<&'a str, std::result::Result<Contents, String>>,
    decompressed: Vec<OnceLock<Result<Vec<u8>>>>,
}

impl<'a> Buffers<'a> {
    pub fn new(root: Json<'a>, binary: Option<&'a [u8]>, resolver: &Resolver) -> Result<Self> {
        let mut unpacked = 0usize;
        for packed in root.list("bufferViews")?.filter_map(meshopt::extension) {
            unpacked = unpacked.saturating_add(meshopt::declared_bytes(packed)?);
            limits::check(unpacked, limits::DECOMPRESSED_BYTES, "decompressed bytes")
                .map_err(|cause| packed.error(cause))?;
        }
        let mut loaded = HashMap::new();
        for uri in root.list("buffers")?.filter_map(|buffer| buffer.get("uri")) {
            let Entry::Vacant(entry) = loaded.entry(uri.string()?) else { continue };
            let contents = match Resource::find(resolver, root.path(), entry.key(), Kind::Data) {
                Ok(Resource::Data(bytes)) => Ok(Contents::Plain(bytes)),
                Ok(Resource::File(input)) => match input.read() {
                    Err(error) if error.kind() == ErrorKind::Device => return Err(error),
                    read => read.map_err(|error| error.to_string()),
                },
                Err(cause) => Err(cause),
            };
            entry.insert(contents);
        }
        Ok(Self {
            binary,
            loaded,
            decompressed: root.list("bufferViews")?.map(|_| OnceLock::new()).collect(),
        })
    }

    /// The bytes of the buffer view that `reference` names.
    pub fn view(&self, reference: Json) -> Result<&[u8]> {
        let (index, view) = reference.follow("bufferViews")?;
        let Some(packed) = meshopt::extension(view) else {
            return self.range(view);
        };
        let decoded = self.decompressed[index].get_or_init(|| meshopt::decode(packed, self.range(packed)?));
        decoded.as_deref().map_err(Clone::clone)
    }

    fn range(&self, view: Json) -> Result<&[u8]> {
        let (index, buffer) = view.require("buffer")?.follow("buffers")?;
        let bytes = match buffer.get("uri") {
            Some(uri) => self.loaded[uri.string()?].as_deref().map_err(|cause| uri.error(cause))?,
            None if index > 0 => {
                return Err(
                    buffer.error("it has no `uri`, and only the first buffer can be the binary chunk")
                );
            }
            None => self
                .binary
                .ok_or_else(|| buffer.error("it has no `uri`, and the file has no binary chunk"))?,
        };
        let start = view.whole_or("byteOffset", 0)?;
        let end = start + view.require("byteLength")?.whole()?;
        bytes.get(start..end).ok_or_else(|| {
            let len = bytes.len();
            let is_short = buffer.whole_or("byteLength", 0).is_ok_and(|declared| declared > len);
            let doubt = if is_short { ": is it truncated?" } else { "" };
            view.error(format_args!("it ends at byte {end}, but buffer {index} has {len}{doubt}"))
        })
    }
}
