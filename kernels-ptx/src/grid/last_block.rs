//! One partial result from every block of a grid to its last block, in a single trip through L2.
//!
//! Each 32 bits of a value share a 64-bit slot with a mark that they have arrived. A slot is stored and loaded
//! atomically, so it vouches for itself and no fence is needed.

use crate::arch::{atomic, global, thread};
use crate::memory::{Global, SpanMut, Temp};
use crate::warp::map_words;
use bytemuck::Pod;
use core::marker::PhantomData;

const NOTHING: u64 = 1 << 32;
const SOMETHING: u64 = 2 << 32;

/// Slots for one `T` from each block. They are zero before a launch, and again after it.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Partials<T>(SpanMut<u64>, PhantomData<T>);

impl<T: Pod> Partials<T> {
    const WORDS: u32 = size_of::<T>().div_ceil(4) as u32;

    /// The slots of a grid of `blocks`. A single block needs none.
    pub(crate) fn new(temp: &mut Temp, blocks: u32) -> Self {
        let len = if blocks > 1 { (blocks * Self::WORDS).into() } else { 0 };
        let private =
            temp.private().map(|private| private.partials).filter(|slots| len <= slots.len());
        Self(private.unwrap_or_else(|| temp.zeroed(len)), PhantomData)
    }

    /// The first slot of `block`, if it has any.
    fn slots(&self, block: u32) -> Option<Global<u64>> {
        let first = block * Self::WORDS;
        (first + Self::WORDS <= self.0.len() as u32).then(|| self.0.start().add(first.into()))
    }

    /// Starts to bring this block's slots into L2, which takes a miss off the end of the launch.
    pub(crate) fn prefetch(&self) {
        if let Some(slots) = self.slots(thread::block_index()).filter(|_| thread::index() == 0) {
            // SAFETY: the slot exists.
            unsafe { global::prefetch(slots.address) }
        }
    }

    /// Sends thread 0's value. Each block calls it once.
    pub(crate) fn send(&self, value: Option<T>) {
        let mark = if value.is_some() { SOMETHING } else { NOTHING };
        if let Some(slots) = self.slots(thread::block_index()).filter(|_| thread::index() == 0) {
            map_words(value.unwrap_or(T::zeroed()), |index, word| {
                // SAFETY: the block has a slot for each word.
                unsafe { atomic::store(slots.add(index.into()).address, mark | u64::from(word)) };
                word
            });
        }
    }

    /// Has thread `n` of the last block wait for the value of block `n`, and clear its slots.
    pub(crate) fn receive(&self) -> Option<T> {
        self.receive_from(0, thread::grid_size())
    }

    /// The same within a group of so many `blocks` from the `first` on, of which this is the last.
    #[inline(always)]
    pub(crate) fn receive_from(&self, first: u32, blocks: u32) -> Option<T> {
        let slots = self.slots(first + thread::index()).filter(|_| thread::index() < blocks)?;
        let slot = |index: u32| slots.add(index.into()).address;
        loop {
            let mut marks = NOTHING | SOMETHING;
            let value = map_words(T::zeroed(), |index, _| {
                // SAFETY: the block has a slot for each word.
                let word = unsafe { atomic::load(slot(index)) };
                marks &= word;
                word as u32
            });
            if marks != 0 {
                // SAFETY: as above.
                (0..Self::WORDS).for_each(|index| unsafe { atomic::store(slot(index), 0) });
                return (marks == SOMETHING).then_some(value);
            }
            thread::pause();
        }
    }
}
