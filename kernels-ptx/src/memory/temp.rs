//! The temp storage of one run.
//!
//! All storage has *scratch*, which holds anything before a run and may be left holding anything. Owned
//! storage also has *private state*, which starts as zeros and which only the collectives of `grid` write.
//! Each of them leaves its part ready for the next launch, so they need no fill. Where there is no private
//! state, or too little, they take scratch and have the host zero it.

use super::SpanMut;
use bytemuck::Pod;

/// Enough for any item and for whole cache lines.
const ALIGN: u64 = 128;

/// Room for the totals of any reduce whose accumulator has up to 16 bytes.
const PARTIALS_BYTES: u64 = 16 << 10;

/// The private state of owned storage. Each part has one user, which says what it holds between launches.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Private {
    pub(crate) gate: SpanMut<u64>,
    pub(crate) partials: SpanMut<u64>,
    pub(crate) epoch: SpanMut<u32>,
    pub(crate) tile_states: SpanMut<u64>,
}

/// Cuts aligned arrays from a span of bytes.
#[derive(Debug)]
struct Carver {
    bytes: SpanMut<u8>,
    used: u64,
    most_used: u64,
}

impl Carver {
    fn new(bytes: SpanMut<u8>) -> Self {
        Self {
            bytes: bytes.part(bytes.address().wrapping_neg() % ALIGN, u64::MAX),
            used: 0,
            most_used: 0,
        }
    }

    /// As many of `len` items as there is room for.
    fn take<T: Pod>(&mut self, len: u64) -> SpanMut<T> {
        const { assert!(align_of::<T>() as u64 <= ALIGN) };
        let (offset, size) = (self.used.next_multiple_of(ALIGN), size_of::<T>() as u64);
        self.used = offset + len * size;
        self.most_used = self.most_used.max(self.used);
        let part = self.bytes.part(offset, len * size);
        // SAFETY: the items lie in the span of bytes, at a multiple of `ALIGN`.
        unsafe { SpanMut::new(part.address(), part.len() / size) }
    }
}

/// The temp storage of one run. A primitive has one function that takes what it needs, and that both sizes
/// and carves.
#[derive(Debug)]
pub struct Temp {
    private: Option<Private>,
    scratch: Carver,
    to_zero: SpanMut<u8>,
}

impl Temp {
    /// The most tile states that launches can keep clean for each other.
    pub const MOST_STATE_BYTES: u64 = 64 << 20;

    /// The size of a private state that has `state_bytes` for tile states. It is a multiple of 128.
    pub const fn private_bytes(state_bytes: u64) -> u64 {
        2 * ALIGN + PARTIALS_BYTES + state_bytes.next_multiple_of(ALIGN)
    }

    /// Borrowed bytes, at any alignment.
    pub fn borrowed(scratch: SpanMut<u8>) -> Self {
        Self { private: None, scratch: Carver::new(scratch), to_zero: SpanMut::EMPTY }
    }

    /// Owned storage. `private` has [`Self::private_bytes`], aligned to 128. Unless it is all zeros or as earlier
    /// launches left it, kernels give wrong results or never end.
    pub fn owned(private: SpanMut<u8>, scratch: SpanMut<u8>) -> Self {
        let mut carver = Carver::new(private);
        let private = Private {
            gate: carver.take(1),
            partials: carver.take(PARTIALS_BYTES / 8),
            epoch: carver.take(2),
            tile_states: carver.take(private.len() / 8),
        };
        Self { private: Some(private), ..Self::borrowed(scratch) }
    }

    /// The scratch that `take` fits in at any address.
    pub fn bytes<R>(take: impl FnOnce(&mut Self) -> R) -> usize {
        let mut temp = Self::borrowed(SpanMut::EMPTY);
        take(&mut temp);
        (temp.scratch.most_used + ALIGN - 1) as usize
    }

    /// What the host must fill with zeros before the next launch.
    pub fn take_to_zero(&mut self) -> SpanMut<u8> {
        core::mem::replace(&mut self.to_zero, SpanMut::EMPTY)
    }

    pub(crate) fn private(&self) -> Option<Private> {
        self.private
    }

    /// Lets `take` have scratch for launches that come before any later use of it.
    pub fn briefly<R>(&mut self, take: impl FnOnce(&mut Self) -> R) -> R {
        let (before, taken) = (self.scratch.used, take(self));
        self.scratch.used = before;
        taken
    }

    /// `len` items of scratch that hold anything.
    pub fn scratch<T: Pod>(&mut self, len: u64) -> SpanMut<T> {
        self.scratch.take(len)
    }

    /// `len` items of scratch that will be zero. One fill covers all that are taken for one launch, and
    /// whatever lies between them.
    pub(crate) fn zeroed<T: Pod>(&mut self, len: u64) -> SpanMut<T> {
        let items = self.scratch.take(len);
        let first = if self.to_zero.len() == 0 { items.address() } else { self.to_zero.address() };
        let first = first - self.scratch.bytes.address();
        self.to_zero = self.scratch.bytes.part(first, self.scratch.used - first);
        items
    }
}
