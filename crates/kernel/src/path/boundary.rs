//! What lies on either side of a solid's surface, and what a ray loses on its way through one.
//!
//! Where two solids touch, their faces coincide, and a ray meets only one of them. So a short ray along the normal
//! looks for the other, and both are crossed at once.

use super::{Packet, Paths, Vertices};
use crate::bsdf::Interface;
use crate::data::{Globals, KernelData};
use crate::layout::{albedo, feature, medium};
use crate::math::{NONE, ROUNDER};
use crate::ray::{Hits, OFF, Ray, Rays};
use crate::shapes::{self, object};
use crate::simd::{Float, Lanes, Mask, Uint, Vector, gather};
use crate::{dispersion, in_lanes};

/// Faces within this many clearances of each other touch.
const CONTACT: f32 = 2.0;
/// Indices whose ratio is nearer than this to 1 are the same. Refraction there would have no half vector.
const LEAST_CONTRAST: f32 = 1e-3;

/// By Beer and Lambert's law.
#[inline(always)]
pub(super) fn transmittance<L: Lanes>(
    data: &KernelData,
    medium: Uint<L>,
    distance: Float<L>,
    active: Mask<L>,
) -> Vector<L> {
    let (inside, materials) = (active & !medium.eq(NONE), (medium & medium::MATERIAL).to_array());
    let [r, g, b] = gather(
        distance.lanes(),
        inside.bits(),
        #[inline(always)]
        |lane| data.materials.at(materials[lane]).absorption,
    );
    let left = Vector::new((r * distance).decay(), (g * distance).decay(), (b * distance).decay());
    left.where_else(inside, Vector::grey(distance.like(1.0)))
}

/// The index of refraction and the dispersion.
#[inline(always)]
fn optics<L: Lanes>(data: &KernelData, medium: Uint<L>, active: Mask<L>) -> [Float<L>; 2] {
    let (inside, materials) = (active & !medium.eq(NONE), (medium & medium::MATERIAL).to_array());
    let [ior, dispersion] = gather(
        active.lanes(),
        inside.bits(),
        #[inline(always)]
        |lane| {
            let material = data.materials.at(materials[lane]);
            [material.ior, material.dispersion]
        },
    );
    [inside.select(ior, 1.0), dispersion]
}

