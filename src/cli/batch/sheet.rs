//! The contact sheet of a batch. It is made from the files, so it shows the models that were skipped too.

use std::path::Path;

use louver::Result;
use louver::picture::ContactSheet;

use super::Batch;
use crate::cli::outputs::read_picture;
use crate::cli::{signals, terminal};

/// Past this many pictures, or so many of one model, each model shows only some of its views.
const PICTURES: usize = 1024;
const VIEWS: usize = 12;

/// `names` are those of the models in `folder`.
pub fn write(batch: &Batch, path: &Path, folder: &Path, names: &[&Path], views: usize) -> Result<()> {
    let Some(share) = PICTURES.checked_div(names.len()) else { return Ok(()) };
    let shown = if names.len() == 1 { share } else { share.clamp(1, VIEWS) }.min(views);
    let names: Vec<_> = names.iter().step_by(names.len().div_ceil(ContactSheet::MOST)).collect();
    let mut sheet = ContactSheet::new(names.len() * shown, if names.len() == 1 { 1 } else { shown });
    let renderer = batch.machine.processor().start()?;
    for (name, view) in
        names.into_iter().flat_map(|name| (0..shown).map(move |place| (name, place * views / shown)))
    {
        if signals::exit_code().is_some() {
            return Ok(());
        }
        let label = if views > 1 { format!("{} {view}", name.display()) } else { name.display().to_string() };
        sheet.add(&read_picture(&renderer, &batch.outputs(&folder.join(name), view).pictures[0])?, &label);
    }
    sheet.write(path).map(|()| terminal::wrote(path))
}
