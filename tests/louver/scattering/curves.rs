//! Curves, lines and hair.

use std::fmt::Write;

use fastrand::Rng;
use glam::{DVec3, Vec3};
use louver::{Basis, Options, Ray, Renderer, Scene};

use super::*;
use crate::path::mean;
use crate::support::assert_near;

const BLACK: &str = "[materials.it]\ntype = 'pbr'\nbase_color = 0\nspecular = 0\n";

fn curves(keys: &str) -> String {
    format!("[[shapes]]\ntype = 'curves'\nmaterial = 'it'\n{}\n", keys.replace(';', "\n"))
}

#[test]
fn each_basis_covers_its_length_times_its_width() {
    let arc = 0.552_285 * 0.8;
    for (keys, length) in [
        ("points = [[[-0.8, 0, 0], [0.8, 0, 0]]]".to_owned(), 1.6),
        ("basis = 'catmull-rom'; points = [[[-0.6, -0.6, 0], [0, 0, 0], [0.6, 0.6, 0]]]".into(), 1.697),
        ("basis = 'bspline'; points = [[[-3, 0, 0], [-0.5, 0, 0], [0.5, 0, 0], [3, 0, 0]]]".into(), 1.5),
        (
            format!(
                "basis = 'bezier'; points = [[[0.8, 0, 0], [0.8, {arc}, 0], [{arc}, 0.8, 0], [0, 0.8, 0]]]"
            ),
            1.2566,
        ),
    ] {
        for (radius, width) in [("0.01", 0.02), ("[0.02, 0]", 0.02)] {
            let scene = BLACK.to_owned() + &curves(&format!("{keys}; radius = {radius}"));
            let area = 4.0 * (1.0 - mean(&before_white(&Folder::new(), &scene, "--spp 1024 --bounces 0"))[0]);
            assert!((area / (length * width) - 1.0).abs() < 0.05, "{keys} {radius}: {area}");
        }
    }
}

