//! Exposure, tone maps, blur, bloom and histograms, inside `render` and through `post`.

use crate::support::{CLASSIC, Folder, Picture, TRIANGLE_OBJ, svg_text};

#[test]
fn auto_exposure_gives_one_picture_whatever_the_lamps_brightness() {
    let folder = Folder::new();
    for flags in ["", "--denoise=builtin --bloom 0.1 --tone-map agx"] {
        let [plain, dim, bright] = [1.0, 1e-3, 1e3].map(|brightness| {
            folder.write_room("room.toml", brightness);
            folder
                .run("render", "room.toml", &format!("--exposure auto -o a.png --stats a.json {flags}"))
                .ok();
            (folder.levels("a.png"), folder.json("a.json")["exposure"].as_f64().unwrap() + brightness.log2())
        });
        for (levels, exposure) in [dim, bright] {
            assert!((exposure - plain.1).abs() < 1e-3, "{exposure} and {}", plain.1);
            let differences = || levels.iter().zip(plain.0.iter()).map(|(a, b)| a.abs_diff(*b));
            assert!(differences().all(|difference| difference <= 1), "{flags}");
            assert!(differences().filter(|&difference| difference > 0).count() < levels.len() / 100);
        }
        let mean = plain.0.pixels().map(|pixel| f64::from(pixel[1])).sum::<f64>() / (96.0 * 80.0);
        assert!((70.0..140.0).contains(&mean), "{mean}");
    }
}

#[test]
fn the_default_tone_map_follows_the_integrator_and_spares_linear_files() {
    let folder = Folder::new();
    folder.write("a.obj", TRIANGLE_OBJ);
    for (flags, name, level) in [
        ("", "neutral", 240),
        ("--integrator whitted", "none", 255),
        ("--tone-map none", "none", 255),
        ("--tone-map agx", "agx", 201),
        ("--integrator whitted --tone-map aces", "aces", 207),
    ] {
        let flags = format!("--size 8x8 --spp 1 --env 1,1,1 -o a.png -o a.pfm --stats a.json {flags}");
        folder.run("render", "a.obj", &flags).ok();
        assert_eq!(folder.levels("a.png")[(0, 0)].0, [level, level, level, 255], "{flags}");
        assert_eq!(Picture::from_pfm(&folder.read("a.pfm")).at(0, 0), [1.0; 3]);
        assert_eq!(folder.json("a.json")["tone_map"], name);
    }
}

#[test]
fn post_finishes_a_file_as_render_does_on_any_number_of_threads() {
    let folder = Folder::new();
    folder.write_room("room.toml", 3.0);
    let stages = "--blur 1.3 --bloom 0.2 --exposure auto";
    folder.run("render", "room.toml", "--size 150x130 --spp 1 -o raw.exr").ok();
    let outputs = "-o a.png -o a.pfm --histogram a.json --histogram a.svg";
    folder.run("render", "room.toml", &format!("--size 150x130 --spp 1 {stages} {outputs}")).ok();
    for threads in [1, 5] {
        folder
            .run("post", "raw.exr", &format!("--threads {threads} {stages} {}", outputs.replace("a.", "b.")))
            .ok();
        for extension in ["png", "pfm", "json", "svg"] {
            assert!(
                folder.read(&format!("a.{extension}")) == folder.read(&format!("b.{extension}")),
                "{extension}"
            );
        }
    }
}

#[test]
fn blur_spreads_a_point_by_sigma_and_bloom_keeps_its_light() {
    let folder = Folder::new();
    folder.write_pfm("point.pfm", [61, 41], |at| if at == [30, 20] { [1.0, -2.0, 0.0] } else { [0.0; 3] });
    let blurred = folder.post("point.pfm", "--blur 4");
    let fall = |x, y| blurred.at(x, y)[0] / blurred.middle()[0];
    assert!((fall(34, 20) - (-0.5f32).exp()).abs() < 1e-5 && (fall(30, 8) - (-4.5f32).exp()).abs() < 1e-5);
    assert_eq!(fall(43, 20), 0.0);

    let bloomed = folder.post("point.pfm", "--bloom 0.25");
    assert!(bloomed.middle()[0] > 0.75 && bloomed.middle()[0] < 0.9 && bloomed.at(45, 20)[0] > 0.0);
    for picture in [blurred, bloomed] {
        let total = picture.pixels.iter().map(|pixel| f64::from(pixel[1])).sum::<f64>();
        assert!((total + 2.0).abs() < 1e-5, "{total}");
    }
}

#[test]
fn the_histogram_counts_the_picture_that_is_written() {
    let folder = Folder::new();
    folder.run("render", CLASSIC, "--size 120x90 -o a.png --histogram a.json --histogram a.svg").ok();
    let (levels, report) = (folder.levels("a.png"), folder.json("a.json"));
    assert_eq!(report["schema"], 1);
    for (channel, name) in ["red", "green", "blue"].into_iter().enumerate() {
        let mut serial = vec![0; 256];
        levels.pixels().for_each(|pixel| serial[usize::from(pixel[channel])] += 1);
        assert_eq!(report[name], serde_json::json!(serial), "{name}");
    }
    assert!(svg_text(&folder.read("a.svg")).contains("Levels of red, green and blue"));

    folder.write_pfm("greys.pfm", [6, 1], |[x, _]| [[0.0, 4.0, 0.26, 0.26, 1.05, 0.26][x]; 3]);
    folder.run("post", "greys.pfm", "--histogram b.json").ok();
    let luminance = &folder.json("b.json")["log2_luminance"];
    let counts: Vec<u64> = serde_json::from_value(luminance["counts"].clone()).unwrap();
    assert!((luminance["from"].as_f64().unwrap() + 2.0).abs() < 1e-5 && luminance["step"] == 0.125);
    assert_eq!((counts.len(), counts[0], counts[16], counts[31], counts.iter().sum()), (32, 3, 1, 1, 5u64));
}

#[test]
fn clipping_is_warned_of_but_a_white_backdrop_or_a_small_lamp_is_not() {
    let folder = Folder::new();
    for (bright, columns, flags, warns) in [
        (3.0, 30, "--tone-map none", true),
        (300.0, 30, "", true),
        (3.0, 30, "", false),
        (300.0, 30, "--exposure auto", false),
        (1.0, 80, "--tone-map none", false),
        (300.0, 4, "--tone-map none", false),
    ] {
        folder.write_pfm("a.pfm", [100, 2], |[x, _]| [if x < columns { bright } else { 0.2 }; 3]);
        let outcome = folder.run("post", "a.pfm", &format!("-o a.png --stats a.json {flags}")).ok();
        assert_eq!(outcome.stderr.contains("clipped"), warns, "{bright} {flags}: {}", outcome.stderr);
        assert!(!warns || (outcome.stderr.contains("30%") && folder.json("a.json")["clipped_share"] == 0.3));
    }
}

#[cfg(unix)]
#[test]
fn the_profile_page_shows_the_histograms() {
    let folder = Folder::new();
    folder.run("profile", CLASSIC, "--size 64x64 --samples 1 --exposure 6 -o a.html").ok();
    let page = String::from_utf8(folder.read("a.html")).unwrap();
    assert!(["Levels of red", "Luminance in stops", "is clipped"].iter().all(|words| page.contains(words)));
}
