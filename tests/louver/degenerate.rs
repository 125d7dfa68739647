//! No camera, light or transform, however extreme, makes a render panic.

use std::fmt::Write;

use fastrand::Rng;
use louver::{ErrorKind, Integrator, Options, Renderer, Scene, Simd};

use crate::support::{Folder, TRIANGLE_OBJ, ball_obj};

#[test]
fn a_focus_next_to_the_lens_gives_a_picture() {
    let folder = Folder::new();
    let pbrt = r#"LookAt 0 0 5 0 0 0 0 1 0 Camera "perspective" "float lensradius" 0.01 "float focaldistance" 1e-30
        WorldBegin LightSource "infinite" Shape "trianglemesh" "point3 P" [0 0 0 1 0 0 0 1 0]"#;
    folder.write("a.pbrt", pbrt).write("a.obj", TRIANGLE_OBJ);
    for (scene, flags) in [("a.pbrt", ""), ("a.obj", "--aperture 0.01 --focus 1e-30 --env 1,1,1")] {
        // Every ray leaves sideways, into the sky.
        let picture = folder.render(scene, &format!("--integrator path --spp 4 {flags}"));
        assert!(picture.pixels.iter().all(|pixel| (pixel[1] - 1.0).abs() < 0.01), "{:?}", picture.middle());
    }
}

/// Mostly ordinary, so that rays meet things.
fn length(random: &mut Rng) -> f64 {
    const EXTREMES: [f64; 9] = [1e-300, 1e-44, 1e-30, 1e-20, 2e-12, 1e-6, 1e6, 1e9, 9e11];
    if random.u8(0..5) == 0 { EXTREMES[random.usize(..EXTREMES.len())] } else { 0.2 + 2.0 * random.f64() }
}

fn vector(random: &mut Rng) -> String {
    format!("{:?}", [(); 3].map(|()| length(random) * [-1.0, -1.0, 0.0, 1.0, 1.0][random.usize(..5)]))
}

fn scene(random: &mut Rng) -> String {
    let lens = match random.u8(0..4) {
        0 => format!("type = 'orthographic', height = {:?}", length(random)),
        _ => format!("fov = {:?}", [1e-30, 40.0, 90.0, 179.999_999_999][random.usize(..4)]),
    };
    let focus =
        format!("aperture = {:?}, focus = {:?}", length(random) * f64::from(random.u8(0..2)), length(random));
    let mut text =
        format!("camera = {{ position = {}, look_at = [0, 0, 0], {lens}, {focus} }}\n", vector(random));
    writeln!(text, "world = {{ environment = 0.5, ground = {} }}", random.bool()).unwrap();
    text += "[materials]\n0 = { type = 'pbr' }\n1 = { type = 'pbr', emission = 1e12 }\n\
        2 = { type = 'pbr', roughness = 0, transmission = 1, solid = true }\n3 = { type = 'pbr', alpha = 0.5, metallic = 1 }\n";
    for _ in 0..random.u8(0..3) {
        let (position, direction) = (vector(random), vector(random));
        let light = match random.u8(0..3) {
            0 => format!("type = 'point'\nposition = {position}\nrange = {:?}", length(random)),
            1 => {
                format!("type = 'spot'\nposition = {position}\ndirection = {direction}\nouter_angle = 1e-20")
            }
            _ => format!("type = 'directional'\ndirection = {direction}"),
        };
        writeln!(text, "[[lights]]\n{light}\nintensity = {:?}", length(random)).unwrap();
    }
    for _ in 0..random.u8(1..5) {
        let (place, scale) = (vector(random), [(); 3].map(|()| length(random)));
        let shape = match random.u8(0..4) {
            0 => format!("type = 'sphere'\ncenter = {place}\nradius = {:?}", scale[0]),
            1 => format!(
                "type = 'rectangle'\ncorner = {place}\nedges = [{}, {}]",
                vector(random),
                vector(random)
            ),
            _ => format!(
                "type = 'mesh'\nfile = 'ball.obj'\ntranslate = {place}\nscale = {scale:?}\nrotate = {}",
                vector(random)
            ),
        };
        writeln!(text, "[[shapes]]\n{shape}\nmaterial = '{}'", random.u8(0..4)).unwrap();
    }
    text
}

#[test]
fn extreme_cameras_lights_and_transforms_give_a_finite_picture_or_an_error() {
    let (folder, mut random, mut rendered) = (Folder::new(), Rng::with_seed(15), 0);
    let renderer = |simd| {
        let mut options = Options::default();
        (options.simd, options.threads) = (Some(simd), Some(1));
        Renderer::new(&options).ok()
    };
    let renderers = [Simd::Scalar, Simd::best()].map(renderer);
    folder.write("ball.obj", ball_obj(4, |point| point));
    for _ in 0..1500 {
        let text = scene(&mut random);
        let scene = match Scene::load(folder.write("s.toml", &text).path("s.toml")) {
            Err(error) if error.kind() == ErrorKind::Input => continue,
            scene => scene.unwrap(),
        };
        let mut settings = scene.settings();
        (settings.size, settings.spp, rendered) = ([6, 6], 4, rendered + 1);
        for renderer in renderers.iter().flatten() {
            let (world, mut pixels) = (renderer.build(&scene).unwrap(), vec![0.0; settings.buffer_len()]);
            for integrator in [Integrator::Whitted, Integrator::Path] {
                settings.integrator = integrator;
                renderer.render(&world, &scene.camera(settings.size), &settings, &mut pixels).unwrap();
                assert!(pixels.iter().all(|value| value.is_finite()), "{integrator:?} on\n{text}");
            }
        }
    }
    assert!(rendered > 300, "{rendered}");
}
