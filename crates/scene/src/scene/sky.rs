//! A clear sky and its sun, from how air, haze and ozone scatter light (Nishita et al. 1993). The coefficients, and
//! the even glow that stands for light which has scattered more than once, are Hillaire's (2020).

use std::f32::consts::{PI, TAU};
use std::str::FromStr;

use glam::{DVec3, Vec3};

use super::{EnvironmentMap, Light, Source};
use crate::parallel::tabulate;
use crate::picture::{Texels, Texture};

/// Lengths are in kilometres.
const GROUND: f32 = 6360.0;
const TOP: f32 = 6460.0;
const RAYLEIGH: Vec3 = Vec3::new(5.802e-3, 13.558e-3, 33.1e-3);
/// On a clear day, on which one sees about 100 km.
const MIE: f32 = 20e-3;
const MIE_ALBEDO: f32 = 0.9;
const MIE_ANISOTROPY: f32 = 0.8;
const OZONE: Vec3 = Vec3::new(0.650e-3, 1.881e-3, 0.085e-3);
const GROUND_ALBEDO: f32 = 0.2;
/// In radians.
const SUN_RADIUS: f64 = 0.00465;
const SIZE: [usize; 2] = [256, 128];
/// What sun and sky together give a surface that faces the sun, unless it would take more than `MOST_GAIN`.
const IRRADIANCE: f32 = 3.0;
const MOST_GAIN: f32 = 300.0;

/// A clear sky with its sun, over level ground. It is exposed as a camera would, so dusk is as bright as noon.
///
/// As text it is `sky`, `sky:HH:MM` or `sky:AZIMUTH,ELEVATION`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sky {
    /// Of the sun, in degrees: from the front of the scene, which is south, anticlockwise from above.
    pub azimuth: f64,
    /// Of the sun, in degrees above the horizon.
    pub elevation: f64,
    /// From 0 for pure air, through 1 for a clear day, to 100.
    pub haze: f32,
}

impl Default for Sky {
    fn default() -> Self {
        Self::at(Self::HOURS, Self::LATITUDE, Self::EQUINOX)
    }
}

impl FromStr for Sky {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pair = |separator: char| {
            let (a, b) = text.strip_prefix("sky:")?.split_once(separator)?;
            a.trim().parse::<f64>().ok().zip(b.trim().parse::<f64>().ok())
        };
        match (pair(':'), pair(',')) {
            _ if text == "sky" => Ok(Self::default()),
            (Some((hours @ 0.0..=24.0, minutes @ 0.0..60.0)), _) => {
                Ok(Self::at(hours + minutes / 60.0, Self::LATITUDE, Self::EQUINOX))
            }
            (_, Some((azimuth @ -360.0..=360.0, elevation @ -90.0..=90.0))) => {
                Ok(Self { azimuth, elevation, haze: 1.0 })
            }
            _ => Err("a sky is `sky`, `sky:HH:MM`, or `sky:AZIMUTH,ELEVATION` in degrees".into()),
        }
    }
}

struct Air {
    scattering: [Vec3; 2],
    extinction: Vec3,
}

/// How far a ray from `point` runs in the atmosphere, and whether it ends on the ground.
fn way_out(point: Vec3, direction: Vec3) -> (f32, bool) {
    let (along, height) = (point.dot(direction), point.length());
    let [ground, top] = [GROUND, TOP].map(|radius| along * along + (radius - height) * (radius + height));
    if ground > 0.0 && along < 0.0 {
        (-along - ground.sqrt(), true)
    } else {
        (top.max(0.0).sqrt() - along, false)
    }
}

/// The middles and lengths of steps that grow along `length`.
fn steps(length: f32, count: u8) -> impl Iterator<Item = (f32, f32)> {
    let at = move |step: f32| length * (step / f32::from(count)).powi(2);
    (0..count).map(f32::from).map(move |step| (at(step + 0.5), at(step + 1.0) - at(step)))
}

impl Sky {
    /// The default of [`Self::at`]: the middle of the afternoon.
    pub const HOURS: f64 = 15.0;
    /// Likewise, in degrees north.
    pub const LATITUDE: f64 = 45.0;
    /// Likewise: the day of the year on which spring begins.
    pub const EQUINOX: f64 = 80.0;

    /// At this solar time, in `hours`, on this `day` of the year. In the morning the sun is on the right.
    pub fn at(hours: f64, latitude: f64, day: f64) -> Self {
        // Cooper 1969.
        let declination = 23.45f64.to_radians() * (std::f64::consts::TAU * (day - 81.0) / 365.0).sin();
        let (hour, (north, level)) = (((12.0 - hours) * 15.0).to_radians(), latitude.to_radians().sin_cos());
        let (polar, equatorial) = (declination.sin(), declination.cos() * hour.cos());
        let (east, south) = (declination.cos() * hour.sin(), north * equatorial - level * polar);
        let elevation = (level * equatorial + north * polar).clamp(-1.0, 1.0).asin().to_degrees();
        Self { azimuth: east.atan2(south).to_degrees(), elevation, haze: 1.0 }
    }

    /// Whether `text` is meant as one, and not as the name of a file.
    pub fn is_named_by(text: &str) -> bool {
        text == "sky" || text.starts_with("sky:")
    }

    /// With the sun in this direction, where +Y is up and +Z the front.
    #[doc(hidden)]
    pub fn towards(sun: DVec3) -> Self {
        Self {
            azimuth: sun.x.atan2(sun.z).to_degrees(),
            elevation: sun.y.atan2(sun.x.hypot(sun.z)).to_degrees(),
            haze: 1.0,
        }
    }

