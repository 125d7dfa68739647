//! Both denoisers, against converged pictures.

use std::io::Write;
use std::sync::LazyLock;

use louver::Simd;

use crate::support::{Folder, Picture, TRIANGLE_OBJ};

static CONVERGED: LazyLock<Picture> = LazyLock::new(|| render_room(&Folder::new(), "--spp 1024 --seed 1"));

fn render_room(folder: &Folder, flags: &str) -> Picture {
    folder.write_room("room.toml", 1.0);
    folder.render("room.toml", &format!("--size 96x80 --stats stats.json {flags}"))
}

/// The relative mean squared error of the rows from `first_row` on.
fn error(picture: &Picture, first_row: usize) -> f32 {
    let pairs = picture.pixels.as_flattened().iter().zip(CONVERGED.pixels.as_flattened());
    let errors = pairs
        .skip(3 * first_row * picture.width)
        .map(|(x, truth)| (x - truth).powi(2) / (truth * truth + 0.01));
    let count = errors.len() as f32;
    errors.sum::<f32>() / count
}

fn has_oidn(test: &str) -> bool {
    let is_named = std::env::var_os("LOUVER_OIDN").is_some();
    if !is_named {
        let notice = format!("SKIPPED {test}: LOUVER_OIDN is not set; `make oidn` installs the library\n");
        // Straight to stderr, which the test harness does not capture.
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    is_named
}

/// The floor's rows are judged alone too, where blurring the squares would make things worse.
fn assert_cleans_the_room(flag: &str, name: &str, least_gain: f32) {
    const FLOOR: usize = 64;
    let folder = Folder::new();
    let noisy = render_room(&folder, "");
    let clean = render_room(&folder, &format!("{flag} --threads 1"));
    assert_eq!(folder.json("stats.json")["denoiser"], name);
    for first_row in [0, FLOOR] {
        let gain = error(&noisy, first_row) / error(&clean, first_row);
        assert!(gain > least_gain, "{name} gains {gain} from row {first_row} on");
    }
    let light = |picture: &Picture| picture.pixels.as_flattened().iter().map(|x| x.min(1.0)).sum::<f32>();
    assert!((light(&clean) / light(&CONVERGED) - 1.0).abs() < 0.02);
    assert!(render_room(&folder, &format!("{flag} --threads 3")) == clean);
}

/// The shadow on the ground is all alpha.
fn assert_cleans_a_shadow(flag: &str) {
    let folder = Folder::new();
    let scene = "render.integrator = 'path'\nworld = { environment = 1, ground = true }\n\
        camera = { position = [0, 4, 6], look_at = [0, 0, 0] }\n\
        shapes = [{ type = 'sphere', center = [0, 1, 0], radius = 1 }]";
    folder.write("ball.toml", scene);
    let [converged, noisy, clean] =
        ["--spp 512 --seed 1", "--spp 8", &format!("--spp 8 {flag}")].map(|flags| {
            folder
                .run(
                    "render",
                    "ball.toml",
                    &format!("--size 64x64 --background transparent -o a.png {flags}"),
                )
                .ok();
            folder.levels("a.png")
        });
    let error = |levels: &image::RgbaImage| -> u32 {
        levels.pixels().zip(converged.pixels()).map(|(a, b)| u32::from(a[3].abs_diff(b[3])).pow(2)).sum()
    };
    assert!(3 * error(&clean) < error(&noisy), "{} and {}", error(&clean), error(&noisy));
    assert_eq!((clean[(32, 20)][3], &clean[(32, 50)].0[..3]), (255, &[0; 3][..]));
}

#[test]
fn the_builtin_denoiser_cuts_the_error_fivefold() {
    assert_cleans_the_room("--denoise=builtin", "builtin", 5.0);
    assert_cleans_a_shadow("--denoise=builtin");
}

#[test]
fn open_image_denoise_cuts_the_error() {
    if has_oidn("Open Image Denoise") {
        assert_cleans_the_room("--denoise=oidn", "oidn", 2.0);
        assert_cleans_a_shadow("--denoise=oidn");
    }
}

#[test]
fn the_better_denoiser_is_picked() {
    if !has_oidn("the choice of a denoiser") {
        return;
    }
    let folder = Folder::new();
    for spp in [4, 16, 64] {
        let [builtin, oidn, auto] = ["builtin", "oidn", "auto"]
            .map(|name| error(&render_room(&folder, &format!("--spp {spp} --denoise={name}")), 0));
        assert!(auto <= 1.2 * builtin.min(oidn), "{auto} at {spp}, with {builtin} and {oidn}");
    }
    render_room(&folder, "--spp 1 --denoise");
    assert_eq!(folder.json("stats.json")["denoiser"], "oidn");
}

#[test]
fn the_builtin_denoiser_helps_at_any_sample_count_and_on_every_instruction_set() {
    let folder = Folder::new();
    let sets = Simd::available().map(|simd| format!("--spp 4 --simd {simd}"));
    for flags in ["--spp 1", "--spp 2", "--spp 256"].map(String::from).into_iter().chain(sets) {
        let [noisy, clean] =
            ["", "--denoise=builtin"].map(|more| render_room(&folder, &format!("{flags} {more}")));
        assert!(
            1.5 * error(&clean, 0) < error(&noisy, 0),
            "{flags}: {} and {}",
            error(&clean, 0),
            error(&noisy, 0)
        );
    }
}

#[test]
fn detail_that_has_no_noise_is_left_alone() {
    let folder = Folder::new();
    folder.write_room("room.toml", 1.0);
    // Each pixel lies within one square, which only glows, so no guide knows of it.
    let scene = "render.integrator = 'path'\ncamera = { position = [0, 0, 1], look_at = [0, 0, 0], height = 2 }\n\
        materials.sign = { type = 'pbr', base_color = 0, emission = 1, textures.emission = { file = 'squares.png', filter = 'nearest' } }\n\
        shapes = [{ type = 'rectangle', corner = [-1, -1, 0], edges = [[2, 0, 0], [0, 2, 0]], material = 'sign' }]";
    let [plain, denoised] = ["", "--denoise=builtin"]
        .map(|flags| folder.render_text("sign.toml", scene, &format!("--spp 4 {flags}")));
    assert!(plain.coverage() > 0.4);
    assert_eq!(plain.agreement(&denoised), 1.0);
}

#[test]
fn post_denoises_a_file_and_does_better_with_its_guides() {
    let folder = Folder::new();
    let noisy = render_room(&folder, "--spp 4 --aov albedo --aov normal -o guided.exr -o bare.pfm");
    let denoisers = ["builtin"].into_iter().chain(has_oidn("Open Image Denoise on files").then_some("oidn"));
    for name in denoisers {
        let [guided, bare] = ["guided.exr", "bare.pfm"]
            .map(|file| error(&folder.post(file, &format!("--denoise={name}")), 64));
        assert!(guided < bare && bare < error(&noisy, 64), "{name}: {guided}, {bare}, {}", error(&noisy, 64));
    }
}

#[test]
fn a_missing_library_stops_oidn_before_any_work_and_auto_goes_on_without_it() {
    let folder = Folder::new();
    folder.write("a.obj", TRIANGLE_OBJ).write("junk.so", "junk");
    for library in ["absent.so", "junk.so"] {
        let run = |flags: &str| {
            let mut command = folder.command();
            command.env("LOUVER_OIDN", folder.path(library)).args(["render", "a.obj", "--size", "8x8"]);
            let output = command.args(flags.split(' ')).output().unwrap();
            assert!(String::from_utf8(output.stderr).unwrap().contains(library));
            output.status.code()
        };
        assert_eq!((run("--denoise=oidn -o new/a.png"), folder.path("new").exists()), (Some(4), false));
        assert_eq!(run("--denoise --strict -o a.png"), Some(3));
        assert_eq!(run("--denoise -o a.png --stats a.json"), Some(0));
        assert_eq!(folder.json("a.json")["denoiser"], "builtin");
    }
}