#[test]
fn rays_hit_the_nearest_of_many_curves() {
    const RADIUS: f64 = 0.02;
    let mut random = Rng::with_seed(8);
    let mut point = || DVec3::from([(); 3].map(|()| random.f64() * 2.0 - 1.0));
    let ends: Vec<_> =
        (0..300).map(|_| point()).flat_map(|from| [from, from + from.cross(DVec3::ONE) * 0.3]).collect();
    let scene = Scene::from_curves(
        &ends.iter().map(DVec3::to_array).collect::<Vec<_>>(),
        &[2; 300],
        Basis::Linear,
        &[RADIUS],
        &[],
    )
    .unwrap();
    let ray = |_| {
        let origin = point().normalize() * 3.0;
        Ray {
            origin: origin.as_vec3().into(),
            direction: (point() - origin).normalize().as_vec3().into(),
            reach: 9.0,
        }
    };
    let rays: Vec<_> = (0..500).map(ray).collect();
    let (renderer, mut hits) = (Renderer::new(&Options::default()).unwrap(), vec![None; rays.len()]);
    renderer.intersect(&renderer.build(&scene).unwrap(), &rays, &mut hits).unwrap();

    let away = |point: DVec3| {
        let to_segment = |&[a, b]: &[DVec3; 2]| {
            point.distance(a.lerp(b, ((point - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0)))
        };
        ends.as_chunks().0.iter().map(to_segment).fold(f64::MAX, f64::min) - RADIUS
    };
    for (ray, hit) in rays.iter().zip(&hits) {
        // Sphere tracing, which can step over no surface.
        let (at, mut t) =
            (|t: f64| Vec3::from(ray.origin).as_dvec3() + Vec3::from(ray.direction).as_dvec3() * t, 0.0);
        let end = hit.map_or(6.0, |hit| f64::from(hit.distance));
        while t < end {
            assert!(away(at(t)) > -1e-3, "{ray:?} passes a curve at {t}");
            t += away(at(t)).max(1e-3);
        }
        assert!(hit.is_none() || away(at(end)).abs() < 1e-3, "{ray:?} hits nothing at {end}");
    }
    assert!(hits.iter().flatten().count() > 100);
}

fn tuft(keys: &str) -> String {
    let (mut random, mut points) = (Rng::with_seed(2), String::new());
    for _ in 0..150 {
        let [x, z, lean] = [(); 3].map(|()| random.f32() - 0.5);
        write!(points, "[[{x}, -2, {z}], [{}, 2, {z}]], ", x + lean).unwrap();
    }
    format!(
        "[materials.it]\ntype = 'hair'\n{}\n{}",
        keys.replace(';', "\n"),
        curves(&format!("radius = 0.01; points = [{points}]"))
    )
}

#[test]
fn clear_hair_vanishes_in_a_furnace_and_pigments_darken_it() {
    let shown = |keys: &str| mean(&before_white(&Folder::new(), &tuft(keys), "--spp 64"));
    for keys in
        ["", "roughness = 0.1; radial_roughness = 0.9", "roughness = 0.9; radial_roughness = 0.1; tilt = -10"]
    {
        assert_near(shown(&format!("absorption = 0; {keys}")), [1.0; 3], 0.01);
    }
    let [blond, black] = ["eumelanin = 0.3", "eumelanin = 8"].map(shown);
    assert!(blond[0] > blond[1] && blond[1] > blond[2] && blond[2] > black[0], "{blond:?} {black:?}");
}

#[test]
fn the_lines_of_an_obj_are_thin_curves_in_their_colours() {
    let folder = Folder::new();
    folder.write("a.mtl", "newmtl red\nKd 1 0 0\n");
    let lines = "mtllib a.mtl\nv -1 0.1 0\nv 0 0.1 0\nv 1 0.1 0\nusemtl red\nl 1 2\nl -2/1 -1/1\n";
    for (text, triangles) in [(lines.to_owned(), 0), (format!("{lines}v 0 -9e-3 0\nf 1 3 4\n"), 1)] {
        let info = folder.write("a.obj", text).run("info", "a.obj", "--json").ok().json()["scene"].take();
        assert_eq!((info["curve_segments"].as_u64(), info["triangles"].as_u64()), (Some(2), Some(triangles)));
    }
    let picture = folder.render_text(
        "a.obj",
        lines,
        &format!("{FROM_THE_FRONT} --integrator path --strict --size 16 --spp 256 --env 1,1,1"),
    );
    let [red, green, _] = mean(&picture).map(|value| 1.0 - value);
    assert!(red < 0.2 * green && (green * 4.0 / (2.0 * 4.0 / 600.0) - 1.0).abs() < 0.2, "{red} {green}");
}

#[test]
fn broken_curves_are_refused() {
    for (keys, saying) in [
        ("points = [[[0, 0, 0]]]", "at least 2 points, and not 1"),
        ("basis = 'bezier'; points = [[[0, 0, 0], [1, 0, 0], [2, 0, 0]]]", "4, 7, 10"),
        ("points = [[0, 0, 0], [1, 0, 0]]", "points"),
        ("points = [[[0, 0, 0], [1, 0, 0]]]; radius = -1", "radius"),
    ] {
        Folder::new()
            .write("a.toml", BLACK.to_owned() + &curves(keys))
            .run("render", "a.toml", "")
            .exits(3, &["a.toml:", saying]);
    }
    let error = |counts: &[u32], x| {
        Scene::from_curves(&[[0.0; 3], [x; 3]], counts, Basis::Linear, &[1.0], &[]).unwrap_err().to_string()
    };
    assert!(error(&[3], 1.0).contains("have 3 points") && error(&[2], f64::NAN).contains("curve 0: point 1"));
}

#[test]
fn materials_that_have_an_inside_lose_no_light_on_curves() {
    for keys in ["subsurface = 1", "transmission = 1; solid = true; roughness = 0"] {
        let scene = crate::path::it(keys)
            + &curves("radius = 0.5; basis = 'catmull-rom'; points = [[[-1, 0, 0], [0, 0.5, 0], [1, 0, 0]]]");
        assert_near(mean(&before_white(&Folder::new(), &scene, "--spp 16")), [1.0; 3], 0.01);
    }
}
