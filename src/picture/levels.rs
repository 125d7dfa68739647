//! Decodes the formats of whole-number levels to 8-bit RGBA, with no second copy of the picture.

use image::{DynamicImage, ImageDecoder};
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
fn spread_levels(texels: &mut [[u8; 4]], channels: usize) {
    match (texels.as_flattened_mut(), channels) {
        (levels, 1) => spread(levels, |[grey]| [grey, grey, grey, 255]),
        (levels, 2) => spread(levels, |[grey, alpha]| [grey, grey, grey, alpha]),
        (levels, 3) => spread(levels, |[r, g, b]| [r, g, b, 255]),
        _ => {}
    }
}

/// `fill` writes `channels` levels for each pixel.
fn decode(size: [u32; 2], channels: usize, fill: impl FnOnce(&mut [u8]) -> Decoded<()>) -> Decoded<Texture> {
    let mut texels = allocate::<[u8; 4]>(size)?;
    let length = texels.len() * channels;
    fill(&mut texels.as_flattened_mut()[..length])?;
    spread_levels(&mut texels, channels);
    Ok(Texture { size, texels: Texels::Levels(texels) })
}

pub fn png_size(source: impl Source) -> Decoded<[u32; 2]> {
    Ok(png::Decoder::new(source).read_header_info()?.size().into())
}

pub fn read_png(source: impl Source) -> Decoded<Texture> {
    let mut decoder = png::Decoder::new_with_limits(source, png::Limits { bytes: usize::MAX });
    let size: [u32; 2] = decoder.read_header_info()?.size().into();
    let mut texels = allocate::<[u8; 4]>(size)?;
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let mut reader = decoder.read_info()?;
    let ((color, depth), width) = (reader.output_color_type(), size[0] as usize);
    let (channels, is_deep) = (color.samples(), depth == png::BitDepth::Sixteen);
    let widen = |stored: &[u8], row: &mut [[u8; 4]]| {
        let levels = &mut row.as_flattened_mut()[..stored.len() >> usize::from(is_deep)];
        if is_deep {
            let narrow = |&bytes| ((u32::from(u16::from_be_bytes(bytes)) + 128) / 257) as u8;
            levels.iter_mut().zip(stored.as_chunks().0).for_each(|(level, bytes)| *level = narrow(bytes));
        } else {
            levels.copy_from_slice(stored);
        }
        spread_levels(row, channels);
    };
    let (mut next, mut pass) = (0, Vec::new());
    while let Some(row) = reader.next_interlaced_row()? {
        let pixels = (row.data().len() >> usize::from(is_deep)) / channels;
        if let png::InterlaceInfo::Adam7(place) = row.interlace() {
            pass.resize(pixels, [0; 4]);
            widen(row.data(), &mut pass);
            png::expand_interlaced_row(texels.as_flattened_mut(), 4 * width, pass.as_flattened(), place, 32);
        } else {
            widen(row.data(), &mut texels[next..][..pixels]);
            next += width;
        }
    }
    Ok(Texture { size, texels: Texels::Levels(texels) })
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
    decode(size, space.num_components(), |levels| Ok(decoder.decode_into(levels)?))
}

pub fn read_other(decoder: impl ImageDecoder) -> Decoded<Texture> {
    let (size, color) = (decoder.dimensions().into(), decoder.color_type());
    if color.bytes_per_pixel() == color.channel_count() {
        return decode(size, color.channel_count().into(), |levels| Ok(decoder.read_image(levels)?));
    }
    // Only a PPM of 16 bits comes this way.
    decode(size, 4, |levels| {
        levels.copy_from_slice(&DynamicImage::from_decoder(decoder)?.into_rgba8());
        Ok(())
    })
}
