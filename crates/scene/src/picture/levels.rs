//! Decodes the formats of whole-number levels to RGBA, with no second copy of the picture.

use bytemuck::Pod;
use image::ImageDecoder;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::read::{Decoded, Source, allocate, broken};
use super::{Texels, Texture};

/// Turns the pixels of `N` values at the start of `values` into pixels of four, which fill it.
pub fn spread<T: Copy, const N: usize>(values: &mut [T], widen: impl Fn([T; N]) -> [T; 4]) {
    for pixel in (0..values.len() / 4).rev() {
        let narrow = values.as_chunks().0[pixel];
        values.as_chunks_mut().0[pixel] = widen(narrow);
    }
}

/// Likewise for grey, grey with alpha, RGB or RGBA.
fn spread_levels<T: Copy>(texels: &mut [[T; 4]], channels: usize, opaque: T) {
    match (texels.as_flattened_mut(), channels) {
        (levels, 1) => spread(levels, |[grey]| [grey, grey, grey, opaque]),
        (levels, 2) => spread(levels, |[grey, alpha]| [grey, grey, grey, alpha]),
        (levels, 3) => spread(levels, |[r, g, b]| [r, g, b, opaque]),
        _ => {}
    }
}

/// `fill` writes the bytes of `channels` values for each pixel.
fn decode<T: Pod>(
    size: [u32; 2],
    (channels, opaque): (usize, T),
    fill: impl FnOnce(&mut [u8]) -> Decoded<()>,
) -> Decoded<Vec<[T; 4]>> {
    let mut texels = allocate::<[T; 4]>(size)?;
    let length = texels.len() * channels;
    fill(bytemuck::cast_slice_mut(&mut texels.as_flattened_mut()[..length]))?;
    spread_levels(&mut texels, channels, opaque);
    Ok(texels)
}

/// The size, and the bytes of a texel.
pub fn png_layout(source: impl Source) -> Decoded<([u32; 2], usize)> {
    let mut decoder = png::Decoder::new(source);
    let header = decoder.read_header_info()?;
    Ok((header.size().into(), if header.bit_depth == png::BitDepth::Sixteen { 8 } else { 4 }))
}

pub fn read_png(source: impl Source) -> Decoded<Texture> {
    let mut decoder = png::Decoder::new_with_limits(source, png::Limits { bytes: usize::MAX });
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info()?;
    let size: [u32; 2] = header.size().into();
    let texels = match header.bit_depth {
        png::BitDepth::Sixteen => Texels::Levels16(png_rows(decoder, size, u16::MAX, u16::from_be_bytes)?),
        _ => Texels::Levels(png_rows(decoder, size, u8::MAX, u8::from_be_bytes)?),
    };
    Ok(Texture::new(size, texels))
}

fn png_rows<T: Pod, const BYTES: usize>(
    decoder: png::Decoder<impl Source>,
    size: [u32; 2],
    opaque: T,
    level: impl Fn([u8; BYTES]) -> T,
) -> Decoded<Vec<[T; 4]>> {
    let mut texels = allocate::<[T; 4]>(size)?;
    let mut reader = decoder.read_info()?;
    let (channels, width) = (reader.output_color_type().0.samples(), size[0] as usize);
    let widen = |stored: &[u8], row: &mut [[T; 4]]| {
        row.as_flattened_mut()
            .iter_mut()
            .zip(stored.as_chunks().0)
            .for_each(|(to, &bytes)| *to = level(bytes));
        spread_levels(row, channels, opaque);
    };
    let (mut next, mut pass) = (0, Vec::new());
    while let Some(row) = reader.next_interlaced_row()? {
        let pixels = row.data().len() / BYTES / channels;
        if let png::InterlaceInfo::Adam7(place) = row.interlace() {
            pass.resize(pixels, [opaque; 4]);
            widen(row.data(), &mut pass);
            let (all, part) = (bytemuck::cast_slice_mut(&mut texels), bytemuck::cast_slice(&pass));
            png::expand_interlaced_row(all, 4 * BYTES * width, part, place, 32 * BYTES as u8);
        } else {
            widen(row.data(), &mut texels[next..][..pixels]);
            next += width;
        }
    }
    Ok(texels)
}

fn jpeg<S: Source>(source: S) -> Decoded<([u32; 2], JpegDecoder<S>)> {
    let options =
        DecoderOptions::default().set_strict_mode(false).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(source, options);
    decoder.decode_headers()?;
    let (width, height) = decoder.dimensions().ok_or_else(|| broken("the JPEG file has no frame"))?;
    Ok(([width as u32, height as u32], decoder))
}

pub fn jpeg_size(source: impl Source) -> Decoded<[u32; 2]> {
    Ok(jpeg(source)?.0)
}

pub fn read_jpeg(source: impl Source) -> Decoded<Texture> {
    let (size, mut decoder) = jpeg(source)?;
    let space = match decoder.input_colorspace() {
        Some(own @ (ColorSpace::Luma | ColorSpace::LumaA | ColorSpace::RGBA)) => own,
        _ => ColorSpace::RGB,
    };
    decoder.set_options(decoder.options().jpeg_set_out_colorspace(space));
    let texels = decode(size, (space.num_components(), u8::MAX), |levels| Ok(decoder.decode_into(levels)?))?;
    Ok(Texture::new(size, Texels::Levels(texels)))
}

/// The size, and the bytes of a texel.
pub fn other_layout(decoder: &impl ImageDecoder) -> ([u32; 2], usize) {
    let color = decoder.color_type();
    (decoder.dimensions().into(), 4 * usize::from(color.bytes_per_pixel() / color.channel_count()))
}

pub fn read_other(decoder: impl ImageDecoder) -> Decoded<Texture> {
    let ((size, texel_bytes), channels) =
        (other_layout(&decoder), decoder.color_type().channel_count().into());
    let fill = |bytes: &mut [u8]| Ok(decoder.read_image(bytes)?);
    let texels = match texel_bytes {
        4 => Texels::Levels(decode(size, (channels, u8::MAX), fill)?),
        8 => Texels::Levels16(decode(size, (channels, u16::MAX), fill)?),
        _ => Texels::Linear(decode(size, (channels, 1.0), fill)?),
    };
    Ok(Texture::new(size, texels))
}
