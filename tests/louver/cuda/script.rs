//! scripts/gpu-check.sh, the script for a machine with a real GPU.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::standin::with_standin;
use crate::support::{CLASSIC, Folder, Outcome, in_project};

/// Runs a copy of the script, away from the project, with the given shell scripts ahead on the path.
fn check(folder: &Folder, louver: &str, sanitizer: &str) -> Outcome {
    for (name, body) in [("bin/louver", louver), ("bin/compute-sanitizer", sanitizer)] {
        folder.write(name, format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(folder.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    folder.write("check.sh", std::fs::read(in_project("scripts/gpu-check.sh")).unwrap());
    let path = format!("{}:{}", folder.path("bin").display(), std::env::var("PATH").unwrap());
    let mut bash = with_standin(Command::new("bash"), "");
    bash.current_dir(folder.path("")).env("PATH", path).env("LOUVER", env!("CARGO_BIN_EXE_louver"));
    Outcome::of(bash.args(["check.sh", "bin/louver", "cuda", "kept"]))
}

fn verdicts<'a>(table: &'a str, check: &str) -> Vec<&'a str> {
    table
        .lines()
        .filter(|line| line.starts_with(check))
        .map(|line| line.rsplit(' ').next().unwrap())
        .collect()
}

#[test]
fn the_script_passes_on_the_standin_and_claims_no_speed() {
    let folder = Folder::new();
    let table = check(&folder, r#"exec "$LOUVER" "$@""#, r#"shift 4; exec "$@""#).ok().stdout;
    assert_eq!(
        [verdicts(&table, "parity"), verdicts(&table, "compute-sanitizer")],
        [vec!["ok"; 5], vec!["ok"; 3]],
        "{table}"
    );
    assert_eq!(table.lines().filter(|line| line.ends_with(" not a GPU figure")).count(), 3, "{table}");
    assert_eq!(folder.json("kept/million-sweep.json")["scene"]["triangles"], 1_000_000);
    // The script carries its own copy of the classic scene.
    assert!(folder.render("kept/classic.toml", "") == folder.render(CLASSIC, ""));
}

#[test]
fn the_script_fails_on_a_wrong_picture_a_finding_or_no_gpu() {
    // The large mesh is refused, which also keeps this quick.
    let faulty = r#"case "$*" in
        *million*) echo "error: refused"; exit 4 ;;
        *classic-gpu.png\ --device*) exec "$LOUVER" "$@" --bounces 0 ;;
        *paths-gpu.png\ --device*) exec "$LOUVER" "$@" --bounces 2 ;;
        *) exec "$LOUVER" "$@" ;;
        esac"#;
    let table =
        check(&Folder::new(), faulty, r#"echo "1 error"; test "$2" != racecheck"#).exits(1, &[]).stdout;
    assert_eq!(verdicts(&table, "parity"), ["FAILED", "ok", "FAILED", "FAILED", "ok"], "{table}");
    assert_eq!(verdicts(&table, "compute-sanitizer"), ["ok", "FAILED", "ok"], "{table}");
    check(&Folder::new(), r#"STANDIN_DEVICES=0 exec "$LOUVER" "$@""#, "").exits(4, &["found no GPU"]);
}
