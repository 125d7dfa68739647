//! The stages of the path tracer (Kajiya 1986).
//!
//! A device takes each path through them in this order, until its ray is off:
//!
//! 1. It traces the ray. One that misses gathers the environment, and a camera ray may meet the [`shadow_catcher`].
//! 2. [`Vertices::find`] finds the point that it hit.
//! 3. [`NextEvent::sample_lights`] makes shadow rays.
//! 4. [`Shader::shade`] gathers emission, weighs the shadow rays and scatters.
//! 5. It traces the shadow rays, and [`Paths::add_direct_light`] adds those that arrive.
//!
//! Lights are both sampled and hit by chance, and multiple importance sampling weighs the two (Veach and Guibas 1995).

pub mod aov;
mod media;
mod next_event;
mod shade;
pub mod shadow_catcher;
mod state;
mod vertices;

pub use self::next_event::{NextEvent, ShadowKind, ShadowRays};
pub use self::shade::Shader;
pub use self::state::{Paths, Samplers};
pub use self::vertices::{Packet, Vertices};
