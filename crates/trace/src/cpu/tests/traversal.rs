//! Traversal against brute force, and the guarantees of the primitive tests, on every lane type.

use bytemuck::Zeroable;
use fastrand::Rng;
use glam::{DAffine3, DQuat, DVec3, Vec3};
use louver_kernel::layout::{LEAF_SIZE, Light, light};
use louver_kernel::ray::{ENDLESS, Hits, OFF, Rays, SingleRay};
use louver_kernel::shapes::triangle::ShearedRay;
use louver_kernel::shapes::{self, Shape, object};
use louver_kernel::simd::{BATCH, Column3, Float, Lanes, WithLanes, baseline, on_every_lane_type, set_bits};
use louver_kernel::whitted::{Lighting, Shadows, Surfaces, Traced};
use louver_scene::scene::{
    Filter, Instance, Integrator, Material, Mesh, Rectangle, Scene, Settings, Sphere, View,
};

use crate::cpu::Cpu;
use crate::cpu::band::{Band, Scratch, render_band};
use crate::cpu::silhouette::Silhouette;
use crate::cpu::traverse::{self, Candidates, Choice, Extent, Geometry, Stream};
use crate::cpu::whitted::trace_unaccelerated_shadows;
use crate::{Launch, World, lens};

const FIRST_RECTANGLE: u32 = shapes::Rectangle::FIRST_ID;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub distance: f32,
    pub object: u32,
    pub slot: u32,
    weights: [f32; 2],
}

fn batch(rays: &[SingleRay], t_max: f32) -> Box<Rays> {
    let mut batch: Box<Rays> = bytemuck::zeroed_box();
    batch.set_len(rays.len());
    (0..BATCH).for_each(|at| batch.t_max.set(at, if at < rays.len() { t_max } else { OFF }));
    for (at, ray) in rays.iter().enumerate() {
        for axis in 0..3 {
            batch.origin.0[axis].set(at, ray.origin[axis]);
            batch.direction.0[axis].set(at, ray.direction[axis]);
        }
    }
    batch
}

/// Also checks that a stream finds the same.
pub fn nearest<L: Lanes>(lanes: L, world: &World, rays: &[SingleRay], batch_size: usize) -> Vec<Option<Hit>> {
    let (mut hits, mut stream): (Box<Hits>, Box<Stream>) = (bytemuck::zeroed_box(), bytemuck::zeroed_box());
    let (geometry, mut results) = (Geometry::new(world), [Vec::new(), Vec::new()]);
    for (rays, streamed) in rays.chunks(batch_size).flat_map(|rays| [(rays, false), (rays, true)]) {
        let mut batch = batch(rays, ENDLESS);
        match streamed {
            true => stream.trace::<L, false>(lanes, &geometry, &mut batch, &mut hits, None),
            false => Choice::zeroed().trace::<L, false>(lanes, &mut stream, &geometry, &mut batch, &mut hits),
        }
        results[usize::from(streamed)].extend((0..rays.len()).map(|at| {
            let (distance, object) = (batch.t_max.get(at), hits.object.get(at));
            let on_triangle = (hits.primitive.get(at), [hits.u.get(at), hits.v.get(at)]);
            let (slot, weights) = if object >= object::INSTANCE { on_triangle } else { (0, [0.0; 2]) };
            (object != object::MISS).then_some(Hit { distance, object, slot, weights })
        }));
    }
    let [in_packets, streamed] = results;
    in_packets.iter().zip(&streamed).for_each(|(expected, hit)| assert_eq!(hit, expected));
    streamed
}

fn blocked<L: Lanes>(lanes: L, world: &World, rays: &[SingleRay], t_max: f32) -> Vec<bool> {
    let (mut hits, mut stream): (Box<Hits>, Box<Stream>) = (bytemuck::zeroed_box(), bytemuck::zeroed_box());
    let trace = |rays: &[SingleRay]| {
        let (mut batch, mut streamed) = (batch(rays, t_max), batch(rays, t_max));
        // A new choice starts with packets.
        Choice::zeroed().trace::<L, true>(lanes, &mut stream, &Geometry::new(world), &mut batch, &mut hits);
        stream.trace::<L, true>(lanes, &Geometry::new(world), &mut streamed, &mut hits, None);
        assert_eq!(batch.t_max.values(), streamed.t_max.values());
        (0..rays.len()).map(move |at| batch.t_max.get(at) == OFF)
    };
    rays.chunks(BATCH).flat_map(trace).collect()
}

