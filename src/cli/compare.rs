//! `louver compare`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use louver::measure::SCHEMA;
use louver::picture::{Difference, Picture};
use louver::text::counted;
use louver::{Error, Result, picture};
use serde_json::json;

use super::clashes::{self, Content};
use super::{parse, terminal};

/// Measure how far apart two pictures are; exit with 1 if too few pixels agree
#[derive(Args)]
#[command(after_help = "Examples:
  louver compare out/classic.png reference.ppm --tolerance 1 --min-share 0.998 --diff out/diff.png")]
pub struct Compare {
    /// A .png, .jpg, .ppm, .pfm or .exr file
    a: PathBuf,
    /// Another, of the same size
    b: PathBuf,
    /// How far a pixel's channels may differ and still agree, in levels of 1/255
    #[arg(long, value_name = "LEVELS", default_value = "0", value_parser = parse::number(0.0..=1e9))]
    tolerance: f64,
    /// The share of pixels that must agree, from 0 to 1
    #[arg(long, value_name = "X", default_value = "1", value_parser = parse::number(0.0..=1.0))]
    min_share: f64,
    /// Write a picture of the difference
    #[arg(long, value_name = "FILE", value_parser = parse::picture_path())]
    diff: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Compare {
    pub fn run(&self) -> Result<ExitCode> {
        let (a, b) = (picture::read(&self.a)?, picture::read(&self.b)?);
        if a.size != b.size {
            let ([width, height], [other_width, other_height]) = (b.size, a.size);
            let other = self.a.display();
            return Err(Error::input(
                &self.b,
                format_args!(
                    "its size is {width}x{height}, but that of {other} is {other_width}x{other_height}"
                ),
            ));
        }
        let (difference, tolerance) = (Difference::new(&a, &b), self.tolerance as f32);
        if let Some(path) = &self.diff {
            clashes::check([&*self.a, &*self.b], [Content::Of("--diff").at(path)])?;
            let pixels = if picture::holds_floats(path) {
                difference.linear_pixels()
            } else {
                difference.marked_pixels(tolerance)
            };
            picture::write(path, &Picture { size: a.size, pixels })?;
        }

        let (pixels, within) = (difference.pixel_count(), difference.pixels_within(tolerance));
        let (share, psnr, largest) = (within as f64 / pixels as f64, difference.psnr(), difference.largest());
        let passed = share >= self.min_share;
        terminal::print(if self.json {
            let not_finite = "a pixel is not finite";
            let unavailable = match psnr {
                f64::INFINITY => json!({ "psnr_db": "the pictures are identical" }),
                _ if largest.is_infinite() => json!({ "psnr_db": not_finite, "max_difference": not_finite }),
                _ => json!({}),
            };
            let report = json!({
                "schema": SCHEMA,
                "size": a.size,
                "psnr_db": psnr,
                "max_difference": largest,
                "tolerance": self.tolerance,
                "share_within": share,
                "pixels_outside": pixels - within,
                "min_share": self.min_share,
                "passed": passed,
                "unavailable": unavailable,
            });
            format!("{report:#}")
        } else {
            let psnr = if psnr == f64::INFINITY {
                "infinite: the pictures are identical".into()
            } else {
                format!("{psnr:.2} dB")
            };
            // Rounded down, so that a single stray pixel never reads as 100%.
            let percent = (share * 1e5).floor() / 1e3;
            let outside = counted((pixels - within) as u64, "pixel");
            format!(
                "PSNR {psnr}\n{percent:.3}% of pixels within a tolerance of {tolerance} ({outside} outside)\nlargest difference {largest}"
            )
        })?;
        Ok(ExitCode::from(u8::from(!passed)))
    }
}
