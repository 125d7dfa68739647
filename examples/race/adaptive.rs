//! `--noise` against uniform sampling, on SheenChair.

use crate::{Result, Track, heading, median, number};

const SIDE: usize = 256;
const SEEDS: usize = 8;
/// The values in a tile of `--noise`.
const TILE: usize = 3 * 16;
const WAYS: [&str; 5] = ["--spp 64", "--spp 256", "--spp 1024", "--noise 0.04", "--noise 0.02"];

pub fn against_uniform(track: &Track) -> Result<()> {
    let scene = track.peers.join("../data/gltf/SheenChair/SheenChair.gltf");
    heading(&["Light", "Flags", "Render, s", "Error", "In the worst tile", "Change of the mean"]);
    for light in ["1,1,1", "studio"] {
        let render = |flags: &str| track.picture(&scene, &format!("--size {SIDE} --env {light} {flags}"));
        let (_, reference) = render(&format!("--spp 8192 --seed {SEEDS}"))?;
        let mut runs = WAYS.map(|_| (Vec::new(), vec![0.0; reference.len()], 0.0));
        for seed in 0..SEEDS {
            for (way, (times, squares, sum)) in WAYS.iter().zip(&mut runs) {
                let (stats, values) = render(&format!("{way} --seed {seed}"))?;
                times.push(number(&stats["timings"]["render_s"]));
                for ((square, &value), &truth) in squares.iter_mut().zip(&values).zip(&reference) {
                    *square += f64::from((value - truth).powi(2) / (truth * truth + 0.01)) / SEEDS as f64;
                    *sum += f64::from(value) / SEEDS as f64;
                }
            }
        }
        let error = |squares: &[f64]| (squares.iter().sum::<f64>() / squares.len() as f64).sqrt();
        for (way, (times, squares, sum)) in WAYS.iter().zip(runs) {
            let (all, worst) = (error(&squares), squares.chunks(TILE).map(error).fold(0.0, f64::max));
            let change = 100.0 * (sum / reference.iter().copied().map(f64::from).sum::<f64>() - 1.0);
            println!("| {light} | `{way}` | {:.2} | {all:.4} | {worst:.3} | {change:+.3}% |", median(times));
        }
    }
    Ok(())
}
