//! What `render`, `sweep` and `devices` say about a GPU.

use serde_json::{Value, json};

use crate::support::{CLASSIC, Folder, svg_text};

#[test]
fn stats_keep_the_gpus_times_apart() {
    let folder = Folder::new();
    let flags = "--device cuda:1 --size 40x30 --band-height 8 -o a.png --stats a.json";
    let saying = ["startup", "upload", "on cuda:1 (stand-in 1 (not a GPU)): kernel", "download"];
    folder.run_on_standin("DEVICES=2", &["render", CLASSIC], flags).exits(0, &saying);
    let stats = folder.json("a.json");
    assert_eq!([&stats["device"], &stats["gpu"]["name"]], ["cuda:1", "stand-in 1 (not a GPU)"]);
    assert_eq!([&stats["band_height"], &stats["gpu"]["launches"], &stats["rays"]["camera"]], [8, 4, 4800]);
    assert!(stats["simd"].is_null() && stats["unavailable"]["simd"].is_string());
    let [startup, upload, kernel, download, render, total] =
        ["startup_s", "upload_s", "kernel_s", "download_s", "render_s", "total_s"]
            .map(|key| stats["timings"][key].as_f64().unwrap());
    // The stand-in does one thing at a time, so its spans nest.
    assert!(startup.min(upload).min(kernel).min(download) > 0.0);
    assert!(kernel + download <= render && startup + upload + render <= total, "{stats}");

    folder.run("render", CLASSIC, "--size 8x8 -o a.png --stats a.json").ok();
    let stats = folder.json("a.json");
    for key in ["startup_s", "upload_s", "kernel_s", "download_s"] {
        assert!(stats["timings"].get(key) == Some(&Value::Null) && stats["unavailable"][key].is_string());
    }
}

#[test]
fn a_sweep_puts_both_devices_in_one_table() {
    let folder = Folder::new();
    let sweep = |settings: &str, more: &str| {
        let flags = format!("--size 24x24 --threads 2 --band-height 4,24 --runs 2 {more}");
        folder.run_on_standin(settings, &["sweep", CLASSIC], &flags).ok()
    };
    let text = sweep("", "--device cpu,cuda --json a.json --csv a.csv --plot a.svg").stdout;
    let table = text.split("\n\n").nth(1).unwrap();
    let first_words: Vec<_> =
        table.lines().skip(2).map(|line| line.split_whitespace().next().unwrap()).collect();
    let simd = louver::Simd::best().to_string();
    assert_eq!(first_words, [&simd, &simd, &simd, &simd, "cuda", "cuda"]);
    assert!(text.contains("by CUDA events") && text.contains("stand-in 0 (not a GPU)"), "{text}");

    let report = folder.json("a.json");
    let (cpu, gpu) = (&report["rows"][0], &report["rows"][5]);
    assert_eq!(
        [&gpu["device"], &gpu["band_height"], &gpu["same_picture"]],
        [&json!("cuda"), &json!(24), &json!(true)]
    );
    for (key, with, without) in
        [("kernel_s", gpu, cpu), ("upload_s", gpu, cpu), ("threads", cpu, gpu), ("efficiency", cpu, gpu)]
    {
        assert!(
            with[key].is_number() && without[key].is_null() && report["unavailable"][key].is_string(),
            "{key}"
        );
    }
    assert_eq!(csv::Reader::from_reader(&folder.read("a.csv")[..]).records().map(Result::unwrap).count(), 6);
    assert!(svg_text(&folder.read("a.svg")).contains("cuda, bands of 24"));

    sweep("", "--device auto --baseline a.json --json b.json --plot b.svg");
    assert_eq!(
        folder.json("b.json")["rows"][1]["baseline"]["median_s"].as_f64().map(|s| s as f32),
        gpu["median_s"].as_f64().map(|s| s as f32)
    );
    sweep("DEVICES=0", "--device auto").exits(0, &["note: rendering on the CPU"]);
}

#[test]
fn devices_lists_what_was_found_or_why_nothing_was() {
    let devices = |settings, flags| Folder::new().run_on_standin(settings, &["devices"], flags).ok();
    let text = devices("DEVICES=2", "").stdout;
    let lines: Vec<_> = text.lines().collect();
    assert!(lines.len() == 3 && lines[0].starts_with("cpu ") && lines[0].contains("scalar"), "{text}");
    assert_eq!(
        lines[2],
        "cuda:1  stand-in 1 (not a GPU), 2 multiprocessors, 16 GiB, compute capability 7.5, CUDA 12.0"
    );
    assert_eq!(devices("VERSION=13010", "--json").json()["gpus"][0]["cuda_version"], "13.1");
    for (settings, reason) in [("DEVICES=0", "found no GPU"), ("CAPABILITY=70", "too old")] {
        assert!(devices(settings, "").stdout.contains(reason));
        let report = devices(settings, "--json").json();
        assert!(report["gpus"] == json!([]) && report["problems"][0].as_str().unwrap().contains(reason));
    }
}
