//! What one world leaves for the next, so that a change to a scene redoes only what depends on it.

use std::collections::HashMap;
use std::sync::Arc;

use glam::DVec3;
use louver_scene::picture::Texture;
use louver_scene::scene::Mesh;

use super::bvhs::BuiltBvh;
use super::environment::Survey;
use super::meshes::{MeshPlace, Triangles};

/// All that an entry was made from. It knows meshes by their addresses.
pub type Key = Vec<u64>;

/// It never changes what is built, only how soon.
#[derive(Clone, Default)]
pub struct Cache {
    /// They keep those addresses from being used again, and their meshes from being changed in place.
    pub(super) _meshes: Vec<Arc<Mesh>>,
    pub(crate) bvhs: HashMap<Key, Arc<BuiltBvh>>,
    pub(super) triangles: Option<(Vec<Key>, Arc<Triangles>, Vec<MeshPlace>)>,
    /// For each material of a mesh.
    pub(super) shell_points: HashMap<Key, Arc<Vec<Vec<DVec3>>>>,
    pub(super) environment: Option<(Arc<Texture>, Survey)>,
}

pub fn address(mesh: &Mesh) -> u64 {
    std::ptr::from_ref(mesh).addr() as u64
}
