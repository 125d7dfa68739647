//! Path regeneration: lanes take new samples as they fall idle, so that none waits for the longest path of a task.
//!
//! A warp has a few tasks open, each in a slot of scratch memory. Their samples end in any order, but a task is added
//! up only when all of them have, so the order of the sum is fixed.

use louver_kernel::math::NONE;
use louver_kernel::simd::set_bits;

use super::band::{Place, is_in_time};
use super::warp::{self, lane};
use crate::layout::{Band, Buffer, OPEN_TASKS, WARP_SIZE};

/// Whole warps call its methods. All but the last two fields are the same in every lane.
pub struct Regeneration {
    /// Of the clock.
    start: u32,
    /// A bit for each slot that holds a task.
    open: u32,
    /// The newest slot; `NONE` before the first task.
    slot: u32,
    /// How many of its samples have been dealt; `NONE` after the last task.
    dealt: u32,
    /// That of the slot with this lane's number.
    task: u32,
    /// This lane's sample, as `WARP_SIZE · slot + index`; or `NONE`.
    pub own: u32,
}

impl Regeneration {
    #[inline(always)]
    pub fn begin() -> Self {
        Self { start: warp::clock(), open: 0, slot: NONE, dealt: WARP_SIZE, task: 0, own: NONE }
    }

    /// Gives samples to idle lanes, and returns this lane's if it got one.
    #[inline(always)]
    pub fn deal(&mut self, band: &Band) -> Option<Place> {
        let mut got = None;
        loop {
            let idle = warp::ballot(self.own == NONE);
            if idle == 0 || !self.has_samples(band) {
                return got;
            }
            let index = self.dealt + (idle & ((1 << lane()) - 1)).count_ones();
            let newest = warp::shuffle(self.task, self.slot);
            self.dealt = (self.dealt + idle.count_ones()).min(WARP_SIZE);
            if self.own == NONE && index < WARP_SIZE {
                got = band.place_to_trace(newest, index);
                self.own = if got.is_some() { WARP_SIZE * self.slot + index } else { NONE };
            }
        }
    }

    /// Opens a task if the newest is all dealt.
    #[inline(always)]
    fn has_samples(&mut self, band: &Band) -> bool {
        if self.dealt < WARP_SIZE {
            return true;
        }
        if self.dealt == NONE || self.open == (1 << OPEN_TASKS) - 1 {
            return false;
        }
        let next = band.next_task(self.slot == NONE || is_in_time(self.start));
        if next >= band.tasks {
            self.dealt = NONE;
            return false;
        }
        self.slot = self.open.trailing_ones();
        self.open |= 1 << self.slot;
        self.dealt = 0;
        if lane() == self.slot {
            self.task = next;
        }
        true
    }

    /// Adds up the tasks whose samples have all ended.
    #[inline(always)]
    pub fn collect(&mut self, band: &Band) {
        let all_dealt = if self.dealt < WARP_SIZE { self.open & !(1 << self.slot) } else { self.open };
        for slot in set_bits(all_dealt).map(|slot| slot as u32) {
            if warp::ballot(self.own / WARP_SIZE == slot) == 0 {
                let value =
                    |index, channel| floats(band).get(float_of(band, WARP_SIZE * slot + index, channel));
                band.add_samples(warp::shuffle(self.task, slot), band.channels, value);
                self.open ^= 1 << slot;
            }
        }
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.open == 0 && self.dealt == NONE
    }

    /// One of the floats of this lane's sample.
    #[inline(always)]
    pub fn set(&self, band: &Band, channel: u32, value: f32) {
        floats(band).set(float_of(band, self.own, channel), value);
    }
}

#[inline(always)]
fn floats(band: &Band) -> Buffer<f32> {
    Buffer::new(band.scratch.0)
}

#[inline(always)]
fn float_of(band: &Band, sample: u32, channel: u32) -> u32 {
    (warp::global_thread() / WARP_SIZE * band.channels + channel) * (OPEN_TASKS * WARP_SIZE) + sample
}
