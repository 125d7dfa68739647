//! Finds the files that a scene names, keeps it to those that it may read, and notes what it found.
//!
//! Importers get every path from here.

mod archive;
mod memory;
mod reach;
mod search;
mod sources;
mod unpacked;

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use louver_scene::error::{Error, Result, quoted};
use louver_scene::files;
use serde::{Deserialize, Serialize};

pub use self::archive::{Archive, entry_name};
pub use self::memory::Fetch;
use self::memory::Memory;
use self::reach::Reach;
use self::search::Listings;
use self::sources::Stamped;
pub use self::sources::{Lookup, Sources};
use self::unpacked::Unpacked;
use super::LoadOptions;
use crate::input::Input;

/// No system opens a longer path.
const LONGEST_NAME: usize = 4096;

/// What a file is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A buffer, a material library, an include and the like.
    Data,
    Texture,
    /// A TOML scene's mesh, whose own folder bounds what it names in turn. Its name must be exact.
    Model,
    /// A TOML scene's environment map. Its name must be exact.
    Environment,
}

/// Why a name gives no file. It says the same whether or not a file out of reach exists.
#[derive(Clone, Debug)]
pub struct Missing {
    name: String,
    is_out_of_reach: bool,
}

impl Missing {
    pub fn is_out_of_reach(&self) -> bool {
        self.is_out_of_reach
    }
}

/// To follow "cannot find".
impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hint = " within the model's folder (--allow-path DIR lets it read from elsewhere)";
        write!(f, "{}{}", quoted(&self.name), if self.is_out_of_reach { hint } else { "" })
    }
}

pub type Found = std::result::Result<PathBuf, Missing>;

/// Finds the files of a scene and remembers them, for one load at a time. Its clones share what it knows, so another
/// thread can watch for changes, even while a load fails.
#[derive(Clone, Default)]
pub struct Resolver(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    allowed: Vec<PathBuf>,
    /// By the path that was given out.
    owners: HashMap<PathBuf, Owner>,
    answers: HashMap<Lookup, (Found, Owner)>,
    listings: Listings,
    /// If so, no disk is touched.
    memory: Option<Memory>,
    unpacked: Unpacked,
    sources: Sources,
}

/// A file that may name others.
#[derive(Clone)]
struct Owner {
    number: usize,
    role: u64,
    reach: Arc<Reach>,
}

impl Resolver {
    /// Forgets any earlier scene.
    #[doc(hidden)]
    pub fn begin(&self, scene: &Path, options: &LoadOptions) -> Result<()> {
        let allow = |folder: &PathBuf| {
            let refusal = |cause| Error::usage(format_args!("cannot allow {}: {cause}", folder.display()));
            folder.canonicalize().map_err(refusal)
        };
        let allowed = options.allow_paths.iter().map(allow).collect::<Result<Vec<_>>>()?;
        let is_trusted = files::extension(scene) == "toml" && !options.confine_toml;
        let reach = if is_trusted { Reach::Anywhere } else { Reach::of(scene, &allowed) };
        let owner = Owner { number: 0, role: 0, reach: reach.into() };
        let mut state = self.state();
        *state = State { allowed, owners: [(scene.to_owned(), owner)].into(), ..State::default() };
        state.sources.read.push((0, Stamped::new(scene.to_owned())));
        Ok(())
    }

    /// Likewise, for a scene whose `bytes` are at hand, and whose other files `fetch` gives.
    #[doc(hidden)]
    pub fn begin_in_memory(&self, scene: &Path, bytes: Vec<u8>, fetch: Box<Fetch>) {
        let owner = Owner { number: 0, role: 0, reach: Reach::Anywhere.into() };
        let mut state = self.state();
        *state = State { owners: [(scene.to_owned(), owner)].into(), ..State::default() };
        state.sources.add_bytes(0, scene, &bytes);
        state.memory = Some(Memory::new(scene, bytes, fetch));
    }

    /// `path` is the scene, or one that [`Self::find`] has returned.
    pub(crate) fn open(&self, path: &Path) -> Input {
        let state = self.state();
        let bytes = state.unpacked.bytes(path).or_else(|| Some(state.memory.as_ref()?.bytes(path)));
        Input { path: path.to_owned(), bytes }
    }

    /// Frees what archives held, once the scene has been read.
    pub(crate) fn close_archives(&self) {
        self.state().unpacked = Unpacked::default();
    }

    /// Forgets the scene and its files.
    pub fn forget(&self) {
        *self.state() = State::default();
    }

    /// The file that `owner` calls `name`. `owner` is the scene, or a path that this has returned.
    pub(crate) fn find(&self, owner: &Path, name: &str, kind: Kind) -> Found {
        self.state().find(owner, name, kind)
    }

    /// Notes a file that `owner` names but that is not needed, so that no output replaces it.
    pub(crate) fn pass_over(&self, owner: &Path, name: &str) {
        let state = &mut *self.state();
        if name.len() <= LONGEST_NAME && state.memory.is_none() && state.unpacked.find(owner, name).is_none()
        {
            let found = state.listings.search_for_picture(folder_of(owner), &search::tidied(name), |_| true);
            state.sources.unread.extend(found.map(Stamped::new));
        }
    }

