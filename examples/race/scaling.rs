//! The classic scene against its C program, and louver against itself as threads and triangles grow.

use std::path::Path;
use std::process::Command;

use crate::{Result, Track, heading, least, median, number, output};

pub fn classic(track: &Track) -> Result<()> {
    let (scene, program) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes/classic.toml"), track.classic.canonicalize()?);
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..10 * track.rounds + 1 {
        ours.push(1e3 * number(&track.render(&scene, "--threads 1")?["timings"]["render_s"]));
        // Its last line is "Execution time of raytracing() : SECONDS sec".
        let said = output(Command::new(&program).current_dir(&track.work))?;
        theirs.push(
            1e3 * said.split_whitespace().nth_back(1).ok_or("the C program gave no time")?.parse::<f64>()?,
        );
    }
    heading(&["Run", "louver, ms", "C, ms", "Ratio"]);
    let best = [&ours, &theirs].map(|times| least(times.iter().copied()));
    for (label, [own, other]) in [("Median", [ours, theirs].map(median)), ("Best", best)] {
        println!("| {label} | {own:.1} | {other:.0} | {:.1}× |", other / own);
    }
    Ok(())
}

pub fn threads_and_triangles(track: &Track) -> Result<()> {
    let cases = [(1.0, "--threads 1 --spp 16"), (1.0, "--threads 2 --spp 16"), (10.0, "--threads 2 --spp 1")];
    let mut runs = cases.map(|_| Vec::new());
    for _ in 0..track.rounds {
        for ((scale, flags), runs) in cases.iter().zip(&mut runs) {
            runs.push(track.render(&track.scene("knot", *scale)?, &format!("--env none {flags}"))?);
        }
    }
    let figure = |case: usize, pointer: &str| {
        least(runs[case].iter().filter_map(|run| run.pointer(pointer)?.as_f64()))
    };
    heading(&["knot", "One thread, s", "Two threads, s", "Speed-up"]);
    for phase in ["load", "build", "render"] {
        let [one, two] = [0, 1].map(|case| figure(case, &format!("/timings/{phase}_s")));
        println!("| {phase} | {one:.3} | {two:.3} | {:.2}× |", one / two);
    }
    println!();
    heading(&["knot, on two threads", "1M triangles", "10M", "Ratio"]);
    let times = [1, 2].map(|case| figure(case, "/timings/load_s") + figure(case, "/timings/build_s"));
    let peaks = [1, 2].map(|case| figure(case, "/peak_rss_bytes") / 1e6);
    for (label, [small, large]) in [("Load and build, s", times), ("Peak memory, MB", peaks)] {
        println!("| {label} | {small:.2} | {large:.2} | {:.1}× |", large / small);
    }
    Ok(())
}
