//! What hair has besides a colour, a roughness and an index of refraction (Chiang et al. 2016).

use glam::Vec3;

use super::Pbr;

#[derive(Clone, Copy, Debug)]
pub struct Hair {
    /// Around the fibre, from 0 to 1.
    pub radial_roughness: f32,
    /// Of its scales, in degrees, within ±[`Self::MOST_TILT`].
    pub tilt: f32,
}

impl Default for Hair {
    fn default() -> Self {
        Self { radial_roughness: 0.3, tilt: 2.0 }
    }
}

impl Hair {
    pub const MOST_TILT: f32 = 45.0;
    /// Of brown hair.
    pub const EUMELANIN: f32 = 1.3;

    /// That of these concentrations of the two pigments (d'Eon et al. 2011).
    pub fn absorption_of(eumelanin: f32, pheomelanin: f32) -> Vec3 {
        Vec3::new(0.419, 0.697, 1.37) * eumelanin + Vec3::new(0.187, 0.4, 1.05) * pheomelanin
    }

    /// The base colour of fibres that have this `absorption` over their radius. It inverts equation 9.
    pub fn color_of(self, absorption: Vec3) -> Vec3 {
        let terms = [0.245, 5.574, -10.73, 2.532, -0.215, 5.969];
        let fit = terms.into_iter().fold(0.0, |sum, term| sum * self.radial_roughness + term);
        absorption.map(|own| (-own.sqrt() * fit).exp())
    }

    /// Brown.
    pub fn material(self) -> Pbr {
        let base_color = self.color_of(Self::absorption_of(Self::EUMELANIN, 0.0));
        Pbr { base_color, roughness: 0.3, ior: 1.55, hair: Some(self), ..Pbr::default() }
    }
}
