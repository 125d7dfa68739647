//! Third-party files, which are not part of the project. docs/architecture.md says where they go.

use std::io::Write;
use std::path::PathBuf;

use louver::Simd;

use crate::support::{CLASSIC, Folder};

fn data(test: &str) -> Option<PathBuf> {
    let Some(folder) = std::env::var_os("LOUVER_DATA") else {
        // Straight to stderr, which the test harness does not capture.
        std::io::stderr().write_all(format!("SKIPPED {test}: LOUVER_DATA is not set\n").as_bytes()).unwrap();
        return None;
    };
    Some(std::fs::canonicalize(folder).expect("LOUVER_DATA names a folder"))
}

#[test]
fn the_classic_scene_matches_its_reference_on_every_instruction_set() {
    let Some(data) = data("the classic reference") else { return };
    let (folder, reference) = (Folder::new(), data.join("../classic/reference.ppm"));
    for simd in Simd::available() {
        folder.run("render", CLASSIC, &format!("--simd {simd} -o ours.ppm")).ok();
        let flags = "ours.ppm --tolerance 1 --min-share 0.998 --json";
        let report = folder.run("compare", reference.to_str().unwrap(), flags).ok().json();
        assert!(report["psnr_db"].as_f64().unwrap() >= 49.0, "{simd}: {report}");
    }
}

#[test]
fn every_listed_mesh_renders_with_its_triangle_count() {
    let Some(data) = data("the third-party meshes") else { return };
    let (folder, list) = (Folder::new(), std::fs::read_to_string(data.join("README.md")).unwrap());
    let rows = list.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` | "));
    let rows: Vec<_> = rows
        .filter(|(name, _)| ["obj/", "ply/", "stl/", "nff/"].iter().any(|kind| name.starts_with(kind)))
        .collect();
    assert!(rows.len() >= 31);
    for (name, cells) in rows {
        let path = data.join(name).to_str().unwrap().to_owned();
        let listed = cells.split('|').next().unwrap().trim().replace(',', "");
        if listed == "0" {
            folder.run("render", &path, "").exits(3, &["nothing to render", "points"]);
            continue;
        }
        assert!(folder.render(&path, "--stats stats.json").coverage() > 0.03, "{name}");
        let stats = folder.json("stats.json");
        let expected = match name {
            "nff/balls.nff" => [2, 7381],
            "nff/tetra.nff" => [4096, 0],
            _ => [listed.parse().unwrap(), 0],
        };
        assert_eq!([&stats["scene"]["triangles"], &stats["scene"]["spheres"]], expected, "{name}");
        assert_eq!(
            stats["warnings"].as_array().unwrap().is_empty(),
            !cells.contains("missing on purpose"),
            "{name}"
        );
    }
}