/// Every primitive in the order of its id, with the kernels' own tests but no BVH.
fn brute_force<L: Lanes>(lanes: L, world: &World, single: &SingleRay) -> Option<Hit> {
    let (ray, mut best) = (single.splat(lanes), None::<Hit>);
    let mut offer = |found: bool, distance: Float<L>, object, slot, weights| {
        let distance = distance.lane(0);
        if found && best.is_none_or(|best| distance < best.distance) {
            best = Some(Hit { distance, object, slot, weights });
        }
    };
    let spheres = world
        .spheres
        .iter()
        .map(|shape| shape.intersect(&ray, Float::splat(lanes, ENDLESS)))
        .zip(shapes::Sphere::FIRST_ID..);
    let rectangles = world.rectangles.iter().map(|shape| shape.intersect(&ray, Float::splat(lanes, ENDLESS)));
    for (crossing, id) in spheres.chain(rectangles.zip(FIRST_RECTANGLE..)) {
        if let Some((distance, found)) = crossing {
            offer(found.any(), distance, id, 0, [0.0; 2]);
        }
    }
    let slots = (world.triangles.blocks.len() * LEAF_SIZE) as u32;
    for (instance, id) in world.instances.iter().zip(object::INSTANCE..) {
        let local = ray.into_object(instance);
        let sheared = ShearedRay::new(&local, Vec3::from(local.direction.lane(0)).abs().max_position());
        let later_meshes =
            world.instances.iter().map(|other| other.first_slot).filter(|&first| first > instance.first_slot);
        for slot in instance.first_slot..later_meshes.min().unwrap_or(slots) {
            let block = &world.triangles.blocks[slot as usize / LEAF_SIZE];
            if let Some(crossing) = sheared.intersect_one(block, slot as usize) {
                offer(crossing.found.any(), crossing.t, id, slot, crossing.barycentrics().map(|w| w.lane(0)));
            }
        }
    }
    best
}

/// The nearest distance by the textbook formulas in `f64`, from the scene itself.
fn textbook(scene: &Scene, ray: &SingleRay) -> Option<f64> {
    let (origin, direction) = (Vec3::from(ray.origin).as_dvec3(), Vec3::from(ray.direction).as_dvec3());
    let on_plane = |corner: DVec3, a: DVec3, b: DVec3| {
        glam::DMat3::from_cols(a, b, -direction).inverse() * (origin - corner)
    };
    let mut distances = Vec::new();
    for Sphere { center, radius, .. } in &scene.spheres {
        let (a, b) = (direction.length_squared(), (center - origin).dot(direction));
        let root = (b * b - a * (center.distance_squared(origin) - radius * radius)).sqrt();
        distances.extend([(b - root) / a, (b + root) / a]);
    }
    for &Rectangle { corner, edges: [a, b], .. } in &scene.rectangles {
        let hit = on_plane(corner, a, b);
        distances.extend((hit.x.min(hit.y) >= 0.0 && hit.x.max(hit.y) <= 1.0).then_some(hit.z));
    }
    for instance in &scene.instances {
        let (mesh, placement) = (scene.mesh_of(instance), instance.placement(scene.mesh_of(instance)));
        for triangle in 0..mesh.triangles.len() {
            let [a, b, c] =
                mesh.vertices(triangle).map(|vertex| placement.transform_point3(vertex.as_dvec3()));
            let hit = on_plane(a, b - a, c - a);
            distances.extend((hit.x.min(hit.y) >= 0.0 && hit.x + hit.y <= 1.0).then_some(hit.z));
        }
    }
    distances.into_iter().filter(|&distance| distance > 0.0).min_by(f64::total_cmp)
}

fn point(random: &mut Rng) -> DVec3 {
    DVec3::from([(); 3].map(|()| 2.0 * random.f64() - 1.0))
}

fn rotation(random: &mut Rng) -> DQuat {
    DQuat::from_scaled_axis(point(random) * 3.0)
}

fn ray(origin: DVec3, direction: DVec3) -> SingleRay {
    SingleRay { origin: origin.as_vec3().into(), direction: direction.normalize().as_vec3().into() }
}