    /// Counts `path` among the files that may change, though the scene does not name it.
    pub fn watch(&self, path: &Path) {
        self.state().sources.unread.push(Stamped::new(path.to_owned()));
    }

    /// The files that `scene` would be read from now, going by the [`Sources::lookups`] of an earlier load. None of
    /// them is read.
    pub fn replay(scene: &Path, options: &LoadOptions, lookups: &[Lookup]) -> Result<Sources> {
        let resolver = Self::default();
        resolver.begin(scene, options)?;
        let mut found = vec![Some(scene.to_owned())];
        for Lookup { by, kind, name } in lookups {
            let owner = found.get(*by).and_then(Option::as_ref);
            found.push(owner.and_then(|owner| resolver.find(owner, name, *kind).ok()));
        }
        Ok(resolver.sources())
    }

    /// Whether `scene` is a link to a file out of its own folder and the allowed ones.
    pub(crate) fn is_link_to_elsewhere(&self, scene: &Path) -> bool {
        if self.state().memory.is_some() {
            return false;
        }
        let own = files::folder_of(scene).canonicalize().into_iter().collect();
        scene.is_symlink()
            && !Reach::Within { own, allowed: self.state().allowed.clone() }.admits(scene, false)
    }

    /// The files that it has found so far.
    pub fn sources(&self) -> Sources {
        self.state().sources.clone()
    }

    /// Whether a file has changed since it was asked for. A missing file that has come counts too.
    pub fn has_any_changed(&self) -> bool {
        self.sources().all().any(Stamped::has_changed)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn find(&mut self, owner_path: &Path, name: &str, kind: Kind) -> Found {
        let missing = |is_out_of_reach| Missing { name: name.into(), is_out_of_reach };
        if let Some(found) = self.unpacked.find(owner_path, name) {
            return found.ok_or_else(|| missing(false));
        }
        let owner = self
            .owners
            .get(owner_path)
            .filter(|_| name.len() <= LONGEST_NAME)
            .ok_or_else(|| missing(false))?;
        let lookup = Lookup { by: owner.number, kind, name: name.into() };
        if !self.answers.contains_key(&lookup) {
            let (role, mut reach) = (sources::role(owner.role, name), owner.reach.clone());
            let found = match &mut self.memory {
                Some(memory) => {
                    let found = memory.find(folder_of(owner_path), name).ok_or_else(|| missing(false));
                    found.inspect(|path| self.sources.add_bytes(role, path, &memory.bytes(path)))
                }
                None => {
                    self.locate(folder_of(owner_path), name, kind, &reach).map_err(missing).inspect(|path| {
                        self.sources.read.push((role, Stamped::new(path.clone())));
                        if kind == Kind::Model {
                            reach = Reach::of(path, &self.allowed).into();
                        }
                    })
                }
            };
            self.sources.lookups.push(lookup.clone());
            self.answers
                .insert(lookup.clone(), (found, Owner { number: self.sources.lookups.len(), role, reach }));
        }
        let (found, owner) = &self.answers[&lookup];
        // Two models may share a library, which then has the reach of the one that is being read.
        if let (Ok(path), Kind::Data | Kind::Model) = (found, kind)
            && self.owners.get(path).is_none_or(|known| known.number != 0)
        {
            self.owners.insert(path.clone(), owner.clone());
        }
        found.clone()
    }

    /// The error says whether the name leads out of `reach`.
    fn locate(
        &mut self,
        folder: &Path,
        name: &str,
        kind: Kind,
        reach: &Reach,
    ) -> std::result::Result<PathBuf, bool> {
        let is_picture = matches!(kind, Kind::Texture | Kind::Environment);
        let is_exact = matches!(kind, Kind::Model | Kind::Environment);
        let name = if is_exact { name.replace('\\', "/") } else { search::tidied(name) };
        let (written, mut refused) = (folder.join(&name), None);
        let mut accept = |path: &Path| {
            let is_admitted = reach.admits(path, is_picture);
            refused = refused.take().or((!is_admitted).then(|| path.to_owned()));
            is_admitted
        };
        let found = match is_exact {
            true => Some(written.clone()).filter(|path| path.exists() && accept(path)),
            false if kind == Kind::Texture => self.listings.search_for_picture(folder, &name, accept),
            false => self.listings.search(folder, &name, accept),
        };
        let is_refused = refused.is_some();
        self.sources.unread.extend(refused.map(Stamped::new));
        found.ok_or_else(|| {
            let is_out_of_reach = is_refused || !reach.includes(&files::resolved(&written), is_picture);
            self.sources.unread.push(Stamped::new(written));
            is_out_of_reach
        })
    }
}

/// Empty for the current folder, so that paths in messages are as the user wrote them.
fn folder_of(owner: &Path) -> &Path {
    owner.parent().unwrap_or(Path::new(""))
}
