//! A pixel depends on nothing but the scene, the settings and the seed.

use super::*;
use crate::support::in_project;

#[test]
fn threads_bands_and_regions_change_no_bit() {
    let (folder, scene) = (Folder::new(), in_project("scenes/materials.toml"));
    let render =
        |flags: &str| folder.render(scene.to_str().unwrap(), &format!("--size 101x67 --spp 5 {flags}"));
    let whole = render("--threads 1");
    for flags in ["--threads 3 --band-height 1", "--threads 16 --band-height 7", "--threads 512"] {
        assert!(whole == render(flags), "{flags}");
    }
    let part = render("--region 37,21,30,19");
    assert!((0..30 * 19).all(|i| part.pixels[i] == whole.at(37 + i % 30, 21 + i / 30)));
    assert!(whole != render("--seed 1"));
}

#[test]
fn instruction_sets_agree() {
    let (folder, scene) = (Folder::new(), in_project("scenes/materials.toml"));
    let render = |simd: louver::Simd| {
        folder.render(scene.to_str().unwrap(), &format!("--size 96x54 --spp 4 --simd {simd}"))
    };
    let best = render(louver::Simd::best());
    for simd in louver::Simd::available() {
        // The same numbers are drawn, so only the rare path that rounding sends another way differs.
        assert!(best.agreement(&render(simd)) > 0.97, "{simd}");
    }
}
