//! Decoupled look-back for a count of each digit. Thread `d` of a block takes digit `d`, on its own.
//!
//! The words start as zeros. Several passes use them in turn, so each is stamped with its pass.

use super::{Workers, each_part};
use crate::arch::{atomic, thread};
use crate::block::RADIX;
use crate::memory::{SpanMut, Temp};

/// Marks a count that takes in all earlier tiles.
const INCLUSIVE: u64 = 1 << 63;
const COUNT_BITS: u32 = 48;

/// The tiles that a look-back reads at a time.
const WINDOW: usize = 8;

/// A word for each tile and digit.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct DigitStates(SpanMut<u64>);

/// One thread's part in the look-back of one tile.
#[derive(Clone, Copy)]
pub(crate) struct DigitLookBack {
    states: SpanMut<u64>,
    tile: u32,
    stamp: u64,
}

impl DigitStates {
    pub(crate) fn new(temp: &mut Temp, tiles: u64) -> Self {
        Self(temp.scratch(tiles * u64::from(RADIX)))
    }

    /// Has the `workers` clear the words of `tiles`, before the first pass.
    pub(crate) fn clear(self, tiles: u32, workers: Workers) {
        let words = self.0.part(0, u64::from(tiles) * u64::from(RADIX));
        each_part(words.len(), 1, workers, |first, _| {
            words.set(first + u64::from(thread::index()), 0)
        });
    }

    /// All tiles of the earlier passes must be done.
    pub(crate) fn begin(self, pass: u32, tile: u32) -> DigitLookBack {
        assert!(u64::from(tile) < self.0.len() / u64::from(RADIX));
        DigitLookBack { states: self.0, tile, stamp: u64::from(pass + 1) << COUNT_BITS }
    }
}

impl DigitLookBack {
    fn word(&self, tile: u32) -> u64 {
        self.states
            .start()
            .add(u64::from(tile) * u64::from(RADIX) + u64::from(thread::index() % RADIX))
            .address
    }

    fn store(&self, bits: u64) {
        // SAFETY: `begin` checked that the tile has its words.
        unsafe { atomic::store(self.word(self.tile), self.stamp | bits) }
    }

    /// Tells later tiles this one's `count`. The first adds to it the `start` of its digit in the output.
    pub(crate) fn publish(&self, count: u32, start: impl FnOnce() -> u64) {
        self.store(u64::from(count) + if self.tile == 0 { INCLUSIVE | start() } else { 0 });
    }

    /// Where the items with the digit begin in the output, for any tile but the first.
    #[inline(always)]
    pub(crate) fn prefix(&self, count: u32) -> u64 {
        let (mut unread, mut sum) = (self.tile, 0);
        while unread != 0 {
            // SAFETY: earlier tiles have their words too.
            let load = |back: usize| unsafe {
                atomic::load(self.word(unread.saturating_sub(back as u32 + 1)))
            };
            let (words, mut goes_on): ([u64; WINDOW], _) = (core::array::from_fn(load), true);
            (0..WINDOW).for_each(|back| {
                goes_on &= unread != 0
                    && (words[back] & !INCLUSIVE) >> COUNT_BITS == self.stamp >> COUNT_BITS;
                if goes_on {
                    sum += words[back] % (1 << COUNT_BITS);
                    unread = if words[back] >= INCLUSIVE { 0 } else { unread - 1 };
                }
            });
            if unread != 0 {
                thread::pause();
            }
        }
        self.store(INCLUSIVE | (sum + u64::from(count)));
        sum
    }
}
