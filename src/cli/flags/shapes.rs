//! The flags that change the shapes.

use clap::Args;
use louver::ShapeOverrides;

use crate::cli::parse;

#[derive(Args)]
#[command(next_help_heading = "Shapes")]
pub struct ShapeFlags {
    /// Centre the scene in a cube of side 1; --eye, --clip and camera files are in the new coordinates
    #[arg(long)]
    normalize: bool,
    /// Give every surface one colour: clay, linear R,G,B, #RRGGBB or a name
    #[arg(long, value_name = "clay|R,G,B", value_parser = parse::material)]
    material: Option<[f32; 3]>,
    /// Draw the edges of the faces
    #[arg(long)]
    wireframe: bool,
    /// Cut away the points p that have n·p > D
    #[arg(long, value_name = "NX,NY,NZ,D", value_parser = parse::plane, allow_hyphen_values = true)]
    clip: Option<[f64; 4]>,
}

impl ShapeFlags {
    pub fn overrides(&self) -> ShapeOverrides {
        let mut shapes = ShapeOverrides::default();
        (shapes.normalize, shapes.material) = (self.normalize, self.material);
        (shapes.wireframe, shapes.clip) = (self.wireframe, self.clip);
        shapes
    }
}
