//! The stages of the path tracer (Kajiya 1986).
//!
//! A device takes each path through them in this order, until its ray is off:
//!
//! 1. It traces the ray. In a medium, [`NextEvent::sample_segments`] makes a shadow ray from along it, and it may
//!    [collide](Paths::collide). One that misses may meet the [`shadow_catcher`], and then gathers the environment.
//! 2. [`Vertices::find`] finds the point that it hit and, among solids, [`Vertices::find_media`] what lies beyond.
//! 3. [`NextEvent::sample_lights`] makes shadow rays.
//! 4. [`Shader::shade`] gathers emission, weighs the shadow rays and scatters.
//! 5. It traces the shadow rays, which may [need walks](ShadowRays::need_walks) through glass.
//!    [`Paths::add_direct_light`] adds those that arrive.
//! 6. If the path has gone beneath a surface, it takes the steps of its [random walk](RandomWalks).
//!
//! Lights are both sampled and hit by chance, and multiple importance sampling weighs the two (Veach and Guibas 1995).
//! Photons take the same stages, but gather nothing.

pub mod aov;
mod boundary;
mod equiangular;
mod flight;
mod media;
mod miss;
mod next_event;
mod patterns;
mod roulette;
mod scatter;
mod shade;
pub mod shadow_catcher;
mod state;
mod subsurface;
mod transmittance;
mod vertices;

pub use self::equiangular::Equiangular;
pub use self::media::Media;
pub use self::next_event::{NextEvent, ShadowKind, ShadowRays};
pub use self::scatter::Bounces;
pub use self::shade::Shader;
pub use self::state::{MOST_PASSES, Paths, Samplers, history};
pub use self::subsurface::RandomWalks;
pub use self::transmittance::Lit;
pub use self::vertices::{Packet, Vertices};