impl Vertices {
    /// Makes `rays` of the type `Contact`, one for each of `paths`, and says whether any is on.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn aim_at_contacts<L: Lanes>(&self, globals: Globals<L>, paths: &Paths, rays: &mut Rays) -> bool {
        let Globals { lanes, data, .. } = globals;
        in_lanes!(lanes, {
            rays.switch_off(lanes, paths.rays.len());
            let mut any = false;
            for packet in self.packets().filter(|packet| packet.features & feature::NESTS != 0) {
                let (at, nests) =
                    (packet.at(), self.untextured(lanes, data, packet).own_features.has(feature::NESTS));
                let outwards = self.geometric_normal.load(lanes, at).flip_by(-self.side.load(lanes, at));
                let reach = self.clearance.load(lanes, at) * CONTACT;
                let origin = outwards.scale_add(-reach, self.position.load(lanes, at));
                rays.store(at, Ray { origin, direction: outwards }, nests.select(reach * 2.0, OFF));
                any = true;
            }
            any
        })
    }

    /// From the `hits` of those rays.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn record_contacts(&mut self, data: &KernelData, rays: &Rays, hits: &Hits) {
        for ray in (0..rays.len()).filter(|&ray| rays.t_max.get(ray) >= 0.0) {
            if object::is_instance(hits.object.get(ray)) {
                let material = shapes::triangle_material(data, hits.object.get(ray), hits.primitive.get(ray));
                self.contact.set(ray, data.materials.at(material).medium);
                self.clearance.set(ray, self.clearance.get(ray) * (2.0 * CONTACT));
            }
        }
    }

    /// Finds the media beyond the vertices, and dims the paths whose rays ran through one. The scene must have solids.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn find_media<L: Lanes>(&mut self, globals: Globals<L>, paths: &mut Paths) {
        let Globals { lanes, data, .. } = globals;
        in_lanes!(lanes, {
            for index in 0..self.packet_count() {
                let mut packet = *self.packet_mut(index);
                let (at, active) = (packet.at(), packet.active(lanes));
                let mut medium = paths.media.current(lanes, at);
                if packet.features & feature::SOLID != 0 {
                    medium = self.cross(globals, paths, &mut packet);
                    *self.packet_mut(index) = packet;
                }
                if data.features & feature::ABSORBS != 0 && (active & !medium.eq(NONE)).any() {
                    let left = transmittance(data, medium, paths.rays.t_max.load(lanes, at), active);
                    paths.throughput.store(at, paths.throughput.load(lanes, at) * left);
                }
            }
        });
    }

    /// Returns the medium before the surface.
    #[inline(always)]
    fn cross<L: Lanes>(&mut self, globals: Globals<L>, paths: &Paths, packet: &mut Packet) -> Uint<L> {
        let (Globals { lanes, data, .. }, at) = (globals, packet.at());
        let material = self.untextured(lanes, data, packet);
        let (is_solid, is_relative) =
            (material.own_features.has(feature::SOLID), material.own_features.has(feature::RELATIVE));
        let [own] = material.fixed(|record| [f32::from_bits(record.medium)]);
        let (own, air) = (is_solid.select_uint(own.to_bits(), NONE), Uint::splat(lanes, NONE));
        let contact = if data.features & feature::NESTS != 0 { self.contact.load(lanes, at) } else { air };
        let (media, enters) = (paths.media.load(lanes, at), self.side.load(lanes, at).is_negative());

        let left = enters.select_uint(media.has(contact).select_uint(contact, air), own);
        let beyond = media.leaving(left).entering(enters.select_uint(own, contact));
        // A ray that meets the back of a solid was in it, even if it never came in.
        let before = (left.eq(NONE) | media.has(left)).select_uint(media.current(), left);
        let near = is_relative.select_uint(enters.select_uint(air, own), before);
        let far = is_relative.select_uint(enters.select_uint(own, air), beyond.current());

        let ([near_ior, near_dispersion], [far_ior, far_dispersion]) =
            (optics(data, near, is_solid), optics(data, far, is_solid));
        let mut eta = far_ior / near_ior;
        let disperses = !near_dispersion.eq(far_dispersion);
        let is_matched = (eta - 1.0).abs().lt(LEAST_CONTRAST) & !disperses;
        if disperses.any() || near_dispersion.gt(0.0).any() {
            let shift = dispersion::shift(paths.wavelength(lanes, at));
            eta = far_dispersion.mul_add(shift, far_ior).max(0.01)
                / near_dispersion.mul_add(shift, near_ior).max(0.01);
        }
        let eta = (eta - 1.0).abs().lt(LEAST_CONTRAST).select(1.0 + LEAST_CONTRAST, eta);
        self.eta.store(at, is_matched.select(1.0, eta));
        self.beyond.store(at, beyond);
        packet.absent = (is_solid & near.eq(far)).bits();
        packet.nested = (is_solid & !near.eq(NONE) & !far.eq(NONE)).bits();
        packet.disperses = disperses.bits();
        before
    }

    /// Once the media have been found.
    #[inline(always)]
    pub(super) fn interface<L: Lanes>(&self, lanes: L, data: &KernelData, packet: &Packet) -> Interface<L> {
        let mut interface = Interface {
            eta: Float::splat(lanes, 1.0),
            is_absent: Mask::from_bits(lanes, packet.absent),
            is_exit: Mask::from_bits(lanes, packet.exits),
            table: Uint::splat(lanes, NONE),
        };
        if packet.features & feature::SOLID != 0 {
            interface.eta = self.eta.load(lanes, packet.at());
        }
        if packet.nested != 0 && data.nested_tables != NONE {
            let steps = interface.eta.log2().abs().sqrt().mul_add(albedo::NESTED_STEP.recip(), -0.5);
            let nearest = (steps.max(0.0).min((albedo::NESTED - 1) as f32) + ROUNDER).to_bits() & 0xff;
            interface.table =
                Mask::from_bits(lanes, packet.nested).select_uint(nearest + data.nested_tables, NONE);
        }
        interface
    }
}
