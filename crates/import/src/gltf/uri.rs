//! What the URI of a buffer or an image stands for.

use std::borrow::Cow;
use std::path::Path;

use base64::Engine;
use base64::engine::DecodePaddingMode;
use base64::engine::general_purpose::{GeneralPurpose, GeneralPurposeConfig};
use louver_scene::error::quoted;
use percent_encoding::percent_decode_str;

use crate::input::Input;
use crate::resolver::{Kind, Resolver};

pub enum Resource {
    Data(Vec<u8>),
    File(Input),
}

impl Resource {
    pub fn find(resolver: &Resolver, owner: &Path, uri: &str, kind: Kind) -> Result<Self, String> {
        if let Some(data) = after(uri, "data:") {
            return decode_data(data).map(Self::Data);
        }
        let name = after(uri, "file://").unwrap_or(uri);
        if name.contains("://") {
            return Err(format!("{} is on a network, and nothing is ever fetched", quoted(uri)));
        }
        let [meant, as_written] = readings(name);
        let found = resolver
            .find(owner, &meant, kind)
            .or_else(|missing| resolver.find(owner, &as_written, kind).map_err(|_| missing));
        found.map(|path| Self::File(resolver.open(&path))).map_err(|missing| format!("cannot find {missing}"))
    }
}

/// For an image that may go unused.
pub fn pass_over(resolver: &Resolver, owner: &Path, uri: &str) {
    if after(uri, "data:").is_none() {
        readings(after(uri, "file://").unwrap_or(uri))
            .iter()
            .for_each(|name| resolver.pass_over(owner, name));
    }
}

/// Not every exporter escapes names, so a `%` may be meant as it stands.
fn readings(name: &str) -> [Cow<'_, str>; 2] {
    [percent_decode_str(name).decode_utf8_lossy(), name.into()]
}

fn after<'a>(uri: &'a str, scheme: &str) -> Option<&'a str> {
    uri.split_at_checked(scheme.len())
        .filter(|(head, _)| head.eq_ignore_ascii_case(scheme))
        .map(|(_, rest)| rest)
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
