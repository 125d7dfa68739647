//! Real files, which lie in `samples` beside `LOUVER_DATA`.

use super::*;
use crate::data::data;

/// With its triangles and points.
const FILES: [(&str, u64, u64); 0] = [];

#[test]
fn every_sample_renders_with_its_counts() {
    let Some(data) = data("the samples") else { return };
    let folder = Folder::new();
    for (name, triangles, points) in FILES {
        let path = data.join("../samples").join(name);
        let picture =
            folder.render(path.to_str().unwrap(), "--integrator path --size 32 --spp 1 --stats stats.json");
        let census = &folder.json("stats.json")["scene"];
        assert!(
            picture.coverage() > 0.02 && census["triangles"] == triangles && census["points"] == points,
            "{name}: {census}"
        );
    }
}