fn empty_scene() -> Scene {
    Scene { materials: vec![Material::clay()], ..Scene::default() }
}

/// Shapes of every kind, some stated twice so that there are ties.
fn random_scene(random: &mut Rng, [spheres, rectangles, instances]: [usize; 3]) -> Scene {
    let mut scene = empty_scene();
    for _ in 0..spheres {
        let sphere = Sphere { center: point(random), radius: 0.02 + 0.2 * random.f64(), material: 0 };
        scene.spheres.extend(vec![sphere; random.usize(1..=2)]);
    }
    for _ in 0..rectangles {
        let rectangle = Rectangle {
            corner: point(random),
            edges: [point(random) * 0.5, point(random) * 0.5],
            material: 0,
        };
        scene.rectangles.extend(vec![rectangle; random.usize(1..=2)]);
    }
    for (index, triangles) in [1, 150].into_iter().take(instances).enumerate() {
        let mut positions = Vec::new();
        for _ in 0..triangles {
            let center = point(random);
            positions.extend([(); 3].map(|()| center + point(random) * 0.4).repeat(random.usize(1..=6)));
        }
        let triangles = (0..positions.len() as u32 / 3).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
        scene.meshes.push(Mesh::new(&positions, triangles).unwrap().into());
        scene.instances.push(Instance::of(index as u32));
    }
    for _ in 2..instances {
        let scale = point(random).map(|x| x * 0.3 + 0.2 * x.signum());
        let transform = DAffine3::from_scale_rotation_translation(scale, rotation(random), point(random));
        scene.instances.extend(vec![
            Instance { mesh: random.u32(0..2), transform, material: None };
            random.usize(1..=2)
        ]);
    }
    scene
}

/// Runs of 16 rays, from tight bundles through parallel and axis-aligned ones to unrelated ones.
fn random_rays(random: &mut Rng, bundles: usize) -> Vec<SingleRay> {
    let mut rays = Vec::new();
    for _ in 0..bundles {
        let origin = point(random) * 2.0;
        let along_axis = DVec3::AXES[random.usize(0..3)] * if random.bool() { 1.0 } else { -1.0 };
        let (origin, direction) = match random.u8(0..4) {
            0 => (origin / 2.0 - along_axis * 2.0, along_axis),
            _ => (origin, point(random) - origin),
        };
        let [origin_spread, spread] = [(); 2].map(|()| [0.0, 0.01, 0.1, 2.0][random.usize(0..4)]);
        rays.extend(
            (0..16).map(|_| ray(origin + point(random) * origin_spread, direction + point(random) * spread)),
        );
    }
    rays
}

const SHAPE_COUNTS: [[usize; 3]; 6] = [[3, 3, 0], [0, 0, 2], [80, 0, 0], [2, 40, 1], [30, 2, 8], [20, 20, 6]];

lane_test! {
    fn traversal_agrees_with_brute_force(lanes) {
        let mut random = Rng::with_seed(3);
        for counts in SHAPE_COUNTS {
            let world = World::build(&random_scene(&mut random, counts)).unwrap();
            let rays = random_rays(&mut random, 160);
            let (hits, blocked) = (nearest(lanes, &world, &rays, BATCH), blocked(lanes, &world, &rays, 1.5));
            assert!(hits.iter().flatten().count() > 20, "too few hits to prove anything");
            for ((ray, hit), blocked) in rays.iter().zip(hits).zip(blocked) {
                let expected = brute_force(lanes, &world, ray);
                assert_eq!(hit, expected, "{counts:?} {ray:?}");
                assert_eq!(blocked, expected.is_some_and(|hit| hit.distance < 1.5), "{counts:?} {ray:?}");
            }
        }
    }
}

