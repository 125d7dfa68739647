//! Reads an EXR's channels by name, and the look that louver gave it.

use std::path::Path;

use exr::prelude::{AttributeValue, ReadChannels, ReadLayers};

use super::read::Source;
use super::write::LOOK;
use super::{Format, openexr};
use crate::error::{Error, Result};
use crate::files;
use crate::film::Aov;

/// Those of `aovs` that the file has whole and at `size`, with their channels interleaved. Files of other
/// formats have none.
pub fn read_aovs(path: &Path, size: [u32; 2], aovs: &[Aov]) -> Result<Vec<(Aov, Vec<f32>)>> {
    if Format::of(path) != Ok(Format::Exr) {
        return Ok(Vec::new());
    }
    let explain = |cause| Error::input(path, cause);
    let headers = openexr::headers(&mut open(path)?).map_err(explain)?;
    let is_wanted = |name: &exr::prelude::Text| aovs.iter().any(|aov| name.eq(aov.channels()[0]));
    if !headers.iter().flat_map(|header| &header.channels.list).any(|channel| is_wanted(&channel.name)) {
        return Ok(Vec::new());
    }
    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels();
    let layer =
        reader.first_valid_layer().all_attributes().from_buffered(open(path)?).map_err(explain)?.layer_data;
    let pixels = size[0] as usize * size[1] as usize;
    let find = |name: &&str| {
        let mut samples = layer.channel_data.list.iter().filter(|channel| channel.name.eq(name));
        samples.next().map(|channel| &channel.sample_data).filter(|samples| samples.len() == pixels)
    };
    let read = |&aov: &Aov| {
        let channels: Vec<_> = aov.channels().iter().map(find).collect::<Option<_>>()?;
        let pixel = |at| channels.iter().map(move |samples| samples.value_by_flat_index(at).to_f32());
        Some((aov, (0..pixels).flat_map(pixel).collect()))
    };
    Ok(aovs.iter().filter_map(read).collect())
}

pub fn read_look(path: &Path) -> Option<String> {
    let header = openexr::headers(&mut open(path).ok()?).ok()?.into_iter().next()?;
    let mut attributes = header.own_attributes.other.iter().chain(&header.shared_attributes.other);
    match attributes.find(|(name, _)| *name == LOOK)?.1 {
        AttributeValue::Text(text) => Some(text.to_string()),
        _ => None,
    }
}

fn open(path: &Path) -> Result<Box<dyn Source>> {
    Ok(Box::new(std::io::BufReader::new(files::open(path)?.0)))
}
