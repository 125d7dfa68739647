//! Joins the parts of a picture.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use louver_scene::error::{Error, ErrorKind, Result};
use louver_scene::film::{Accumulator, Aov, Shard};
use louver_scene::scene::Display;

use super::Checkpoint;

const MOST_LISTED: usize = 12;

/// Only one part is in memory at a time. `adjust` changes each one's display before they are compared.
pub fn merge(
    paths: &[PathBuf],
    allows_unfinished: bool,
    adjust: impl Fn(&mut Display) -> Result<()>,
) -> Result<Checkpoint> {
    let (mut merged, mut count, mut seen) = (None, 0, BTreeMap::<u32, &Path>::new());
    for path in paths {
        let mut part = Checkpoint::read(path)?;
        adjust(&mut part.about.display)?;
        let Accumulator { size, shard, aovs, .. } = part.accumulator;
        let whole = match &mut merged {
            Some(whole) => whole,
            None => {
                count = shard.count;
                merged.insert(Checkpoint {
                    about: part.about.clone(),
                    accumulator: Accumulator::new(size, Shard::WHOLE, aovs)?,
                })
            }
        };
        let differences = differences(&part, whole, count);
        if !differences.is_empty() {
            let (first, differences) = (paths[0].display(), differences.join("; "));
            return Err(Error::input(path, format_args!("this part does not match {first}: {differences}")));
        }
        if let Some(other) = seen.insert(shard.index, path) {
            return Err(Error::input(
                path,
                format_args!("shard {shard} is repeated: {} is that too", other.display()),
            ));
        }
        if let Some(least) =
            part.accumulator.least_samples().filter(|&least| least < part.about.spp && !allows_unfinished)
        {
            let spp = part.about.spp;
            return Err(Error::input(
                path,
                format_args!(
                    "shard {shard} is unfinished, at {least} of {spp} samples; resume it, or merge with --unfinished"
                ),
            ));
        }
        whole.accumulator.insert(&part.accumulator);
        whole.about.makers.extend(part.about.makers);
    }
    let missing: Vec<_> = (0..count).filter(|index| !seen.contains_key(index)).collect();
    if !missing.is_empty() {
        let listed: Vec<_> =
            missing.iter().take(MOST_LISTED).map(|&index| Shard { index, count }.to_string()).collect();
        let more = if missing.len() > MOST_LISTED {
            format!(" and {} more", missing.len() - MOST_LISTED)
        } else {
            String::new()
        };
        let noun = if missing.len() == 1 { "shard" } else { "shards" };
        return Err(Error::new(ErrorKind::Input, format_args!("missing {noun} {}{more}", listed.join(", "))));
    }
    merged.ok_or_else(|| Error::usage("there are no parts to merge"))
}

fn differences(part: &Checkpoint, whole: &Checkpoint, count: u32) -> Vec<String> {
    let mut differences = part.about.identity.differences(&whole.about.identity);
    let [own, others] = [(part, part.accumulator.shard.count), (whole, count)].map(
        |(Checkpoint { about, accumulator }, count)| {
            let aovs: Vec<_> = accumulator.aovs.iter().map(|(aov, _)| Aov::name(aov)).collect();
            let mut facts = vec![
                ("shard count".to_owned(), count.to_string()),
                ("spp".into(), about.spp.to_string()),
                ("picture".into(), format!("{}x{}", accumulator.size[0], accumulator.size[1])),
                ("AOVs".into(), aovs.join("+")),
            ];
            let display = serde_json::to_value(about.display).unwrap_or_default();
            facts.extend(
                display
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(key, value)| (key.replace('_', "-"), value.to_string())),
            );
            facts
        },
    );
    let differing = own.into_iter().zip(others).filter(|(own, other)| own != other);
    differences.extend(differing.map(|((key, own), (_, other))| format!("it has {key} {own}, not {other}")));
    differences
}
