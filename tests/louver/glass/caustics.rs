//! What only photons find, against closed forms and against paths.

use super::*;

fn photon_rays(folder: &Folder) -> u64 {
    folder.json("stats.json")["rays"]["photon"].as_u64().unwrap()
}

#[track_caller]
fn assert_even(picture: &Picture, expected: f32) {
    assert_within(mean(picture)[1], expected, 0.02);
    let noise = noise(picture, |_| expected);
    assert!(noise < 0.15, "{noise}");
}

#[test]
fn a_sun_through_a_slab_loses_what_its_faces_reflect() {
    for (ior, size) in [(1.5, 0.0), (2.4, 0.0), (1.33, 0.53)] {
        let slab = it(&format!("{CLEAR}; ior = {ior}")) + &block("it", [-3.0, 1.0, -3.0], [3.0, 1.5, 3.0]);
        let scene = format!("{slab}{}{SUN}angular_size = {size}", dark_floor());
        let r = reflectance(1.0, ior);
        assert_even(&trace(&with_box(), &scene, FROM_BELOW_THE_GLASS), DARK * (1.0 - r) / (1.0 + r));
    }
}

#[test]
fn a_caustic_is_seen_through_glass() {
    let slab = it(CLEAR) + &block("it", [-3.0, 1.0, -3.0], [3.0, 1.5, 3.0]);
    let picture = trace(&with_box(), &(slab + &dark_floor() + SUN), "--eye 0,5,0 --look-at 0,0,0 --ortho 1");
    assert_even(&picture, DARK * (0.96f32 / 1.04).powi(2));
}

#[test]
fn a_lamp_at_the_centre_of_a_ball_loses_nothing() {
    let (folder, bare) = (Folder::new(), dark_floor() + &lamp([0.0, 2.0, 0.0], 10.0));
    let expected = trace(&folder, &bare, FROM_BELOW_THE_GLASS);
    for keys in [CLEAR, "transmission = 1; roughness = 0"] {
        let picture =
            trace(&folder, &(it(keys) + &ball("it", [0.0, 2.0, 0.0], 0.5) + &bare), FROM_BELOW_THE_GLASS);
        assert_within(mean(&picture)[1], mean(&expected)[1], 0.02);
        assert!(noise(&picture, |at| expected.pixels[at][1]) < 0.15, "{keys}");
    }
}

#[test]
fn a_mirror_lights_the_floor_as_the_image_of_its_light_would() {
    let mirror = it("metallic = 1; roughness = 0")
        + "[[shapes]]\ntype = 'rectangle'\ncorner = [-9, 3, -9]\nedges = [[18, 0, 0], [0, 0, 18]]\nmaterial = 'it'\n";
    let spot = |height: f64, way: f64| {
        lamp([1.0, height, 0.0], 50.0).replace("point", "spot")
            + &format!("direction = [-0.2, {way}, 0]\ninner_angle = 10\nouter_angle = 30\n")
    };
    let bulb = |height: f64, way: f64| {
        let side = 0.01 * way;
        material("bulb", "base_color = 0; specular = 0; emission = 5e5; double_sided = false")
            + &format!(
                "[[shapes]]\ntype = 'rectangle'\ncorner = [2, {height}, 0]\nedges = [[0, 0, {side}], [0.01, 0, 0]]\nmaterial = 'bulb'\n"
            )
    };
    let folder = Folder::new();
    for (real, image) in [(spot(2.0, 1.0), spot(4.0, -1.0)), (bulb(2.0, 1.0), bulb(4.0, -1.0))] {
        let [found, expected] = [mirror.clone() + &real, image]
            .map(|rest| trace(&folder, &(dark_floor() + &rest), FROM_BELOW_THE_GLASS));
        assert_within(mean(&found)[1], mean(&expected)[1], 0.02);
        assert!(noise(&found, |at| expected.pixels[at][1]) < 0.15);
    }
}

#[test]
fn photons_find_a_small_glass_in_a_large_scene() {
    // A second, far larger one is out of sight.
    let glass = it(CLEAR)
        + &block("it", [-0.02, 0.01, -0.02], [0.02, 0.02, 0.02])
        + &block("it", [20.0, 1.0, 20.0], [45.0, 9.0, 45.0]);
    let picture =
        trace(&with_box(), &(glass + &dark_floor() + SUN), "--eye 0,0.005,0 --look-at 0,0,0 --ortho 0.02");
    assert_even(&picture, DARK * 0.96 / 1.04);
}

