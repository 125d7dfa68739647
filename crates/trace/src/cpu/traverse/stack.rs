//! The subtrees that a traversal has yet to visit.

#![allow(unsafe_code, reason = "clearing the stack for every ray would cost more than most traversals")]

use std::mem::MaybeUninit;

use crate::bvh::{MAX_DEPTH, WIDTH};

pub const CAPACITY: usize = MAX_DEPTH * (WIDTH - 1) + WIDTH;

#[derive(Clone, Copy)]
pub struct Entry {
    pub item: u32,
    /// No hit below `item` is nearer.
    pub near: f32,
}

pub type Space = [MaybeUninit<Entry>; CAPACITY];

/// The length is kept apart from the entries, so that it can stay in a register.
pub struct Stack<'a> {
    /// Initialised below `len`.
    entries: &'a mut Space,
    len: usize,
}

impl<'a> Stack<'a> {
    pub const SPACE: Space = [const { MaybeUninit::uninit() }; CAPACITY];

    #[inline(always)]
    pub fn new(entries: &'a mut Space) -> Self {
        Self { entries, len: 0 }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn push(&mut self, entry: Entry) {
        self.entries[self.len].write(entry);
        self.len += 1;
    }

    /// Keeps the entries from `first` on sorted, with the nearest on top.
    #[inline(always)]
    pub fn push_sorted(&mut self, first: usize, entry: Entry) {
        let mut at = self.len;
        while at > first {
            // SAFETY: `at - 1` is below `len`.
            let below = unsafe { self.entries.get_unchecked(at - 1).assume_init() };
            if below.near >= entry.near {
                break;
            }
            self.entries[at].write(below);
            at -= 1;
        }
        self.entries[at].write(entry);
        self.len += 1;
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Entry> {
        self.len = self.len.checked_sub(1)?;
        // SAFETY: this entry was below `len`.
        Some(unsafe { self.entries.get_unchecked(self.len).assume_init() })
    }
}
