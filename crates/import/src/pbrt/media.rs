//! Participating media. Only absorption within glass is rendered.

use glam::{DVec3, Vec3};
use louver_scene::error::{Result, quoted};
use louver_scene::scene::Pbr;

use super::description::undefined;
use super::spectrum::Spectrum;
use super::statement::Statement;
use super::textures::Painter;

fn warn(painter: &mut Painter, medium: &Statement) {
    let message = format_args!(
        "the medium {} is not rendered, except as absorption within glass",
        quoted(&medium.kind)
    );
    painter.context.warn(&medium.place, message);
}

/// Warns of the media that lie around shapes or the camera.
pub fn check_surroundings(painter: &mut Painter) {
    let description = painter.description;
    let mut media: Vec<_> =
        description.media.all().filter(|medium| description.surroundings.contains(&medium.kind)).collect();
    media.sort_by_key(|medium| medium.serial);
    media.into_iter().for_each(|medium| warn(painter, medium));
}

/// Fills a shape of `pbr` with the medium that `interface` names.
pub fn fill(painter: &mut Painter, interface: &Statement, pbr: &mut Pbr) -> Result<()> {
    let name = &interface.kind;
    let medium = painter
        .description
        .media
        .find(name, interface)
        .ok_or_else(|| undefined(&interface.place, "medium", name))?;
    let is_even = medium.string("type")? == Some("homogeneous") && medium.get("preset").is_none();
    let holds_it = is_even && pbr.solid && pbr.transmission > 0.0;
    let mut scatters = true;
    if holds_it {
        let absorbing = painter.shared_color(medium, "sigma_a", Spectrum::color)?;
        let scattering = painter.shared_color(medium, "sigma_s", Spectrum::color)?;
        let unset =
            if painter.description.is_version_3 { DVec3::new(0.0011, 0.0024, 0.014) } else { DVec3::ONE };
        let absorption = absorbing.unwrap_or(unset) * medium.number("scale", 1.0)?;
        pbr.absorption = absorption.as_vec3().max(Vec3::ZERO);
        scatters = scattering != Some(DVec3::ZERO);
    }
    if scatters {
        warn(painter, medium);
    }
    Ok(())
}
