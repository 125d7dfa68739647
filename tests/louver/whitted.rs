//! The integrator against its plain model.

use fastrand::Rng;
use glam::DVec3;
use louver::Simd;

use crate::model::{Lens, Light, Material, Scene, Shape};
use crate::support::{Folder, Picture, assert_near};

fn random_scene(seed: u64) -> Scene {
    let mut random = Rng::with_seed(seed);
    let color = |random: &mut Rng| DVec3::from([(); 3].map(|()| random.f64()));
    let point = |random: &mut Rng| color(random) * 2.0 - 1.0;
    let sometimes = |random: &mut Rng, chance: f64, most: f64| {
        if random.f64() < chance { random.f64() * most } else { 0.0 }
    };
    let light = |random: &mut Rng| match random.u8(0..3) {
        0 => (Light::Directional { direction: point(random) }, color(random)),
        1 => (Light::Point { position: point(random) * 8.0, inverse_square: true }, color(random) * 40.0),
        _ => (Light::Point { position: point(random) * 8.0, inverse_square: false }, color(random)),
    };
    // Few shapes are tested one by one, and many through a BVH.
    let (count, size) = if seed.is_multiple_of(3) { (50, 0.8) } else { (random.usize(4..16), 1.6) };
    let shape = |random: &mut Rng| {
        let shape = match random.bool() {
            true => Shape::Sphere { center: point(random) * 3.0, radius: (0.1 + random.f64()) * size },
            false => Shape::Rectangle {
                corner: point(random) * 3.0,
                edges: [(); 2].map(|()| point(random) * size * 3.0),
            },
        };
        let material = Material {
            color: color(random),
            ambient: sometimes(random, 0.6, 0.2),
            diffuse: sometimes(random, 0.9, 1.0),
            specular: sometimes(random, 0.6, 1.0),
            shininess: sometimes(random, 0.9, 100.0),
            reflect: sometimes(random, 0.6, 1.0),
            transmit: sometimes(random, 0.3, 1.0),
            ior: 1.0 + random.f64(),
        };
        (shape, material)
    };
    Scene {
        eye: point(&mut random).normalize() * 9.0,
        lens: if seed % 4 == 1 {
            Lens::Orthographic { height: 7.0 }
        } else {
            Lens::Perspective { fov: 30.0 + 30.0 * random.f64() }
        },
        background: color(&mut random),
        bounces: random.u32(0..5),
        lights: (0..random.usize(1..4)).map(|_| light(&mut random)).collect(),
        shapes: (0..count).map(|_| shape(&mut random)).collect(),
    }
}

#[test]
fn random_scenes_agree_with_the_f64_model_on_every_instruction_set() {
    let folder = Folder::new();
    for seed in 0..30 {
        let (scene, grid) = (random_scene(seed), 1 + seed as usize % 2);
        let expected = Picture { width: 120, pixels: scene.render([120, 90], grid) };
        assert!(expected.coverage() > 0.05, "scene {seed} shows too little");
        folder.write("scene.toml", scene.to_toml());
        for simd in Simd::available() {
            let share = folder
                .render("scene.toml", &format!("--size 120x90 --spp {} --simd {simd}", grid * grid))
                .agreement(&expected);
            assert!(share >= 0.998, "scene {seed} on {simd}: only {share} of the pixels agree");
        }
    }
}

const FACING_MIRROR: &str = "
camera = { position = [0, 0, 5], look_at = [0, 0, 0] }
materials.m = { type = 'phong', reflect = [0.5, 0.25, 0], emission = [0, 0, 0.125] }
shapes = [{ type = 'rectangle', corner = [-1, -1, 0], edges = [[2, 0, 0], [0, 2, 0]], material = 'm' }]
";

#[test]
fn mirrors_see_the_environment_and_only_the_camera_sees_the_background() {
    let scene = format!("world = {{ environment = 0.8, background = [3, 0, 0] }}{FACING_MIRROR}");
    let picture = Folder::new().render_text("scene.toml", scene, "");
    assert_near(picture.middle(), [0.4, 0.2, 0.125], 1e-6);
    assert_near(picture.at(0, 0), [3.0, 0.0, 0.0], 0.0);
}

#[test]
fn a_light_without_shadows_shines_through_shapes() {
    let scene = |shadows: bool| {
        format!(
            "camera = {{ position = [0, 0, 1], look_at = [0, 0, 0] }}
             materials.m = {{ type = 'phong', diffuse = 0.5 }}
             lights = [{{ type = 'point', position = [0, 0, 10], intensity = 100, shadows = {shadows} }}]
             shapes = [{{ type = 'sphere', center = [0, 0, 5], radius = 1 }},
                       {{ type = 'rectangle', corner = [-1, -1, 0], edges = [[2, 0, 0], [0, 2, 0]], material = 'm' }}]"
        )
    };
    assert_near(Folder::new().render_text("scene.toml", scene(true), "").middle(), [0.0; 3], 0.0);
    assert_near(Folder::new().render_text("scene.toml", scene(false), "").middle(), [0.5; 3], 1e-4);
}

#[test]
fn nested_glass_ends_at_the_deepest_setting() {
    let balls = (1..6).map(|radius| {
        format!("[[shapes]]\ntype = 'sphere'\ncenter = [0, 0, 0]\nradius = {radius}\nmaterial = 'glass'\n")
    });
    let scene =
        "world.environment = 1\nmaterials.glass = { type = 'phong', reflect = 1, transmit = 1, ior = 2 }\n"
            .to_owned();
    let picture = Folder::new().render_text(
        "scene.toml",
        scene + &balls.collect::<String>(),
        "--bounces 256 --spp 1 --size 16x16",
    );
    // Glass absorbs nothing, so all that is missing is the rays too weak to trace.
    assert_near(picture.middle(), [1.0; 3], 0.1);
}
