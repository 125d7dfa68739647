//! The Neutral File Format of Eric Haines's Standard Procedural Databases.

use std::f64::consts::TAU;
use std::path::Path;

use glam::{DVec3, Vec3};
use louver_scene::error::{Error, Result, Warnings};
use louver_scene::picture::color::Transfer;
use louver_scene::scene::{
    Environment, Instance, Integrator, Light, Material, Phong, Sampler, Scene, Settings, Source, Sphere,
    View, limits,
};

use super::polygons::Polygons;
use super::text::{Text, Words};

const CONE_SIDES: u32 = 48;
/// Of each light that reaches a point. NFF leaves ambient light to the renderer.
const AMBIENT: f32 = 0.05;

pub fn read(text: &Text, warnings: &mut Warnings) -> Result<Scene> {
    let mut reader = Reader::default();
    // As the databases are meant to be rendered: one ray a pixel, and colours that are display values.
    reader.scene.settings = Settings::of(Integrator::Whitted);
    (reader.scene.settings.spp, reader.scene.settings.sampler) = (1, Sampler::Grid);
    reader.scene.made_for = Integrator::Whitted;
    reader.scene.display.transfer = Transfer::Linear;
    let mut words = text.words_outside_comments();
    while let Some(entity) = words.next() {
        match entity {
            "v" => reader.viewpoint(entity, &mut words)?,
            "b" => reader.scene.environment = Environment::Uniform(color(&mut words)?.into()),
            "l" => reader
                .lights
                .push((words.point()?, words.next_is_number().then(|| color(&mut words)).transpose()?)),
            "f" => reader.scene.materials.push(fill(&mut words)?),
            "s" => reader.sphere(entity, &mut words)?,
            "c" => reader.cone(entity, &mut words)?,
            "p" | "pp" => reader.polygon(&mut words, entity == "pp")?,
            _ => return Err(words.expected("an NFF entity (v, b, l, f, s, c, p or pp)", Some(entity))),
        }
    }
    reader.finish(text.path, warnings)
}

#[derive(Default)]
struct Reader {
    scene: Scene,
    polygons: Polygons,
    lights: Vec<(DVec3, Option<Vec3>)>,
}

impl Reader {
    fn viewpoint(&mut self, entity: &str, words: &mut Words) -> Result<()> {
        let mut point_after = |keyword| words.keyword(keyword).and_then(|()| words.point()).map(Some);
        let (position, look_at, up) = (point_after("from")?, point_after("at")?, point_after("up")?);
        words.keyword("angle")?;
        let angle = words.number_in(1e-6..=179.0)?;
        if words.peek() == Some("hither") {
            words.next();
            words.number()?;
        }
        words.keyword("resolution")?;
        let mut side = || words.parse("a number of pixels", |word| word.parse::<u32>().ok());
        let size = [side()?, side()?];

        // The angle spans the centres of the outer rows, not their edges.
        let rows = f64::from(size[1]);
        let fov = 2.0 * ((angle.to_radians() / 2.0).tan() * rows / (rows - 1.0).max(1.0)).atan().to_degrees();
        self.scene.view = View { position, look_at, up, fov: Some(fov), ..View::default() };
        self.scene.settings.size = size;
        Settings::check_size(size)
            .and_then(|()| Scene { view: self.scene.view, ..Scene::default() }.camera(size).check())
            .map_err(|cause| words.text.error(entity, cause))
    }

    fn material(&mut self) -> u32 {
        if self.scene.materials.is_empty() {
            self.scene.materials.push(Material::clay());
        }
        self.scene.materials.len() as u32 - 1
    }

    fn sphere(&mut self, entity: &str, words: &mut Words) -> Result<()> {
        limits::check_objects(self.scene.spheres.len() + 1)
            .map_err(|cause| words.text.error(entity, cause))?;
        // A negative radius shows only the inside; here every surface has two sides.
        let sphere =
            Sphere { center: words.point()?, radius: words.coordinate()?.abs(), material: self.material() };
        self.scene.spheres.extend((sphere.radius > 0.0).then_some(sphere));
        Ok(())
    }

