//! The rays that wait for one kind of step.

use bytemuck::Zeroable;

use super::stacks::IN_FLIGHT;

const ROOM: usize = (IN_FLIGHT + 1).next_power_of_two();

/// A ray, and the node or leaf that it comes to.
#[derive(Clone, Copy, Zeroable)]
pub struct Visit {
    pub ray: u8,
    pub item: u32,
}

pub type Space = [Visit; ROOM];

/// The length is kept apart from the entries, so that it can stay in a register.
pub struct Queue<'a> {
    visits: &'a mut Space,
    len: usize,
}

impl<'a> Queue<'a> {
    #[inline(always)]
    pub fn new(visits: &'a mut Space) -> Self {
        Self { visits, len: 0 }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Writes in any case, which is cheaper than a branch that cannot be predicted.
    #[inline(always)]
    pub fn push_if(&mut self, wanted: bool, visit: Visit) {
        self.visits[self.len % ROOM] = visit;
        self.len += usize::from(wanted);
    }

    /// Empties the queue, and returns its length. Each entry can be read until as many have been pushed.
    #[inline(always)]
    pub fn restart(&mut self) -> usize {
        std::mem::take(&mut self.len)
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Visit {
        self.visits[index % ROOM]
    }
}
