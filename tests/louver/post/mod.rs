//! What happens to a picture after tracing.

mod denoise;
mod files;
mod finish;

use crate::support::{Folder, Picture};

impl Folder {
    fn write_pfm(&self, name: &str, [width, height]: [usize; 2], pixel: impl FnMut([usize; 2]) -> [f32; 3]) {
        let pixels: Vec<_> =
            (0..height).rev().flat_map(|y| (0..width).map(move |x| [x, y])).map(pixel).collect();
        self.write(
            name,
            [format!("PF\n{width} {height}\n-1.0\n").as_bytes(), bytemuck::cast_slice(&pixels)].concat(),
        );
    }

    /// The linear picture that `louver post` makes.
    #[track_caller]
    fn post(&self, image: &str, flags: &str) -> Picture {
        self.run("post", image, &format!("-o posted.pfm {flags}")).ok();
        Picture::from_pfm(&self.read("posted.pfm"))
    }

    pub fn levels(&self, name: &str) -> image::RgbaImage {
        image::load_from_memory(&self.read(name)).unwrap().into_rgba8()
    }

    /// A room with a chequered floor, a ball and a lamp in view, whose `brightness` is about right at 1.
    fn write_room(&self, name: &str, brightness: f64) {
        let square = |x: u32, y: u32| {
            image::Rgb(if (x / 4 + y / 4).is_multiple_of(2) { [230, 220, 200] } else { [90, 110, 160] })
        };
        image::RgbImage::from_fn(32, 32, square).save(self.path("squares.png")).unwrap();
        self.write(name, format!(include_str!("room.toml"), lamp = 12.0 * brightness));
    }
}
