//! Every fuzz target, in one program so that they link once. `LOUVER_FUZZ` names the one to run.

#![no_main]

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use louver::dataset::CameraFile;
use louver::{DisplayOverrides, Film, Integrator, Options, Overrides, Renderer, Sampler, Scene, Texture};

/// Takes the file that holds the input. Any error is a right answer; a panic is not.
type Target = fn(&Path) -> louver::Result<()>;

/// A target's name is the extension of its files, which are its seeds too.
const TARGETS: &[(&str, Target)] = &[
    ("toml", render),
    ("obj", render),
    ("mtl", |input| render(&input.with_file_name("uses-input.obj"))),
    ("ply", render),
    ("stl", render),
    ("nff", render),
    ("gltf", render),
    ("glb", render),
    ("pbrt", render),
    ("usda", render),
    ("fbx", render),
    ("zip", render),
    ("model", |input| render(in_package(input))),
    ("xyz", render),
    ("pcd", render),
    ("las", render),
    ("vdb", render),
    ("nvdb", render),
    // The content tells the format of a texture, so this stands for them all.
    ("pfm", |input| Texture::load(input).map(drop)),
    ("ckpt", |input| merge(with_checksum(input))),
    ("json", read_cameras),
    ("txt", read_colmap),
    ("bin", read_colmap),
    ("list", |input| louver::dataset::read_model_list(input).map(drop)),
];

static RENDERER: LazyLock<Renderer> = LazyLock::new(|| {
    let mut options = Options::default();
    options.threads = Some(1);
    Renderer::new(&options).unwrap()
});

/// Loads a file, poses it, and renders a few pixels of it with each integrator.
fn render(path: &Path) -> louver::Result<()> {
    let mut scene = Scene::load(path)?;
    let mut overrides = Overrides::default();
    (overrides.time, overrides.shutter, overrides.is_finished_elsewhere) = (Some(0.4), Some(0.1), true);
    scene.apply(&overrides)?;
    let (world, mut settings) = (RENDERER.build(&scene)?, scene.settings());
    (settings.size, settings.spp, settings.sampler) = ([4, 4], 2, Sampler::Sobol);
    settings.bounces = settings.bounces.min(4);
    let (camera, mut pixels) = (scene.camera(settings.size), vec![0.0; settings.buffer_len()]);
    for integrator in [Integrator::Whitted, Integrator::Path] {
        settings.integrator = integrator;
        RENDERER.render(&world, &camera, &settings, &mut pixels)?;
    }
    Ok(())
}

fn merge(part: &Path) -> louver::Result<()> {
    Film::merge(&RENDERER, &[part.to_owned()], true, &DisplayOverrides::default()).map(drop)
}

/// Takes each view of a camera file.
fn read_cameras(path: &Path) -> louver::Result<()> {
    let (file, mut overrides) = (CameraFile::read(path)?, Overrides::default());
    let views = file.views();
    overrides.camera.file = Some(file.into());
    for view in 0..views {
        overrides.camera.view = Some(view);
        // A bad camera is the file's fault, and so no error of usage.
        let applied = Scene::default().apply(&overrides);
        applied.inspect_err(|error| assert_eq!(error.kind(), louver::ErrorKind::Input, "{error}"))?;
    }
    Ok(())
}

/// The first half of the input is the cameras, and the rest the images.
fn read_colmap(input: &Path) -> louver::Result<()> {
    let bytes = fs::read(input).unwrap();
    let [cameras, images] =
        ["cameras", "images"].map(|stem| Path::new(stem).with_extension(input.extension().unwrap()));
    let (first, second) = bytes.split_at(bytes.len() / 2);
    fs::write(cameras, first).and_then(|()| fs::write(&images, second)).unwrap();
    read_cameras(&images)
}

/// Packs the XML of a 3MF model, or no input would get past the archive's checksums.
fn in_package(input: &Path) -> &'static Path {
    let relationships = b"<Relationship Target='/a.model' Type='/3dmodel'/>".to_vec();
    let mut zip = zip::ZipWriter::new(fs::File::create("input.3mf").unwrap());
    for (name, bytes) in [("_rels/.rels", relationships), ("a.model", fs::read(input).unwrap())] {
        zip.start_file(
            name,
            zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
        )
        .unwrap();
        std::io::Write::write_all(&mut zip, &bytes).unwrap();
    }
    zip.finish().unwrap();
    Path::new("input.3mf")
}

/// Makes a checkpoint's checksum right, or no input would get past it.
fn with_checksum(input: &Path) -> &Path {
    let mut bytes = fs::read(input).unwrap();
    if let Some((content, checksum)) = bytes.split_last_chunk_mut() {
        *checksum = xxhash_rust::xxh3::xxh3_64(content).to_le_bytes();
    }
    fs::write(input, bytes).unwrap();
    input
}

/// The target, and its file in the current folder, which run.sh fills with files to refer to.
static CHOSEN: LazyLock<(Target, PathBuf)> = LazyLock::new(|| {
    let names = || TARGETS.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(" ");
    let Ok(name) = std::env::var("LOUVER_FUZZ") else {
        println!("{}", names());
        std::process::exit(0);
    };
    let found = TARGETS.iter().find(|&&(own, _)| own == name);
    let &(_, target) = found.unwrap_or_else(|| panic!("there is no target {name}, only {}", names()));
    // On one thread, the coverage of an input is the same each time.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    (target, format!("input.{name}").into())
});

libfuzzer_sys::fuzz_target!(init: LazyLock::force(&CHOSEN), |bytes: &[u8]| {
    let (target, input) = &*CHOSEN;
    fs::write(input, bytes).unwrap();
    let _ = target(input);
});
