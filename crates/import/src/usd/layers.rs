//! Gives openusd its layers through our resolver, so that it opens no file itself.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use louver_scene::error::{Error, Result, printable};
use louver_scene::files::{self, FileId};
use louver_scene::scene::limits;
use openusd::ar::{self, Asset, ResolvedPath};
use openusd::usd::Stage;
use openusd::usda::parser::Parser;

use crate::resolver::{Kind, Resolver};
use crate::text::Text;

/// Ends the identifier of every layer, so that openusd tells text from binary by the content.
const ENDING: &str = "#.usd";
const SESSION: &str = "session#.usd";
/// Parts the identifier of a layer from the name of a picture in it. No path has one.
const PARTING: char = '\0';

#[derive(Clone)]
pub struct Layers {
    resolver: Resolver,
    state: Rc<RefCell<State>>,
}

#[derive(Default)]
struct State {
    paths: HashMap<String, PathBuf>,
    identifiers: HashMap<FileId, String>,
    session: String,
    failure: Option<Error>,
}

/// One of openusd's messages, with the names of files as they are.
pub fn tidy(message: &str) -> String {
    printable(&message.replace(ENDING, "").replace(PARTING, ": ").chars().take(400).collect::<String>())
}

fn is_layer(name: &Path) -> bool {
    ["usd", "usda", "usdc", "usdz"].contains(&&*files::extension(name))
}

impl Layers {
    pub fn new(resolver: Resolver) -> Self {
        Self { resolver, state: Rc::default() }
    }

    pub fn open(&self, path: &Path, session: Option<String>) -> Result<Stage> {
        let (root, mut builder) = (self.register(path.to_owned())?, Stage::builder().resolver(self.clone()));
        if let Some(text) = session {
            self.state.borrow_mut().session = text;
            builder = builder.session_layer(SESSION);
        }
        builder.open(&root).map_err(|cause| {
            let own = self.state.borrow_mut().failure.take();
            own.or_else(|| self.syntax_error())
                .unwrap_or_else(|| Error::input(path, tidy(&format!("{cause:#}"))))
        })
    }

    /// Why the first layer that could not be had could not.
    pub fn first_failure(&self) -> Option<String> {
        let own = self.state.borrow().failure.clone();
        own.or_else(|| self.syntax_error()).map(|error| error.headline().to_owned())
    }

    /// A stage does not say in which line it failed, so the text layers are parsed again.
    fn syntax_error(&self) -> Option<Error> {
        let layers = self.state.borrow().paths.clone();
        let check = |(identifier, path): (String, PathBuf)| {
            let text =
                String::from_utf8(self.read(&identifier).ok()?).ok().filter(|text| text.starts_with('#'))?;
            let mut parser = Parser::new(&text);
            let cause = tidy(&format!("{:#}", parser.parse().err()?));
            Some(Error::input(&path, format_args!("line {}: {cause}", parser.last_error_highlight()?.line)))
        };
        layers.into_iter().filter_map(check).min_by_key(Error::to_string)
    }

