//! The files that hold all the frames of a sequence: movies, and a contact sheet.

use std::path::PathBuf;

use louver::Result;
use louver::picture::{ContactSheet, Movie, Rgba};

use super::plan::Plan;
use crate::cli::terminal;

pub struct Reel {
    movies: Vec<Movie>,
    sheet: Option<(ContactSheet, PathBuf)>,
    /// The sheet shows one of so many frames.
    step: usize,
    added: usize,
    expected: usize,
}

impl Reel {
    pub fn new(plan: &Plan) -> Result<Self> {
        let (expected, movies) =
            (plan.frames.len(), plan.movies.iter().map(|path| Movie::new(path, plan.timeline.fps)));
        let step = expected.div_ceil(ContactSheet::MOST).max(1);
        let sheet =
            plan.contact_sheet.clone().map(|path| (ContactSheet::new(expected.div_ceil(step), 1), path));
        Ok(Self { movies: movies.collect::<Result<_>>()?, sheet, step, added: 0, expected })
    }

    pub fn add(&mut self, frame: u32, picture: &Rgba) -> Result<()> {
        self.movies.iter_mut().try_for_each(|movie| movie.add(picture))?;
        if let Some((sheet, _)) = self.sheet.as_mut().filter(|_| self.added.is_multiple_of(self.step)) {
            sheet.add(picture, &frame.to_string());
        }
        self.added += 1;
        Ok(())
    }

    /// One that was cut short keeps its frames, but replaces no file.
    pub fn finish(self) -> Result<()> {
        let is_wanted = |path: &PathBuf| self.added > 0 && (self.added == self.expected || !path.exists());
        let movies = self.movies.into_iter().map(|movie| (movie.path().to_owned(), movie));
        let (paths, movies): (Vec<_>, Vec<_>) = movies.filter(|(path, _)| is_wanted(path)).unzip();
        let sheets = self.sheet.iter().map(|(sheet, path)| (path, sheet)).filter(|(path, _)| is_wanted(path));
        terminal::write_each(paths.iter().zip(movies), |_, movie| movie.finish())
            .and(terminal::write_each(sheets, |path, sheet| sheet.write(path)))
    }
}