lane_test! {
    fn degenerate_rays_stay_in_the_bvhs_and_leave_their_neighbours_alone(lanes) {
        const ODD: [f32; 9] = [f32::NAN, f32::INFINITY, f32::MAX, 1e30, 1e19, 1e-30, 1e-45, 0.0, 1.0];
        let mut random = Rng::with_seed(15);
        for counts in SHAPE_COUNTS {
            let world = World::build(&random_scene(&mut random, counts)).unwrap();
            let sound = random_rays(&mut random, 160);
            let (mut rays, mut is_sound) = (sound.clone(), vec![true; sound.len()]);
            for (bundle, is_sound) in rays.chunks_mut(16).zip(is_sound.chunks_mut(16)) {
                // The same fault in several rays keeps them together in a packet.
                let (spoiled, fields) = (random.u16(..) | if random.bool() { !0 } else { 0 }, random.u8(1..64));
                let values = [(); 6].map(|()| ODD[random.usize(..ODD.len())].copysign(random.f32() - 0.5));
                for lane in set_bits(spoiled.into()) {
                    let SingleRay { origin, direction } = &mut bundle[lane];
                    let all = origin.iter_mut().chain(direction).zip(values).enumerate();
                    all.filter(|(i, _)| fields >> i & 1 != 0).for_each(|(_, (field, value))| *field = value);
                    is_sound[lane] = false;
                }
            }
            let (mut hits, mut stream): (Box<Hits>, Box<Stream>) = (bytemuck::zeroed_box(), bytemuck::zeroed_box());
            let (geometry, expected) = (Geometry::new(&world), nearest(lanes, &world, &sound, BATCH));
            for (first, way) in (0..rays.len()).step_by(BATCH).flat_map(|first| (0..4).map(move |way| (first, way))) {
                let (mut batch, mut packets) = (batch(&rays[first..][..BATCH], ENDLESS), Choice::zeroed());
                match way {
                    0 => packets.trace::<L, false>(lanes, &mut stream, &geometry, &mut batch, &mut hits),
                    1 => stream.trace::<L, false>(lanes, &geometry, &mut batch, &mut hits, None),
                    2 => packets.trace::<L, true>(lanes, &mut stream, &geometry, &mut batch, &mut hits),
                    _ => stream.trace::<L, true>(lanes, &geometry, &mut batch, &mut hits, None),
                }
                for at in (0..BATCH).filter(|at| is_sound[first + at]) {
                    let t_max = expected[first + at].map_or(ENDLESS, |hit| if way < 2 { hit.distance } else { OFF });
                    assert_eq!(batch.t_max.get(at), t_max, "{counts:?} {way} {:?}", rays[first + at]);
                }
            }
        }
    }
}

lane_test! {
    fn distances_agree_with_the_textbook_in_f64(lanes) {
        let mut random = Rng::with_seed(4);
        for counts in SHAPE_COUNTS {
            let scene = random_scene(&mut random, counts);
            let rays = random_rays(&mut random, 30);
            for (ray, hit) in rays.iter().zip(nearest(lanes, &World::build(&scene).unwrap(), &rays, BATCH)) {
                let (ours, exact) = (hit.map_or(-1.0, |hit| hit.distance.into()), textbook(&scene, ray).unwrap_or(-1.0));
                assert!((ours - exact).abs() < 1e-4, "{counts:?} {ray:?}: {ours}, not {exact}");
            }
        }
    }
}

lane_test! {
    fn a_ray_gets_the_same_bits_in_any_company(lanes) {
        let mut random = Rng::with_seed(5);
        // Overlapping triangles in one plane, where the distances differ only by rounding.
        let mut coplanar = empty_scene();
        let positions: Vec<_> = (0..900).map(|_| point(&mut random).with_y(0.1)).collect();
        coplanar.meshes.push(Mesh::new(&positions, (0..300).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect()).unwrap().into());
        coplanar.instances.extend([0.0, 0.3, 0.7].map(|angle| Instance { transform: DAffine3::from_rotation_y(angle), ..Instance::of(0) }));
        for scene in SHAPE_COUNTS.map(|counts| random_scene(&mut random, counts)).into_iter().chain([coplanar]) {
            let (world, rays) = (World::build(&scene).unwrap(), random_rays(&mut random, 300));
            let together = nearest(lanes, &world, &rays, BATCH);
            assert!(together == nearest(lanes, &world, &rays, 1));
            assert!(together == nearest(lanes, &world, &rays, 37));
        }
    }
}

