//! Copies of segments, and runs written out from their lengths. Items of any type are moved as pieces.

use crate::arch::thread;
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{IndexSpanMut, SharedCarver, Span, SpanMut, by_width};
use crate::segments::{Portion, Segments, Window, Windows};
use crate::tile::Source;
use crate::warp::{self, LANES};
use bytemuck::Pod;

/// Where the segments go.
#[derive(Clone, Copy)]
pub enum Placing<'a> {
    /// End to end. As far as the output has room, these offsets say where each begins, and the count is that of all their items.
    Packed(IndexSpanMut, SpanMut<u64>),
    /// Each to one of these segments of the output, as far as it fits.
    Into(&'a Segments),
}

/// The kernel that copies each segment, or writes one item for each place in it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SegmentedCopy {
    input: Span<u8>,
    segments: Segments,
    windows: Windows,
    output: SpanMut<u8>,
    /// The items that the output holds, and the size of one.
    room: u64,
    item_bytes: u64,
    /// Whether the input has one item for each segment, to be repeated.
    repeats: bool,
    is_packed: bool,
    destinations: Segments,
    offsets: IndexSpanMut,
    count: SpanMut<u64>,
}

impl Kernel for SegmentedCopy {
    const BOUNDS: Bounds = Bounds { threads: Windows::WARPS * LANES, blocks: 4 };
    type Shared = Window;

    fn carve(&self, carver: &mut SharedCarver) -> Window {
        Window::new(carver)
    }

    fn run(&self, window: Window) {
        let on_path = self.segments.resolve().on_path();
        if thread::block_index() == 0 && thread::index() == 0 {
            self.offsets.set(0, 0);
            self.count.set(0, on_path.end.saturating_sub(on_path.start));
        }
        let room = if self.is_packed { on_path.start + self.room } else { u64::MAX };
        window.each_placed(
            &self.segments,
            (self.windows, Window::of_warp()),
            room,
            #[inline(always)]
            |Portion { segment, first, mut len, earlier, position, is_last, .. }| {
                let mut target = position.saturating_sub(on_path.start);
                if !self.is_packed {
                    self.destinations.excuse_overlaps();
                    let (first, room) =
                        self.destinations.resolve().paired_extent(segment, &self.segments);
                    (target, len) = (first + earlier, len.min(room.saturating_sub(earlier)));
                } else if is_last {
                    self.offsets.set(segment + 1, target + len);
                }
                self.copy(
                    [if self.repeats { segment } else { first }, target, len]
                        .map(|items| items * self.item_bytes),
                );
            },
        );
    }
}

impl SegmentedCopy {
    /// Has the warp write so many `bytes` for each lane, in the widest pieces that suit them all.
    #[inline(always)]
    fn copy(&self, [source, target, bytes]: [u64; 3]) {
        let own = if bytes == 0 {
            0
        } else {
            source | target | if self.repeats { self.item_bytes } else { bytes }
        };
        let all = (own | self.input.address() | self.output.address()) as u32;
        let width = 1
            << (1..4)
                .map(|bits| u32::from(warp::ballot(!all.is_multiple_of(1 << bits)) == 0))
                .sum::<u32>();
        by_width!(width, Piece => {
            let (input, output) = (self.input.realigned::<Piece>(), self.output.realigned::<Piece>());
            let [source, target, len, pieces] = [source, target, bytes, self.item_bytes].map(|bytes| bytes / size_of::<Piece>() as u64);
            let within = |ahead: u64| match self.repeats {
                true if pieces > 1 => (ahead as u32 % pieces as u32).into(),
                true => 0,
                false => ahead,
            };
            warp::expand::<4, _, _>(
                (len, [source, target]),
                |[source, _], ahead| input.nearest(source + within(ahead)),
                |[_, target], ahead, piece| output.set(target + ahead, piece),
            );
        });
    }

    /// The launch that copies the `segments` of `input`. With `repeats`, it has an item for each segment instead.
    pub fn launch<T: Pod>(
        limits: &Limits,
        (input, segments): (Span<T>, Segments),
        repeats: bool,
        output: SpanMut<T>,
        placing: Placing<'_>,
    ) -> Launch<Self> {
        let (is_packed, destinations, offsets, count) = match placing {
            Placing::Packed(offsets, count) => (true, segments, offsets, count),
            Placing::Into(destinations) => {
                (false, *destinations, IndexSpanMut::EMPTY, SpanMut::EMPTY)
            }
        };
        let (room, item_bytes) = (output.len(), size_of::<T>() as u64);
        let windows =
            Windows::of_warps::<Self>(limits, room * item_bytes.div_ceil(4), segments.most());
        let (input, output) = (input.cast(), output.cast());
        windows.launch(Self {
            input,
            segments,
            windows,
            output,
            room,
            item_bytes,
            repeats,
            is_packed,
            destinations,
            offsets,
            count,
        })
    }
}
