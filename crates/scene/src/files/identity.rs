//! Tells whether two paths lead to one file, however they are spelled.

use std::path::{Component, Path, PathBuf};

/// As many as Linux follows.
const MOST_LINKS: u32 = 40;

/// Equal for two paths that lead to one file, however they are spelled.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FileId {
    /// The device and the inode, which hard links share.
    #[cfg(unix)]
    Inode(u64, u64),
    /// From the root.
    Place(PathBuf),
}

impl FileId {
    /// The file need not exist yet.
    pub fn of(path: &Path) -> Self {
        let place = resolved(path);
        #[cfg(unix)]
        if let Ok(metadata) = place.metadata() {
            use std::os::unix::fs::MetadataExt;
            return Self::Inode(metadata.dev(), metadata.ino());
        }
        Self::Place(place)
    }
}

/// From the root, with no link and no `..`. It also gives the place of a file whose folders are yet to be made.
pub fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let (mut place, mut links) = (std::env::current_dir().unwrap_or_default(), MOST_LINKS);
        follow(&mut place, path, &mut links);
        place
    })
}

fn follow(place: &mut PathBuf, path: &Path, links_left: &mut u32) {
    for step in path.components() {
        match step {
            Component::CurDir => {}
            Component::ParentDir => _ = place.pop(),
            step => {
                place.push(step);
                if let Some(target) = place.read_link().ok().filter(|_| *links_left > 0) {
                    *links_left -= 1;
                    place.pop();
                    follow(place, &target, links_left);
                }
            }
        }
    }
}
