//! Where each of the numbers 0, 1, 2 and so on begins among sorted integers. One search for each takes the same time however many
//! of those are missing.

use crate::arch::thread;
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{IndexSpanMut, SharedCarver, Span, strided};
use crate::number::{Bits, Encoding, Number, Word, WordOf};
use crate::tile::{Counted, Source};
use crate::warp::{self, LANES};

const WARPS: u32 = 8;

/// The kernel that writes for each place of its output how many keys `K` are less than that place's number.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Groups<K> {
    keys: Counted<Span<K>>,
    offsets: IndexSpanMut,
    /// The lanes that make each search.
    team: u32,
    is_signed: bool,
}

impl<K: Number> Kernel for Groups<K> {
    const BOUNDS: Bounds = Bounds { threads: WARPS * LANES, blocks: 6 };
    type Shared = ();

    fn carve(&self, _: &mut SharedCarver) {}

    fn run(&self, (): ()) {
        let (keys, shift) = (self.keys.resolve(), self.team.trailing_zeros());
        let (own, teams) = (thread::block_index() * WARPS + warp::index(), LANES >> shift);
        for first in strided(
            (own * teams).into(),
            self.offsets.len(),
            (thread::grid_size() * WARPS * teams).into(),
        ) {
            let group = first + u64::from(warp::lane() >> shift);
            let is_less = |word: WordOf<K>| {
                self.is_signed & (word.sign() != Word::ZERO)
                    | (word.into() & u64::MAX >> (64 - 8 * size_of::<K>()) < group)
            };
            let offset = warp::partition_point(keys.len(), self.team, |index| {
                is_less(keys.nearest(index).to_word())
            });
            if warp::lane() & (self.team - 1) == 0 {
                self.offsets.set(group, offset);
            }
        }
    }
}

impl<K: Number> Groups<K> {
    /// The launch that fills `offsets`. Spare threads join in a search, which then takes fewer trips to memory.
    pub fn launch(limits: &Limits, keys: Counted<Span<K>>, offsets: IndexSpanMut) -> Launch<Self> {
        let threads = u64::from(limits.resident_blocks::<Self>(WARPS, 0) * WARPS * LANES);
        let team = 1 << (threads / offsets.len().max(1)).clamp(1, LANES.into()).ilog2();
        let blocks = limits.striding_blocks::<Self>(
            (offsets.len() * u64::from(team)).div_ceil((WARPS * LANES).into()),
            WARPS,
            0,
        );
        Launch::new(
            Self { keys, offsets, team, is_signed: matches!(K::ENCODING, Encoding::Signed) },
            blocks,
            WARPS,
        )
    }
}