/// A closed tube from −1 to 1, tilted against every axis, in a large ball.
fn tube_of_slivers(sides: u32, material: Material) -> Scene {
    let turn = DQuat::from_rotation_arc(DVec3::Z, DVec3::ONE.normalize());
    let rim = |at: u32| {
        let (sine, cosine) = (f64::from(at / 2) * std::f64::consts::TAU / f64::from(sides)).sin_cos();
        turn * DVec3::new(0.2 * cosine, 0.2 * sine, [-1.0, 1.0][at as usize % 2])
    };
    let positions: Vec<_> = (0..2 * sides).map(rim).chain([turn * DVec3::NEG_Z, turn * DVec3::Z]).collect();
    let faces = |side: u32| {
        let ([a, b, c, d], middle) =
            ([0, 1, 2, 3].map(|corner| (2 * side + corner) % (2 * sides)), 2 * sides);
        [[a, c, b], [b, c, d], [middle, c, a], [middle + 1, b, d]]
    };
    let meshes =
        vec![Mesh::new(&positions, (0..sides).flat_map(faces).collect()).unwrap(), ball(6, |at| at * 30.0)];
    // They share a BVH, of which the tube is a small part.
    let instances = [0, 1].map(|mesh| Instance { material: Some(0), ..Instance::of(mesh) }).into();
    let meshes = meshes.into_iter().map(Into::into).collect();
    Scene { materials: vec![material], meshes, instances, ..Scene::default() }
}

lane_test! {
    fn slivers_in_pieces_give_the_hits_of_whole_ones_and_leave_no_gap(lanes) {
        let (mut random, mut lamp) = (Rng::with_seed(6), Material::clay());
        lamp.pbr.emission = Vec3::ONE;
        // Emitters are never cut.
        let scenes = [Material::clay(), lamp].map(|material| tube_of_slivers(600, material));
        let [cut, whole] = scenes.each_ref().map(|scene| World::build(scene).unwrap());
        assert!(cut.triangles.blocks.len() > 4 * whole.triangles.blocks.len());

        let mut rays = random_rays(&mut random, 60);
        let from_within = rays.len();
        for _ in 0..1000 {
            let [a, b, _] = scenes[0].meshes[0].vertices(random.usize(..2400)).map(|vertex| vertex.as_dvec3());
            let origin = point(&mut random) * 0.1;
            rays.push(ray(origin, a.lerp(b, random.f64()) - origin));
        }
        let [found, expected] = [&cut, &whole].map(|world| nearest(lanes, world, &rays, BATCH));
        assert!(found[from_within..].iter().all(|hit| hit.is_some_and(|hit| hit.distance < 2.0)));
        for (found, expected) in found.iter().zip(expected) {
            assert_eq!(found.map(|hit| hit.distance), expected.map(|hit| hit.distance));
        }
        assert_eq!(blocked(lanes, &cut, &rays, 1.0), blocked(lanes, &whole, &rays, 1.0));
    }
}

/// A closed, convex mesh: an octahedron whose faces are cut into a grid and pushed out to the unit sphere.
fn ball(divisions: u32, place: impl Fn(DVec3) -> DVec3) -> Mesh {
    let (mut positions, mut triangles) = (Vec::new(), Vec::new());
    for signs in (louver_scene::math::Bounds { min: DVec3::NEG_ONE, max: DVec3::ONE }).corners() {
        for (i, j) in (0..divisions).flat_map(|i| (0..divisions - i).map(move |j| (i, j))) {
            let upright = [(i, j), (i + 1, j), (i, j + 1)];
            let inverted = (i + j + 1 < divisions).then_some([(i + 1, j), (i + 1, j + 1), (i, j + 1)]);
            for corners in [upright].into_iter().chain(inverted) {
                triangles.push([0, 1, 2].map(|corner| positions.len() as u32 + corner));
                let on_octahedron =
                    |(i, j): (u32, u32)| DVec3::new(i.into(), j.into(), (divisions - i - j).into());
                positions.extend(corners.map(|corner| place(on_octahedron(corner).normalize() * signs)));
            }
        }
    }
    Mesh::new(&positions, triangles).unwrap()
}

/// A speck at the mirror image of `center`, so that the world is not moved to the origin.
fn pin_origin(scene: &mut Scene, center: DVec3) {
    scene.spheres.push(Sphere { center: -center - center.signum(), radius: 1e-9, material: 0 });
}

/// Sizes, with a distance from the origin.
const PLACEMENTS: [(f64, f64); 5] = [(1.0, 0.0), (1e-4, 0.0), (1e4, 0.0), (1.0, 1e3), (1e-3, 0.5)];

