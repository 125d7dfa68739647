//! What the URI of a buffer or an image stands for.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::DecodePaddingMode;
use base64::engine::general_purpose::{GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use crate::error::quoted;
use crate::import::assets::locate;
use crate::import::contents::Contents;

pub enum Resource<'a> {
    /// What follows `data:`.
    Data(&'a str),
    File(PathBuf),
}

impl<'a> Resource<'a> {
    pub fn find(owner: &Path, uri: &'a str) -> Result<Self, String> {
        let after = |scheme: &str| {
            uri.split_at_checked(scheme.len())
                .filter(|(head, _)| head.eq_ignore_ascii_case(scheme))
                .map(|x| x.1)
        };
        if let Some(data) = after("data:") {
            return Ok(Self::Data(data));
        }
        let name = after("file://").unwrap_or(uri);
        if name.contains("://") {
            return Err(format!("{} is on a network, and nothing is ever fetched", quoted(uri)));
        }
        // Not every exporter escapes names, so a `%` may be meant as it stands.
        let path =
            locate(owner, &percent_decode_str(name).decode_utf8_lossy()).or_else(|| locate(owner, name));
        path.map(Self::File).ok_or_else(|| format!("cannot find {}", quoted(uri)))
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Data(_) => None,
            Self::File(path) => Some(path),
        }
    }

    pub fn read(&self) -> Result<Contents, String> {
        match self {
            Self::Data(data) => decode_data(data).map(Contents::Plain),
            Self::File(path) => Contents::read(path).map_err(|error| error.to_string()),
        }
    }
}

fn decode_data(data: &str) -> Result<Vec<u8>, String> {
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
