//! The light, exposure and tone map that louver chooses where the file and the flags are silent.

use image::RgbImage;

use crate::path::{BALL, CARD, FLOOR, FROM_THE_FRONT, it};
use crate::support::*;

const SMALL: &str = "--size 32 --spp 16";

/// A grey ball on a white floor, under a sun.
fn sunlit(intensity: f64) -> String {
    format!(
        "camera = {{ position = [0, 4, 6], look_at = [0, 0, 0] }}
        lights = [{{ type = 'directional', direction = [1, -2, -1], intensity = {intensity} }}]\n{}{FLOOR}{BALL}",
        it("base_color = 0.4")
    )
}

pub fn mean_level(picture: &RgbImage) -> f64 {
    picture.iter().copied().map(f64::from).sum::<f64>() / picture.len() as f64
}

#[test]
fn only_a_picture_that_would_be_blown_out_or_black_gets_another_exposure() {
    let folder = Folder::new();
    for (intensity, is_kept) in [(3.0, true), (0.5, true), (3000.0, false), (1e-4, false)] {
        let level = mean_level(
            &folder.write("s.toml", sunlit(intensity)).show("s.toml", &format!("{SMALL} -o a.pfm")),
        );
        assert_eq!(folder.json("shown.json")["exposure"] == 0.0, is_kept, "{intensity}");
        assert!(is_kept || (150.0..220.0).contains(&level), "{intensity}: {level}");
        let floor = Picture::from_pfm(&folder.read("a.pfm")).at(1, 1)[0] / intensity as f32;
        assert!((floor - 0.26).abs() < 0.02, "the float picture is as it was: {floor}");
    }
    assert_eq!(mean_level(&folder.show("s.toml", &format!("{SMALL} --exposure 0"))), 0.0);
    folder.write("s.toml", format!("output.exposure = 0\n{}", sunlit(1e-4)));
    folder.run("render", "s.toml", SMALL).exits(0, &["the picture is black: the exposure is too low"]);
    // A dark thing in good light is not a dark picture.
    folder
        .write("coal.toml", it("base_color = 0.005; specular = 0") + BALL)
        .show("coal.toml", &format!("--size 16 --env 1,1,1 {FROM_THE_FRONT} --background black"));
    assert_eq!(folder.json("shown.json")["exposure"], 0.0);
}

#[test]
fn regions_shards_and_post_are_exposed_as_the_whole_picture_is() {
    let folder = Folder::new();
    let whole = folder.write("s.toml", sunlit(3000.0)).show("s.toml", &format!("{SMALL} -o whole.exr"));
    let part = folder.show("s.toml", &format!("{SMALL} --region 16,12,8,8"));
    assert_eq!(part, image::imageops::crop_imm(&whole, 16, 12, 8, 8).to_image());
    for shard in 0..2 {
        folder.run("render", "s.toml", &format!("{SMALL} --shard {shard}/2 -o {shard}.part")).ok();
    }
    folder.run("merge", "0.part", "1.part -o merged.png").ok();
    folder.run("post", "whole.exr", "-o posted.png").ok();
    for name in ["merged.png", "posted.png"] {
        assert_eq!(image::open(folder.path(name)).unwrap().into_rgb8(), whole, "{name}");
    }
}

#[test]
fn a_metered_sequence_does_not_flicker() {
    let folder = Folder::new();
    let sun = "lights = [{ type = 'directional', direction = [0, 0, -1], intensity = 50 }]\nworld.environment = 0.1\n";
    folder.write("s.toml", format!("{sun}{}{BALL}", it("")));
    let exposures = [0, 1, 2].map(|shard| {
        let flags =
            format!("{SMALL} --turntable 3 --shard {shard}/3 --exposure auto -o ##.png --stats s.json");
        folder.run("render", "s.toml", &flags).ok();
        folder.json("s.json")["exposure"].as_f64().unwrap()
    });
    assert!(exposures[0] < -1.0 && exposures == [exposures[0]; 3], "{exposures:?}");
}

#[test]
fn a_pale_floor_in_full_sun_is_not_metered_down_to_grey() {
    let level = mean_level(
        &Folder::new().write("s.toml", sunlit(40.0)).show("s.toml", &format!("{SMALL} --exposure auto")),
    );
    assert!((170.0..215.0).contains(&level), "{level}");
}

