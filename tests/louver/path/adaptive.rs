//! `--noise`.

use louver::{Aov, Options, Renderer, Scene};

use super::*;

/// A ball on a floor under a broad sun, below an empty sky.
pub fn ball_with_a_soft_shadow() -> String {
    let around = "camera = { position = [0, 2, 6], look_at = [0, 1, 0] }
        world = { environment = 0.2 }
        lights = [{ type = 'directional', direction = [1, -1, 0], angular_size = 30, intensity = 3 }]\n";
    around.to_owned() + &it("base_color = 0.7") + &BALL.replace("[0, 0, 0]", "[0, 1, 0]") + FLOOR
}

fn counts(folder: &Folder) -> Vec<f32> {
    Picture::from_pfm(&folder.read("n.pfm")).pixels.iter().map(|pixel| pixel[0]).collect()
}

#[test]
fn tiles_stop_below_the_level_and_hold_the_first_samples_of_a_plain_render() {
    let (folder, scene) = (Folder::new(), ball_with_a_soft_shadow());
    let render = |flags: &str| trace(&folder, &scene, &format!("--size 64x32 {flags}"));
    let truth = render("--spp 4096 --seed 9");
    let picture = render("--noise 0.02 --aov samples=n.pfm --stats a.json");
    let (counts, stats) = (counts(&folder), folder.json("a.json"));
    assert!(stats["spp_asked"] == 1024 && stats["rays"]["camera"] == counts.iter().sum::<f32>() as u64);
    assert!(counts.chunks(16).all(|tile| tile.iter().all(|&count| count == tile[0])));
    assert!(counts[0] == 16.0 && counts.iter().any(|&count| count >= 256.0));

    for spp in [16, 64] {
        let plain = render(&format!("--spp {spp}"));
        let mut stopped = (0..counts.len()).filter(|&at| counts[at] == spp as f32).peekable();
        assert!(stopped.peek().is_some() && stopped.all(|at| picture.pixels[at] == plain.pixels[at]));
    }
    let squares: Vec<_> = picture
        .pixels
        .iter()
        .zip(&truth.pixels)
        .map(|(own, truth)| (own[1] / truth[1] - 1.0).powi(2))
        .collect();
    let errors: Vec<_> = squares.chunks(16).map(|tile| (tile.iter().sum::<f32>() / 16.0).sqrt()).collect();
    assert!(errors.iter().all(|&error| error < 0.04), "{errors:?}");
    assert!(errors.iter().filter(|&&error| error > 0.02).count() <= errors.len() / 10, "{errors:?}");
    assert_within(mean(&picture)[1], mean(&truth)[1], 0.002);
}

#[test]
fn the_unit_of_light_does_not_matter_and_the_samples_are_a_limit() {
    let (folder, scene) = (Folder::new(), ball_with_a_soft_shadow());
    let render = |scene: &str, flags: &str| {
        trace(&folder, scene, &format!("--size 40x20 --aov samples=n.pfm {flags}"));
        counts(&folder)
    };
    let brighter = scene.replace("= 0.2 ", "= 204.8 ").replace("= 3 ", "= 3072 ");
    let [usual, bright] = [&scene, &brighter].map(|scene| render(scene, "--noise 0.02 --spp 100"));
    assert!(usual == bright && usual.iter().copied().fold(0.0, f32::max) == 100.0);
    assert!(render(&scene, "--spp 5").iter().all(|&count| count == 5.0));
}

#[test]
fn a_shadow_with_no_colour_is_sampled_too() {
    let (folder, scene) = (Folder::new(), ball_with_a_soft_shadow().replace(FLOOR, ""));
    let flags = "--size 32 --eye 2.5,9,0 --look-at 2.5,0,0 --ortho 2 --ground --background transparent";
    let picture = trace(&folder, &scene, &format!("{flags} --noise 0.01 --aov samples=n.pfm"));
    assert!(mean(&picture) == [0.0; 3] && counts(&folder).iter().any(|&count| count > 32.0));
}

#[test]
fn splitting_a_job_changes_no_bit() {
    let folder = Folder::new();
    folder.write("floor.toml", ball_with_a_soft_shadow());
    let stats = assert_splitting_changes_no_bit(
        &folder,
        "floor.toml",
        "--size 61x43 --noise 0.05",
        &[5, 16, 41, 150],
    );
    assert!(stats["rays"]["camera"].as_u64().unwrap() < 61 * 43 * 100);
    folder
        .run("render", "floor.toml", "--size 61x43 --noise 0.1 --resume whole.ckpt")
        .exits(3, &["noise 0.05, not 0.1"]);

    // No rays are made for the margins around this one.
    let folder = Folder::new();
    folder.write("ball.toml", ball_with_a_soft_shadow().replace(FLOOR, "").replace("= 30", "= 0"));
    assert_splitting_changes_no_bit(&folder, "ball.toml", "--size 61x43 --noise 0.02", &[32, 70]);
}

#[test]
fn a_scene_and_the_library_can_ask_for_it() {
    let (folder, scene) = (Folder::new(), ball_with_a_soft_shadow());
    let expected = trace(&folder, &scene, "--size 24x12 --noise 0.03 --aov samples=n.pfm");
    folder.write("own.toml", format!("render = {{ noise = 0.03, size = [24, 12] }}\n{scene}"));
    let (renderer, scene) =
        (Renderer::new(&Options::default()).unwrap(), Scene::load(folder.path("own.toml")).unwrap());
    let (world, mut settings) = (renderer.build(&scene).unwrap(), scene.settings());
    let render = |settings: &louver::Settings| {
        let mut pixels = vec![7.0; settings.buffer_len()];
        renderer.render(&world, &scene.camera(settings.size), settings, &mut pixels).unwrap();
        pixels
    };
    assert!(render(&settings) == expected.pixels.as_flattened());
    settings.aovs = settings.aovs.with(Aov::Samples);
    assert!(render(&settings).into_iter().skip(3).step_by(4).eq(counts(&folder)));
}

#[test]
fn the_denoiser_goes_by_the_samples_of_each_pixel() {
    let (folder, scene) = (Folder::new(), ball_with_a_soft_shadow());
    let [stopped, plain] =
        ["--noise 1", "--spp 16"].map(|flags| trace(&folder, &scene, &format!("{flags} --denoise=builtin")));
    assert!(stopped.agreement(&plain) > 0.99);
}

#[test]
fn bad_levels_and_the_grid_are_refused() {
    let folder = Folder::new();
    folder.write("a.toml", ball_with_a_soft_shadow());
    for level in ["0", "2", "nan"] {
        folder.run("render", "a.toml", &format!("--noise {level}")).exits(2, &["above 0 and at most 1"]);
    }
    folder.run("render", "a.toml", "--noise 0.1 --sampler grid").exits(2, &["the grid sampler cannot stop"]);
    folder.write("b.toml", "[render]\nsampler = 'grid'\nnoise = 0.1");
    folder.run("render", "b.toml", "").exits(3, &["b.toml:3", "the grid sampler cannot stop"]);
    folder
        .run("render", crate::support::CLASSIC, "--size 8 --noise 0.1")
        .exits(0, &["the Sobol sampler is used"]);
}
