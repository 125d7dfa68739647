//! `--shard` and `merge`.

use super::*;
use crate::support::{CLASSIC, Picture, STARTER, in_project};

impl Folder {
    /// Their names, last first.
    fn shards(&self, scene: &str, count: u32, flags: &str) -> String {
        for index in 0..count {
            let machine =
                format!("--threads {} --band-height {}", 1 + index % 3, [1, 3, 8][index as usize % 3]);
            self.run(
                "render",
                scene,
                &format!("{flags} {machine} --shard {index}/{count} -o p{{shard}}.part"),
            )
            .ok();
        }
        (0..count).rev().map(|index| format!("p{index}.part ")).collect()
    }

    fn merge(&self, words: &str) -> Outcome {
        let (first, rest) = words.split_once(' ').unwrap();
        self.run("merge", first, rest)
    }
}

#[test]
fn merged_shards_are_the_unbroken_render() {
    let gear = in_project("scenes/meshes/gear.stl");
    for (scene, flags, counts) in [
        (STARTER, "--spp 5", &[1, 2, 3, 7][..]),
        (
            STARTER,
            "--spp 5 --denoise=builtin --bloom 0.1 --exposure auto --tone-map agx --filter gaussian",
            &[2, 3, 7],
        ),
        (gear.to_str().unwrap(), "--spp 3 --env 1,1,1 --aov depth --aov id --aov normal", &[3]),
        (gear.to_str().unwrap(), "--spp 3 --ground --background transparent --denoise=builtin", &[2]),
        (CLASSIC, "", &[2, 3, 7]),
        (CLASSIC, "--region 3,11,40,5", &[4]),
    ] {
        let (folder, flags) = (Folder::new(), format!("{SMALL} {flags}"));
        folder.run("render", scene, &format!("{flags} -o whole.exr -o whole.png")).ok();
        for &count in counts {
            let stderr = folder
                .merge(&(folder.shards(scene, count, &flags) + "-o merged.exr -o merged.png"))
                .ok()
                .stderr;
            assert!(!stderr.contains("round differently"), "{stderr}");
            folder.assert_same("merged.exr", "whole.exr");
            folder.assert_same("merged.png", "whole.png");
        }
    }
}

#[test]
fn the_finish_can_be_chosen_at_the_merge() {
    let (folder, flags) = (Folder::new(), format!("{SMALL} --spp 4"));
    let finish = "--denoise=builtin --bloom 0.2 --tone-map aces --aov albedo";
    folder.run("render", STARTER, &format!("{flags} {finish} -o whole.png")).ok();
    let parts = folder.shards(STARTER, 2, &flags);
    folder.merge(&format!("{parts} {finish} -o merged.png --stats stats.json")).ok();
    folder.assert_same("merged.png", "whole.png");
    folder.assert_same("merged.albedo.exr", "whole.albedo.exr");
    assert_eq!(folder.json("stats.json")["denoiser"], "builtin");
    folder
        .merge(&format!("{parts} --aov depth -o merged.png"))
        .exits(3, &["render the shards with --aov depth"]);
}

#[test]
fn a_shard_holds_the_pairs_of_rows_of_its_remainder() {
    let (folder, flags) = (Folder::new(), "--size 5x15 --spp 2");
    let whole = folder.render(STARTER, flags);
    folder.run("render", STARTER, &format!("{flags} --shard 1/3 -o one.part --stats stats.json")).ok();
    assert_eq!(folder.json("stats.json")["rays"]["camera"], 5 * 5 * 2);
    // By the layout in the manual: sixteen floats a pixel, before the checksum.
    let bytes = folder.read("one.part");
    let sums: Vec<[f32; 16]> =
        bytemuck::pod_collect_to_vec(&bytes[bytes.len() - 8 - 25 * 64..bytes.len() - 8]);
    let part =
        Picture { width: 5, pixels: sums.iter().map(|sums| [0, 1, 2].map(|i| sums[i] / 2.0)).collect() };
    for (own, y) in [2, 3, 8, 9, 14].into_iter().enumerate() {
        assert!((0..5).all(|x| part.at(x, own) == whole.at(x, y)), "row {y}");
    }
}

