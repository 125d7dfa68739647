//! Photons depend on nothing but the scene, the frame and the seed.

use super::*;
use crate::support::in_project;

#[test]
fn threads_regions_shards_and_resuming_change_no_bit_of_a_caustic() {
    let (folder, scene) = (Folder::new(), in_project("scenes/caustics.toml"));
    let run =
        |flags: &str| folder.run("render", scene.to_str().unwrap(), &format!("--size 61x43 {flags}")).ok();
    let render =
        |flags: &str| folder.render(scene.to_str().unwrap(), &format!("--size 61x43 --spp 23 {flags}"));
    let whole = render("--threads 1 --stats stats.json");
    assert!(folder.json("stats.json")["rays"]["photon"].as_u64().unwrap() > 0);
    assert!(whole == render("--threads 7 --band-height 3") && whole != render("--seed 1"));

    let part = render("--region 17,11,30,19");
    assert!((0..30 * 19).all(|i| part.pixels[i] == whole.at(17 + i % 30, 11 + i / 30)));

    // The first two stop within a round.
    for spp in [3, 18, 20] {
        run(&format!("--spp {spp} --checkpoint a.ckpt -o a.pfm"));
    }
    assert!(whole == render("--resume a.ckpt"));

    (0..3).for_each(|shard| _ = run(&format!("--spp 23 --shard {shard}/3 -o {shard}.part")));
    folder.run("merge", "0.part", "1.part 2.part -o merged.pfm").ok();
    assert!(whole == Picture::from_pfm(&folder.read("merged.pfm")));
}
