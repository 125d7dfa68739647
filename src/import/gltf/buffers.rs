//! The bytes that a glTF file refers to. Each buffer is read, and each view decompressed, on first use.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use base64::Engine;
use base64::engine::DecodePaddingMode;
use base64::engine::general_purpose::{GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::json::Json;
use super::meshopt;
use crate::error::{Result, quoted};
use crate::files;
use crate::import::assets::locate;

pub struct Buffers<'a> {
    /// The binary chunk of a GLB.
    binary: Option<&'a [u8]>,
    buffers: Vec<OnceLock<Result<Vec<u8>>>>,
    decompressed: Vec<OnceLock<Result<Vec<u8>>>>,
}

impl<'a> Buffers<'a> {
    pub fn new(root: Json, binary: Option<&'a [u8]>) -> Result<Self> {
        Ok(Self {
            binary,
            buffers: root.list("buffers")?.map(|_| OnceLock::new()).collect(),
            decompressed: root.list("bufferViews")?.map(|_| OnceLock::new()).collect(),
        })
    }

    /// The bytes of the buffer view that `reference` names.
    pub fn view(&self, reference: Json) -> Result<&[u8]> {
        let (index, view) = reference.follow("bufferViews")?;
        let Some(packed) = meshopt::EXTENSIONS.iter().find_map(|name| view.extension(name)) else {
            return self.range(view);
        };
        let decoded = self.decompressed[index].get_or_init(|| meshopt::decode(packed, self.range(packed)?));
        decoded.as_deref().map_err(Clone::clone)
    }

    fn range(&self, view: Json) -> Result<&[u8]> {
        let (index, buffer) = view.require("buffer")?.follow("buffers")?;
        let bytes = match buffer.get("uri") {
            Some(uri) => self.buffers[index].get_or_init(|| load(uri)).as_deref().map_err(Clone::clone)?,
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
            view.error(format_args!("it ends at byte {end}, but buffer {index} has {len}: is it truncated?"))
        })
    }
}

/// On one thread: a worker that waited for its share of the reading could take up a task that needs this buffer.
fn load(uri: Json) -> Result<Vec<u8>> {
    Ok(read_uri(uri.path(), uri.string()?).map_err(|cause| uri.error(cause))?.0)
}

/// The bytes of a data URI, or those of a file and its path.
pub fn read_uri(owner: &Path, uri: &str) -> std::result::Result<(Vec<u8>, Option<PathBuf>), String> {
    let scheme = |scheme: &str| {
        uri.split_at_checked(scheme.len()).filter(|(head, _)| head.eq_ignore_ascii_case(scheme)).map(|x| x.1)
    };
    if let Some(data) = scheme("data:") {
        return decode_data(data).map(|bytes| (bytes, None));
    }
    let name = scheme("file://").unwrap_or(uri);
    if name.contains("://") {
        return Err(format!("{} is on a network, and nothing is ever fetched", quoted(uri)));
    }
    // Not every exporter escapes names, so a `%` may be meant as it stands.
    let path = locate(owner, &percent_decode_str(name).decode_utf8_lossy()).or_else(|| locate(owner, name));
    let path = path.ok_or_else(|| format!("cannot find {}", quoted(uri)))?;
    Ok((files::read(&path).map_err(|error| error.to_string())?, Some(path)))
}

fn decode_data(data: &str) -> std::result::Result<Vec<u8>, String> {
    let (kind, content) = data.split_once(',').ok_or("the data URI has no comma")?;
    let mut bytes = Cow::from(percent_decode_str(content)).into_owned();
    if !kind.ends_with("base64") {
        return Ok(bytes);
    }
    bytes.retain(|byte| !byte.is_ascii_whitespace());
    let lenient = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent);
    GeneralPurpose::new(&base64::alphabet::STANDARD, lenient)
        .decode(bytes)
        .map_err(|cause| format!("the data URI is not base64: {cause}"))
}
