//! The portable float map: a text header, then raw rows from the bottom up.

use std::io::{self, Write};

pub fn write(out: &mut impl Write, [width, height]: [u32; 2], pixels: &[f32]) -> io::Result<()> {
    let scale = if cfg!(target_endian = "little") { "-1.0" } else { "1.0" };
    write!(out, "PF\n{width} {height}\n{scale}\n")?;
    pixels.rchunks(width as usize * 3).try_for_each(|row| out.write_all(bytemuck::cast_slice(row)))
}

pub struct Header<'a> {
    pub size: [u32; 2],
    channels: usize,
    is_little_endian: bool,
    rest: &'a [u8],
}

pub fn header(bytes: &[u8]) -> Result<Header<'_>, String> {
    let mut rest = bytes;
    let mut word = || {
        let mut parts = rest.trim_ascii_start().splitn(2, u8::is_ascii_whitespace);
        let word = parts.next().and_then(|word| str::from_utf8(word).ok());
        rest = parts.next().unwrap_or_default();
        word.unwrap_or_default()
    };
    let channels = match word() {
        "PF" => 3,
        "Pf" => 1,
        _ => return Err("a PFM file starts with `PF` or `Pf`".into()),
    };
    let (Ok(width @ 1..), Ok(height @ 1..), Ok(scale)) =
        (word().parse::<u32>(), word().parse::<u32>(), word().parse::<f32>())
    else {
        return Err("the header must hold a width, a height and a scale".into());
    };
    Ok(Header { size: [width, height], channels, is_little_endian: scale < 0.0, rest })
}

pub fn read(bytes: &[u8]) -> Result<([u32; 2], Vec<f32>), String> {
    let Header { size: [width, height], channels, is_little_endian, rest } = header(bytes)?;
    let row_bytes = width as usize * channels * 4;
    let data = (row_bytes.checked_mul(height as usize).and_then(|needed| rest.get(..needed)))
        .ok_or_else(|| format!("the file is truncated: it is too short for {width}x{height} pixels"))?;
    let decode = if is_little_endian { f32::from_le_bytes } else { f32::from_be_bytes };
    let values = data.rchunks(row_bytes).flat_map(|row| row.as_chunks().0).map(|&bytes| decode(bytes));
    Ok(([width, height], values.flat_map(|value| std::iter::repeat_n(value, 3 / channels)).collect()))
}
