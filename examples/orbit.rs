//! Builds a scene once, and renders it from eight sides into one reused buffer.
//!
//!     cargo run --release --example orbit -- scenes/meshes/knot.ply

use glam::{DQuat, DVec3};
use louver::{Options, Renderer, Scene};

const VIEWS: u32 = 8;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "scenes/meshes/knot.ply".into());
    let scene = Scene::load(path)?;
    let renderer = Renderer::new(&Options::default())?;
    let world = renderer.build(&scene)?;

    let mut settings = scene.settings();
    settings.size = [320, 240];
    let mut camera = scene.camera(settings.size);
    let mut pixels = vec![0.0; settings.buffer_len()];
    let turn =
        DQuat::from_axis_angle(DVec3::from(camera.up).normalize(), std::f64::consts::TAU / f64::from(VIEWS));
    let target = DVec3::from(camera.look_at);

    std::fs::create_dir_all("out")?;
    for view in 0..VIEWS {
        let stats = renderer.render(&world, &camera, &settings, &mut pixels)?;
        // The buffer holds linear light; this is roughly the curve of a display.
        let levels: Vec<u8> =
            pixels.iter().map(|value| (value.powf(1.0 / 2.2) * 255.0).round() as u8).collect();
        let name = format!("out/orbit-{view}.png");
        image::save_buffer(&name, &levels, settings.size[0], settings.size[1], image::ColorType::Rgb8)?;
        println!("{name}: {} rays in {:.1?}", stats.rays.total(), stats.time);
        camera.position = (target + turn * (DVec3::from(camera.position) - target)).into();
    }
    Ok(())
}
