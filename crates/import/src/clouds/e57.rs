//! E57 (ASTM E2807): every scan, in its pose.

use std::io::Cursor;
use std::path::Path;

use ::e57::{CartesianCoordinate, E57Reader};
use glam::{DVec3, Vec3};
use louver_scene::error::{Error, Result};
use louver_scene::scene::{Cloud, limits};

use crate::assets::Assets;
use crate::formats::Upright;
use crate::guard::guarded;
use crate::vertex_colors;

pub fn read(path: &Path, assets: &mut Assets) -> Result<Upright> {
    let bytes = assets.resolver.open(path).read_if(|head| head.starts_with(b"ASTM-E57"), "E57")?;
    let (mut cloud, intensities) = guarded(path, move || {
        let fault = |cause: ::e57::Error| Error::input(path, cause);
        let mut file = E57Reader::new(Cursor::new(&bytes[..])).map_err(fault)?;
        let scans = file.pointclouds();
        let count = scans.iter().fold(0, |sum: usize, scan| sum.saturating_add(scan.records as usize));
        limits::check_points(count).map_err(|cause| Error::input(path, cause))?;
        let has_colors = scans.iter().any(|scan| scan.has_color());
        let (mut cloud, mut intensities) = (Cloud::default(), Vec::new());
        for (index, scan) in scans.iter().enumerate() {
            let fault = |cause| Error::input(path, format_args!("scan {index}: {cause}"));
            for point in file.pointcloud_simple(scan).map_err(fault)? {
                let point = point.map_err(fault)?;
                let CartesianCoordinate::Valid { x, y, z } = point.cartesian else { continue };
                cloud.positions.push(DVec3::new(x, y, z));
                if has_colors {
                    cloud.colors.push(
                        point.color.map_or(Vec3::splat(0.8), |own| Vec3::new(own.red, own.green, own.blue)),
                    );
                } else {
                    intensities.push(point.intensity.unwrap_or(0.0));
                }
            }
        }
        Ok((cloud, intensities))
    })?;
    vertex_colors::decode(&mut cloud.colors);
    super::finish(path, cloud, intensities, Some(DVec3::Z))
}
