//! Scenes from arrays.

use glam::{DMat3, DVec3, Vec3};
use louver::*;

use crate::support::{Folder, assert_near, ball_obj};

const SQUARE: [[f32; 3]; 4] = [[-1., -1., 0.], [1., -1., 0.], [1., 1., 0.], [-1., 1., 0.]];

fn square() -> Mesh {
    Mesh::new(SQUARE.into(), vec![[0, 1, 2], [0, 2, 3]])
}

/// Of the square, from straight ahead.
fn render(builder: SceneBuilder, side: u32) -> Vec<[f32; 3]> {
    let (mut scene, mut overrides) = (builder.build(), Overrides::default());
    (overrides.size, overrides.spp) = (Some([side; 2]), Some(64));
    (overrides.camera.eye, overrides.camera.look_at, overrides.camera.ortho) =
        (Some([0., 0., 5.]), Some([0.; 3]), Some(2.0));
    scene.apply(&overrides).unwrap();
    let renderer = Renderer::new(&Options::default()).unwrap();
    let (film, _) = RenderJob::new(&renderer, scene).unwrap().render(&renderer).unwrap();
    film.aov(Aov::Color).unwrap().as_chunks().0.to_vec()
}

#[test]
fn a_built_scene_gives_the_bits_of_the_same_one_in_toml() {
    let toml = "world.environment = [0.2, 0.3, 0.4]
        lights = [{ type = 'point', position = [1, 2, 3], intensity = 9 }]
        materials.coat = { type = 'pbr', base_color = [0.5, 0.25, 0.125], roughness = 0.5, clearcoat = 1, metallic = 0 }
        materials.glass = { type = 'pbr', roughness = 0, transmission = 1, solid = true, metallic = 0, base_color = 1 }
        shapes = [
            { type = 'sphere', center = [0.25, 0, 1], radius = 0.5, material = 'glass' },
            { type = 'rectangle', corner = [-2, -2, 0], edges = [[4, 0, 0], [0, 4, 0]], material = 'coat' },
        ]";
    let flags = "--size 16 --spp 64 --eye 0,0,5 --look-at 0,0,0 --ortho 2 --integrator path";
    let (mut builder, mut coat) = (SceneBuilder::new(), Material::plastic([0.5, 0.25, 0.125], 0.5));
    coat.clearcoat = 1.0;
    let [coat, glass] = [coat, Material::glass(1.5)].map(|material| builder.add_material(&material).unwrap());
    builder.add_sphere("", [0.25, 0.0, 1.0], 0.5, glass).unwrap();
    builder.add_rectangle("", [-2.0, -2.0, 0.0], [[4.0, 0.0, 0.0], [0.0, 4.0, 0.0]], coat).unwrap();
    builder.add_light(Light::Point { position: [1.0, 2.0, 3.0], intensity: [9.0; 3] }).unwrap();
    builder.set_environment(&Environment::Uniform([0.2, 0.3, 0.4])).unwrap();
    assert!(render(builder, 16) == Folder::new().render_text("s.toml", toml, flags).pixels);
}

#[test]
fn textures_colours_and_materials_land_where_they_are_put() {
    let unlit = |base_color, texture: Option<Texture>| {
        let mut material = Material::matte(base_color);
        (material.unlit, material.textures) =
            (true, texture.into_iter().map(|map| (Slot::BaseColor, map)).collect());
        material
    };
    let corners = |materials: &[Material], change: fn(&mut Mesh)| {
        let (mut builder, mut mesh) = (SceneBuilder::new(), square());
        builder.add_material(&Material::default()).unwrap();
        mesh.materials = materials.iter().map(|material| builder.add_material(material).unwrap()).collect();
        change(&mut mesh);
        let mesh = builder.add_mesh(mesh).unwrap();
        builder.add_instance(Instance::of(mesh)).unwrap();
        let pixels = render(builder, 8);
        [pixels[8 + 1], pixels[6 * 8 + 6]]
    };
    // Red at the top left, and a grey of 188 at the bottom right.
    let level = |index: usize| match (index % 8 < 4, index / 8 < 4) {
        (true, true) => [255, 0, 0],
        (false, false) => [188; 3],
        _ => [0; 3],
    };
    let levels: Vec<u8> = (0..64).flat_map(level).collect();
    let floats: Vec<_> = levels.iter().map(|&level| f32::from(level) / 255.0).collect();
    for (texture, grey) in
        [(Texture::from_levels([8, 8], &levels), 0.5029), (Texture::from_floats([8, 8], &floats), 0.7373)]
    {
        let [top_left, bottom_right] = corners(&[unlit([1.0; 3], Some(texture.unwrap()))], |mesh| {
            mesh.uvs = vec![[0., 0.], [1., 0.], [1., 1.], [0., 1.]]
        });
        assert_near(top_left, [1.0, 0.0, 0.0], 1e-3);
        assert_near(bottom_right, [grey; 3], 1e-3);
    }
    let [top_left, bottom_right] =
        corners(&[unlit([1.0, 0.5, 0.0], None), unlit([0.0, 0.5, 1.0], None)], |mesh| {
            mesh.colors = vec![[1.0, 0.5, 1.0]; 4];
            mesh.materials.reverse();
        });
    assert_near(top_left, [1.0, 0.25, 0.0], 1e-3);
    assert_near(bottom_right, [0.0, 0.25, 1.0], 1e-3);
}