    /// The layer that names the picture with this `resolved` path, and its name there.
    pub fn picture<'a>(&self, resolved: &'a str) -> Option<(PathBuf, &'a str)> {
        let (owner, name) = resolved.split_once(PARTING)?;
        Some((self.state.borrow().paths.get(owner)?.clone(), name))
    }

    /// A package stands for its first layer.
    fn register(&self, mut path: PathBuf) -> Result<String> {
        if files::extension(&path) == "usdz" {
            let archive = self.resolver.mount(&path, |_| false)?;
            let first = archive.files.iter().map(|(name, _)| Path::new(name)).find(|name| is_layer(name));
            path = path.join(first.ok_or_else(|| Error::input(&path, "the package holds no USD layer"))?);
        }
        let (id, state) = (self.resolver.open(&path).id(), &mut *self.state.borrow_mut());
        let identifier = state.identifiers.entry(id).or_insert_with(|| format!("{}{ENDING}", path.display()));
        state.paths.entry(identifier.clone()).or_insert(path);
        Ok(identifier.clone())
    }

    /// `a.usdz[b.usd]` is a layer in a package.
    fn find(&self, owner: &Path, name: &str) -> Result<String> {
        let find = |owner: &Path, name: &str| {
            let found = self.resolver.find(owner, name, Kind::Data);
            found.map_err(|missing| Error::input(owner, format_args!("cannot find the layer {missing}")))
        };
        let Some((package, inner)) = name.strip_suffix(']').and_then(|name| name.split_once('[')) else {
            return self.register(find(owner, name)?);
        };
        let package = find(owner, package)?;
        self.resolver.mount(&package, |_| false)?;
        self.register(find(&package.join("_"), inner)?)
    }

    fn read(&self, identifier: &str) -> Result<Vec<u8>> {
        let Some(path) = self.state.borrow().paths.get(identifier).cloned() else {
            return Ok(self.state.borrow().session.clone().into());
        };
        let bytes = self.resolver.open(&path).read()?;
        if bytes.starts_with(b"PXR-USDC") {
            return Ok(bytes.to_vec());
        }
        let text = Text::decode(&path, &bytes);
        if !text.content.trim_start().starts_with("#usda") {
            return Err(Error::input(
                &path,
                "this is not a USD file: it starts with neither `#usda` nor `PXR-USDC`",
            ));
        }
        // The parser recurses at each bracket. One in a comment or a name counts too, which does no harm.
        let mut depth = 0usize;
        for (at, byte) in text.content.bytes().enumerate() {
            depth =
                (depth + usize::from(b"{[(".contains(&byte))).saturating_sub(b"}])".contains(&byte).into());
            if depth > limits::NESTING {
                return Err(text.error_at(
                    at..at + 1,
                    format_args!("it is past the limit of {} brackets within each other", limits::NESTING),
                ));
            }
        }
        // openusd takes no space around the first line.
        let start = text.content.len() - text.content.trim_start().len();
        let body = text.content[start..].trim_start_matches(|letter| !"\r\n(".contains(letter));
        Ok(format!("#usda 1.0{}{body}", "\n".repeat(text.content[..start].matches('\n').count())).into())
    }

    fn noting<T>(&self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| _ = self.state.borrow_mut().failure.get_or_insert(error)).ok()
    }
}

impl ar::Resolver for Layers {
    fn create_identifier(&self, name: &str, anchor: Option<&ResolvedPath>) -> String {
        let anchor = anchor.map(ToString::to_string).unwrap_or_default();
        let is_known = name == SESSION || self.state.borrow().paths.contains_key(name);
        let owner = self.state.borrow().paths.get(&anchor).cloned().filter(|_| !is_known);
        match owner {
            Some(owner) if is_layer(name.trim_end_matches(']').as_ref()) => {
                self.noting(self.find(&owner, name)).unwrap_or_else(|| name.into())
            }
            Some(_) => format!("{anchor}{PARTING}{name}"),
            None => name.into(),
        }
    }

    fn resolve(&self, identifier: &str) -> Option<ResolvedPath> {
        let is_known = identifier == SESSION || self.state.borrow().paths.contains_key(identifier);
        (is_known || identifier.contains(PARTING)).then(|| ResolvedPath::new(identifier))
    }

    fn resolve_for_new_asset(&self, _: &str) -> Option<ResolvedPath> {
        None
    }

    fn open_asset(&self, path: &ResolvedPath) -> io::Result<Box<dyn Asset>> {
        let bytes = self.noting(self.read(&path.to_string())).ok_or(io::ErrorKind::InvalidData)?;
        Ok(Box::new(Cursor::new(bytes)))
    }

    fn get_modification_timestamp(&self, _: &str, _: &ResolvedPath) -> Option<SystemTime> {
        None
    }
}
