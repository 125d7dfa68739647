//! What a world takes over from the one before.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use louver_scene::scene::{Group, Instance, Material, Mesh, Scene};

use crate::{Cache, World};

#[test]
fn a_change_redoes_only_what_depends_on_it() {
    let flag = |x| Arc::new(Mesh::new(&[DVec3::X * x, DVec3::Y, DVec3::Z], vec![[0, 1, 2]]).unwrap());
    let (meshes, instances) = ([1.0, 2.0, 3.0].map(flag).into(), [0, 1, 2].map(Instance::of).into());
    let group = Group {
        transform: DAffine3::IDENTITY,
        parts: vec![(1, DAffine3::IDENTITY), (2, DAffine3::IDENTITY)],
    };
    let (mut scene, mut cache) =
        (Scene { meshes, instances, groups: vec![group], ..Scene::default() }, Cache::default());
    let first = World::rebuild(&scene, &mut cache).unwrap();
    let bvhs = cache.bvhs.clone();
    let kept_bvhs = |cache: &Cache| {
        bvhs.values().filter(|bvh| cache.bvhs.values().any(|own| Arc::ptr_eq(own, bvh))).count()
    };

    let moved = DAffine3::from_rotation_x(1.0);
    scene.groups[0].transform = moved;
    scene.instances.iter_mut().for_each(|instance| instance.transform = moved);
    scene.paints.insert(1, Material::part().into());
    assert!(Arc::ptr_eq(&World::rebuild(&scene, &mut cache).unwrap().triangles, &first.triangles));

    scene.materials.push(Material::clay());
    assert!(!Arc::ptr_eq(&World::rebuild(&scene, &mut cache).unwrap().triangles, &first.triangles));
    assert_eq!(kept_bvhs(&cache), 2);

    Arc::make_mut(&mut scene.meshes[0]).positions[0].x = 0.5;
    World::rebuild(&scene, &mut cache).unwrap();
    assert_eq!((kept_bvhs(&cache), cache.bvhs.len()), (1, 2));
}
