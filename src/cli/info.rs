//! `louver info`.

use clap::Args;
use glam::DVec3;
use louver::measure::SCHEMA;
use louver::text::{exact, printable};
use louver::{CameraOverrides, Offer, Projection, Resolver, Result, Sampler, Scene};
use serde_json::{Value, json};

use super::flags::{SceneFile, SourceFlags};
use super::terminal;

/// Say what a scene holds, without rendering it
#[derive(Args)]
#[command(after_help = "Examples:
  louver info model.glb
  louver info walk.glb --time 1.5 --json")]
pub struct Info {
    #[command(flatten)]
    file: SceneFile,
    #[command(flatten)]
    source: SourceFlags,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Info {
    pub fn run(&self) -> Result<()> {
        let mut scene = Scene::load_together(&self.file.scene, &self.source.options(), &Resolver::default())?;
        let mut camera = CameraOverrides::default();
        camera.file = self.source.read_cameras()?;
        self.source.time().map_or(Ok(()), |time| scene.pose(time))?;
        scene.aim(&camera)?;
        terminal::warn(scene.warnings());
        if self.json {
            terminal::print(format_args!("{:#}", json(&scene)))
        } else {
            terminal::print(self.table(&scene))
        }
    }

    fn table(&self, scene: &Scene) -> String {
        let (census, bounds, settings) = (scene.census(), scene.bounds(), scene.settings());
        let camera = scene.camera(settings.size);
        let count = |count: usize| exact(count as u64);
        // Six significant digits of the scene's size, in the form that the camera flags take.
        let longest = bounds.map_or(0.0, |[min, max]| (DVec3::from(max) - DVec3::from(min)).max_element());
        let decimals = (5.0 - longest.max(1e-12).log10().floor()).clamp(0.0, 17.0) as i32;
        let number = |x: f64| ((x * 10f64.powi(decimals)).round() / 10f64.powi(decimals) + 0.0).to_string();
        let point = |point: [f64; 3]| point.map(number).join(",");
        let lens = match camera.projection {
            Projection::Perspective { fov } => format!("--fov {}", fov as f32),
            Projection::Equirectangular => "--equirectangular".into(),
            parallel => format!("--ortho {}", number(parallel.height())),
        };
        let up = camera.up.map(|x| (x as f32).to_string()).join(",");
        let rows = [
            (
                "file",
                printable(
                    &Vec::from_iter(self.file.scene.iter().map(|file| file.to_string_lossy())).join(", "),
                ),
            ),
            ("triangles", exact(census.triangles)),
            ("points", exact(census.points)),
            ("segments", exact(census.curve_segments)),
            ("spheres", count(census.spheres)),
            ("rectangles", count(census.rectangles)),
            ("meshes", count(census.meshes)),
            ("instances", count(census.instances)),
            ("materials", count(census.materials)),
            ("lights", count(census.lights)),
            (
                "bounds",
                bounds.map_or("none".into(), |[min, max]| format!("{} to {}", point(min), point(max))),
            ),
            (
                "camera",
                format!(
                    "--eye {} --look-at {} --up {up} {lens}",
                    point(camera.position),
                    point(camera.look_at)
                ),
            ),
            (
                "picture",
                format!(
                    "{}x{}, {} spp, {} bounces",
                    settings.size[0], settings.size[1], settings.spp, settings.bounces
                ),
            ),
        ];
        let Offer { cameras, animations, variants, .. } = scene.offer();
        let lists = [("cameras", cameras, 2), ("animations", animations, 1), ("variants", variants, 1)];
        let lists = lists.into_iter().filter(|&(_, names, least)| names.len() >= least);
        let duration = scene.duration().map(|seconds| ("duration", format!("{seconds} s")));
        let rows =
            rows.into_iter().chain(lists.map(|(kind, names, _)| (kind, numbered(names)))).chain(duration);
        rows.map(|(name, value)| format!("{name:<11} {value}")).collect::<Vec<_>>().join("\n")
    }
}

fn numbered(names: &[String]) -> String {
    let entry = |(i, name): (usize, &String)| format!("{i} {}", printable(name)).trim_end().to_owned();
    names.iter().enumerate().map(entry).collect::<Vec<_>>().join(", ")
}

fn json(scene: &Scene) -> Value {
    let (bounds, settings) = (scene.bounds(), scene.settings());
    let camera = scene.camera(settings.size);
    let mut lens = json!({ "position": camera.position, "look_at": camera.look_at, "up": camera.up });
    let (kind, key, value) = match camera.projection {
        Projection::Perspective { fov } => ("perspective", "fov", fov),
        Projection::Equirectangular => ("equirectangular", "fov", 180.0),
        parallel => ("orthographic", "height", parallel.height()),
    };
    (lens["type"], lens[key], lens["framed"]) = (kind.into(), value.into(), scene.is_framed().into());
    json!({
        "schema": SCHEMA,
        "scene": scene.census(),
        "bounds": bounds.map(|[min, max]| json!({ "min": min, "max": max })),
        "camera": lens,
        "ids": scene.id_table(),
        "cameras": scene.offer().cameras,
        "animations": scene.offer().animations,
        "variants": scene.offer().variants,
        "duration_s": scene.duration().unwrap_or(0.0),
        "size": settings.size,
        "spp": settings.spp,
        "sampler": if settings.sampler == Sampler::Grid { "grid" } else { "sobol" },
        "bounces": settings.bounces,
        "warnings": scene.warnings(),
        "unavailable": if bounds.is_none() { json!({ "bounds": "the scene has no shapes" }) } else { json!({}) },
    })
}
