//! A user's files are never leaked or destroyed.

mod clashes;
mod confinement;
#[cfg(target_os = "linux")]
mod large;

use crate::support::Folder;

/// It fills the view of [`FRONT`].
const QUAD: &str =
    "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";
const FRONT: &str = "--eye 0,0,3 --look-at 0,0,0 --ortho 1 --size 4x4 --spp 4 --integrator path --env 1,1,1";
pub const RED: &[u8] = b"P6\n1 1\n255\n\xff\0\0";
pub const GREEN: &[u8] = b"P6\n1 1\n255\n\0\xff\0";

impl Folder {
    /// `stem`.obj, a square whose library `stem`.mtl holds these `statements`.
    pub fn write_quad(&self, stem: &str, statements: &str) -> &Self {
        let name = stem.rsplit('/').next().unwrap();
        self.write(&format!("{stem}.obj"), format!("mtllib {name}.mtl\nusemtl m\n{QUAD}"));
        self.write(&format!("{stem}.mtl"), format!("newmtl m\nKd 1 1 1\n{statements}\n"))
    }

    fn link(&self, name: &str, target: &str) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
        self
    }
}
