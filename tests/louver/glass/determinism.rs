//! Photons depend on nothing but the scene, the frame and the seed.

use super::*;
use crate::path::assert_splitting_changes_no_bit;
use crate::support::in_project;

#[test]
fn threads_regions_shards_and_resuming_change_no_bit_of_a_caustic() {
    let (folder, scene) = (Folder::new(), in_project("scenes/caustics.toml"));
    // The first two stop within a round.
    let stats =
        assert_splitting_changes_no_bit(&folder, scene.to_str().unwrap(), "--size 61x43", &[3, 18, 20, 23]);
    assert!(stats["rays"]["photon"].as_u64().unwrap() > 0);
}
