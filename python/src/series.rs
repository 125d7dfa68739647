//! The files that hold many films.

use std::path::PathBuf;

use louver::dataset::Dataset;
use louver::picture::{ContactSheet, Format, Movie, Rgba};
use louver::{Aov, Error, WriteOptions};
use pyo3::prelude::*;

use crate::error::{Blame, bad, raise};
use crate::film::{Film, Traced};
use crate::threads::{self, Machine};
use crate::values::{self, Value};

/// Hands each film to `add`, finished, on the threads of its renderer.
fn fold<T: Send + 'static>(
    films: &[Bound<Film>],
    start: T,
    add: fn(&mut T, usize, &Traced) -> louver::Result<()>,
) -> PyResult<T> {
    if films.is_empty() {
        return Err(bad("films", "there are none"));
    }
    films.iter().enumerate().try_fold(start, |mut all, (index, film)| {
        let traced = film.get().take(film.py(), |_| false)?;
        threads::run(film.py(), film.get().machine, move |_| add(&mut all, index, &traced).map(|()| all))
    })
}

fn rgba(traced: &Traced) -> louver::Result<Rgba> {
    Ok(traced.finished()?.rgba().expect("levels were asked for"))
}

#[pyfunction]
pub fn save_movie(films: Vec<Bound<Film>>, path: Value, fps: Value) -> PyResult<()> {
    let (file, fps) = (values::path(path).blame("path")?, values::number(fps, 1e-3..=1e6).blame("fps")?);
    let movie =
        fold(&films, Movie::new(&file, fps).map_err(raise)?, |movie, _, film| movie.add(&rgba(film)?))?;
    threads::run(path.py(), Machine::default(), |renderer| renderer.install(|| movie.finish()))
}

#[pyfunction]
pub fn save_contact_sheet(films: Vec<Bound<Film>>, path: Value, labels: Vec<String>) -> PyResult<()> {
    let file = values::path(path).blame("path")?;
    ContactSheet::check(&file).blame("path")?;
    if labels.len() != films.len() || films.len() > ContactSheet::MOST {
        return Err(bad(
            "films",
            format_args!("expected one label for each, and at most {}", ContactSheet::MOST),
        ));
    }
    let (sheet, _) =
        fold(&films, (ContactSheet::new(films.len(), 1), labels), |(sheet, labels), index, film| {
            rgba(film).map(|picture| sheet.add(&picture, &labels[index]))
        })?;
    threads::run(path.py(), Machine::default(), move |_| sheet.write(&file))
}

struct Layout {
    dataset: Dataset,
    folder: PathBuf,
    /// The extensions of the pictures and of the AOVs.
    formats: [String; 2],
}

#[pyfunction]
pub fn save_dataset(
    films: Vec<Bound<Film>>,
    folder: Value,
    format: Value,
    aov_format: Value,
    colmap: Value,
) -> PyResult<()> {
    let own = values::name(format).blame("format")?;
    Format::of(format!("a.{own}").as_ref()).blame("format")?;
    let layout = Layout {
        dataset: if values::flag(colmap).blame("colmap")? {
            Dataset::with_colmap(films.len())
        } else {
            Dataset::default()
        },
        folder: values::path(folder).blame("folder")?,
        formats: [
            own,
            values::choice(aov_format, &["exr", "npy", "pfm"].map(|name| (name, name)))
                .blame("aov_format")?
                .into(),
        ],
    };
    let Layout { dataset, folder: path, .. } = fold(&films, layout, add_view)?;
    threads::run(folder.py(), Machine::default(), move |_| dataset.write(&path))
}

fn add_view(layout: &mut Layout, view: usize, film: &Traced) -> louver::Result<()> {
    let (Layout { dataset, folder, formats: [format, aov_format] }, finished) = (layout, film.finished()?);
    if film.report["size"] != serde_json::json!(finished.size()) {
        return Err(Error::usage("a dataset takes no film of a region"));
    }
    let picture = folder.join(format!("{view:04}.{format}"));
    let place = |&aov: &Aov| {
        (
            picture.with_extension(format!(
                "{}.{}",
                aov.name(),
                if aov == Aov::Mask { "png" } else { aov_format.as_str() }
            )),
            aov,
        )
    };
    let aovs: Vec<_> = film.aovs.iter().map(place).collect();
    dataset.add(film.camera, finished, &picture, aovs.iter().map(|(path, aov)| (path, *aov)))?;
    for (key, value) in
        ["normalization", "ids"].into_iter().filter_map(|key| Some((key, film.report.get(key)?)))
    {
        dataset.keys[key] = value.clone();
    }
    finished.write_with(&picture, &WriteOptions::default())?;
    aovs.iter().try_for_each(|(path, aov)| finished.write_aov(*aov, path))
}
