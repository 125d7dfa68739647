//! Builds a scene in memory, and writes a denoised picture of it and its depth.
//!
//!     cargo run --release --example still_life

use louver::{
    Aov, Denoiser, Instance, Material, Mesh, Options, Overrides, RenderJob, Renderer, SceneBuilder,
};

fn main() -> louver::Result<()> {
    let mut builder = SceneBuilder::new();
    let gold = builder.add_material(&Material::metal([1.0, 0.77, 0.34], 0.25))?;
    let glass = builder.add_material(&Material::glass(1.5))?;
    let felt = builder.add_material(&Material::matte([0.05, 0.2, 0.1]))?;

    let corners = vec![[-1., 0., 1.], [1., 0., 1.], [1., 0., -1.], [-1., 0., -1.], [0., 1.6, 0.]];
    let sides = vec![[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]];
    let pyramid = builder.add_mesh(Mesh::new(corners, sides).made_of(gold))?;
    builder.add_instance(Instance::of(pyramid).moved_by([-1.0, 0.0, -0.5]))?;
    builder.add_sphere("ball", [1.1, 0.7, 0.6], 0.7, glass)?;
    builder.add_rectangle("table", [-2.5, 0.0, 2.0], [[5.0, 0.0, 0.0], [0.0, 0.0, -4.0]], felt)?;

    let (mut scene, mut overrides) = (builder.build(), Overrides::default());
    (overrides.size, overrides.spp) = (Some([640, 400]), Some(16));
    overrides.display.denoiser = Some(Denoiser::Auto);
    scene.apply(&overrides)?;

    let renderer = Renderer::new(&Options::default())?;
    let mut job = RenderJob::new(&renderer, scene)?;
    job.add_aovs([Aov::Depth]);
    let (film, _) = job.render(&renderer)?;
    let picture = film.finish(&renderer)?;
    picture.write("out/still-life.png")?;
    picture.write_aov(Aov::Depth, "out/still-life.depth.exr")
}
