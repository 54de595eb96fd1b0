//! A warp's way through its stretch of the path.

use super::{Form, Resolved, Segments, Windows};
use crate::arch::{math, thread};
use crate::memory::{Shared, SharedCarver};
use crate::warp::{self, LANES};
use core::ops::Range;

/// What one segment has within a window.
#[derive(Clone, Copy)]
pub(crate) struct Portion {
    pub(crate) segment: u64,
    /// The index of its first item in the input, and how many it has.
    pub(crate) first: u64,
    pub(crate) len: u64,
    /// How many items the segment has in earlier windows, if it has any in this one, and how many in all.
    pub(crate) earlier: u64,
    pub(crate) whole: u64,
    /// How many items the path has before it. Only [`Window::each_placed`] tells.
    pub(crate) position: u64,
    /// Whether the segment ends here. Each ends in one window, also if it is empty.
    pub(crate) is_last: bool,
}

/// A warp's shared memory for its window. What is kept here takes no registers while the warp works on its portions.
#[derive(Clone, Copy)]
pub struct Window(Shared<[u64; 2]>);

/// The slots of a [`Window`]: its steps, its first batch and the one after its last, how many segments and items count, and any
/// batch that has bad data.
const STEPS: u32 = 0;
const BATCHES: u32 = 1;
const LENGTHS: u32 = 2;
const BAD_BATCH: u32 = 3;

impl Window {
    pub(crate) fn new(carver: &mut SharedCarver) -> Self {
        Self(carver.take_for_each_warp(4))
    }

    /// The index of the window in a launch that has one for each warp.
    pub(crate) fn of_warp() -> u32 {
        thread::block_index() * Windows::WARPS + warp::index()
    }

    /// Has the warp call `f` with each lane's portion of each batch that reaches into the one of these `windows` with this `index`.
    /// It stops at offsets that are out of order.
    #[inline(always)]
    pub(crate) fn each_batch(
        self,
        segments: &Segments,
        (windows, index): (Windows, u32),
        f: impl FnMut(Portion),
    ) {
        self.walk(Path { segments: segments.resolve(), windows, room: None }, index, f);
    }

    /// The same, but each portion has its position, and the path has `room` for only so many items. Segments past that are empty.
    #[inline(always)]
    pub(crate) fn each_placed(
        self,
        segments: &Segments,
        (windows, index): (Windows, u32),
        room: u64,
        f: impl FnMut(Portion),
    ) {
        self.walk(Path { segments: segments.resolve(), windows, room: Some(room) }, index, f);
    }

    #[inline(always)]
    fn walk(self, path: Path<'_>, index: u32, mut f: impl FnMut(Portion)) {
        let (all, segments) = (path.steps(), path.segments);
        let len = path.windows.steps(all.end - all.start);
        let after = |windows: u32| u64::from(windows).saturating_mul(len).saturating_add(all.start);
        let steps = after(index)..after(index + 1);
        if steps.start >= all.end {
            return;
        }
        let (batches, lanes) = (path.batches_in(&steps, &all), u64::from(LANES));
        let mut requested = segments.request(batches.start * lanes + u64::from(warp::lane()));
        if warp::lane() == 0 {
            self.0.set(STEPS, [steps.start, steps.end]);
            self.0.set(BATCHES, [batches.start, batches.end]);
            self.0.set(LENGTHS, [segments.len, segments.items]);
            self.0.set(BAD_BATCH, [u64::MAX; 2]);
        }
        warp::sync();

        let kept = || {
            let [len, items] = self.0.nearest(LENGTHS);
            Path { segments: Resolved { len, items, ..segments }, ..path }
        };
        let mut done = 0_u32;
        loop {
            thread::keep_rolled();
            let [first, end] = self.0.nearest(BATCHES);
            let batch = first + u64::from(done);
            if batch >= end {
                break;
            }
            let (path, segment) = (kept(), batch * lanes + u64::from(math::opaque(warp::lane())));
            let bounds = path.segments.receive(segment, requested);
            requested = path.segments.request(segment + lanes);
            let Some(portion) =
                self.portion(path, (segment, bounds), done == 0 || batch + 1 == end)
            else {
                break;
            };
            f(portion);
            done += 1;
        }

        warp::sync();
        let [bad_batch, _] = self.0.nearest(BAD_BATCH);
        if bad_batch != u64::MAX {
            let (segments, segment) =
                (kept().segments, bad_batch * lanes + u64::from(warp::lane()));
            segments.report(segment, &segments.bounds(segment));
        }
    }

