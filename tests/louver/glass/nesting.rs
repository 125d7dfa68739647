//! Solids inside, against and across each other.

use super::*;

fn solids() -> String {
    material("glass", &format!("{CLEAR}; ior = 1.5"))
        + &material("twin", &format!("{CLEAR}; ior = 1.5; specular_color = 0.99"))
        + &material("gem", &format!("{CLEAR}; ior = 2.4"))
        + &material("first", &format!("{CLEAR}; ior = 2.4; priority = 1"))
        + &material("air", &format!("{CLEAR}; ior = 1"))
}

/// From one height to another.
fn layer(material: &str, [low, high]: [f64; 2], half_width: f64) -> String {
    block(material, [-half_width, low, -half_width], [half_width, high, half_width])
}

#[test]
fn a_solid_inside_another_of_the_same_index_cannot_be_seen() {
    let folder = with_box();
    let outer = solids() + &ball("glass", [0.0, 1.1, 0.0], 1.0) + FLOOR + &lamp([2.0, 4.0, 1.0], 20.0);
    let flags = "--eye 0,2,5 --look-at 0,0.7,0 --env studio --size 32x32 --spp 256";
    let alone = trace(&folder, &outer, flags);
    for inner in [ball("twin", [0.2, 1.2, 0.0], 0.6), block("twin", [-0.4, 0.7, -0.4], [0.4, 1.5, 0.4])] {
        let both = trace(&folder, &(outer.clone() + &inner), flags);
        for radius in [0.15, 0.3, 0.6, 2.0] {
            let [both, alone] =
                [&both, &alone].map(|picture| mean_where(picture, |x, y| x.hypot(y - 0.3) < radius)[1]);
            assert_within(both, alone, 0.02);
        }
        assert!(noise(&both, |at| alone.pixels[at][1]) < 0.15);
    }
}

#[test]
fn each_face_of_a_pile_reflects_by_the_indices_on_its_two_sides() {
    let folder = with_box();
    for (layers, indices) in [
        // A bubble; a gem in glass; two that touch, with one index or two.
        ([layer("glass", [1.0, 2.0], 9.0), layer("air", [1.3, 1.6], 8.0)], &[1.5, 1.0, 1.5][..]),
        ([layer("glass", [1.0, 2.0], 9.0), layer("gem", [1.3, 1.6], 8.0)], &[1.5, 2.4, 1.5]),
        ([layer("glass", [1.0, 1.5], 9.0), layer("twin", [1.5, 2.0], 9.0)], &[1.5]),
        ([layer("glass", [1.0, 1.5], 9.0), layer("gem", [1.5, 2.0], 9.0)], &[1.5, 2.4]),
        // They overlap, and one of them has priority.
        ([layer("glass", [1.0, 1.7], 9.0), layer("first", [1.3, 2.0], 8.0)], &[1.5, 2.4]),
        ([layer("first", [1.0, 2.0], 9.0), layer("air", [1.3, 1.6], 8.0)], &[2.4]),
    ] {
        let indices = [&[1.0], indices, &[1.0]].concat();
        let expected =
            transmittance(&Vec::from_iter(indices.windows(2).map(|pair| reflectance(pair[0], pair[1]))));
        let (pile, flags) = (solids() + &layers.concat(), "--bounces 32 --size 32x32");
        // The camera's paths go up through it, and the sun's photons come down.
        let glow = material("glow", "unlit = true") + &layer("glow", [3.0, 3.1], 9.0);
        let seen = trace(
            &folder,
            &(pile.clone() + &glow),
            &format!("--eye 0,0.5,0 --look-at 0,9,0 --ortho 1 {flags}"),
        );
        assert_within(mean(&seen)[1], expected, 0.01);
        let lit = trace(&folder, &(pile + &dark_floor() + SUN), &format!("{FROM_BELOW_THE_GLASS} {flags}"));
        assert_within(mean(&lit)[1], DARK * expected, 0.02);
    }
}

#[test]
fn a_camera_may_start_inside_a_solid() {
    let water =
        it(&format!("{CLEAR}; ior = 1.33; absorption = [0, 0.2, 0.5]")) + &layer("it", [-9.0, 1.0], 20.0);
    let scene = water + &material("glow", "unlit = true") + &layer("glow", [-2.1, -2.0], 9.0);
    let picture = trace(&with_box(), &scene, "--eye 0,0,0 --look-at 0,-1,0 --fov 1 --size 8x8");
    assert_near(mean(&picture), [0.0f32, 0.2, 0.5].map(|rate| (-2.0 * rate).exp()), 0.002);
}
