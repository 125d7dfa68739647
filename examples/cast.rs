//! Times ray queries on one thread.
//!
//!     cargo run --release --example cast -- SCENE.tris SET.rays...
//!
//! The files hold little-endian `f32`: nine for a triangle, and eight for a ray (origin, least distance, unit
//! direction, greatest distance). Each set of rays gets one line of JSON.

use std::error::Error;
use std::time::Instant;

use louver::{Options, Ray, Renderer, Scene};
use serde_json::json;

/// The fastest counts.
const PASSES: usize = 3;

fn records<const N: usize>(path: &str) -> Result<Vec<[f32; N]>, String> {
    let bytes = std::fs::read(path).map_err(|cause| format!("{path}: {cause}"))?;
    if bytes.is_empty() || bytes.len() % (4 * N) != 0 {
        return Err(format!("{path}: not a whole number of {N}-float records"));
    }
    Ok(bytemuck::pod_collect_to_vec(&bytes))
}

/// In millions a second.
fn rate(rays: usize, mut pass: impl FnMut() -> louver::Result<()>) -> louver::Result<f64> {
    (0..PASSES).try_fold(0.0, |best: f64, _| {
        let start = Instant::now();
        pass().map(|()| best.max(rays as f64 / start.elapsed().as_secs_f64() / 1e6))
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [triangles, sets @ ..] = &arguments[..] else {
        return Err("usage: cast SCENE.tris SET.rays...".into());
    };
    // Making a scene uses rayon's global pool, and the rest the renderer's.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let mut options = Options::default();
    options.threads = Some(1);
    let renderer = Renderer::new(&options)?;

    let triangles = records::<9>(triangles)?;
    let start = Instant::now();
    let world = renderer.build(&Scene::from_triangles(bytemuck::cast_slice(&triangles))?)?;
    let build_s = start.elapsed().as_secs_f64();

    for file in sets {
        let records = records::<8>(file)?;
        let ray = |&[x, y, z, least, dx, dy, dz, most]: &[f32; 8]| Ray {
            origin: [x + dx * least, y + dy * least, z + dz * least],
            direction: [dx, dy, dz],
            reach: most - least,
        };
        let rays: Vec<_> = records.iter().map(ray).collect();
        let (mut hits, mut blocked) = (vec![None; rays.len()], vec![false; rays.len()]);
        let intersect = rate(rays.len(), || renderer.intersect(&world, &rays, &mut hits))?;
        let occluded = rate(rays.len(), || renderer.occluded(&world, &rays, &mut blocked))?;
        let distances = hits
            .iter()
            .zip(&records)
            .filter_map(|(hit, record)| Some(f64::from(hit.as_ref()?.distance + record[3])));
        let report = json!({
            "file": file,
            "build_s": build_s,
            "bvh_bytes": world.tree_bytes(),
            "intersect": { "mrays_s": intersect, "hits": hits.iter().flatten().count(), "t_sum": distances.sum::<f64>() },
            "occluded": { "mrays_s": occluded, "hits": blocked.iter().filter(|&&blocked| blocked).count() },
        });
        println!("{report}");
    }
    Ok(())
}
