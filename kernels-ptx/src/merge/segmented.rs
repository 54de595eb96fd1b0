//! A stable sort of each segment.
//!
//! One launch sorts the short segments, and lists the *chunks* of the long ones. The next sorts each chunk in shared memory. Then
//! come the passes of a merge sort, in which a block does for half a chunk what it would for that tile of the segment alone. A
//! segment drops out after the passes that it needs, and they take turns at the buffers so that its last one writes the output.

use super::sort::{Pass, WAYS};
use super::tiles::{Items, Merger, Outputs, Shared};
use super::tuning::Tuning;
use crate::block::{self, Sorted};
use crate::grid::Stride;
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{Buffers, Payload, Pieces, SharedCarver, Span, SpanMut, Stage, Temp, by_width};
use crate::number::{Bits, Number, Word, WordOf};
use crate::ops::{KeyOrder, SortOrder};
use crate::segments::{Chunk, Chunks, Segments, ShortSort, Target};
use crate::tile::Source;
use crate::warp::LANES;

const MERGE_WARPS: u32 = 8;

/// What the passes over long segments share.
#[derive(Clone, Copy)]
#[repr(C)]
struct Long<K: Number> {
    chunks: Chunks,
    keys: Buffers<K>,
    /// With no input, the values are the places of the keys in their segment.
    values: Buffers<u8>,
    pieces: Pieces,
    tuning: Tuning,
    order: KeyOrder<K>,
}

impl<K: Number> Long<K> {
    /// What a `pass` reads of the segment that has a `chunk`, and where it writes that.
    #[inline(always)]
    fn columns(&self, Chunk { first, len, count, .. }: Chunk, pass: u32) -> (Items<K>, Outputs<K>) {
        let (is_swapped, bytes) =
            (Tuning::passes_of(count) % 2 == 1, u64::from(self.pieces.bytes()));
        let (from, into) = (Stage::after(pass, is_swapped), Stage::after(pass + 1, is_swapped));
        (
            Items {
                keys: self.keys.read(from).part(first, len),
                values: self.values.read(from).part(first * bytes, len * bytes),
            },
            Outputs {
                keys: self.keys.write(into).part(first, len),
                values: self.values.write(into).part(first * bytes, len * bytes),
            },
        )
    }
}

/// The kernel that sorts each chunk of keys `K`, with values of any size or none.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct ChunkSort<K: Number>(Long<K>);

impl<K: Number> Kernel for ChunkSort<K> {
    const BOUNDS: Bounds = Bounds { threads: Sorted::THREADS, blocks: 2 };
    const HAS_WHOLE_BLOCKS: bool = true;
    type Shared = (Stride, block::Sort<WordOf<K>>);

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        Self::shared(carver, self.0.tuning, self.0.pieces)
    }

    fn run(&self, (stride, sort): Self::Shared) {
        // SAFETY: the kernel does nothing else, and an earlier launch made the list.
        unsafe {
            stride.each(
                #[inline(always)]
                |index, next| {
                    if self.0.chunks.has(index) {
                        self.sort(sort, || self.0.chunks.get(index));
                    }
                    self.0.chunks.has(next)
                },
            )
        }
    }
}

impl<K: Number> ChunkSort<K> {
    fn shared(
        carver: &mut SharedCarver,
        tuning: Tuning,
        pieces: Pieces,
    ) -> <Self as Kernel>::Shared {
        (
            Stride::new(carver),
            block::Sort::new(carver, 2 * tuning.tile, pieces.width * pieces.count.min(1)),
        )
    }

    /// Loading the `chunk` again spares the registers that would keep it.
    #[inline(always)]
    fn sort(&self, sort: block::Sort<WordOf<K>>, chunk: impl Fn() -> Chunk) {
        let Long { pieces, tuning, order, .. } = &self.0;
        let (first, (input, _)) =
            (|| u64::from(chunk().index) * u64::from(2 * tuning.tile), self.0.columns(chunk(), 0));
        let (keys, bytes) =
            (input.keys.part(first(), (2 * tuning.tile).into()), u64::from(pieces.bytes()));
        input.values.part(first() * bytes, keys.len() * bytes).prefetch();
        let (len, items) = (
            keys.len() as u32,
            (|place| keys.near(place).to_word(), |word| order.ordered_bits(K::from_word(word))),
        );
        let order =
            sort.sort::<true, _>((len, true), items, || (false, [Word::ZERO; 2]), || |_, _| ());

        let (tile, (input, outputs)) = (
            Sorted { order, staging: sort.staging(), first: first(), len },
            self.0.columns(chunk(), 0),
        );
        tile.permute::<K>(input.keys.cast(), outputs.keys.cast(), 1);
        by_width!(pieces.width, Piece => tile.permute::<Piece>(input.values, outputs.values, pieces.count));
    }
}

/// The kernel that makes one pass of merges over the long segments of keys `K`, with or without values.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ChunkMerge<K: Number, const PAIRS: bool> {
    long: Long<K>,
    /// The sort of the chunks was pass 0.
    pass: u32,
}