#[test]
fn merging_refuses_gaps_repeats_and_mismatches_by_name() {
    let (folder, flags) = (Folder::new(), "--size 16x16 --spp 2");
    folder.shards(STARTER, 3, flags);
    folder.merge("p0.part p2.part -o a.png").exits(3, &["missing shard 1/3"]);
    folder.write("copy.part", folder.read("p1.part"));
    folder
        .merge("p0.part p1.part copy.part p2.part -o a.png")
        .exits(3, &["copy.part", "1/3 is repeated", "p1.part"]);
    for (scene, other, saying) in [
        (STARTER, "--size 16x16 --spp 2 --shard 2/3 --seed 7", "seed 7, not 0"),
        (STARTER, "--size 16x18 --spp 2 --shard 2/3", "size 16x18, not 16x16"),
        (STARTER, "--size 16x16 --spp 3 --shard 2/3", "spp 3, not 2"),
        (STARTER, "--size 16x16 --spp 2 --shard 2/4", "shard count 4, not 3"),
        (STARTER, "--size 16x16 --spp 2 --shard 2/3 --eye 0,3,8", "camera eye 0,3,8, not 0,2.4,8"),
        (STARTER, "--size 16x16 --spp 2 --shard 2/3 --aov id", "AOVs"),
        (STARTER, "--size 16x16 --spp 2 --shard 2/3 --bloom 0.5", "bloom 0.5"),
        (CLASSIC, "--size 16x16 --shard 2/3", "`classic.toml` in place of `starter.toml`"),
    ] {
        folder.run("render", scene, &format!("{other} -o other.part")).ok();
        folder.merge("p0.part p1.part other.part -o a.png").exits(3, &["other.part", "p0.part", saying]);
    }
    assert!(!folder.path("a.png").exists());
}

#[test]
fn an_unfinished_part_is_refused_or_resumed() {
    let (folder, flags) = (Folder::new(), "--size 16x16 --spp 65536 --time-limit 0.001");
    let parts = folder.shards(STARTER, 2, flags);
    folder.merge(&format!("{parts} -o a.png")).exits(3, &["p1.part", "unfinished", "of 65536 samples"]);
    folder.merge(&format!("{parts} --unfinished -o a.png")).ok();
    folder.shards(STARTER, 2, "--size 16x16 --spp 300 --resume p{shard}.part");
    folder.merge(&format!("{parts} -o merged.pfm")).ok();
    folder.render(STARTER, "--size 16x16 --spp 300");
    folder.assert_same("merged.pfm", "picture.pfm");
}

#[test]
fn other_instruction_sets_are_merged_and_resumed_with_a_warning() {
    let (folder, flags) = (Folder::new(), "--size 16x16 --spp 4");
    folder.run("render", STARTER, &format!("{flags} --shard 0/2 -o p0.part --simd scalar")).ok();
    folder.run("render", STARTER, &format!("{flags} --shard 1/2 -o p1.part")).ok();
    folder.merge("p0.part p1.part -o merged.pfm").exits(0, &["warning", "scalar"]);
    assert!(Picture::from_pfm(&folder.read("merged.pfm")).agreement(&folder.render(STARTER, flags)) > 0.95);
    let resumed =
        folder.run("render", STARTER, "--size 16x16 --spp 8 --shard 0/2 --resume p0.part -o more.part");
    resumed.exits(0, &["warning", "scalar"]);
}

#[test]
fn auto_takes_the_launchers_rank() {
    let folder = Folder::new();
    let run = |variables: &[(&str, &str)], output: &str| {
        let mut command = folder.command();
        command.env_clear().envs(variables.iter().copied());
        let flags = ["--size", "8x8", "--shard", "auto", "--stats", "stats-{shard}.json", "-o", output];
        command.args(["render", CLASSIC]).args(flags).output().unwrap().status.code()
    };
    let step = [("SLURM_PROCID", "2"), ("SLURM_STEP_NUM_TASKS", "3")];
    assert_eq!(run(&step, "part-{shard}.part"), Some(0));
    assert_eq!(folder.names_in(""), ["part-2.part", "stats-2.json"]);
    assert_eq!(folder.json("stats-2.json")["shard"], serde_json::json!({ "index": 2, "count": 3 }));
    assert_eq!(run(&step, "shared.part"), Some(2));
    // A batch script that does not call srun is one process.
    assert_eq!(run(&[("SLURM_PROCID", "0"), ("SLURM_NTASKS", "2")], "whole.png"), Some(0));
    assert_eq!(folder.json("stats-0.json")["rays"]["camera"], 8 * 8 * 4);
}

#[test]
fn wrong_shards_are_usage_errors() {
    for (flags, saying) in [
        ("--shard 3/3", "count from 0"),
        ("--shard 0/0", "limit"),
        ("--shard 0/2000000", "limit"),
        ("--shard half", "I/N"),
        ("--shard 0/2 -o a.png", "louver merge"),
        ("-o a.part", ".png"),
        ("-o a.png --checkpoint a.png", "a name of its own"),
    ] {
        Folder::new().run("render", CLASSIC, flags).exits(2, &[saying]);
    }
}