    fn sun(&self) -> Vec3 {
        let ((sine, cosine), (up, level)) =
            (self.azimuth.to_radians().sin_cos(), self.elevation.to_radians().sin_cos());
        DVec3::new(sine * level, up, cosine * level).as_vec3()
    }

    fn air(&self, point: Vec3) -> Air {
        let height = (point.length() - GROUND).max(0.0);
        let scattering =
            [RAYLEIGH * (height / -8.0).exp(), Vec3::splat(MIE * self.haze * (height / -1.2).exp())];
        let ozone = OZONE * (1.0 - (height - 25.0).abs() / 15.0).max(0.0);
        Air { scattering, extinction: scattering[0] + scattering[1] / MIE_ALBEDO + ozone + 1e-12 }
    }

    /// The share that reaches `point`.
    fn sunlight(&self, point: Vec3, sun: Vec3) -> Vec3 {
        let (length, is_blocked) = way_out(point, sun);
        let depths = steps(length, 8).map(|(t, step)| self.air(point + sun * t).extinction * step);
        if is_blocked { Vec3::ZERO } else { (-depths.sum::<Vec3>()).exp() }
    }

    /// The radiance that has scattered once, and the share of an even glow that does.
    fn gather(&self, eye: Vec3, direction: Vec3, sun: Vec3) -> [Vec3; 2] {
        let ((length, is_on_ground), cosine, g) =
            (way_out(eye, direction), direction.dot(sun), MIE_ANISOTROPY);
        let phases =
            [0.75 * (1.0 + cosine * cosine), (1.0 - g * g) / (1.0 + g * g - 2.0 * g * cosine).powf(1.5)];
        let (mut radiance, mut share, mut left) = (Vec3::ZERO, Vec3::ZERO, Vec3::ONE);
        for (t, step) in steps(length, 16) {
            let (Air { scattering: [air, haze], extinction }, point) =
                (self.air(eye + direction * t), eye + direction * t);
            let through = (extinction * -step).exp();
            let weight = left * (1.0 - through) / extinction;
            radiance +=
                weight * (air * phases[0] + haze * phases[1]) * self.sunlight(point, sun) / (4.0 * PI);
            (share, left) = (share + weight * (air + haze), left * through);
        }
        if is_on_ground {
            let up = (eye + direction * length).normalize();
            radiance +=
                left * self.sunlight(up * (GROUND + 0.01), sun) * (GROUND_ALBEDO / PI * up.dot(sun).max(0.0));
        }
        [radiance, share]
    }

    /// Runs on the current rayon pool.
    #[doc(hidden)]
    pub fn environment_map(&self) -> EnvironmentMap {
        const PROBES: usize = 128;
        let (sun, eye) = (self.sun(), Vec3::Y * (GROUND + 0.2));
        let direction = |around: f32, down: f32| {
            Vec3::new(-around.sin() * down.sin(), down.cos(), around.cos() * down.sin())
        };
        let spiral = (0..PROBES).map(|index| {
            direction(2.4 * index as f32, (1.0 - (2 * index + 1) as f32 / PROBES as f32).acos())
        });
        let means = spiral
            .map(|way| self.gather(Vec3::Y * (GROUND + 4.0), way, sun).map(|part| part / PROBES as f32));
        let [once, again] = means.fold([Vec3::ZERO; 2], |[a, b], [c, d]| [a + c, b + d]);
        let glow = once / (1.0 - again);

        let [width, height] = SIZE;
        let way = |index: usize| {
            direction(
                ((index % width) as f32 + 0.5) * TAU / width as f32,
                ((index / width) as f32 + 0.5) * PI / height as f32,
            )
        };
        let mut radiances: Vec<Vec3> = tabulate(width * height / 2, |index| {
            let [radiance, share] = self.gather(eye, way(index), sun);
            radiance + share * glow
        });
        let irradiance = |normal: Vec3| {
            let solid_angle = |way: Vec3| way.x.hypot(way.z) * TAU * PI / (width * height) as f32;
            let parts = radiances.iter().enumerate().map(|(index, &radiance)| (way(index), radiance));
            parts
                .map(|(way, radiance)| radiance * (way.dot(normal).max(0.0) * solid_angle(way)))
                .sum::<Vec3>()
        };
        let direct = self.sunlight(eye, sun) * f32::from(sun.y > 0.0);
        let gain = (IRRADIANCE / (direct + irradiance(sun)).max_element()).min(MOST_GAIN);
        let ground = (direct * sun.y + irradiance(Vec3::Y)) * (GROUND_ALBEDO / PI);
        // Far ground fades into the haze of the horizon.
        let horizon = radiances[width * (height / 2 - 1)..].to_vec();
        let below = (width * height / 2..width * height)
            .map(|index| ground.lerp(horizon[index % width], (way(index).y * 12.0).exp()));
        radiances.extend(below);

        let texels = Texels::Linear(
            radiances.into_iter().map(|radiance| (radiance * gain).extend(1.0).into()).collect(),
        );
        let source = Source::Directional { towards: sun.as_dvec3(), radius: SUN_RADIUS };
        EnvironmentMap {
            sun: (direct != Vec3::ZERO).then(|| Light::new(source, direct * gain).into()),
            ..EnvironmentMap::new(Texture::new(SIZE.map(|side| side as u32), texels).into())
        }
    }
}
