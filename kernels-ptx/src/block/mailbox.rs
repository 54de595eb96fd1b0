//! One value from every block of a grid to its last block, in a single trip through L2.
//!
//! Each 32 bits of a value share a 64-bit slot with a mark that they have arrived. A slot is stored and
//! loaded atomically, so it vouches for itself and no fence is needed. The receiver waits only for blocks
//! with lower indices, which never wait; the argument for progress is that of the look-back.

use crate::arch::{atomic, global, thread};
use crate::memory::{Global, Span};
use crate::warp::map_words;
use bytemuck::Pod;
use core::marker::PhantomData;

const NOTHING: u64 = 1 << 32;
const SOMETHING: u64 = 2 << 32;

/// Slots for values of type `T`. They are zero before a launch, and again after it.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Mailbox<T>(Global<u64>, PhantomData<T>);

impl<T: Pod> Mailbox<T> {
    const WORDS: u32 = size_of::<T>().div_ceil(4) as u32;

    /// How many slots a grid of `blocks` needs. A single block needs none.
    pub fn slots(blocks: u32) -> u64 {
        if blocks > 1 { (blocks * Self::WORDS).into() } else { 0 }
    }

    /// A mailbox in these slots.
    pub fn new(slots: Span<u64>) -> Self {
        Self(slots.start, PhantomData)
    }

    fn slot(&self, block: u32, word: u32) -> Global<u64> {
        self.0.add((block * Self::WORDS + word).into())
    }

    /// Starts to bring this block's slots into L2, which takes a miss off the end of the launch.
    ///
    /// # Safety
    ///
    /// The mailbox must have the slots of this grid, which has more than one block.
    pub(crate) unsafe fn prefetch(&self) {
        // SAFETY: the caller's promise.
        unsafe { global::prefetch(self.slot(thread::block_index(), 0).address) }
    }

    /// Sends this block's value. One thread of each block calls it, once.
    ///
    /// # Safety
    ///
    /// As for [`Self::prefetch`].
    pub(crate) unsafe fn send(&self, value: Option<T>) {
        let mark = if value.is_some() { SOMETHING } else { NOTHING };
        map_words(value.unwrap_or(T::zeroed()), |index, word| {
            // SAFETY: the caller's promise.
            unsafe {
                atomic::store(
                    self.slot(thread::block_index(), index).address,
                    mark | u64::from(word),
                )
            };
            word
        });
    }

    /// Waits for the value of `block`, and clears its slots.
    ///
    /// # Safety
    ///
    /// As for [`Self::prefetch`], and no other thread may receive from that block.
    pub(crate) unsafe fn receive(&self, block: u32) -> Option<T> {
        loop {
            let mut marks = NOTHING | SOMETHING;
            let value = map_words(T::zeroed(), |index, _| {
                // SAFETY: the caller's promise.
                let slot = unsafe { atomic::load(self.slot(block, index).address) };
                marks &= slot;
                slot as u32
            });
            if marks != 0 {
                // SAFETY: the sender is done with these slots.
                (0..Self::WORDS).for_each(|index| unsafe { self.slot(block, index).write(0) });
                return (marks == SOMETHING).then_some(value);
            }
            thread::pause();
        }
    }
}
