//! The portable float map: a text header, then raw rows from the bottom up.

use std::io::{self, BufRead, Read, Write};

use super::read::{Decoded, LONGEST_HEADER, allocate, broken};
use super::{Texels, Texture};

pub fn write(out: &mut impl Write, [width, height]: [u32; 2], pixels: &[f32]) -> io::Result<()> {
    let scale = if cfg!(target_endian = "little") { "-1.0" } else { "1.0" };
    write!(out, "PF\n{width} {height}\n{scale}\n")?;
    pixels.rchunks(width as usize * 3).try_for_each(|row| out.write_all(bytemuck::cast_slice(row)))
}

pub struct Header {
    pub size: [u32; 2],
    channels: usize,
    /// It multiplies the values, and is negative if they are little-endian.
    scale: f32,
}

impl Header {
    /// It leaves `source` at the first row.
    pub fn read(source: &mut impl BufRead) -> Decoded<Self> {
        let mut bytes = source.take(LONGEST_HEADER).bytes().map_while(io::Result::ok);
        let mut word = || {
            let letters = bytes.by_ref().skip_while(u8::is_ascii_whitespace);
            String::from_utf8(letters.take_while(|byte| !byte.is_ascii_whitespace()).collect())
                .unwrap_or_default()
        };
        let channels = if word() == "PF" { 3 } else { 1 };
        let (Ok(width @ 1..), Ok(height @ 1..), Ok(scale)) =
            (word().parse::<u32>(), word().parse::<u32>(), word().parse::<f32>())
        else {
            return Err(broken("the header must hold a width, a height and a scale"));
        };
        Ok(Self { size: [width, height], channels, scale })
    }
}

pub fn read(mut source: impl BufRead) -> Decoded<Texture> {
    let Header { size: size @ [width, height], channels, scale } = Header::read(&mut source)?;
    let decode = if scale < 0.0 { f32::from_le_bytes } else { f32::from_be_bytes };
    let gain = if scale.is_normal() { scale.abs() } else { 1.0 };
    let mut texels = allocate::<[f32; 4]>(size)?;
    let mut stored = vec![[0; 4]; width as usize * channels];
    for row in texels.rchunks_mut(width as usize) {
        source.read_exact(stored.as_flattened_mut()).map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => {
                broken(format_args!("the file is truncated: it is too short for {width}x{height} pixels"))
            }
            _ => cause.into(),
        })?;
        for (texel, values) in row.iter_mut().zip(stored.chunks_exact(channels)) {
            let [r, g, b] = [0, 1, 2].map(|channel| gain * decode(values[channel.min(channels - 1)]));
            *texel = [r, g, b, 1.0];
        }
    }
    Ok(Texture::new(size, Texels::Linear(texels)))
}