impl<K: Number, const PAIRS: bool> Kernel for ChunkMerge<K, PAIRS> {
    const BOUNDS: Bounds = Bounds {
        threads: MERGE_WARPS * LANES,
        blocks: if size_of::<K>() == 8 || PAIRS { 3 } else { 4 },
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
                    if self.long.chunks.has(index / 2) {
                        self.merge(shared, self.long.chunks.get(index / 2), index % 2);
                    }
                    self.long.chunks.has(next / 2)
                },
            )
        }
    }
}

impl<K: Number, const PAIRS: bool> ChunkMerge<K, PAIRS> {
    /// Merges one `half` of a `chunk`, if its segment needs this pass and reaches there.
    #[inline(always)]
    fn merge(&self, shared: Shared<K, PAIRS, WAYS>, chunk: Chunk, half: u32) {
        let (Long { pieces, tuning, order, .. }, tile) = (self.long, 2 * chunk.index + half);
        if self.pass < Tuning::passes_of(chunk.count)
            && u64::from(tile) * u64::from(tuning.tile) < chunk.len
        {
            let (input, outputs) = self.long.columns(chunk, self.pass);
            let merger = Merger {
                tuning: Tuning { prefetch_ahead: 0, ..tuning },
                splits: SpanMut::EMPTY,
                outputs,
                pieces,
                order,
            };
            merger.merge_tile(
                shared,
                &Pass {
                    merger: &merger,
                    input: &input,
                    doublings: 2 * self.pass - 1,
                    len: chunk.len,
                },
                tile,
            );
        }
    }
}

/// One sort of each segment.
#[derive(Clone, Copy)]
pub struct SegmentedRequest<K: Number> {
    /// The keys. They may be the output too.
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
        Self::take(temp, (items, u32::MAX, false), pieces, wants_keys);
    }

    /// The list, the spare keys and values, and room for keys that are not wanted.
    fn take(
        temp: &mut Temp,
        (items, chunk, may_overlap): (u64, u32, bool),
        pieces: Pieces,
        wants_keys: bool,
    ) -> (Chunks, SpanMut<K>, SpanMut<u8>, SpanMut<K>) {
        let items = if items > Chunks::LONGEST_SHORT { items } else { 0 };
        (
            Chunks::new(temp, items, chunk, may_overlap),
            temp.scratch(items),
            temp.scratch(items * u64::from(pieces.bytes())),
            temp.scratch(if wants_keys { 0 } else { items }),
        )
    }

    /// The largest tile of which a block can sort two, if it can be with another block on its multiprocessor.
    fn tuning<const PAIRS: bool>(limits: &Limits, pieces: Pieces) -> Tuning {
        let room = if limits.shared_bytes < 128 << 10 {
            limits.shared_bytes
        } else {
            limits.shared_bytes / 2 - 1024
        };
        let fits = |&tuning: &Tuning| {
            2 * tuning.tile <= block::Sort::<WordOf<K>>::ROWS * Sorted::THREADS
                && SharedCarver::bytes(Sorted::THREADS / LANES, |carver| {
                    ChunkSort::<K>::shared(carver, tuning, pieces)
                }) <= room
        };
        (2..=MERGE_WARPS)
            .rev()
            .filter_map(|warps| Tuning::of_warps::<K, PAIRS, WAYS>(limits, warps))
            .find(fits)
            .expect("two warps fit")
    }

    /// Takes the temp storage of the sort, and gives its launches.
    #[expect(clippy::type_complexity)]
    pub fn launches<const PAIRS: bool>(
        self,
        limits: &Limits,
        temp: &mut Temp,
        segments: Segments,
    ) -> (
        Launch<ShortSort<K>>,
        Option<Launch<ChunkSort<K>>>,
        impl Iterator<Item = Launch<ChunkMerge<K, PAIRS>>> + use<K, PAIRS>,
    ) {
        let Self { keys, output, mut payload, order } = self;
        payload.pieces = payload.pieces.widened(payload.input.address() | payload.output.address());
        let (tuning, has_long) = (
            Self::tuning::<PAIRS>(limits, payload.pieces),
            segments.longest() > Chunks::LONGEST_SHORT,
        );
        let (chunks, spare, spare_values, unwanted) = match has_long {
            true => Self::take(
                temp,
                (keys.len(), 2 * tuning.tile, segments.width().is_none()),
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
        let long =
            Long { chunks, keys, values, pieces: payload.pieces, tuning, order: order.into() };
        let of_longest = tuning.tiles(segments.longest()).div_ceil(2);
        let most =
            segments.most().saturating_mul(of_longest.into()).clamp(1, i32::MAX as u64 / 2) as u32;
        let [sorting, merging] = [most, 2 * most].map(|blocks| {
            limits.capped(blocks, segments.width().is_none() || segments.is_counted())
        });
        let merges = (1..Tuning::passes_of(of_longest))
            .map(move |pass| Launch::new(ChunkMerge { long, pass }, merging, tuning.warps));
        (
            short,
            has_long.then(|| Launch::new(ChunkSort(long), sorting, Sorted::THREADS / LANES)),
            merges,
        )
    }
}
