//! Builds worlds, and traces them on the CPU or a GPU. Only here are the kernels compiled for the CPU.

mod adaptive;
pub mod bvh;
pub mod cpu;
pub mod cuda;
mod device;
mod guiding;
mod launch;
mod lens;
mod photons;
mod rounds;
pub mod stats;
mod world;

pub use self::device::{Device, Watch};
pub use self::launch::Launch;
pub use self::rounds::Rounds;
pub use self::world::{Cache, World};
