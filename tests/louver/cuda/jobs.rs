//! Shards and resumed renders on the GPU.

use crate::support::{CLASSIC, Folder, Picture, STARTER};

#[test]
fn shards_and_resumed_renders_are_the_unbroken_one() {
    for (scene, flags) in
        [(STARTER, "--aov depth --aov normal"), (CLASSIC, "--sampler sobol --region 1,3,11,13")]
    {
        let folder = Folder::new();
        let run = |more: &str| {
            let flags = format!("--device cuda --size 13x19 {flags} {more}");
            let stderr = folder.run_on_standin("", &["render", scene], &flags).ok().stderr;
            assert!(!stderr.contains("stand-in:") && !stderr.contains("round differently"), "{stderr}");
        };
        run("--spp 7 -o whole.exr");
        run("--spp 2 --checkpoint a.ckpt");
        run("--spp 7 --resume a.ckpt --band-height 3 --save-every 0.001 -o resumed.exr");
        folder.assert_same("resumed.exr", "whole.exr");
        for shard in ["0/3", "1/3 --band-height 3", "2/3 --band-height 1"] {
            run(&format!("--spp 7 -o {{shard}}.part --shard {shard}"));
        }
        folder.run("merge", "0.part", "1.part 2.part -o merged.exr").ok();
        folder.assert_same("merged.exr", "whole.exr");
    }
}

#[test]
fn the_gpu_goes_on_from_the_cpu_with_a_warning() {
    let (folder, flags) = (Folder::new(), "--size 16x16 --spp 6");
    folder.run("render", STARTER, "--size 16x16 --spp 3 --checkpoint a.ckpt").ok();
    let resumed = folder.run_on_standin(
        "",
        &["render", STARTER],
        &format!("{flags} --device cuda --resume a.ckpt -o a.pfm"),
    );
    resumed.exits(0, &["warning", "round differently"]);
    assert!(Picture::from_pfm(&folder.read("a.pfm")).agreement(&folder.render(STARTER, flags)) > 0.98);
}