    /// How many windows have the `items` of a segment that come before this one, or after it. It may be asked during a walk.
    pub(crate) fn spanning(self, items: u64) -> u32 {
        let [start, end] = self.0.nearest(STEPS);
        items.div_ceil((end - start).max(1)) as u32
    }

    /// The lane's portion of a batch, given its segment's bounds. Only a batch at an edge of the window can reach out of it.
    #[inline(always)]
    fn portion(
        self,
        path: Path<'_>,
        (segment, mut extent): (u64, Range<u64>),
        is_at_edge: bool,
    ) -> Option<Portion> {
        let (resolved, segments, batch) =
            (path.segments, path.segments.segments, segment / u64::from(LANES));
        if resolved.has_bad(&extent) {
            if warp::lane() == 0 {
                self.0.set(BAD_BATCH, [batch; 2]);
            }
            extent = resolved.clamped(extent);
            if segments.form == Form::Offsets && warp::ballot(extent.start > extent.end) != 0 {
                return None;
            }
        }
        let (is_last, first) = (segment < resolved.len, extent.start);
        let len = if is_last { extent.end.saturating_sub(first) } else { 0 };
        let mut portion =
            Portion { segment, first, len, earlier: 0, whole: len, position: 0, is_last };
        if is_at_edge || path.room.is_some() {
            let before = path.within_room(match segments.form {
                Form::Rows => segment * segments.width,
                Form::Offsets => first,
                Form::Ranges | Form::Lengths => {
                    resolved.items_before(batch).wrapping_add(warp::inclusive_sum(len) - len)
                }
            });
            let len = path.room.map_or(len, |room| len.min(room - before));
            let (start, steps) =
                (before.wrapping_add(path.own_steps(segment + 1)), self.0.nearest(STEPS));
            let end = start.saturating_add(len);
            portion.is_last &= steps[0] < end && end <= steps[1];
            if len < path.windows.fewest_cut {
                portion.len = if portion.is_last { len } else { 0 };
            } else {
                let [from, to] = [start.max(steps[0]), end.min(steps[1])];
                portion.earlier = if from < to { from - start } else { 0 };
                (portion.first, portion.len) = (first + portion.earlier, to.saturating_sub(from));
            }
            portion.position = before.wrapping_add(portion.earlier);
            // What `f` writes of a cut portion comes after what any lane wrote before.
            warp::sync();
        }
        Some(portion)
    }
}

/// Segments laid end to end.
#[derive(Clone, Copy)]
struct Path<'a> {
    segments: Resolved<'a>,
    windows: Windows,
    room: Option<u64>,
}

impl Path<'_> {
    fn within_room(&self, items: u64) -> u64 {
        self.room.map_or(items, |room| items.min(room))
    }

    /// Those that so many `segments` take for themselves.
    fn own_steps(&self, segments: u64) -> u64 {
        u64::from(self.windows.own_steps) * segments
    }

    /// All its steps. Offsets may begin anywhere, and the items before the first are no work.
    #[inline(always)]
    fn steps(&self) -> Range<u64> {
        let items = self.segments.on_path();
        let end = self.within_room(items.end);
        items.start.min(end)..end + self.own_steps(self.segments.len)
    }

    #[inline(always)]
    fn steps_before(&self, batch: u64) -> u64 {
        self.within_room(self.segments.items_before(batch))
            .wrapping_add(self.own_steps(u64::from(LANES) * batch))
    }

    /// The batches that reach into a `window` of a path of `all` steps. Each half of the warp searches for one end.
    #[inline(always)]
    fn batches_in(&self, window: &Range<u64>, all: &Range<u64>) -> Range<u64> {
        const TEAM: u32 = LANES / 2;
        let (step, last) = (
            if warp::lane() < TEAM { window.start } else { window.end },
            self.segments.batches() - 1,
        );
        let batch = match self.segments.segments.width().filter(|_| self.room.is_none()) {
            Some(width) => {
                (step / ((width + self.own_steps(1)) * u64::from(LANES)).max(1)).min(last)
            }
            None => warp::partition_point(last, TEAM, |batch| self.steps_before(batch + 1) <= step),
        };
        // Even if bad offsets have put batches before the first window or after the last, some warp must see them.
        let first = if window.start == all.start { 0 } else { warp::broadcast(batch, 0) };
        first..1 + if window.end >= all.end { last } else { warp::broadcast(batch, TEAM) }
    }
}