#[test]
fn lights_have_their_stated_units() {
    use std::f32::consts::PI;
    let (position, intensity) = ([0.0, 0.0, 100.0], [1e4 * PI; 3]);
    let spot = |direction| Light::Spot { position, direction, intensity, angles: [20.0, 30.0] };
    for (light, expected) in [
        (Light::Point { position, intensity }, 0.5),
        (spot([0.0, 0.0, -2.0]), 0.5),
        (spot([1.0, 0.0, -1.0]), 0.0),
        (Light::Sun { direction: [0.0, -0.75f64.sqrt(), -0.5], irradiance: [PI; 3], radius: 1.0 }, 0.25),
    ] {
        let mut builder = SceneBuilder::new();
        let grey = builder.add_material(&Material::matte([0.5; 3])).unwrap();
        let mesh = builder.add_mesh(square().made_of(grey)).unwrap();
        builder.add_instance(Instance::of(mesh)).unwrap();
        builder.add_light(light).unwrap();
        builder.set_environment(&Environment::Uniform([0.0; 3])).unwrap();
        assert_near(render(builder, 1)[0], [expected; 3], 2e-3);
    }
}

#[test]
fn hits_name_their_shape_and_lie_on_their_triangle() {
    let obj = ball_obj(6, |vertex| vertex);
    let numbers = |tag: &'static str| {
        let values = |line: &str| {
            line.split(' ').map(|word| word.split('/').next().unwrap().parse().unwrap()).collect::<Vec<f32>>()
        };
        obj.lines().filter_map(move |line| line.strip_prefix(tag)).map(values)
    };
    let mesh = Mesh::new(
        numbers("v ").map(|vertex| [vertex[0], vertex[1], vertex[2]]).collect(),
        numbers("f ")
            .flat_map(|quad| [[0, 1, 2], [0, 2, 3]].map(|half| half.map(|i| quad[i] as u32 - 1)))
            .collect(),
    );
    let mut random = fastrand::Rng::with_seed(3);
    let mut point = || DVec3::from([(); 3].map(|()| 2.0 * random.f64() - 1.0));
    // Meshes that are placed once share a BVH, and the others have their own. Some are mirrored.
    for meshes in [1, 6] {
        let (mut builder, mut placed) = (SceneBuilder::new(), Vec::new());
        let ids: Vec<_> = (0..meshes).map(|_| builder.add_mesh(mesh.clone()).unwrap()).collect();
        for index in 0..6 {
            let turn = DMat3::from_axis_angle(point().normalize(), 1.0)
                * DMat3::from_diagonal(DVec3::new([1.0, -1.0][index % 2], 0.7, 1.2));
            let (mut instance, offset) = (
                Instance::of(ids[index % meshes]).named(format!("ball {index}")),
                DVec3::X * 4.0 * index as f64,
            );
            instance.transform = [0, 1, 2].map(|row| turn.row(row).extend(offset[row]).into());
            builder.add_instance(instance).unwrap();
            placed.push((turn, offset));
        }
        let material = builder.add_material(&Material::default()).unwrap();
        builder.add_sphere("moon", [0.0, 9.0, 0.0], 1.0, material).unwrap();
        let (scene, renderer) = (builder.build(), Renderer::new(&Options::default()).unwrap());
        let mut rays: Vec<_> = (0..600)
            .map(|index| {
                let direction = point().with_x(0.0).normalize();
                let origin = placed[index % 6].1 + point() * 0.2 - direction * 3.0;
                Ray { origin: origin.as_vec3().into(), direction: direction.as_vec3().into(), reach: 3.5 }
            })
            .collect();
        rays.push(Ray { origin: [0.0, 9.0, 4.0], direction: [0.0, 0.0, -1.0], reach: 9.0 });
        let mut hits = vec![None; rays.len()];
        renderer.intersect_surfaces(&renderer.build(&scene).unwrap(), &rays, &mut hits).unwrap();

        let moon = hits.pop().unwrap().unwrap();
        assert_eq!(
            (scene.name_of(moon.id), moon.triangle, moon.normal),
            (Some("moon"), None, [0.0, 0.0, 1.0])
        );
        for (index, (ray, hit)) in rays.iter().zip(hits).enumerate() {
            let (hit, (turn, offset)) = (hit.unwrap(), placed[index % 6]);
            assert_eq!(scene.id_of(&format!("ball {}", index % 6)), Some(hit.id));
            let corner = |vertex: u32| {
                (turn * Vec3::from(mesh.positions[vertex as usize]).as_dvec3() + offset).as_vec3()
            };
            let ([a, b, c], [u, v]) =
                (mesh.triangles[hit.triangle.unwrap() as usize].map(corner), hit.barycentrics);
            let reached = Vec3::from(ray.origin) + Vec3::from(ray.direction) * hit.distance;
            assert!(reached.distance(a + (b - a) * u + (c - a) * v) < 1e-4, "{meshes} {index} {hit:?}");
            // A mirror keeps the outside of a ball its front.
            let outwards = (b - a).cross(c - a).normalize() * turn.determinant().signum() as f32;
            assert!(outwards.distance(hit.normal.into()) < 1e-3, "{meshes} {index} {hit:?}");
        }
    }
}

