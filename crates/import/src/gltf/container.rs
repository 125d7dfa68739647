//! The chunks of a GLB file.

const MAGIC: &[u8] = b"glTF";
const HEADER_LEN: usize = 12;

pub struct Chunks<'a> {
    pub json: &'a [u8],
    pub binary: Option<&'a [u8]>,
}

/// A file without GLB's signature is all JSON, whatever its name says.
pub fn split(bytes: &[u8]) -> Result<Chunks<'_>, String> {
    if !bytes.starts_with(MAGIC) {
        return Ok(Chunks { json: bytes, binary: None });
    }
    let truncated =
        |needed: usize| format!("the file is truncated: it needs {needed} bytes, and has {}", bytes.len());
    let slice =
        |start: usize, len: usize| bytes.get(start..start + len).ok_or_else(|| truncated(start + len));
    let word = |at| slice(at, 4).map(|word| u32::from_le_bytes(word.as_chunks().0[0]) as usize);
    match word(4)? {
        2 => {}
        version => return Err(format!("this is GLB version {version}; only version 2 is read")),
    }
    let end = slice(0, word(8)?)?.len();

    let (mut json, mut binary, mut at) = (None, None, HEADER_LEN);
    while at + 8 <= end && binary.is_none() {
        let data = slice(at + 8, word(at)?)?;
        match slice(at + 4, 4)? {
            b"JSON" => json = json.or(Some(data)),
            b"BIN\0" => binary = Some(data),
            _ => {}
        }
        at += 8 + data.len();
    }
    Ok(Chunks { json: json.ok_or("the GLB file has no JSON chunk")?, binary })
}
