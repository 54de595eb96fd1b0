//! The primitives in which each item is on its own: maps, differences, gather and scatter.

mod combine;
mod difference;
mod gather;
mod map;
mod rows;
mod scatter;

pub use combine::Combine;
pub use difference::Difference;
pub use gather::{Filler, Gather};
pub use map::{Flagging, Map, Zip};
pub use rows::Rows;
pub use scatter::Scatter;

use crate::arch::thread;
use crate::grid::{Argument, Fault, Faults};
use crate::launch::{Kernel, Launch, Limits};
use crate::memory::strided;
use crate::number::{Bits, Number};
use crate::tile::{Counted, Hole, Shape, Source, WarpTile};
use crate::warp;

/// Calls `f` with each warp tile of `source` that falls to this warp.
#[inline(always)]
fn each_warp_tile<S: Shape>(source: &impl Source, mut f: impl FnMut(WarpTile<S>)) {
    let warps = u64::from(warp::count());
    let own = u64::from(thread::block_index()) * warps + u64::from(warp::index());
    for index in strided(own, u64::MAX, u64::from(thread::grid_size()) * warps) {
        thread::keep_rolled();
        let Some(tile) = WarpTile::of(source, index) else { break };
        f(tile);
        warp::sync();
    }
}

/// The launch of a `kernel` whose blocks stride over so many `parts`.
fn striding<K: Kernel>(limits: &Limits, kernel: K, parts: u64, is_counted: bool) -> Launch<K> {
    let blocks = limits.capped(parts.clamp(1, i32::MAX as u64) as u32, is_counted);
    Launch::new(kernel, blocks, K::BOUNDS.threads / warp::LANES)
}

/// Indices into another array, as the unsigned integers `I` of their size.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Indices<I> {
    items: Counted<Hole<I>>,
    is_signed: bool,
    faults: Faults,
}

impl<I: Number + Into<u64>> Indices<I> {
    /// These `items`. Those that are out of bounds go to `faults`.
    pub fn new(items: Counted<Hole<I>>, is_signed: bool, faults: Faults) -> Self {
        Self { items, is_signed, faults }
    }

    /// How many places of an array of `len` they can name. A negative index has greater bits than that.
    fn reach(&self, len: u64) -> u64 {
        len.min((I::HIGHEST.into() >> u32::from(self.is_signed)).saturating_add(1))
    }

    /// Reports a `bad` index into an array of `len`, with its position, if there is one.
    #[inline(always)]
    fn report(&self, bad: Option<(u64, I)>, len: u64) {
        if let Some((position, index)) = bad {
            let spare = if self.is_signed { 64 - 8 * size_of::<I>() } else { 0 };
            let value = ((index.into() << spare).cast_signed() >> spare).cast_unsigned();
            self.faults.report(Fault::outside(
                Argument::Indices,
                position,
                (value, self.is_signed),
                0..len,
            ));
        }
    }
}
