//! Render jobs and films, against the command line and against each other.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use louver::*;

use crate::support::{Folder, STARTER, in_project};

fn job(renderer: &Renderer, mut scene: Scene, change: impl FnOnce(&mut Overrides)) -> RenderJob {
    let mut overrides = Overrides::default();
    (overrides.size, overrides.spp) = (Some([48, 30]), Some(8));
    change(&mut overrides);
    scene.apply(&overrides).unwrap();
    RenderJob::new(renderer, scene).unwrap()
}

fn saving_to(folder: &Folder, name: &str) -> RunOptions {
    let mut options = RunOptions::default();
    options.checkpoints.push(folder.path(name));
    options
}

#[test]
fn a_job_writes_the_files_that_the_command_does() {
    let (folder, knot) = (Folder::new(), in_project("scenes/meshes/knot.ply"));
    let flags = "--size 48x30 --spp 8 --ground --background transparent --denoise=builtin --exposure 1 -o a.png --aov depth=d.exr";
    folder.run("render", knot.to_str().unwrap(), flags).ok();
    let renderer = Renderer::new(&Options::default()).unwrap();
    let mut job = job(&renderer, Scene::load(knot).unwrap(), |overrides| {
        (overrides.floor, overrides.background) = (Some(louver::Floor::Matte), Some(Background::Transparent));
        (overrides.display.denoiser, overrides.display.exposure) =
            (Some(Denoiser::Builtin), Some(Exposure::Stops(1.0)));
    });
    assert!(job.notes()[0].contains("studio"));
    job.add_aovs([Aov::Depth]);
    let finished = job.render(&renderer).unwrap().0.finish(&renderer).unwrap();
    finished.write(folder.path("b.png")).unwrap();
    finished.write_aov(Aov::Depth, folder.path("e.exr")).unwrap();
    assert!(folder.read("a.png") == folder.read("b.png") && folder.read("d.exr") == folder.read("e.exr"));
    assert!(finished.levels() == Some(&image::open(folder.path("a.png")).unwrap().into_rgb8()));
    assert_eq!(finished.write_aov(Aov::Id, folder.path("id.exr")).unwrap_err().kind(), ErrorKind::Usage);
}

#[test]
fn cancelled_runs_and_shards_end_with_the_bits_of_an_unbroken_one() {
    let (folder, mut options, cancel) = (Folder::new(), Options::default(), Arc::new(AtomicBool::new(false)));
    (options.cancel, options.threads) = (Some(cancel.clone()), Some(1));
    let renderer = Renderer::new(&options).unwrap();
    let mut job = job(&renderer, Scene::load(STARTER).unwrap(), |_| {});
    let whole = job.render(&renderer).unwrap().0.aov(Aov::Color);

    let (options, shares) = (saving_to(&folder, "a.ckpt"), Mutex::new(Vec::new()));
    let follow = |share| shares.lock().unwrap().push(share);
    let stop_halfway = |share| {
        follow(share);
        cancel.store(share > 0.5, Ordering::Relaxed);
    };
    let (film, stats) = job.start(&renderer, &options).unwrap().complete(&stop_halfway).unwrap();
    assert!(stats.cancelled && film.aov(Aov::Color) != whole);
    cancel.store(false, Ordering::Relaxed);
    let (film, stats) = job.start(&renderer, &options).unwrap().complete(&follow).unwrap();
    assert!(!stats.cancelled && stats.rays.camera < 48 * 30 * 4 && film.aov(Aov::Color) == whole);
    let shares = shares.into_inner().unwrap();
    assert!(shares.is_sorted() && shares.last() == Some(&1.0));

    let parts = [0, 1, 2].map(|index| {
        job.set_shard(Shard { index, count: 3 }).unwrap();
        let options = saving_to(&folder, &format!("{index}.part"));
        job.start(&renderer, &options).unwrap().complete(&|_| {}).unwrap();
        options.checkpoints[0].clone()
    });
    let merged = Film::merge(&renderer, &parts, false, &DisplayOverrides::default()).unwrap();
    assert!(merged.samples() == 8 && merged.aov(Aov::Color) == whole);
    assert!(job.set_shard(Shard { index: 3, count: 3 }).is_err());
}

#[test]
fn a_checkpoint_knows_a_scene_that_has_no_files() {
    let (folder, renderer) = (Folder::new(), Renderer::new(&Options::default()).unwrap());
    let build = |[corner, roughness, texel, sky]: [f32; 4]| {
        let (mut builder, mut material) = (SceneBuilder::new(), Material::plastic([0.5; 3], roughness));
        material.textures.push((Slot::BaseColor, Texture::from_floats([1, 1], &[texel]).unwrap()));
        let material = builder.add_material(&material).unwrap();
        // The last corner lies within the bounds of the others, so the camera stays.
        let corners = vec![[0., 0., 0.], [1., 0., 0.], [1., 1., 0.], [corner, 1., 0.]];
        let mesh =
            builder.add_mesh(Mesh::new(corners, vec![[0, 1, 2], [0, 2, 3]]).made_of(material)).unwrap();
        builder.add_instance(Instance::of(mesh)).unwrap();
        builder
            .set_environment(&Environment::Map(Texture::from_floats([2, 1], &[sky, 1.0]).unwrap()))
            .unwrap();
        job(&renderer, builder.build(), |_| {})
    };
    build([0.5; 4]).start(&renderer, &saving_to(&folder, "a.ckpt")).unwrap().complete(&|_| {}).unwrap();
    let mut options = RunOptions::default();
    options.resume = Some(folder.path("a.ckpt"));
    assert_eq!(build([0.5; 4]).start(&renderer, &options).unwrap().resumed_at(), Some(8));
    for changed in 0..4 {
        let job = build(std::array::from_fn(|index| if index == changed { 0.25 } else { 0.5 }));
        let refusal = job.start(&renderer, &options).err().unwrap();
        assert!(refusal.to_string().contains("the scene differs"), "{refusal}");
    }
}

#[test]
fn later_overrides_keep_earlier_ones() {
    let (mut scene, [mut first, mut second]) =
        (Scene::load(STARTER).unwrap(), [(); 2].map(|()| Overrides::default()));
    let region = Some(Region { x: 1, y: 2, width: 3, height: 4 });
    (first.spp, first.region, first.camera.eye) = (Some(3), region, Some([1.0, 2.0, 3.0]));
    (second.integrator, second.camera.fov) = (Some(Integrator::Whitted), Some(10.0));
    for overrides in [first, second] {
        scene.apply(&overrides).unwrap();
    }
    scene.pose(1.0).unwrap();
    let (settings, camera) = (scene.settings(), scene.camera([8, 8]));
    assert_eq!((settings.spp, settings.region, settings.integrator), (3, region, Integrator::Whitted));
    assert_eq!(
        (camera.position, camera.projection),
        ([1.0, 2.0, 3.0], Projection::Perspective { fov: 10.0 })
    );
}
