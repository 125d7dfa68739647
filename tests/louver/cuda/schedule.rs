//! Bands, launches, progress and cancellation.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use louver::{Device, Integrator, Options, Renderer, Sampler, Scene};

use super::standin::with_standin;
use crate::support::{CLASSIC, Folder, Outcome, Picture, box_obj};

#[test]
fn bands_launches_and_regions_change_no_bit() {
    let (folder, flags) = (Folder::new(), "--size 37x21 --spp 71 --sampler sobol");
    let render = |settings: &str, more: &str| {
        let picture = folder.render_on_standin(settings, CLASSIC, &format!("{flags} {more}"));
        let stats = folder.json("gpu.json");
        (picture, stats["rays"].clone(), stats["gpu"]["launches"].as_u64().unwrap())
    };
    // 71 samples are runs of 32, 32, 4, 2 and 1.
    let (whole, rays, launches) = render("", "");
    assert_eq!(launches, 5);
    assert!(whole.agreement(&folder.render(CLASSIC, flags)) >= 0.998);
    for (settings, more, least_launches) in [
        ("", "--band-height 1", 21 * 5),
        ("POOLS=0 REVERSE=1", "--band-height 5", 5 * 5),
        // So slow a GPU that each of its 16 warps has time for one task. Without a limit on the length of a
        // launch, the watchdog would end it.
        ("CYCLES_PER_READING=100000000", "", 2 * 37 * 21 / 16),
    ] {
        let (picture, its_rays, launches) = render(settings, more);
        assert!(picture == whole && its_rays == rays && launches >= least_launches, "{settings} {more}");
    }
    let (part, ..) = render("", "--region 9,4,13,11 --band-height 3");
    assert!((0..13 * 11).all(|i| part.pixels[i] == whole.at(9 + i % 13, 4 + i / 13)));
}

#[test]
fn the_most_samples_are_added_in_order_by_short_launches() {
    let (folder, flags) =
        (Folder::new(), "--size 64x64 --region 30,30,2,1 --spp 65536 --sampler sobol --bounces 0");
    let gpu = folder.render_on_standin("", CLASSIC, flags);
    assert_eq!(folder.json("gpu.json")["gpu"]["launches"], 65_536 / 32);
    assert_eq!(gpu.agreement(&folder.render(CLASSIC, flags)), 1.0);

    // Adding 0.1 so often drifts far from the exact sum, in a way that depends on the order.
    let sky = folder.render_on_standin("", CLASSIC, "--region 0,0,1,1 --spp 65536");
    assert_eq!(sky.pixels[0][1], (0..65_536).fold(0.0f32, |sum, _| sum + 0.1) / 65_536.0);
}

#[test]
fn a_long_render_shows_progress_and_an_interrupt_keeps_the_picture() {
    let folder = Folder::new();
    let mut command = with_standin(folder.command(), "");
    command.args([
        "render",
        CLASSIC,
        "--device",
        "cuda",
        "--size",
        "8x2000",
        "--spp",
        "65536",
        "--band-height",
        "4",
    ]);
    let mut child = command.args(["-o", "long.png"]).stderr(Stdio::piped()).spawn().unwrap();
    let first_line = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    Outcome::of(Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())])).ok();
    let status = child.wait().unwrap();
    assert!(first_line.starts_with("Progress: 0%"), "{first_line}");
    assert_eq!(status.code(), Some(128 + 15));
    assert!(folder.read("long.png").starts_with(b"\x89PNG"));
}

/// The loader reads its path when a process starts, so a test of the library starts itself again. It says whether this
/// is that second run.
fn is_on_the_standin() -> bool {
    if std::env::var_os("STANDIN_DEVICES").is_some() {
        return true;
    }
    let name = std::thread::current().name().unwrap().to_owned();
    let mut again = with_standin(Command::new(std::env::current_exe().unwrap()), "DEVICES=2");
    let stdout = Outcome::of(again.args([&name, "--exact", "--nocapture"])).ok().stdout;
    assert!(stdout.contains("1 passed"), "{stdout}");
    false
}

/// No flag writes this AOV.
#[test]
fn the_moment_matches_the_cpu() {
    if !is_on_the_standin() {
        return;
    }
    let (mut scene, mut overrides) = (Scene::load(CLASSIC).unwrap(), louver::Overrides::default());
    (overrides.floor, overrides.size) = (Some(louver::Floor::Matte), Some([32, 32]));
    scene.apply(&overrides).unwrap();
    let renderers = [Device::Cpu, Device::Cuda(0)].map(|device| {
        let mut options = Options::default();
        options.device = device;
        Renderer::new(&options).unwrap()
    });
    let (world, mut settings) = (renderers[0].build(&scene).unwrap(), scene.settings());
    settings.aovs = settings.aovs.with(louver::Aov::Moment).with(louver::Aov::Normal);
    for integrator in [louver::Integrator::Whitted, louver::Integrator::Path] {
        settings.integrator = integrator;
        let [cpu, gpu] = renderers.each_ref().map(|renderer| {
            let mut values = vec![0.0; settings.buffer_len()];
            renderer.render(&world, &scene.camera(settings.size), &settings, &mut values).unwrap();
            values.into_iter().skip(3).step_by(settings.aovs.width()).collect::<Vec<_>>()
        });
        let agree = cpu.iter().zip(&gpu).filter(|&(cpu, gpu)| (cpu - gpu).abs() <= 1e-3 * cpu).count();
        assert!(cpu.iter().any(|&moment| moment > 0.1) && agree >= 1014, "{integrator:?}: {agree}");
    }
}

