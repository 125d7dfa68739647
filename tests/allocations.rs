//! A render allocates for each thread, never for a ray or a pixel. The allocator is global, so this
//! test has a program to itself.

use std::alloc::System;

use louver::{Options, Renderer, Scene};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[test]
fn allocations_do_not_grow_with_pixels_or_rays() {
    let mut options = Options::default();
    options.threads = Some(1);
    let renderer = Renderer::new(&options).unwrap();
    for name in ["classic.toml", "louver.toml", "gems.toml"] {
        let scene = Scene::load(format!("{}/scenes/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let world = renderer.build(&scene).unwrap();
        let allocations = |size: [u32; 2], spp: u32| {
            let mut settings = scene.settings();
            (settings.size, settings.spp) = (size, spp);
            let (camera, mut pixels) = (scene.camera(size), vec![0.0; settings.buffer_len()]);
            let region = Region::new(ALLOCATOR);
            renderer.render(&world, &camera, &settings, &mut pixels).unwrap();
            region.change().allocations + region.change().reallocations
        };
        // The least of a few, since rayon's queues allocate now and then.
        let least = |size, spp| (0..3).map(|_| allocations(size, spp)).min().unwrap();
        let (small, large) = (least([2, 2], 1), least([200, 150], 4));
        assert!((1..=16).contains(&small) && large == small, "{name}: {small} allocations, then {large}");
    }
}
