//! Where a scanned share waits for its prefix. That leaves the registers to the look-back, and lets a tile be larger
//! than they are.

use crate::block::Exchange;
use crate::memory::{Shared, SharedCarver};
use crate::tile::{Flags, Items, Shape};
use crate::warp::{self, LANES};
use bytemuck::Pod;

/// One warp's items and, if the scan has any, two sets of their flags. A lane reads back only what it put.
#[derive(Clone, Copy)]
pub(super) struct Waiting<T> {
    items: Exchange<T>,
    flags: Option<Shared<[[u32; 2]; 2]>>,
}

impl<T: Pod> Waiting<T> {
    pub(super) fn new<S: Shape>(carver: &mut SharedCarver, steps: u32, has_flags: bool) -> Self {
        let items = Exchange::new(carver, steps * S::ITEMS);
        Self { items, flags: has_flags.then(|| carver.take_for_each_warp(steps * LANES)) }
    }

    /// The slots of the warp tile at `offset`, which are free for other use once it has been read back.
    pub(super) fn exchange<S: Shape>(self, offset: u32) -> Exchange<T> {
        self.items.step::<S>(offset)
    }

    fn flags_index<S: Shape>(offset: u32) -> u32 {
        offset / S::ITEMS * LANES + warp::lane()
    }

    #[inline(always)]
    pub(super) fn put<S: Shape>(self, offset: u32, items: &Items<T, S>, flags: [Flags; 2]) {
        self.exchange::<S>(offset).put(items);
        if let Some(slots) = self.flags {
            slots.set(Self::flags_index::<S>(offset), flags.map(Flags::packed));
        }
    }

    #[inline(always)]
    pub(super) fn get<S: Shape>(self, offset: u32) -> (Items<T, S>, Option<[Flags; 2]>) {
        let flags = self
            .flags
            .map(|slots| slots.nearest(Self::flags_index::<S>(offset)).map(Flags::unpacked::<S>));
        (self.exchange::<S>(offset).get(), flags)
    }
}