    fn polygon(&mut self, words: &mut Words, has_normals: bool) -> Result<()> {
        let corners = 3..=limits::POLYGON_CORNERS;
        let what =
            format_args!("a number of vertices within the limit of {} to {}", corners.start(), corners.end());
        let count = words.parse(what, |word| word.parse().ok().filter(|count| corners.contains(count)))?;
        let vertex = |_| Ok((words.point()?, has_normals.then(|| words.any_vector()).transpose()?));
        let vertices = (0..count).map(vertex).collect::<Result<Vec<_>>>()?;
        self.add_face(&vertices);
        Ok(())
    }

    /// Open at both ends, and made of smooth-shaded facets.
    fn cone(&mut self, entity: &str, words: &mut Words) -> Result<()> {
        let (base, base_radius) = (words.point()?, words.coordinate()?.abs());
        let (apex, apex_radius) = (words.point()?, words.coordinate()?.abs());
        let axis = (apex - base)
            .try_normalize()
            .ok_or_else(|| words.text.error(entity, "the cone's base and apex coincide"))?;
        let u = axis.any_orthonormal_vector();
        let edge = |side: u32| {
            let (sin, cos) = (f64::from(side % CONE_SIDES) / f64::from(CONE_SIDES) * TAU).sin_cos();
            let outward = u * cos + axis.cross(u) * sin;
            let normal = (outward * base.distance(apex) + axis * (base_radius - apex_radius)).try_normalize();
            [(base + outward * base_radius, normal), (apex + outward * apex_radius, normal)]
        };
        for side in 0..CONE_SIDES {
            let ([a, d], [b, c]) = (edge(side), edge(side + 1));
            self.add_face(&[a, b, c, d]);
        }
        Ok(())
    }

    fn add_face(&mut self, vertices: &[(DVec3, Option<DVec3>)]) {
        let material = self.material();
        for (corner, (_, normal)) in (self.polygons.corners.len()..).zip(vertices) {
            if let Some(normal) = normal {
                self.polygons.normals.push_corner(corner, normal.as_vec3());
            }
        }
        self.polygons.add_face(vertices.iter().map(|&(position, _)| position));
        self.polygons.face_materials.push(material);
    }

    fn finish(self, path: &Path, warnings: &mut Warnings) -> Result<Scene> {
        let Self { mut scene, mut polygons, lights } = self;
        // The format leaves the strength of a plain light open; this keeps the sum of several in range.
        let plain = Vec3::splat((lights.len() as f32).sqrt().recip());
        scene.lights.extend(lights.into_iter().map(|(position, color)| Light {
            source: Source::point(position, false),
            color: color.unwrap_or(plain),
            shadows: true,
            profile: None,
        }));
        if polygons.sizes.is_empty() && scene.spheres.is_empty() {
            return Err(Error::input(
                path,
                "there is nothing to render: the file has no spheres, cones or polygons",
            ));
        }
        if !polygons.sizes.is_empty() {
            polygons.normals.finish_corners(polygons.corners.len());
            polygons.materials.clone_from(&scene.materials);
            scene.meshes.push(polygons.into_mesh(path, warnings)?.into());
            scene.instances.push(Instance::of(0));
        }
        Ok(scene)
    }
}

fn amount(words: &mut Words) -> Result<f32> {
    Ok(words.number_in(0.0..=limits::BRIGHTNESS)? as f32)
}

fn color(words: &mut Words) -> Result<Vec3> {
    Ok(Vec3::new(amount(words)?, amount(words)?, amount(words)?))
}

fn fill(words: &mut Words) -> Result<Material> {
    let (color, diffuse, specular, shininess) =
        (color(words)?, amount(words)?, amount(words)?, amount(words)?);
    let (transmit, ior) = (amount(words)?, amount(words)?);
    Ok(Material::from(Phong {
        color,
        ambient: AMBIENT * diffuse,
        diffuse,
        specular: Vec3::splat(specular),
        shininess,
        reflect: Vec3::splat(specular.min(1.0)),
        transmit: Vec3::splat(transmit.min(1.0)),
        ior: if ior > 0.0 { ior.clamp(0.01, 100.0) } else { 1.0 },
        ..Phong::BLANK
    }))
}
