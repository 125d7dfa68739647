//! Subsurface scattering, diffuse transmission and thin films.

use std::f32::consts::PI;

use super::*;
use crate::path::{CARD, it, mean};
use crate::support::{assert_near, ball_obj};

const MESH: &str = "[[shapes]]\ntype = 'mesh'\nfile = 'ball.obj'\nmaterial = 'it'\n";

#[test]
fn white_skin_vanishes_in_a_furnace() {
    let folder = Folder::new();
    folder.write("ball.obj", ball_obj(12, |point| point));
    for (keys, shape) in [
        ("specular = 0; subsurface_radius = [0.5, 0.2, 0.1]", ball(1.0, "material = 'it'")),
        ("roughness = 0.4; subsurface_radius = 0.01", ball(1.0, "material = 'it'")),
        ("roughness = 0.2; subsurface_radius = [3, 0.3, 0.03]", MESH.into()),
    ] {
        let picture = before_white(&folder, &(it(&format!("subsurface = 1; {keys}")) + &shape), "--spp 128");
        assert_near(mean(&picture), [1.0; 3], 0.02);
    }
}

#[test]
fn thick_skin_has_its_base_colour() {
    let scene = it(
        "base_color = [0.85, 0.5, 0.2]; specular = 0; subsurface = 1; subsurface_radius = [0.004, 0.002, 0.001]",
    );
    assert_near(
        through_the_middle(&(scene + &ball(1.0, "material = 'it'")), "--env 1,1,1"),
        [0.85, 0.5, 0.2],
        0.04,
    );
}

fn from_behind() -> String {
    format!("[[lights]]\ntype = 'directional'\ndirection = [0, 0, 1]\nintensity = {PI}\n")
}

#[test]
fn light_passes_through_skin_by_its_radius() {
    let scene = it("base_color = 0.8; specular = 0; subsurface = 1; subsurface_radius = [0.5, 0.1, 0.01]");
    let [red, green, blue] =
        through_the_middle(&(scene + &from_behind() + &ball(0.3, "material = 'it'")), "");
    assert!(red > 2.0 * green && green > 0.005 && blue < 0.001, "{red} {green} {blue}");
}

#[test]
fn a_leaf_shows_the_light_behind_it() {
    let leaf = it(
        "base_color = 0.5; specular = 0; diffuse_transmission = 0.4; diffuse_transmission_color = [1, 0.5, 0]",
    ) + CARD;
    assert_near(through_the_middle(&(from_behind() + &leaf), ""), [0.4, 0.2, 0.0], 0.005);
    assert_near(through_the_middle(&leaf, "--env 1,1,1"), [0.7, 0.5, 0.3], 0.01);
}

#[test]
fn a_film_reflects_as_airy_says() {
    let reflected = |thickness: f32| {
        let keys = format!(
            "base_color = 0; roughness = 0; iridescence = 1; iridescence_ior = 2; iridescence_thickness = {thickness}"
        );
        through_the_middle(&(it(&keys) + CARD), "--env 1,1,1")[1]
    };
    // A quarter of green's wave on glass, and a half, which is as if it were absent.
    let quarter = ((4.0f32 - 1.5) / (4.0 + 1.5)).powi(2);
    assert!(
        (reflected(545.0 / 8.0) - quarter).abs() < 0.015 && (reflected(545.0 / 4.0) - 0.04).abs() < 0.015
    );
}