#[test]
fn the_library_shares_a_world_among_threads_and_can_be_cancelled() {
    if !is_on_the_standin() {
        return;
    }
    let (scene, cancel) = (Scene::load(CLASSIC).unwrap(), Arc::new(AtomicBool::new(false)));
    let renderers = [Device::Cpu, Device::Auto, Device::Cuda(1)].map(|device| {
        let mut options = Options::default();
        (options.device, options.band_height, options.cancel) = (device, Some(1), Some(cancel.clone()));
        Renderer::new(&options).unwrap()
    });
    assert_eq!(renderers.each_ref().map(Renderer::device), [Device::Cpu, Device::Cuda(0), Device::Cuda(1)]);
    let world = renderers[0].build(&scene).unwrap();
    // A world that is dropped far from its GPU must not trouble later renders.
    let (brief, mut settings) = (renderers[1].build(&scene).unwrap(), scene.settings());
    settings.size = [1, 1];
    renderers[1].render(&brief, &scene.camera(settings.size), &settings, &mut [0.0; 3]).unwrap();
    std::thread::spawn(|| drop(brief)).join().unwrap();
    let render = |renderer: &Renderer, size: [u32; 2], spp: u32| {
        let mut settings = scene.settings();
        (settings.size, settings.spp, settings.sampler) = (size, spp, Sampler::Sobol);
        let mut pixels = vec![-1.0; settings.buffer_len()];
        (renderer.render(&world, &scene.camera(size), &settings, &mut pixels).unwrap().cancelled, pixels)
    };

    for renderer in &renderers {
        // Left alone, this would take hours.
        let (cancelled, pixels) = std::thread::scope(|scope| {
            let long = scope.spawn(|| render(renderer, [64, 60_000], 65_536));
            std::thread::sleep(std::time::Duration::from_millis(100));
            cancel.store(true, Ordering::Relaxed);
            long.join().unwrap()
        });
        assert!(cancelled && pixels.last() == Some(&-1.0));
        cancel.store(false, Ordering::Relaxed);
    }
    let alone = render(&renderers[1], [24, 16], 3);
    assert!(!alone.0 && alone.1.iter().all(|&value| value >= 0.0));
    std::thread::scope(|scope| {
        for renderer in [1, 1, 1, 2].map(|index| &renderers[index]) {
            scope.spawn(|| assert!(render(renderer, [24, 16], 3) == alone));
        }
    });

    // The copy that Whitted made lacks what only the path tracer reads.
    (settings.size, settings.integrator) = ([24, 16], Integrator::Path);
    let [cpu, gpu] = [0, 1].map(|index| {
        let mut pixels = vec![[0.0f32; 3]; 24 * 16];
        let (renderer, camera) = (&renderers[index], scene.camera(settings.size));
        renderer.render(&world, &camera, &settings, pixels.as_flattened_mut()).unwrap();
        Picture { width: 24, pixels }
    });
    assert!(cpu.coverage() > 0.3 && gpu.agreement(&cpu) > 0.99);
}

/// A wrong order of visits changes no pixel, so it has to be counted.
#[test]
fn traversal_visits_near_children_first_from_every_side() {
    let folder = Folder::new();
    let repeats =
        ["2, 0, 0", "0, 3, 0", "0, 0, 4"].map(|step| format!("{{ count = 24, translate = [{step}] }}"));
    let scene = format!(
        "render.integrator = 'whitted'
             materials.glow = {{ type = 'phong', emission = 1 }}
             shapes = [{{ type = 'mesh', file = 'box.obj', material = 'glow', repeat = [{}] }}]",
        repeats.join(", ")
    );
    folder.write("box.obj", box_obj()).write("s.toml", scene);
    for eye in
        ["200,30,50", "-150,30,50", "20,200,50", "20,-150,50", "20,30,200", "20,30,-150", "-90,160,-80"]
    {
        let flags = format!("--device cuda --size 16x16 --spp 1 --ortho 30 --eye {eye} --stats a.json");
        let stderr = folder.run_on_standin("COUNT_LOADS=1", &["render", "s.toml"], &flags).ok().stderr;
        let loads: u32 = stderr
            .lines()
            .filter_map(|line| line.strip_prefix("loads: "))
            .next_back()
            .unwrap()
            .parse()
            .unwrap();
        assert_eq!(folder.json("a.json")["rays"]["total"], 256);
        // Going through all 24 layers would load an instance, a node and its triangles for each: over 500.
        assert!((20..200).contains(&(loads / 256)), "from {eye}: {} loads for each ray", loads / 256);
    }
}
