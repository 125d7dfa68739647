//! Whole pictures whose answer is known.

use super::*;
use crate::support::assert_near;

#[test]
fn white_balls_vanish_in_a_white_furnace() {
    let folder = Folder::new();
    let kinds = [
        "specular = 0",
        "specular = 1",
        "metallic = 1",
        "transmission = 1",
        "transmission = 1; solid = true",
        "specular = 0; clearcoat = 1",
        "specular = 0; sheen_color = 1",
    ];
    for (keys, roughness) in
        kinds.into_iter().flat_map(|keys| [0.0, 0.15, 0.4, 0.7, 1.0].map(|roughness| (keys, roughness)))
    {
        let material = it(&format!(
            "{keys}; roughness = {roughness}; clearcoat_roughness = {roughness}; sheen_roughness = {roughness}"
        ));
        let picture = trace(
            &folder,
            &(material + BALL),
            &format!("{FROM_THE_FRONT} --env 1,1,1 --bounces 256 --spp 64"),
        );
        // The last ring is seen at more than 72 degrees.
        for ring in [0.0..0.5, 0.5..0.8, 0.8..0.95, 0.95..0.99] {
            let [value, ..] = mean_where(&picture, |x, y| ring.contains(&x.hypot(y)));
            assert!((value - 1.0).abs() <= 0.02, "{keys} of roughness {roughness} gives {value} in {ring:?}");
        }
    }
}

#[test]
fn bounces_in_a_glowing_room_add_up_as_a_geometric_series() {
    let folder = Folder::new();
    folder.write("box.obj", crate::support::box_obj());
    let room = it("specular = 0; base_color = 0.6; emission = 1")
        + "[[shapes]]\ntype = \"mesh\"\nfile = \"box.obj\"\nmaterial = \"it\"";
    for bounces in [0, 1, 2, 5, 40] {
        let picture = trace(
            &folder,
            &room,
            &format!("--eye 1,1,1 --look-at 1,2,4 --fov 90 --spp 32 --bounces {bounces}"),
        );
        assert_within(mean(&picture)[0], (1.0 - 0.6f32.powi(bounces + 1)) / 0.4, 0.004);
    }
    let clamped = trace(&folder, &room, "--eye 1,1,1 --look-at 1,2,4 --fov 90 --spp 32 --clamp 1e-9");
    assert_within(mean(&clamped)[0], 1.6, 0.004);
}

#[test]
fn aiming_at_a_light_and_finding_it_by_chance_agree() {
    let folder = Folder::new();
    folder.write("stripes.ppm", ppm(2, &[[255, 40, 0], [10, 200, 255]]));
    let floors = [
        "specular = 0",
        "roughness = 0.4; metallic = 1",
        "roughness = 0.5; clearcoat = 1; sheen_color = 0.5",
        "roughness = 0.6; transmission = 1; solid = true",
    ];
    for (floor, lamp) in
        floors.into_iter().zip(["", "textures.emission = \"stripes.ppm\"", "double_sided = false", ""])
    {
        let height = if floor.contains("solid") { -1.0 } else { 0.7 };
        // An emitter with a cut-out is never aimed at.
        let [aimed, found] = ["", "alpha_mode = \"mask\""].map(|mask| {
            let lamp = it(&format!("base_color = 0; specular = 0; emission = 2; {lamp}; {mask}"));
            let shape = format!("[[shapes]]\ntype = \"rectangle\"\ncorner = [-1, {height}, -2]\nedges = [[2, 0, 0], [0, 0, 2]]\nmaterial = \"it\"");
            let scene = FLOOR.replace("specular = 0", &floor.replace(';', "\n")) + &lamp + &shape;
            mean(&trace(&folder, &scene, "--eye 0,0.5,1 --look-at 0,0,0 --fov 20 --spp 128 --bounces 1"))
        });
        (0..3).for_each(|channel| assert_within(aimed[channel], found[channel], 0.01));
    }
}

#[test]
fn a_slab_absorbs_by_its_thickness() {
    let folder = Folder::new();
    folder.write("box.obj", crate::support::box_obj());
    let slab = it("roughness = 0; transmission = 1; absorption = [0, 0.1, 0.5]")
        + "[[shapes]]\ntype = \"mesh\"\nfile = \"box.obj\"\nmaterial = \"it\"";
    let picture = trace(&folder, &slab, "--eye 1,1,9 --look-at 1,1,0 --ortho 1 --env 1,1,1 --bounces 30");
    // The slab is 4 thick, and each face reflects 4%.
    let expected = [0.0f32, 0.1, 0.5]
        .map(|rate| (-4.0 * rate).exp())
        .map(|left| 0.04 + 0.96 * 0.96 * left / (1.0 - 0.04 * left));
    assert_near(mean(&picture), expected, 0.002);
}

#[test]
fn alpha_stops_its_share_of_rays_and_of_light() {
    let folder = Folder::new();
    let sun = "[[lights]]\ntype = \"directional\"\ndirection = [0, -1, 0]\nintensity = 3.14159\n";
    for (keys, passed) in [
        ("alpha = 0.3", 0.7),
        ("alpha = 0.3; alpha_cutoff = 0.4", 1.0),
        ("alpha = 0.3; alpha_cutoff = 0.2", 0.0),
    ] {
        let black = it(&format!("base_color = 0; specular = 0; {keys}"));
        let sheets = |shape: &str, plane: &str| {
            [1, 2].map(|at| shape.replace("[-1, -1, 0]", &plane.replace('#', &at.to_string()))).concat()
        };
        let seen = trace(
            &folder,
            &(black.clone() + &sheets(CARD, "[-1, -1, #]")),
            &format!("{FROM_THE_FRONT} --env 1,1,1"),
        );
        assert_near(mean(&seen), [passed * passed; 3], 0.004);
        let roof = sheets(&CARD.replace("[0, 2, 0]", "[0, 0, 2]"), "[-1, #, -1]");
        let lit = trace(&folder, &(black + &roof + FLOOR + sun), "--eye 0,0.5,0 --look-at 0,0,0 --ortho 1");
        assert_near(mean(&lit), [passed * passed; 3], 0.004);
    }
}

#[test]
fn an_unlit_surface_shows_its_colour_in_the_dark() {
    let picture =
        trace(&Folder::new(), &(it("unlit = true; base_color = [0.2, 0.4, 0.6]") + CARD), FROM_THE_FRONT);
    assert_near(picture.middle(), [0.2, 0.4, 0.6], 1e-5);
}
