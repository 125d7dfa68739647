//! How much of the error at 16 samples each denoiser takes out.

use crate::{Result, Track, heading};

/// A benchmark scene or a file of the data, its flags, and the samples of its reference.
const SCENES: [(&str, &str, u32); 9] = [
    ("cornell", "--env none --size 256x256", 1024),
    ("knot", "--env none --size 256x256", 512),
    ("pbrt/dining-room/scene-v4.pbrt", "--size 320x180", 512),
    ("pbrt/staircase2/scene-v4.pbrt", "--size 192x192", 256),
    ("lamps", "--env none --size 192x192", 256),
    ("gltf/CesiumMilkTruck-Draco/CesiumMilkTruck.gltf", "--ground --size 256x256", 256),
    ("gltf/SheenChair/SheenChair.gltf", "--size 256x256", 256),
    ("gltf/ToyCar/ToyCar.gltf", "--size 192x192", 256),
    ("gltf/TransmissionTest.glb", "--size 192x192", 256),
];

pub fn errors(track: &Track) -> Result<()> {
    heading(&[
        "Scene",
        "Flags",
        "Reference spp",
        "Error at 16 spp",
        "Cut by built-in",
        "By Open Image Denoise",
        "By `auto`",
    ]);
    for (name, flags, spp) in SCENES {
        let scene = if name.contains('/') {
            track.peers.join("../data").join(name)
        } else {
            track.scene(name, 1.0)?
        };
        let render = |more: &str| track.picture(&scene, &format!("{flags} {more}")).map(|(_, values)| values);
        let reference = render(&format!("--seed 1 --spp {spp}"))?;
        let error = |more: &str| -> Result<f64> {
            let pairs = render(more)?.into_iter().zip(&reference);
            Ok(pairs.map(|(x, r)| f64::from((x - r).powi(2) / (r * r + 0.01))).sum::<f64>()
                / reference.len() as f64)
        };
        let noisy = error("--spp 16")?;
        let cut =
            |denoiser: &str| error(&format!("--spp 16 --denoise={denoiser}")).map(|error| noisy / error);
        let (builtin, oidn, auto) = (cut("builtin")?, cut("oidn")?, cut("auto")?);
        println!("| {name} | `{flags}` | {spp} | {noisy:.4} | {builtin:.1}× | {oidn:.1}× | {auto:.1}× |");
    }
    Ok(())
}