#[test]
fn a_scene_with_its_own_light_keeps_its_shadows() {
    let folder = Folder::new();
    folder.write("s.toml", format!("world.environment = [0.03, 0.05, 0.06]\n{}{CARD}", it("specular = 0")));
    let flags = format!("{FROM_THE_FRONT} --size 4 -o a.pfm");
    let [plain, own] = ["--tone-map none", ""].map(|map| folder.show("s.toml", &format!("{flags} {map}")));
    assert!(own == plain && folder.json("shown.json")["tone_map"] == "soft");
    folder.run("post", "a.pfm", "-o posted.png").ok();
    assert_eq!(image::open(folder.path("posted.png")).unwrap().into_rgb8(), plain);
    folder.show("s.toml", "--size 4 --env studio");
    assert_eq!(folder.json("shown.json")["tone_map"], "neutral");
}

#[test]
fn a_scene_with_no_light_of_any_kind_gets_the_studio() {
    let folder = Folder::new();
    let bare = it("") + BALL;
    let studio = folder.write("s.toml", &bare).show("s.toml", &format!("{SMALL} --env studio"));
    assert_eq!(folder.show("s.toml", SMALL), studio);
    let lamp = "lights = [{ type = 'point', position = [0, 9, 9], intensity = 99 }]\n";
    assert_ne!(folder.write("s.toml", format!("{lamp}{bare}")).show("s.toml", SMALL), studio);
    assert_eq!(folder.show("s.toml", &format!("{SMALL} --lights none")), studio);
    folder.write("s.toml", format!("world.environment = 0\n{bare}"));
    folder.run("render", "s.toml", SMALL).exits(0, &["the picture is black: nothing gives light"]);
}

#[test]
fn a_picture_that_shows_nothing_says_why() {
    let folder = Folder::new();
    folder.write_material("d 0").run("render", "m.obj", SMALL).exits(0, &["the picture is empty", "`d 0`"]);
    folder.run("render", "m.obj", "--strict").exits(3, &["`d 0`"]);
    let away = format!("{SMALL} --eye 0,0,5 --look-at 0,0,9");
    folder.write_material("").run("render", "m.obj", &away).exits(0, &["outside the camera's view"]);
    folder.run("render", "m.obj", &format!("{SMALL} --strict")).ok();
    let inside = format!("{SMALL} --eye 1,1,1 --look-at 0,0,0");
    folder.write("room.obj", box_obj()).run("render", "room.obj", &inside).exits(0, &["closed room"]);
    let hidden = "lights = [{ type = 'point', position = [0, 0, 0] }]\n";
    folder
        .write("s.toml", format!("{hidden}{}{BALL}", it("")))
        .run("render", "s.toml", SMALL)
        .exits(0, &["enclosed"]);
}

#[test]
fn a_backdrop_keeps_its_colour_and_takes_a_shadow() {
    let folder = Folder::new();
    folder.write("a.obj", box_obj());
    for (name, levels) in
        [("white", [255; 3]), ("#3366CC", [0x33, 0x66, 0xcc]), ("#fa0", [255, 170, 0]), ("Black", [0; 3])]
    {
        for finish in [
            "",
            "--exposure -3 --tone-map agx",
            "--exposure auto --denoise=builtin",
            "--integrator whitted --tone-map aces",
        ] {
            let picture = folder.show("a.obj", &format!("{SMALL} --background {name} {finish}"));
            assert_eq!(picture[(0, 0)].0, levels, "{name} {finish}");
            assert!(!image::open(folder.path("shown.png")).unwrap().color().has_alpha());
        }
    }
    let [white, clear] = ["white", "transparent"].map(|name| {
        folder.show("a.obj", &format!("{SMALL} --ground --background {name} -o {name}.pfm"));
        image::open(folder.path("shown.png")).unwrap().into_rgba8()
    });
    assert_eq!(white[(16, 12)], clear[(16, 12)], "the model is mapped as ever");
    let shadow: Vec<_> =
        white.pixels().zip(clear.pixels()).filter(|(_, clear)| clear[0] == 0 && clear[3] > 25).collect();
    assert!(shadow.len() > 20 && shadow.iter().all(|(white, _)| (60..248).contains(&white[0])), "{shadow:?}");
    assert_eq!(Picture::from_pfm(&folder.read("white.pfm")).at(0, 0), [1.0; 3]);
}

#[test]
fn flags_take_the_spellings_that_people_try() {
    let folder = Folder::new();
    let expected =
        folder.write("a.obj", box_obj()).show("a.obj", "--size 12x12 --spp 3 --up 0,0,-1 --env 1,1,1");
    assert_eq!(folder.show("a.obj", "--resolution 12 --samples 3 --up -Z --env white"), expected);
    folder.run("render", "a.obj", "--background #12345").exits(2, &["#RRGGBB"]);
}
