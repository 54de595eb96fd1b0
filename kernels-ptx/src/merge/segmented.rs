//! A stable sort of each segment.
//!
//! One launch sorts the short segments, and lists the tiles of the long ones as *chunks*. Those then take the passes of a merge
//! sort, a launch for each, in which a block does for one chunk what it would for that tile of the segment alone. A segment drops
//! out after the passes that it needs, and they take turns at the buffers so that its last one writes the output.

use super::sort::{Pass, WAYS};
use super::tiles::{Items, Merger, Outputs, Shared};
use super::tuning::Tuning;
use crate::grid::Workers;
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{
    Buffers, Joined, Payload, Pieces, SharedCarver, Span, SpanMut, Stage, Temp, by_width, strided,
};
use crate::number::Number;
use crate::ops::{KeyOrder, SortOrder};
use crate::segments::{Chunk, Chunks, Segments, ShortSort, Target};
use crate::tile::Source;
use crate::warp::{self, LANES};

const MOST_WARPS: u32 = 8;

/// The kernel that makes one pass over the long segments of keys `K`, with or without values.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LongSort<K: Number, const PAIRS: bool> {
    chunks: Chunks,
    keys: Buffers<K>,
    /// With no input, the values are the places of the keys in their segment.
    values: Buffers<u8>,
    pieces: Pieces,
    tuning: Tuning,
    pass: u32,
    /// Whether it only brings to the output what a sort in place has left in the spare buffers.
    is_copy: bool,
    order: KeyOrder<K>,
}

impl<K: Number, const PAIRS: bool> Kernel for LongSort<K, PAIRS> {
    const BOUNDS: Bounds = Bounds {
        threads: MOST_WARPS * LANES,
        blocks: if size_of::<K>() == 8 {
            2
        } else if PAIRS {
            3
        } else {
            4
        },
    };
    type Shared = Shared<K, PAIRS, WAYS>;

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        Shared::new(carver)
    }

    fn run(&self, shared: Self::Shared) {
        // SAFETY: the kernel does nothing else, and an earlier launch made the list.
        unsafe {
            shared.stride.each(
                #[inline(always)]
                |index, next| {
                    if let Some(chunk) = self.chunks.get(index) {
                        self.work(shared, chunk);
                    }
                    self.chunks.has(next)
                },
            )
        }
    }
}

impl<K: Number, const PAIRS: bool> LongSort<K, PAIRS> {
    #[inline(always)]
    fn work(&self, shared: Shared<K, PAIRS, WAYS>, Chunk { first, len, tile, tiles }: Chunk) {
        let passes = Tuning::passes_of(tiles);
        let is_swapped = !self.keys.is_in_place() && passes % 2 == 1;
        let (from, into) = match self.is_copy {
            true if passes % 2 == 1 => (Stage::Spare, Stage::Output),
            false if self.pass < passes => {
                (Stage::after(self.pass, is_swapped), Stage::after(self.pass + 1, is_swapped))
            }
            _ => return,
        };
        let bytes = u64::from(self.pieces.bytes());
        let outputs = Outputs {
            keys: self.keys.write(into).part(first, len),
            values: self.values.write(into).part(first * bytes, len * bytes),
        };
        let merger = Merger {
            tuning: Tuning { prefetch_ahead: 0, ..self.tuning },
            splits: SpanMut::EMPTY,
            outputs,
            pieces: self.pieces,
            order: self.order,
        };
        let input = merger.part(
            Items { keys: self.keys.read(from), values: self.values.read(from) },
            first,
            len,
        );
        let own = merger.part(input, merger.first_of(tile), self.tuning.tile.into());
        if self.is_copy {
            merger.copy(own, merger.outputs_of(tile), Workers::BLOCK);
        } else if self.pass != 0 {
            merger.merge_tile(
                shared,
                &Pass { merger: &merger, input: &input, pass: self.pass, len },
                tile,
            );
        } else {
            let mut merge = shared.merge.load(&Joined::new([own.keys]), || own.values.prefetch());
            merge.sort(&self.order);
            if !PAIRS || own.values.len() != 0 {
                return merger.write(merge, || Joined::new([own.values]), tile);
            }
            let (outputs, share) = (merger.outputs_of(tile), merge.share());
            merge.write(outputs.keys);
            by_width!(self.pieces.width, Index => for place in strided(share.start + warp::lane(), share.end, LANES) {
                outputs.values.realigned().put(place, (merger.first_of(tile) + u64::from(merge.source(place))) as Index);
            });
        }
    }
}

