//! The Whitted model of docs/scene-format.md, written plainly in `f64`, one ray at a time.

use glam::{DMat3, DVec3};

pub struct Material {
    pub color: DVec3,
    pub ambient: f64,
    pub diffuse: f64,
    pub specular: f64,
    pub shininess: f64,
    pub reflect: f64,
    pub transmit: f64,
    pub ior: f64,
}

pub enum Shape {
    Sphere { center: DVec3, radius: f64 },
    Rectangle { corner: DVec3, edges: [DVec3; 2] },
}

pub enum Light {
    Point { position: DVec3, inverse_square: bool },
    Directional { direction: DVec3 },
}

pub enum Lens {
    Perspective { fov: f64 },
    Orthographic { height: f64 },
}

pub struct Scene {
    pub eye: DVec3,
    pub lens: Lens,
    pub background: DVec3,
    pub bounces: u32,
    pub lights: Vec<(Light, DVec3)>,
    pub shapes: Vec<(Shape, Material)>,
}

const OFFSET: f64 = 1e-9;

impl Shape {
    /// The distance and the outward normal.
    fn intersect(&self, origin: DVec3, direction: DVec3) -> Option<(f64, DVec3)> {
        match *self {
            Self::Sphere { center, radius } => {
                let b = (center - origin).dot(direction);
                let root = (b * b - center.distance_squared(origin) + radius * radius).sqrt();
                let t = [b - root, b + root].into_iter().find(|&t| t > 0.0)?;
                Some((t, (origin + direction * t - center).normalize()))
            }
            Self::Rectangle { corner, edges: [u, v] } => {
                let [a, b, t] = (DMat3::from_cols(u, v, -direction).inverse() * (origin - corner)).to_array();
                (t > 0.0 && (0.0..=1.0).contains(&a) && (0.0..=1.0).contains(&b))
                    .then(|| (t, u.cross(v).normalize()))
            }
        }
    }
}

impl Scene {
    /// The camera looks at the origin with +Y up, and takes `grid` × `grid` samples.
    pub fn render(&self, [width, height]: [usize; 2], grid: usize) -> Vec<[f32; 3]> {
        let forward = -self.eye.normalize();
        let right = forward.cross(DVec3::Y).normalize();
        let sample = |x: f64, y: f64| {
            let offset = (right * (x - width as f64 / 2.0)
                + forward.cross(right) * (y - height as f64 / 2.0))
                / height as f64;
            let (origin, direction) = match self.lens {
                Lens::Perspective { fov } => {
                    (self.eye, forward + offset * 2.0 * (fov.to_radians() / 2.0).tan())
                }
                Lens::Orthographic { height } => (self.eye + offset * height, forward),
            };
            self.trace(origin, direction.normalize(), self.bounces).unwrap_or(self.background)
        };
        let within = |cell: usize| (cell as f64 + 0.5) / grid as f64;
        let pixel = |i: usize| {
            let samples = (0..grid * grid).map(|s| {
                sample((i % width) as f64 + within(s % grid), (i / width) as f64 + within(s / grid))
            });
            (samples.sum::<DVec3>() / (grid * grid) as f64).as_vec3().into()
        };
        (0..width * height).map(pixel).collect()
    }

    fn nearest(&self, origin: DVec3, direction: DVec3) -> Option<(f64, DVec3, &Material)> {
        let hits = self.shapes.iter().filter_map(|(shape, material)| {
            shape.intersect(origin, direction).map(|(t, n)| (t, n, material))
        });
        hits.min_by(|a, b| a.0.total_cmp(&b.0))
    }

    fn trace(&self, origin: DVec3, direction: DVec3, bounces: u32) -> Option<DVec3> {
        let (distance, outward, m) = self.nearest(origin, direction)?;
        let (point, entering) = (origin + direction * distance, outward.dot(direction) < 0.0);
        let normal = if entering { outward } else { -outward };
        let mirror = direction.reflect(normal);

        let mut color = DVec3::ZERO;
        for (light, light_color) in &self.lights {
            let (l, reach, falloff) = match *light {
                Light::Directional { direction } => (-direction.normalize(), f64::INFINITY, 1.0),
                Light::Point { position, inverse_square } => {
                    let reach = position.distance(point);
                    ((position - point) / reach, reach, if inverse_square { reach * reach } else { 1.0 })
                }
            };
            if self
                .nearest(point + normal * OFFSET.copysign(normal.dot(l)), l)
                .is_none_or(|(t, ..)| t > reach)
            {
                let highlight = m.specular * mirror.dot(l).max(0.0).powf(m.shininess);
                color += m.ambient * m.color
                    + light_color / falloff * (m.diffuse * m.color * normal.dot(l).max(0.0) + highlight);
            }
        }

        if bounces > 0 {
            let (from, to) = if entering { (1.0, m.ior) } else { (m.ior, 1.0) };
            let refracted = direction.refract(normal, from / to);
            let mut fresnel = 1.0;
            if m.transmit > 0.0 && refracted != DVec3::ZERO {
                let (cos_in, cos_out) = (-direction.dot(normal), -refracted.dot(normal));
                let s = (from * cos_in - to * cos_out) / (from * cos_in + to * cos_out);
                let p = (to * cos_in - from * cos_out) / (to * cos_in + from * cos_out);
                fresnel = (s * s + p * p) / 2.0;
                color += (1.0 - fresnel)
                    * m.transmit
                    * self.trace(point - normal * OFFSET, refracted, bounces - 1).unwrap_or_default();
            }
            if m.reflect > 0.0 {
                color += fresnel
                    * m.reflect
                    * self.trace(point + normal * OFFSET, mirror, bounces - 1).unwrap_or_default();
            }
        }
        Some(color.min(DVec3::ONE))
    }

    pub fn to_toml(&self) -> String {
        let lens = match self.lens {
            Lens::Perspective { fov } => format!("fov = {fov}"),
            Lens::Orthographic { height } => format!("type = 'orthographic'\nheight = {height}"),
        };
        let Self { bounces, eye, background, .. } = self;
        let mut text = format!(
            "version = 1\n[render]\nsampler = 'grid'\nbounces = {bounces}\n[camera]\nposition = {eye}\nlook_at = [0, 0, 0]\n{lens}\n\
             [world]\nbackground = {background}\n"
        );
        for (light, color) in &self.lights {
            let source = match light {
                Light::Point { position, inverse_square: true } => format!("'point'\nposition = {position}"),
                Light::Point { position, .. } => format!("'point'\nposition = {position}\nfalloff = 'none'"),
                Light::Directional { direction } => format!("'directional'\ndirection = {direction}"),
            };
            text += &format!("[[lights]]\ncolor = {color}\ntype = {source}\n");
        }
        for (i, (shape, Material { color, ambient, diffuse, specular, shininess, reflect, transmit, ior })) in
            self.shapes.iter().enumerate()
        {
            let shape = match shape {
                Shape::Sphere { center, radius } => format!("'sphere'\ncenter = {center}\nradius = {radius}"),
                Shape::Rectangle { corner, edges: [u, v] } => {
                    format!("'rectangle'\ncorner = {corner}\nedges = [{u}, {v}]")
                }
            };
            text += &format!(
                "[[shapes]]\nmaterial = 'm{i}'\ntype = {shape}\n[materials.m{i}]\ntype = 'phong'\ncolor = {color}\nambient = {ambient}\n\
                 diffuse = {diffuse}\nspecular = {specular}\nshininess = {shininess}\nreflect = {reflect}\ntransmit = {transmit}\nior = {ior}\n"
            );
        }
        text
    }
}
