//! Broken and oversized files.

use super::*;
use crate::bad_input::assert_refused;

#[test]
fn errors_name_the_place_and_the_cause() {
    for (statement, saying) in [
        ("Shap \"sphere\"", &["a.pbrt:2:1", "`Shap` is not a pbrt directive"][..]),
        ("Translate 1 x 0", &["a.pbrt:2:13", "expected a number, found `x`"]),
        ("Translate 1 0", &["truncated"]),
        ("Scale 1 nan 1", &["a.pbrt:2:9", "finite"]),
        ("Rotate 9 0 0 0", &["a.pbrt:2:1", "axis"]),
        ("Shape \"sphere", &["a.pbrt:2:7", "closing quote"]),
        ("Shape \"sphere\" \"radius\" 1", &["a.pbrt:2:16", "the type and the name"]),
        ("Shape \"sphere\" \"float radius\" [1 2]", &["a.pbrt:2:16", "`radius` must be one number"]),
        ("Shape \"sphere\" \"float radius\" [1", &["truncated"]),
        ("Shape \"trianglemesh\" \"point3 P\" [0 0 0 1]", &["groups of 3"]),
        (
            "Shape \"trianglemesh\" \"point3 P\" [0 0 0] \"integer indices\" [0 0 1]",
            &["vertex 1, but there are 1"],
        ),
        ("Shape \"plymesh\" \"string filename\" \"gone.ply\"", &["a.pbrt:2:17", "cannot find `gone.ply`"]),
        ("NamedMaterial \"oak\" Shape \"sphere\"", &["a.pbrt:2:1", "material `oak` is not defined"]),
        (
            "Material \"diffuse\" \"texture reflectance\" \"oak\" Shape \"sphere\"",
            &["texture `oak` is not defined"],
        ),
        ("LightSource \"point\" \"spectrum I\" \"candle\"", &["`candle` is neither"]),
        ("ObjectInstance \"tree\"", &["object `tree` is not defined"]),
        ("AttributeBegin Shape \"sphere\"", &["a.pbrt:2:1", "never ended"]),
        ("ObjectBegin \"o\" AttributeEnd", &["`ObjectBegin` at a.pbrt:2 is still open"]),
        ("Camera \"perspective\"", &["before `WorldBegin`"]),
        ("Attribute \"shapes\" \"float radius\" 2", &["a.pbrt:2:1", "`shapes` is not `shape`"]),
        ("Include \"a.pbrt\"", &["a.pbrt:2:1", "cycle"]),
        (
            "Texture \"t\" \"float\" \"scale\" \"texture tex\" \"t\" Shape \"sphere\" \"texture alpha\" \"t\"",
            &["cycle"],
        ),
        (
            "MakeNamedMaterial \"m\" \"string type\" \"mix\" \"string materials\" [\"m\" \"m\"] NamedMaterial \"m\" Shape \"disk\"",
            &["cycle"],
        ),
        ("", &["nothing to render"]),
    ] {
        assert_refused("a.pbrt", format!("WorldBegin\n{statement}"), saying);
    }
    assert_refused(
        "a.pbrt",
        "Scale 1 0 1 Camera \"perspective\" WorldBegin Shape \"sphere\"",
        &["a.pbrt:1:13", "flat"],
    );
    assert_refused("a.pbrt", "", &["no `WorldBegin`"]);
}

#[test]
fn what_is_past_a_limit_is_refused_before_it_is_made() {
    let film = "Film \"rgb\" \"integer xresolution\" 60000 \"integer yresolution\" 60000 WorldBegin";
    assert_refused("a.pbrt", film, &["60000x60000", "limit"]);
    let dense = "WorldBegin Shape \"loopsubdiv\" \"integer levels\" 40 \"point3 P\" [0 0 0 1 0 0 0 1 0]";
    assert_refused("a.pbrt", dense, &["40 levels", "limit"]);

    let folder = Folder::new();
    for (levels, copies) in [(100, 1), (40, 2)] {
        for level in 0..levels {
            folder
                .write(&format!("{level}.pbrt"), format!("Include \"{}.pbrt\"\n", level + 1).repeat(copies));
        }
        folder
            .write(&format!("{levels}.pbrt"), "")
            .run("info", "0.pbrt", "")
            .exits(3, &["includes are past the limit"]);
    }
    folder.write("big.ppm", "P6 60000 60000 255 ");
    let texture = "Texture \"t\" \"float\" \"imagemap\" \"string filename\" \"big.ppm\" Shape \"disk\" \"texture alpha\" \"t\"";
    folder
        .write("a.pbrt", format!("WorldBegin {texture}"))
        .run("info", "a.pbrt", "")
        .exits(3, &["big.ppm", "limit"]);
}
