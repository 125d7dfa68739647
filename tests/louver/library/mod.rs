//! The public API.

mod building;
mod bytes;
mod jobs;

use louver::{ErrorKind, Options, Renderer, Scene};

use crate::support::{CLASSIC, Folder};

#[test]
fn one_world_renders_many_cameras_into_the_callers_buffer() {
    let (scene, renderer) = (Scene::load(CLASSIC).unwrap(), Renderer::new(&Options::default()).unwrap());
    let (world, mut settings) = (renderer.build(&scene).unwrap(), scene.settings());
    settings.size = [48, 32];
    let (mut camera, mut pixels) = (scene.camera(settings.size), vec![f32::NAN; settings.buffer_len()]);
    for x in [40.0, 10.0] {
        camera.position[0] = x;
        renderer.render(&world, &camera, &settings, &mut pixels).unwrap();
        assert_eq!(
            pixels,
            Folder::new().render(CLASSIC, &format!("--size 48x32 --eye {x},40,40")).pixels.as_flattened()
        );
    }

    let short = renderer.render(&world, &camera, &settings, &mut pixels[1..]).unwrap_err();
    assert!(short.kind() == ErrorKind::Usage && short.to_string().contains("4608"));
    camera.position[0] = f64::NAN;
    assert_eq!(
        renderer.render(&world, &camera, &settings, &mut pixels).unwrap_err().kind(),
        ErrorKind::Usage
    );
}

#[test]
fn queries_find_the_nearest_shape_within_reach() {
    let folder = crate::support::Folder::new();
    // Far from zero, so that the world has an origin of its own.
    let balls: String = (0..40)
        .map(|i| format!("[[shapes]]\ntype = 'sphere'\ncenter = [{}, 0, 0]\nradius = 0.25\n", 5000 + i))
        .collect();
    let renderer = Renderer::new(&Options::default()).unwrap();
    let world =
        renderer.build(&Scene::load(folder.write("row.toml", balls).path("row.toml")).unwrap()).unwrap();
    let ray = |i: u32| louver::Ray {
        origin: [5000.0 + (i % 50) as f32, 2.0, 0.0],
        direction: [0.0, -1.0, 0.0],
        reach: [f32::INFINITY, 1.75, 1.8][i as usize % 3],
    };
    let mut rays: Vec<_> = (0..9001).map(ray).collect();
    (rays[0].origin[1], rays[3].direction, rays[6].reach, rays[9].direction[1]) =
        (f32::NAN, [0.0; 3], -1.0, -2.0);
    let (mut hits, mut blocked) = (vec![None; rays.len()], vec![true; rays.len()]);
    renderer.intersect(&world, &rays, &mut hits).unwrap();
    renderer.occluded(&world, &rays, &mut blocked).unwrap();
    for ((hit, blocked), i) in hits.iter().zip(&blocked).zip(0..) {
        let expected =
            (i % 50 < 40 && i % 3 != 1 && ![0, 3, 6, 9].contains(&i)).then_some((1.75, i % 50 + 1));
        assert_eq!(
            (hit.map(|hit| (hit.distance, hit.id)), *blocked),
            (expected, expected.is_some()),
            "ray {i}"
        );
    }
    assert_eq!(renderer.occluded(&world, &rays, &mut [false]).unwrap_err().kind(), louver::ErrorKind::Usage);
}

/// The command line is a crate of its own, so the compiler keeps it from what is private. It could still name the inner
/// crates.
#[test]
fn the_command_line_uses_only_the_library() {
    let files = walkdir::WalkDir::new(crate::support::in_project("src/cli")).into_iter().map(Result::unwrap);
    let sources: Vec<_> = files.filter(|file| file.file_type().is_file()).collect();
    assert!(sources.len() > 30);
    for file in sources {
        let text = std::fs::read_to_string(file.path()).unwrap();
        for inner in ["import", "kernel", "post", "scene", "trace"] {
            assert!(!text.contains(&format!("louver_{inner}::")), "{}", file.path().display());
        }
    }
}