lane_test! {
    fn rays_through_vertices_and_edges_never_leave_a_closed_mesh(lanes) {
        let mut random = Rng::with_seed(6);
        for (size, distance) in PLACEMENTS {
            for copies in [1, 3] {
                let (mut scene, center) = (empty_scene(), point(&mut random) * distance);
                let turn = if copies == 1 { DQuat::IDENTITY } else { rotation(&mut random) };
                let transform = DAffine3::from_scale_rotation_translation(DVec3::splat(size), turn, center);
                scene.meshes.push(ball(6, |vertex| vertex).into());
                scene.instances = vec![Instance { transform, ..Instance::of(0) }; copies];
                pin_origin(&mut scene, center);

                let mut rays = Vec::new();
                for triangle in 0..scene.meshes[0].triangles.len() {
                    let [a, b, c] = scene.meshes[0].vertices(triangle).map(|vertex| transform.transform_point3(vertex.as_dvec3()));
                    for origin in [center, center + point(&mut random) * size * 0.5] {
                        let targets = [a, b, c, a.midpoint(b), a.lerp(c, random.f64()), b.lerp(c, random.f64())];
                        rays.extend(targets.map(|target| ray(origin, target - origin)));
                    }
                }
                let world = World::build(&scene).unwrap();
                assert_eq!(world.origin, DVec3::ZERO);
                assert!(nearest(lanes, &world, &rays, BATCH).iter().all(Option::is_some), "size {size} at {distance}");
                assert!(blocked(lanes, &world, &rays, ENDLESS).iter().all(|&blocked| blocked), "size {size} at {distance}");
            }
        }
    }
}

/// Checks that rays which leave the surfaces hit by `rays`, on the given `sides`, hit nothing.
fn check_escapes<L: Lanes>(lanes: L, random: &mut Rng, scene: &Scene, rays: &[SingleRay], sides: &[f32]) {
    let world = World::build(scene).unwrap();
    let geometry = Geometry::new(&world);
    let (mut hits, mut surfaces): (Box<Hits>, Box<Surfaces>) =
        (bytemuck::zeroed_box(), bytemuck::zeroed_box());
    let (mut spawned, mut stream) = (Vec::new(), bytemuck::zeroed_box::<Stream>());
    for rays in rays.chunks(BATCH) {
        let mut batch = batch(rays, ENDLESS);
        Choice::zeroed().trace::<L, false>(lanes, &mut stream, &geometry, &mut batch, &mut hits);
        surfaces.find(
            lanes,
            &Traced {
                data: &geometry.data,
                lens: &bytemuck::Zeroable::zeroed(),
                rays: &batch,
                hits: &hits,
                background: [0.0; 3],
            },
            &mut bytemuck::zeroed_box(),
        );
        let mut sides = sides.iter().cycle();
        for patch in surfaces.patches() {
            let lanes_hit = |at| set_bits(patch.hit(lanes).bits()).map(move |lane| (at, lane));
            for ((at, lane), side) in patch.span.packets::<L>().flat_map(lanes_hit).zip(&mut sides) {
                let normal = (Vec3::from(surfaces.normal.get(at + lane)) * side).as_dvec3();
                // From steep to grazing.
                let direction = point(random).reject_from(normal).normalize()
                    + normal * 10f64.powf(1.0 - 4.0 * random.f64());
                let escape = Vec3::from(surfaces.escape(lanes, patch, at).lane(lane));
                spawned.push(ray(
                    (Vec3::from(surfaces.position.get(at + lane)) + escape * side).as_dvec3(),
                    direction,
                ));
            }
        }
    }
    assert!(spawned.len() > rays.len() / 4, "too few hits to prove anything");
    let stuck = nearest(lanes, &world, &spawned, BATCH).into_iter().flatten().collect::<Vec<_>>();
    assert!(
        stuck.is_empty(),
        "{} of {} rays hit their own surface: {:?}",
        stuck.len(),
        spawned.len(),
        stuck[0]
    );
}

