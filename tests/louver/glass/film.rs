//! Glass before a background, over the shadow catcher, and in the denoiser's guides.

use super::*;

const PANE: &str = "transmission = 1; roughness = 0";

#[test]
fn glass_shows_a_plain_background_and_keeps_its_reflections() {
    let folder = Folder::new();
    for (keys, shape, passed) in [(PANE, CARD, 0.96), (CLEAR, BALL, 0.96 / 1.04)] {
        let flags =
            "--eye 0,0,5 --look-at 0,0,0 --ortho 0.1 --env 0,0,2 --background 0.5,0.25,0 --size 32x32";
        let picture = trace(&folder, &(it(keys) + shape), flags);
        assert_near(mean(&picture), [0.5 * passed, 0.25 * passed, 2.0 * (1.0 - passed)], 0.004);
    }
}

#[test]
fn glass_has_the_alpha_of_what_it_does_not_pass() {
    let folder = Folder::new();
    for (keys, alpha) in
        [(PANE.to_owned(), 0.04), (format!("{PANE}; base_color = 0.5"), 0.52), ("metallic = 1".into(), 1.0)]
    {
        folder.write("s.toml", it(&keys) + CARD);
        let flags =
            "--eye 0,0,5 --look-at 0,0,0 --ortho 1 --env 1,1,1 --background transparent --size 8x8 --spp 256";
        folder.run("render", "s.toml", &format!("{flags} -o a.png")).ok();
        let found = f32::from(folder.levels("a.png")[(4, 4)][3]) / 255.0;
        assert!((found - alpha).abs() < 0.01, "{keys}: {found}");
    }
}

#[test]
fn the_shadow_catcher_gets_the_light_shadow_of_glass() {
    let folder = with_box();
    let post = block("it", [8.0, 0.0, 8.0], [8.1, 0.1, 8.1]);
    for (keys, passed) in [(PANE, 0.96 * 0.96), (CLEAR, 0.96 * 0.96), ("specular = 0", 0.0)] {
        let scene = it(keys) + &block("it", [-3.0, 1.0, -3.0], [3.0, 1.5, 3.0]) + &post + SUN;
        let picture =
            trace(&folder, &scene, &format!("{FROM_BELOW_THE_GLASS} --ground --background 1,1,1 --size 8x8"));
        assert_near(mean(&picture), [passed; 3], 0.01);
    }
}

#[test]
fn the_denoiser_keeps_a_pattern_that_is_seen_through_glass_or_in_a_mirror() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(2));
    let texels = [(); 32 * 32].map(|()| [if random.bool() { 150 } else { 200 }; 3]);
    folder.write("squares.ppm", crate::path::ppm(32, &texels));
    let wall = |z: i32| {
        material("wall", "specular = 0; textures.base_color = { file = 'squares.ppm', filter = 'nearest' }")
            + &material("soot", "specular = 0; base_color = 0")
            + &CARD.replace("\"it\"", "'wall'").replace("[-1, -1, 0]", &format!("[-1, -1, {z}]"))
            + &[-2.0, 2.0].map(|x| ball("soot", [x, 0.0, f64::from(z) * 0.9], 0.95)).concat()
    };
    for (keys, z) in [(PANE, -9), ("metallic = 1; roughness = 0", 9)] {
        let render = |flags: &str| {
            trace(&folder, &(it(keys) + CARD + &wall(z)), &format!("{FROM_THE_FRONT} --env 1,1,1 {flags}"))
        };
        let truth = render("--spp 256 --seed 1");
        let guided = render("--spp 4 --denoise=builtin");
        // These are of the first hit, and `post` has nothing else.
        assert!(guided == render("--spp 4 --denoise=builtin --aov albedo --aov normal"));
        render("--spp 4 --aov albedo --aov normal -o a.exr");
        folder.run("post", "a.exr", "--denoise=builtin -o blind.pfm").ok();
        let [guided, blind] = [guided, Picture::from_pfm(&folder.read("blind.pfm"))]
            .map(|own| noise(&own, |at| truth.pixels[at][1]));
        assert!(guided < 0.8 * blind, "{keys}: {guided} and {blind}");
    }
}