#[test]
fn bad_values_are_refused_by_name_and_change_nothing() {
    let (mut builder, mut other) = (SceneBuilder::new(), SceneBuilder::new());
    let (material, mesh) =
        (builder.add_material(&Material::default()).unwrap(), builder.add_mesh(square()).unwrap());
    let foreign = [(); 2].map(|()| other.add_material(&Material::default()).unwrap())[1];
    let mut bad_mesh = |change: &dyn Fn(&mut Mesh)| {
        let mut mesh = square();
        change(&mut mesh);
        builder.add_mesh(mesh).map(drop)
    };
    let mut outcomes = vec![
        (bad_mesh(&|mesh| mesh.triangles[1][2] = 4), "mesh 1: triangle 1 has vertex 4, but there are 4"),
        (bad_mesh(&|mesh| mesh.positions[2][0] = f32::NAN), "vertex 2"),
        (bad_mesh(&|mesh| mesh.normals = vec![[0.0; 3]; 3]), "3 normals for 4 positions"),
        (bad_mesh(&|mesh| mesh.colors = vec![[255.0; 3]; 4]), "colors must be from 0 to 1"),
        (bad_mesh(&|mesh| mesh.uvs = vec![[f32::INFINITY; 2]; 4]), "uvs must be finite"),
        (bad_mesh(&|mesh| mesh.materials = vec![material; 3]), "3 materials for 2 triangles"),
        (bad_mesh(&|mesh| mesh.materials = vec![foreign]), "of another builder"),
    ];
    outcomes.extend([
        (builder.add_material(&Material::metal([1.0; 3], f32::NAN)).map(drop), "material 1: `roughness`"),
        (builder.add_instance(Instance::of(mesh).named("far").moved_by([1e30; 3])), "instance `far`"),
        (builder.add_sphere("", [0.0; 3], -1.0, material), "sphere 0: its radius"),
        (builder.add_rectangle("", [0.0; 3], [[1.0, 0.0, 0.0]; 2], material), "no area"),
        (
            builder.add_light(Light::Sun { direction: [0.0; 3], irradiance: [1.0; 3], radius: 0.0 }),
            "direction",
        ),
        (Texture::from_levels([2, 2], &[0; 8]).map(drop), "1, 3 or 4 values"),
        (Texture::from_floats([0, 2], &[]).map(drop), "outside the limit"),
        (Texture::decode(b"no picture").map(drop), "not a picture"),
    ]);
    for (outcome, saying) in outcomes {
        let error = outcome.unwrap_err();
        assert!(error.kind() == ErrorKind::Input && error.to_string().contains(saying), "{error}");
    }
    let census = builder.build().census();
    assert_eq!(
        [census.meshes, census.instances, census.spheres, census.rectangles, census.lights],
        [1, 0, 0, 0, 0]
    );
}