lane_test! {
    fn spawned_rays_never_hit_their_own_surface(lanes) {
        let mut random = Rng::with_seed(7);
        for (size, distance) in PLACEMENTS.into_iter().cycle().take(20) {
            let (center, turn) = (point(&mut random) * distance, rotation(&mut random));
            let placed = |scale: DVec3| DAffine3::from_scale_rotation_translation(scale * size, turn, center);
            let rays_at = |random: &mut Rng, target: &dyn Fn(&mut Rng) -> DVec3| -> Vec<SingleRay> {
                let mut aim = || {
                    let origin = center + point(random).normalize() * size * [3.0, 100.0][random.usize(0..2)];
                    ray(origin, target(random) - origin)
                };
                (0..1000).map(|_| aim()).collect()
            };
            let mut base = empty_scene();
            pin_origin(&mut base, center);
            let with_mesh = |mesh: Mesh, transform| Scene { meshes: vec![mesh.into()], instances: vec![Instance { transform, ..Instance::of(0) }], ..base.clone() };

            let rays = rays_at(&mut random, &|random| center + point(random) * size * 0.5);
            let mut scene = base.clone();
            scene.spheres.push(Sphere { center, radius: size, material: 0 });
            check_escapes(lanes, &mut random, &scene, &rays, &[1.0]);
            let mut scene = base.clone();
            let edges = [DVec3::X, DVec3::Y].map(|edge| turn * edge * size * 2.0);
            scene.rectangles.push(Rectangle { corner: center - (edges[0] + edges[1]) / 2.0, edges, material: 0 });
            check_escapes(lanes, &mut random, &scene, &rays, &[1.0, -1.0]);
            // An octahedron stays convex whatever the rounding. This one is stretched and mirrored.
            let scene = with_mesh(ball(1, |vertex| vertex), placed(DVec3::new(-2.0, 0.7, 1.0)));
            check_escapes(lanes, &mut random, &scene, &rays, &[1.0]);

            // A plain triangle, a needle, and a sliver with three long edges.
            for apex in [DVec3::new(0.0, 1.0, 0.0), DVec3::new(1.0, 0.004, 0.0), DVec3::new(0.1, 0.004, 0.0)] {
                let tilt = rotation(&mut random);
                let corners = [DVec3::NEG_X, DVec3::X, apex].map(|corner| tilt * corner);
                let [a, b, c] = corners.map(|corner| placed(DVec3::ONE).transform_point3(corner));
                let rays = rays_at(&mut random, &|random| c.lerp(a.lerp(b, random.f64()), random.f64().sqrt()));
                let scene = with_mesh(Mesh::new(&corners, vec![[0, 1, 2]]).unwrap(), placed(DVec3::ONE));
                check_escapes(lanes, &mut random, &scene, &rays, &[1.0, -1.0]);
            }
        }
    }
}

lane_test! {
    fn tight_batches_agree_with_brute_force(lanes) {
        let (mut random, mut on_rectangles) = (Rng::with_seed(9), 0);
        for _ in 0..300 {
            let scene = random_scene(&mut random, [2, 4, 0]);
            let (world, rays) = (World::build(&scene).unwrap(), bundle_at_a_rectangle(&mut random, &scene));
            for (ray, hit) in rays.iter().zip(nearest(lanes, &world, &rays, BATCH)) {
                assert_eq!(hit, brute_force(lanes, &world, ray), "{ray:?}");
                on_rectangles += usize::from(hit.is_some_and(|hit| hit.object >= FIRST_RECTANGLE));
            }
        }
        assert!(on_rectangles > 5000);
    }
}

/// Towards some point on or beside the first.
fn bundle_at_a_rectangle(random: &mut Rng, scene: &Scene) -> Vec<SingleRay> {
    let Rectangle { corner, edges: [a, b], .. } = scene.rectangles[0];
    let target = corner + a * (1.2 * random.f64() - 0.1) + b * (1.2 * random.f64() - 0.1);
    let (origin, spread) = (point(random) * 2.0, [0.003, 0.03, 0.3][random.usize(0..3)]);
    (0..64).map(|_| ray(origin, target + point(random) * spread - origin)).collect()
}

