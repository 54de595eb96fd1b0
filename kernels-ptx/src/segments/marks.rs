//! Two bits for each item of an input: whether it is the head of a segment, and whether it is outside all of them.
//!
//! With those, a kernel can go through the input in its own order, however many empty segments there are and whatever their bounds
//! hold. For rows that fill the input, it works the bits out instead.

use super::{Form, Segments, Window, Windows};
use crate::arch::{atomic, thread};
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{SharedCarver, SpanMut, Temp, strided};
use crate::tile::{Flags, Shape, Source, WarpTile};
use crate::warp::{self, LANES};
use core::ops::Range;

const BITS: u64 = u32::BITS as u64;

/// The places in each pair of words.
const HEADS: u64 = 0;
const COVER: u64 = 1;

/// The marks of one input.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Marks {
    /// A pair for every 32 items, after one for the gaps before the first. There are none for dense rows.
    words: SpanMut<u64>,
    /// All ones if the cover has a bit for each item in a segment, and zero if for each outside.
    inside: u32,
    /// For dense rows: the heads of a word that begins with one, their width, and 2^64 over that.
    pattern: u32,
    width: u64,
    reciprocal: u64,
}

impl Marks {
    /// Takes what the marks of so many `items` would.
    pub fn take(temp: &mut Temp, items: u64) -> SpanMut<u64> {
        temp.zeroed(items.div_ceil(BITS) + 1)
    }

    /// The marks of `segments`, and the launch that makes them if they need one.
    pub fn new(
        limits: &Limits,
        temp: &mut Temp,
        segments: &Segments,
    ) -> (Self, Option<Launch<Mark>>) {
        let width = segments.width;
        let pattern = strided(0, BITS, width).fold(0, |heads, place| heads | 1 << place);
        let mut marks =
            Self { words: SpanMut::EMPTY, inside: 0, pattern, width, reciprocal: u64::MAX / width };
        if segments.are_dense() {
            return (marks, None);
        }
        marks.words = Self::take(temp, segments.most_items());
        marks.inside = if segments.form == Form::Offsets { 0 } else { u32::MAX };
        let windows =
            Windows::of_warps::<Mark>(limits, segments.most_items() / BITS, segments.most);
        (marks, Some(windows.launch(Mark { segments: *segments, windows, marks })))
    }

    /// Flags the heads of a warp tile, and the items that are outside.
    #[inline(always)]
    pub(crate) fn flags<S: Shape>(&self, tile: &WarpTile<S>) -> [Flags; 2] {
        const { assert!(S::ITEMS < LANES * u32::BITS) };
        // Each lane gets the bits of 32 places.
        let (first, lane) = (tile.origin().wrapping_add(BITS), u64::from(warp::lane()));
        let spread = |word: u32| {
            Flags::from_vectors::<S>(|v| {
                warp::broadcast(word, S::vector_start(v) / u32::BITS)
                    >> (S::vector_start(v) % u32::BITS)
            })
        };
        if self.words.len() == 0 {
            // Whole rows are added, so that a gap's index is not below zero.
            let index = first + BITS * (lane + self.width - 1);
            let rest = index
                - ((u128::from(index) * u128::from(self.reciprocal)) >> 64) as u64 * self.width;
            let past_head = if rest >= self.width { rest - self.width } else { rest };
            let to_head = if past_head == 0 { 0 } else { self.width - past_head };
            return [spread(self.pattern.unbounded_shl(to_head.min(BITS) as u32)), Flags::NONE];
        }
        let pair =
            self.words.span().nearest(first / BITS + lane.min((S::ITEMS / u32::BITS).into()));
        let aligned = |word: u32| {
            ((u64::from(warp::from_above(word, 1)) << 32 | u64::from(word)) >> (first % BITS))
                as u32
        };
        [spread(aligned(pair as u32)), spread(aligned((pair >> 32) as u32 ^ self.inside))]
    }

    /// The words of the items from `first` on.
    pub(crate) fn words_of(&self, first: u64, len: u64) -> impl Source {
        self.words.span().part(first / BITS, len / BITS + 2)
    }

    /// Sets these `bits` in the word of `item`, in one `place` of its pair.
    #[inline(always)]
    fn set(&self, place: u64, item: u64, bits: u32) {
        let word = self.words.cast::<u32>().part(2 * (item / BITS + 1) + place, 1);
        if word.len() != 0 && bits != 0 {
            // SAFETY: the word exists.
            unsafe { atomic::or_u32(word.address(), bits) }
        }
    }

    /// Sets the cover of some `items`, as far as they are in the word that is `ahead` of the first one's.
    #[inline(always)]
    fn cover(&self, items: Range<u64>, ahead: u64) {
        let first = (items.start / BITS + ahead) * BITS;
        let below =
            |item: u64| !u32::MAX.unbounded_shl(item.saturating_sub(first).min(BITS) as u32);
        self.set(COVER, first, below(items.end) & !below(items.start));
    }
}

/// How many words have some of these `items`.
fn words_in(items: &Range<u64>) -> u64 {
    if items.is_empty() { 0 } else { items.end.div_ceil(BITS) - items.start / BITS }
}

/// The kernel that makes [`Marks`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Mark {
    segments: Segments,
    windows: Windows,
    marks: Marks,
}

impl Kernel for Mark {
    const BOUNDS: Bounds = Bounds { threads: Windows::WARPS * LANES, blocks: 10 };
    type Shared = Window;

    fn carve(&self, carver: &mut SharedCarver) -> Window {
        Window::new(carver)
    }

    fn run(&self, window: Window) {
        let (segments, marks) = (self.segments.resolve(), &self.marks);
        let (own, threads) =
            (Window::of_warp() * LANES, u64::from(thread::grid_size() * thread::block_size()));
        let mut requested = segments.request((own + warp::lane()).into());
        for first in strided(own.into(), segments.len, threads) {
            let segment = first + u64::from(warp::lane());
            let (head, len) = segments.checked(segment, requested);
            requested = segments.request(segment + threads);
            self.mark_heads(head, len != 0);
        }

        if self.segments.form == Form::Offsets {
            let (inside, own) = (segments.on_path(), u64::from(own + warp::lane()));
            let cover = |items: Range<u64>| {
                strided(own, words_in(&items), threads)
                    .for_each(|ahead| marks.cover(items.clone(), ahead))
            };
            cover(0..inside.start);
            cover(inside.end..segments.items);
        } else {
            window.each_batch(&self.segments, (self.windows, Window::of_warp()), |portion| {
                let items = [portion.first, portion.first + portion.len];
                let words = (words_in(&(items[0]..items[1])), items);
                warp::expand::<1, _, _>(
                    words,
                    |_, _| (),
                    |[first, end], ahead, ()| marks.cover(first..end, ahead),
                );
            });
        }
    }
}

impl Mark {
    /// Marks each lane's `item` if it `is_head`. Neighbours that share a word make one atomic between them.
    #[inline(always)]
    fn mark_heads(&self, item: u64, is_head: bool) {
        let word = item / BITS;
        let begins = warp::ballot(warp::from_below(word, 1) != word);
        let (mut bits, reach) = (
            u32::from(is_head) << (item % BITS),
            (begins << (LANES - 1 - warp::lane())).leading_zeros(),
        );
        for distance in (0..LANES.ilog2()).map(|step| 1 << step) {
            let below = warp::from_below(bits, distance);
            bits |= if distance <= reach { below } else { 0 };
        }
        if (begins >> 1 | 1 << (LANES - 1)) >> warp::lane() & 1 != 0 {
            self.marks.set(HEADS, item, bits);
        }
    }
}
