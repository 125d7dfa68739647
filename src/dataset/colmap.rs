//! Writes a COLMAP model in its text form, and its points again as a PLY for Nerfstudio. COLMAP's ids count from 1.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use glam::{DMat4, DQuat};
use louver_import::cameras::colmap::camera_line;
use serde_json::Value;

use super::seeds::{Point, Seeds};
use crate::{Camera, Error, Result, files};

pub const POINT_CLOUD: &str = "sparse_pc.ply";
pub const FILES: [&str; 4] =
    ["sparse/0/cameras.txt", "sparse/0/images.txt", "sparse/0/points3D.txt", POINT_CLOUD];

pub fn write(folder: &Path, views: &[(Camera, [u32; 2], Value)], seeds: &Seeds) -> Result<()> {
    let [cameras, images, points, cloud] = FILES.map(|name| folder.join(name));
    let lines = views.iter().map(|(camera, size, _)| camera_line(camera, *size).map_err(Error::usage));
    let (lines, mut ids) = (lines.collect::<Result<Vec<_>>>()?, HashMap::new());
    files::write(&cameras, |out| {
        writeln!(out, "# CAMERA_ID MODEL WIDTH HEIGHT PARAMS[]")?;
        for line in &lines {
            let next = ids.len() + 1;
            if *ids.entry(line).or_insert(next) == next {
                writeln!(out, "{next} {line}")?;
            }
        }
        Ok(())
    })?;
    files::write(&images, |out| {
        writeln!(
            out,
            "# IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME, and on the next line X Y POINT3D_ID for each point"
        )?;
        for (view, (camera, _, names)) in views.iter().enumerate() {
            let matrix = DMat4::from_cols_array_2d(&camera.world_to_camera()).transpose();
            let ([x, y, z, w], [tx, ty, tz, _]) =
                (DQuat::from_mat4(&matrix).to_array(), matrix.w_axis.to_array());
            let (camera, name) = (ids[&lines[view]], names["file_path"].as_str().unwrap_or_default());
            writeln!(out, "{} {w} {x} {y} {z} {tx} {ty} {tz} {camera} {name}", view + 1)?;
            // The centre of COLMAP's first pixel is (0.5, 0.5).
            let observation =
                |(point, [x, y]): &(usize, [f64; 2])| format!("{:.3} {:.3} {}", x + 0.5, y + 0.5, point + 1);
            writeln!(out, "{}", Vec::from_iter(seeds.observations[view].iter().map(observation)).join(" "))?;
        }
        Ok(())
    })?;
    files::write(&points, |out| {
        writeln!(
            out,
            "# POINT3D_ID X Y Z R G B ERROR, and IMAGE_ID POINT2D_IDX for each image that sees it"
        )?;
        for (Point { position, color: [r, g, b], track }, id) in seeds.points.iter().zip(1..) {
            let [x, y, z] = position.map(|coordinate| coordinate as f32);
            write!(out, "{id} {x} {y} {z} {r} {g} {b} 0")?;
            track.iter().try_for_each(|[view, place]| write!(out, " {} {place}", view + 1))?;
            writeln!(out)?;
        }
        Ok(())
    })?;
    files::write(&cloud, |out| {
        writeln!(out, "ply\nformat binary_little_endian 1.0\nelement vertex {}", seeds.points.len())?;
        for property in ["float x", "float y", "float z", "uchar red", "uchar green", "uchar blue"] {
            writeln!(out, "property {property}")?;
        }
        writeln!(out, "end_header")?;
        seeds.points.iter().try_for_each(|Point { position, color, .. }| {
            out.write_all(position.map(|coordinate| (coordinate as f32).to_le_bytes()).as_flattened())?;
            out.write_all(color)
        })
    })
}