lane_test! {
    fn culling_blockers_changes_no_shadow(lanes) {
        let (mut random, mut cleared, mut shaded) = (Rng::with_seed(10), 0, 0);
        let (mut hits, mut surfaces): (Box<Hits>, Box<Surfaces>) = (bytemuck::zeroed_box(), bytemuck::zeroed_box());
        let mut shadows: Box<Shadows> = bytemuck::zeroed_box();
        for round in 0..2000 {
            let mut scene = random_scene(&mut random, [5, 5, 0]);
            scene.materials[0].phong.ambient = 0.1;
            let world = World::build(&scene).unwrap();
            let (geometry, mut rays) = (Geometry::new(&world), batch(&bundle_at_a_rectangle(&mut random, &scene), ENDLESS));
            traverse::trace_unaccelerated::<L, false>(lanes, &geometry, &mut rays, &mut hits);
            surfaces.find(lanes, &Traced { data: &geometry.data, lens: &bytemuck::Zeroable::zeroed(), rays: &rays, hits: &hits, background: [0.0; 3] }, &mut bytemuck::zeroed_box());
            if surfaces.patches().len() == 0 {
                continue;
            }
            let Rectangle { corner, edges: [a, b], .. } = scene.rectangles[0];
            let (vector, flags) = match round % 4 {
                0 => (point(&mut random).normalize(), 0),
                1 => (point(&mut random), light::POINT),
                2 => (point(&mut random) * 1e3, light::POINT),
                // In the plane of the surfaces, and perhaps among them.
                _ => (corner + a * random.f64() + b * random.f64(), light::POINT),
            };
            let light = Light { vector: vector.as_vec3().into(), flags: flags | light::SHADOWS, color: [1.0; 3], ..Light::zeroed() };
            let lighting = Lighting { materials: geometry.data.phong_materials, rays: &rays, surfaces: &surfaces, light };
            let all = Candidates::all(&geometry);
            let culled = all.between::<L>(&geometry, &Extent::of(lanes, &surfaces), &light);
            let [with_all, with_culled, with_none] = [all, culled, Candidates::default()].map(|blockers| {
                let mut radiance = Column3::zeroed();
                shadows.select(lanes, &lighting);
                trace_unaccelerated_shadows(lanes, &mut shadows, &lighting, &geometry, blockers, &mut hits);
                shadows.add_light(lanes, &lighting, &mut radiance);
                radiance.0[0].values().to_vec()
            });
            assert_eq!(with_culled, with_all, "round {round}");
            cleared += usize::from(!culled.leaving(FIRST_RECTANGLE).leaving(FIRST_RECTANGLE + 1).any());
            shaded += usize::from(with_all != with_none);
        }
        assert!(cleared > 200 && shaded > 200, "{cleared} {shaded}");
    }
}

/// On one type of lanes, since each brings a copy of every kernel, and the margins do not depend on them.
#[test]
fn skipping_the_empty_margins_changes_no_pixel() {
    let (mut random, cpu, mut skipped) = (Rng::with_seed(8), Cpu::new(Some(1), None, None).unwrap(), 0);
    for counts in [[1, 0, 0], [0, 1, 0], [0, 0, 1], [2, 2, 2], [30, 0, 0]].into_iter().cycle().take(100) {
        let mut scene = random_scene(&mut random, counts);
        scene.materials[0].phong.emission = Vec3::ONE;
        let mut world = World::build(&scene).unwrap();
        let (distance, orthographic) = ([0.5, 4.0, 1e4][random.usize(0..3)], random.bool());
        let [position, look_at, up] =
            [distance, 0.5, 1.0].map(|scale| Some(point(&mut random).normalize() * scale));
        let fov = Some(2.0 * (2.0f64 / distance).atan().to_degrees());
        let camera = View { position, look_at, up, orthographic, fov, height: Some(3.0), ..View::default() }
            .placed()
            .unwrap();
        let mut settings = Settings::of(Integrator::Whitted);
        (settings.size, settings.spp, settings.background) = ([64, 48], 3, Some([0.1; 3]));
        settings.filter = [Filter::Box, Filter::Gaussian][random.usize(0..2)];
        let render = |world: &World| {
            let (launch, mut pixels) =
                (Launch::new(&cpu, world, &camera, &settings, 3), vec![0.0; 3 * 64 * 48]);
            let band = Band {
                first_row: 0,
                first_sample: 0,
                sums: &mut pixels,
                costs: &mut [],
                cancel: &false.into(),
            };
            render_band(baseline(), &mut Scratch::new(&launch), band);
            pixels
        };
        let silhouette = Silhouette::new(&lens::new(&camera, settings.size, world.origin), &world.hulls, 0.0);
        skipped += 64 - silhouette.columns(0..64, 20..24).len();
        let with_skipping = render(&world);
        world.hulls = vec![[DVec3::NAN; 8]];
        assert!(with_skipping == render(&world), "{counts:?} {camera:?}");
    }
    assert!(skipped > 1000);
}
