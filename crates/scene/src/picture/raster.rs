//! Writes files whose pixels may hold other things than a colour.

use std::io::{self, Cursor, Write};
use std::path::Path;

use exr::prelude::{AnyChannel, AnyChannels, AttributeValue, Encoding, FlatSamples, Image, WritableImage};

use super::write::{Extras, LOOK};
use crate::error::Result;
use crate::files;

/// Each channel has its name and a value for each pixel. Of `extras`, only the look and the hurry count.
pub fn write_exr(path: &Path, size: [u32; 2], channels: Vec<(&str, Vec<f32>)>, extras: Extras) -> Result<()> {
    let channels = channels.into_iter().map(|(name, values)| AnyChannel::new(name, FlatSamples::F32(values)));
    let encoding = if extras.is_hurried { Encoding::UNCOMPRESSED } else { Encoding::SMALL_LOSSLESS };
    let size = (size[0] as usize, size[1] as usize);
    let mut image = Image::from_encoded_channels(size, encoding, AnyChannels::sort(channels.collect()));
    image.attributes.other.extend(extras.look.map(|look| (LOOK.into(), AttributeValue::Text(look.into()))));
    files::write(path, |out| {
        // The encoder seeks, which a pipe cannot.
        let mut bytes = Cursor::new(Vec::new());
        image.write().to_buffered(&mut bytes).map_err(io::Error::other)?;
        out.write_all(bytes.get_ref())
    })
}

/// `levels` has one byte for each pixel, or two with the high one first. `text` is a keyword and its value.
pub fn write_grey_png(
    path: &Path,
    size: [u32; 2],
    levels: &[u8],
    text: Option<(&str, String)>,
) -> Result<()> {
    files::write(path, |out| {
        let mut encoder = png::Encoder::new(out as &mut dyn Write, size[0], size[1]);
        let is_deep = levels.len() > size[0] as usize * size[1] as usize;
        encoder.set_depth(if is_deep { png::BitDepth::Sixteen } else { png::BitDepth::Eight });
        encoder.set_compression(png::Compression::Fast);
        if let Some((keyword, text)) = text {
            encoder.add_text_chunk(keyword.into(), text)?;
        }
        let mut writer = encoder.write_header()?;
        writer.write_image_data(levels)?;
        Ok(writer.finish()?)
    })
}

/// Version 1.0 of NumPy's format. `dtype` is as it spells it. A single channel gets no axis.
pub fn write_npy(path: &Path, size: [u32; 2], channels: usize, dtype: &str, bytes: &[u8]) -> Result<()> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    /// With the magic and the length, the header fills a multiple of 64 bytes.
    const HEADER: usize = 128 - MAGIC.len() - 2;
    let ([width, height], last) = (size, if channels > 1 { format!(", {channels}") } else { String::new() });
    let header =
        format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({height}, {width}{last})}}");
    files::write(path, |out| {
        out.write_all(MAGIC)?;
        out.write_all(&(HEADER as u16).to_le_bytes())?;
        writeln!(out, "{header:<0$}", HEADER - 1)?;
        out.write_all(bytes)
    })
}
