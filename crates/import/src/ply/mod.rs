//! The Stanford polygon format, as text and in both byte orders.

mod body;
mod header;
mod rows;
mod values;

use std::path::Path;

use louver_scene::error::Result;
use louver_scene::scene::{Material, TextureMap};

use self::header::{Encoding, Header};
use self::values::{Ascii, Bytes};
use super::assets::Assets;
use super::formats::Upright;
use super::polygons::{Aov, Polygons};
use super::resolver::Resolver;
use super::text::Text;

/// Whether a file that starts so can be one.
pub fn may_start(head: &[u8]) -> bool {
    Text::decode(Path::new(""), head).words().next().is_some_and(|word| word.eq_ignore_ascii_case("ply"))
}

/// With the names of the textures that it uses.
pub fn read_geometry(path: &Path, bytes: &[u8], resolver: &Resolver) -> Result<(Polygons, Vec<String>)> {
    let (head, rest) = bytes.split_at(header_len(bytes));
    let header = Header::read(&mut Text::decode(path, head).words())?;
    let file_len = bytes.len();
    let mut polygons = match header.encoding {
        Encoding::LittleEndian => body::read(&header, Bytes::<false> { path, file_len, rest }),
        Encoding::BigEndian => body::read(&header, Bytes::<true> { path, file_len, rest }),
        Encoding::Ascii => {
            let text = Text::decode(path, bytes);
            let mut words = text.words();
            Header::read(&mut words)?;
            let rows = header.elements.iter().fold(0, |rows, element| element.count.saturating_add(rows));
            body::read(&header, Ascii::new(words, rows))
        }
    }?;
    polygons.flaws.append(header.flaws);
    if polygons.uvs.values.is_empty() {
        header.textures.iter().for_each(|name| resolver.pass_over(path, name));
        return Ok((polygons, Vec::new()));
    }
    Ok((polygons, header.textures))
}

pub fn read(path: &Path, assets: &mut Assets) -> Result<Upright> {
    let bytes = assets.resolver.open(path).read_if(may_start, "PLY")?;
    let (mut polygons, names) = read_geometry(path, &bytes, &assets.resolver)?;
    let is_of_splats =
        polygons.sizes.is_empty() && memchr::memmem::find(&bytes[..header_len(&bytes)], b"f_dc_0").is_some();
    drop(bytes);
    if is_of_splats {
        assets
            .warnings
            .add(format_args!("{}: its Gaussian splats are shown as coloured points", path.display()));
    }
    assets.read_ahead(path, names.iter().map(String::as_str))?;
    let maps = names.iter().map(|name| Ok(assets.texture(path, name)?.map(TextureMap::new)));
    let maps = maps.collect::<Result<Vec<_>>>()?;
    if maps.iter().any(Option::is_some) {
        // Colours beside a texture are a copy of it, for programs that cannot show textures.
        polygons.colors = Aov::default();
        polygons.materials.extend(maps.into_iter().map(|texture| Material::satin(glam::Vec3::ONE, texture)));
    }
    let last = polygons.materials.len().saturating_sub(1) as u32;
    polygons.face_materials.iter_mut().for_each(|material| *material = last.min(*material));
    // Splats are trained in the frame of COLMAP's cameras.
    polygons.into_mesh_or_cloud(path, is_of_splats.then_some(glam::DVec3::NEG_Y), &mut assets.warnings)
}

/// Up to the end of the `end_header` line, or all of the file.
fn header_len(bytes: &[u8]) -> usize {
    const END: &[u8] = b"end_header";
    let starts_line =
        |&at: &usize| matches!(bytes[..at].iter().rfind(|byte| !b" \t".contains(byte)), Some(b'\n' | b'\r'));
    let Some(at) = memchr::memmem::find_iter(bytes, END).find(starts_line) else { return bytes.len() };
    let end =
        at + END.len() + bytes[at + END.len()..].iter().take_while(|byte| b" \t".contains(byte)).count();
    // Binary data may itself start with a line feed, so the other lines tell whether this one ends in CRLF.
    let is_crlf = bytes[end..].starts_with(b"\r\n") && bytes[..at].contains(&b'\n');
    bytes.len().min(end + 1 + usize::from(is_crlf))
}
