//! Real files, which lie in `samples` beside `LOUVER_DATA`.

use super::*;
use crate::data::data;

/// With its triangles and points.
const FILES: [(&str, u64, u64); 19] = [
    ("usd/CesiumMan.usdz", 4672, 0),
    ("usd/RoughnessTest.usdz", 504, 0),
    ("usd/TextureTransformTest/TextureTransformTest.usd", 24, 0),
    ("usd/Teapot/Teapot.usd", 632_832, 0),
    ("usd/Subdivision/Creases_SpinningPyramids.usda", 36_864, 0),
    ("usd/Subdivision/Pyramid/Pyramid.usd", 12_288, 0),
    ("usd/primvar_interpolation.usda", 7168, 0),
    ("usd/all_primitives.usda", 0, 0),
    ("fbx/kenney_character.fbx", 1604, 0),
    ("fbx/embedded_textures.fbx", 12, 0),
    ("fbx/physical_material.fbx", 12, 0),
    ("3mf/cube_gears.3mf", 25_692, 0),
    ("3mf/pyramid_vertexcolor.3mf", 4, 0),
    ("3mf/sphere_logo.3mf", 3032, 0),
    ("points/autzen.las", 0, 106),
    ("points/bunnyInt21.e57", 0, 30_571),
    ("points/milk_color.pcd", 0, 13_704),
    ("vdb/torus01.vdb", 0, 0),
    ("vdb/grids.vdb", 0, 0),
];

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