/// One sort of each segment.
#[derive(Clone, Copy)]
pub struct SegmentedRequest<K: Number> {
    /// The keys. They may be the output too, if the values are theirs.
    pub keys: Span<K>,
    /// Where they go, if they are wanted.
    pub output: Option<SpanMut<K>>,
    /// The values.
    pub payload: Payload,
    /// The order.
    pub order: SortOrder,
}

impl<K: Number> SegmentedRequest<K> {
    /// Takes what any sort of up to so many `items` would.
    pub fn reserve(temp: &mut Temp, items: u64, pieces: Pieces, wants_keys: bool) {
        Self::take(temp, (items, Chunks::LONGEST_SHORT as u32, false), pieces, wants_keys);
    }

    /// The list, the spare keys and values, and room for keys that are not wanted.
    fn take(
        temp: &mut Temp,
        (items, tile, may_overlap): (u64, u32, bool),
        pieces: Pieces,
        wants_keys: bool,
    ) -> (Chunks, SpanMut<K>, SpanMut<u8>, SpanMut<K>) {
        let items = if items > Chunks::LONGEST_SHORT { items } else { 0 };
        (
            Chunks::new(temp, items, tile, may_overlap),
            temp.scratch(items),
            temp.scratch(items * u64::from(pieces.bytes())),
            temp.scratch(if wants_keys { 0 } else { items }),
        )
    }

    /// Takes the temp storage of the sort, and gives its launches.
    pub fn launches<const PAIRS: bool>(
        self,
        limits: &Limits,
        temp: &mut Temp,
        segments: Segments,
    ) -> (Launch<ShortSort<K>>, impl Iterator<Item = Launch<LongSort<K, PAIRS>>> + use<K, PAIRS>)
    {
        let Self { keys, output, mut payload, order } = self;
        payload.pieces = payload.pieces.widened(payload.input.address() | payload.output.address());
        // Smaller tiles suit segments that are just too long to be short.
        let typical = segments.width().unwrap_or(segments.typical() * 5 / 4);
        let tunings = || {
            (2..=MOST_WARPS).filter_map(|warps| Tuning::of_warps::<K, PAIRS, WAYS>(limits, warps))
        };
        let holding = tunings()
            .find(|tuning| (Chunks::LONGEST_SHORT..=tuning.tile.into()).contains(&typical));
        let tuning = holding.or(tunings().next_back()).expect("two warps fit");

        let has_long = segments.longest() > Chunks::LONGEST_SHORT;
        let (chunks, spare, spare_values, unwanted) = match has_long {
            true => Self::take(
                temp,
                (keys.len(), tuning.tile, segments.width().is_none()),
                payload.pieces,
                output.is_some(),
            ),
            false => (Chunks::NONE, SpanMut::EMPTY, SpanMut::EMPTY, SpanMut::EMPTY),
        };
        let columns = ((keys, output.unwrap_or(SpanMut::EMPTY)), payload);
        let short =
            ShortSort::launch(limits, segments, columns, order, Target::in_own_places(chunks));

        let keys = Buffers { input: keys, output: output.unwrap_or(unwanted), spare };
        let values = Buffers { input: payload.input, output: payload.output, spare: spare_values };
        let (passes, of_longest) =
            (tuning.passes(segments.longest()), u64::from(tuning.tiles(segments.longest())));
        let chunks_at_most =
            (segments.most().saturating_mul(of_longest)).clamp(1, i32::MAX as u64) as u32;
        let blocks =
            limits.capped(chunks_at_most, segments.width().is_none() || segments.is_counted());
        let long = (0..if has_long { passes + u32::from(keys.is_in_place()) } else { 0 }).map(
            move |pass| {
                let kernel = LongSort {
                    chunks,
                    keys,
                    values,
                    pieces: payload.pieces,
                    tuning,
                    pass,
                    is_copy: pass == passes,
                    order: order.into(),
                };
                Launch::new(kernel, blocks, tuning.warps)
            },
        );
        (short, long)
    }
}