/// No photon leaves an emitter with alpha, so there the paths carry everything.
#[test]
fn photons_and_paths_count_nothing_twice() {
    let folder = Folder::new();
    for keys in [CLEAR, "transmission = 1; roughness = 0.25; solid = true", "metallic = 1; roughness = 0.15"]
    {
        let [with, without] = [("", 64), ("alpha_mode = 'mask'", 1024)].map(|(mask, spp)| {
            let scene = it(keys)
                + &material("lamp", &format!("base_color = 0; specular = 0; emission = 100; {mask}"))
                + &FLOOR.replace("specular = 0", "base_color = 0.5\nroughness = 0.5")
                + &ball("it", [0.0, 0.6, 0.0], 0.5)
                + "[[shapes]]\ntype = 'rectangle'\ncorner = [0.8, 2, -0.15]\nedges = [[0.3, 0, 0], [0, 0, 0.3]]\nmaterial = 'lamp'";
            let flags = format!("--eye -0.3,0.09,0 --look-at -0.3,0,0 --ortho 1.2 --spp {spp} --stats stats.json");
            (mean(&trace(&folder, &scene, &flags))[1], photon_rays(&folder))
        });
        assert!(without.1 == 0 && (with.1 > 0 || keys != CLEAR), "{keys}");
        assert_within(with.0, without.0, 0.02);
    }
}

/// Sunlight comes through a window, onto a table and a pot of metal.
pub fn sunlit_room(roughness: f64) -> String {
    let walls = [
        ([-2.0, -0.1, -2.0], [2.0, 0.0, 2.0]),
        ([-2.0, 2.5, -2.0], [2.0, 2.6, 2.0]),
        ([-2.1, 0.0, -2.0], [-2.0, 2.5, 2.0]),
        ([-2.0, 0.0, -2.1], [2.0, 2.5, -2.0]),
        ([-2.0, 0.0, 2.0], [2.0, 2.5, 2.1]),
        ([2.0, 0.0, -2.0], [2.1, 0.8, 2.0]),
        ([2.0, 2.1, -2.0], [2.1, 2.5, 2.0]),
        ([2.0, 0.8, -2.0], [2.1, 2.1, -1.3]),
        ([2.0, 0.8, 0.3], [2.1, 2.1, 2.0]),
    ];
    "camera = { position = [-1, 1.4, 1.9], look_at = [0.4, 0.8, -1], fov = 70 }
    lights = [{ type = 'directional', direction = [-1.5, -1, -0.1], intensity = 20, angular_size = 0.53 }]\n"
        .to_owned()
        + &material("wall", "base_color = 0.7; specular = 0")
        + &it(&format!("metallic = 1; base_color = 0.9; roughness = {roughness}"))
        + &walls.map(|(low, high)| block("wall", low, high)).concat()
        + &block("it", [0.2, 0.4, -1.0], [1.2, 0.45, -0.2])
        + &ball("it", [-0.3, 0.3, -0.6], 0.3)
}

#[test]
fn metal_in_a_sunlit_room_makes_no_fireflies() {
    let folder = with_box();
    for roughness in [0.0, 0.06, 0.15] {
        let [one, other] =
            [0, 1].map(|seed| trace(&folder, &sunlit_room(roughness), &format!("--seed {seed}")));
        let is_firefly = |(a, b): &(&[f32; 3], &[f32; 3])| a[1].max(b[1]) > 3.0 * a[1].min(b[1]) + 0.05;
        // The sun's own glint is in a pixel or two.
        let fireflies = one.pixels.iter().zip(&other.pixels).filter(is_firefly).count();
        assert!(fireflies <= 8, "{fireflies} at a roughness of {roughness}");
    }
}

#[test]
fn there_are_no_photons_where_paths_do_well() {
    let folder = Folder::new();
    let glass = it(CLEAR) + &ball("it", [0.0, 1.0, 0.0], 1.0) + FLOOR;
    for (scene, flags) in [
        (glass.clone(), "--env 1,1,1"),
        (glass.clone() + SUN + "shadows = false", ""),
        (glass.clone() + SUN, "--bounces 1"),
        (glass.replace("transmission = 1", "specular = 0") + SUN, ""),
    ] {
        trace(&folder, &scene, &format!("--eye 0,3,5 --look-at 0,0,0 --spp 1 --stats stats.json {flags}"));
        assert_eq!(photon_rays(&folder), 0, "{scene} {flags}");
    }
    trace(&folder, &(glass + SUN), "--eye 0,3,5 --look-at 0,0,0 --spp 1 --stats stats.json");
    assert!(photon_rays(&folder) > 0);
}

#[test]
fn the_blur_of_a_caustic_vanishes_with_more_samples() {
    // The slab's shadow ends at x = 0, where a black lid on it begins.
    let scene = it(CLEAR)
        + &material("lid", "base_color = 0; specular = 0")
        + &block("it", [-3.0, 1.0, -3.0], [3.0, 1.5, 3.0])
        + &block("lid", [0.0, 2.0, -4.0], [4.0, 2.1, 4.0])
        + &dark_floor()
        + SUN;
    let folder = with_box();
    let [few, many] = [16, 512].map(|spp| {
        let picture = trace(&folder, &scene, &format!("{FROM_BELOW_THE_GLASS} --spp {spp}"));
        mean_where(&picture, |x, _| x > 0.0)[1] / mean_where(&picture, |x, _| x < 0.0)[1]
    });
    assert!(many < 0.7 * few && many < 0.02, "{few}, then {many}");
}
