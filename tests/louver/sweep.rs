//! `louver sweep`. Nothing here depends on how long a render takes.

use serde_json::{Value, json};

use crate::support::{CLASSIC, Folder, HOSTILE_NAMES, svg_text};

fn sweep(folder: &Folder, flags: &str) -> (String, Value) {
    let outcome = folder.run("sweep", CLASSIC, &format!("--size 48x48 --json sweep.json {flags}")).ok();
    assert!(!outcome.stderr.contains(['\r', '\x1b']));
    (outcome.stdout, folder.json("sweep.json"))
}

fn column(report: &Value, key: &str) -> Vec<Value> {
    report["rows"].as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn the_grid_has_a_row_for_each_combination() {
    let folder = Folder::new();
    assert_eq!(column(&sweep(&folder, "--threads 8 --runs 1").1, "threads"), [1, 2, 4, 8]);
    let (_, report) =
        sweep(&folder, "--threads 3,1 --simd scalar,auto --band-height 2,5 --device cpu --runs 1");
    assert_eq!(column(&report, "threads"), [3, 1, 3, 1, 3, 1, 3, 1]);
    assert_eq!(column(&report, "band_height"), [2, 2, 5, 5, 2, 2, 5, 5]);
    assert_eq!(
        [&report["rows"][3]["simd"], &report["rows"][4]["simd"]],
        ["scalar", &louver::Simd::best().to_string()]
    );
    assert_eq!(report["same_pictures"], true);
    assert!(report["rows"][0]["stddev_s"].is_null() && report["unavailable"]["stddev_s"].is_string());

    let (_, ladder) = sweep(&folder, "--ladder --threads 2 --runs 1");
    let sets: Vec<_> =
        louver::Simd::available().chain([louver::Simd::best()]).map(|simd| simd.to_string()).collect();
    assert_eq!(column(&ladder, "simd"), sets);
}

#[test]
fn every_figure_follows_from_the_runs() {
    let folder = Folder::new();
    let (text, report) = sweep(&folder, "--threads 1,2,512 --runs 3 --csv sweep.csv --plot sweep.svg");
    folder.render(CLASSIC, "--size 48x48 --stats stats.json");
    let usable = report["machine"]["usable_cpus"].as_f64().unwrap();
    let mut csv = csv::Reader::from_path(folder.path("sweep.csv")).unwrap();
    let records: Vec<std::collections::HashMap<String, String>> =
        csv.deserialize().map(Result::unwrap).collect();
    assert_eq!((records.len(), &report["schema"]), (3, &json!(1)));
    for (row, record) in report["rows"].as_array().unwrap().iter().zip(records) {
        let figure = |key: &str| row[key].as_f64().unwrap();
        let mut times: Vec<f64> = serde_json::from_value(row["times_s"].clone()).unwrap();
        times.sort_by(f64::total_cmp);
        let speedup = report["rows"][0]["median_s"].as_f64().unwrap() / times[1];
        let rays = folder.json("stats.json")["rays"]["total"].as_f64().unwrap();
        for (key, expected) in [
            ("runs", 3.0),
            ("min_s", times[0]),
            ("median_s", times[1]),
            ("mean_s", times.iter().sum::<f64>() / 3.0),
            ("speedup", speedup),
            ("efficiency", speedup / figure("threads")),
            ("mrays_s", rays / times[1] / 1e6),
        ] {
            for actual in [figure(key), record[key].parse().unwrap()] {
                assert!((actual / expected - 1.0).abs() < 1e-9, "{key}: {actual}, not {expected}");
            }
        }
        assert_eq!(row["oversubscribed"], figure("threads") > usable);
        assert!(
            (0.0..1.0).contains(&figure("imbalance")) && row["counters"]["task-clock"]["mean"].is_number()
        );
        // A counter has a value or a reason, never a false zero.
        for name in
            ["cycles", "instructions", "branches", "branch-misses", "cache-references", "cache-misses"]
        {
            let counter = row["counters"].get(name).unwrap();
            assert!(
                counter["mean"].is_number()
                    || (counter.is_null()
                        && report["unavailable"][name].is_string()
                        && record[name].is_empty())
            );
        }
    }
    // With 48 bands, most of 512 threads get none.
    assert!(report["rows"][2]["imbalance"].as_f64().unwrap() > 0.9);
    assert!(text.contains("Best: ") && text.contains("same picture") && text.contains("context-switches"));
    assert!(svg_text(&folder.read("sweep.svg")).contains("ideal scaling"));
}

#[test]
fn the_band_height_stays_the_same_as_the_threads_change() {
    let folder = Folder::new();
    folder.run("sweep", CLASSIC, "--size 8x256 --threads 1,2,64 --runs 1 --json sweep.json").ok();
    let report = folder.json("sweep.json");
    let threads = report["machine"]["usable_cpus"].as_u64().unwrap().min(64);
    folder.render(CLASSIC, &format!("--size 8x256 --threads {threads} --stats stats.json"));
    assert_eq!(column(&report, "band_height"), vec![folder.json("stats.json")["band_height"].clone(); 3]);
}

#[test]
fn missing_counters_are_explained() {
    let (text, report) = sweep(&Folder::new(), "--threads 1 --runs 2 --no-counters");
    assert!(text.contains("No hardware counters: turned off") && report["rows"][0]["ipc"].is_null());
}

#[test]
fn a_baseline_is_compared_row_by_row() {
    let folder = Folder::new();
    let row = |threads: u32, seconds: f64| json!({ "device": "cpu", "simd": "scalar", "threads": threads, "runs": 5, "median_s": seconds, "stddev_s": 0 });
    folder.write("old.json", json!({ "schema": 1, "spp": 9, "rows": [row(1, 1e6)] }).to_string());
    let (text, report) = sweep(&folder, "--simd scalar --threads 2 --runs 3 --baseline old.json");
    assert_eq!(report["rows"][0]["baseline"]["verdict"], "faster");
    assert!(report["rows"][1].get("baseline").is_none() && text.contains("faster"));
    assert_eq!(report["warnings"], json!(["the baseline has another spp"]));
    // Its own output is a baseline, also when that is the file to be replaced.
    assert!(
        sweep(&folder, "--simd scalar --threads 2 --runs 2 --baseline sweep.json").1["rows"][1]["baseline"]
            .is_object()
    );

    for (content, saying) in
        [("{", "line 1"), ("{\"schema\": 1}", "`rows`"), ("{\"schema\": 2, \"rows\": []}", "schema is 2")]
    {
        folder
            .write("bad.json", content)
            .run("sweep", CLASSIC, "--baseline bad.json")
            .exits(3, &["bad.json", saying]);
    }
}

#[test]
fn mistakes_are_refused_before_any_timing() {
    let folder = Folder::new();
    folder.write("file", "");
    let missing = if cfg!(target_arch = "aarch64") { "--simd auto,avx2" } else { "--simd auto,neon" };
    for (flags, code) in [
        ("--threads 1,0", 2),
        ("--threads 9999", 2),
        ("--runs 0", 2),
        ("--band-height 0", 2),
        ("--plot a.png", 2),
        (missing, 4),
        ("--csv file/a.csv", 5),
    ] {
        folder.run("sweep", CLASSIC, &format!("--size 8000x8000 --spp 65536 {flags}")).exits(code, &[]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_affinity_mask_sets_the_default_threads_and_marks_the_rest() {
    let folder = Folder::new();
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let cpu = status
        .split("Cpus_allowed_list:")
        .nth(1)
        .unwrap()
        .trim()
        .split(|c: char| !c.is_ascii_digit())
        .next()
        .unwrap();
    let on_one_cpu = |arguments: &str| {
        let mut command = std::process::Command::new("taskset");
        command
            .current_dir(folder.path(""))
            .args(["-c", cpu, env!("CARGO_BIN_EXE_louver")])
            .args(arguments.split(' '));
        assert!(command.args([CLASSIC, "--size", "8x8"]).output().unwrap().status.success());
        folder.json("out.json")
    };
    assert_eq!(on_one_cpu("render --stats out.json")["threads"], 1);
    assert_eq!(
        column(&on_one_cpu("sweep --json out.json --threads 2 --runs 1"), "oversubscribed"),
        [false, true]
    );
}

#[cfg(unix)]
#[test]
fn a_scenes_name_stays_text() {
    let folder = Folder::new();
    for name in HOSTILE_NAMES.map(|name| format!("{name}.toml")) {
        folder.write(&name, std::fs::read(CLASSIC).unwrap());
        folder
            .run("sweep", &name, "--size 8x8 --threads 2 --runs 1 --json a.json --csv a.csv --plot a.svg")
            .ok();
        assert!(svg_text(&folder.read("a.svg")).contains(&name));
        assert_eq!(folder.json("a.json")["file"], name);
        let record =
            csv::Reader::from_path(folder.path("a.csv")).unwrap().into_records().next().unwrap().unwrap();
        assert_eq!(record[0], if name.starts_with('=') { format!("'{name}") } else { name });
    }
}
