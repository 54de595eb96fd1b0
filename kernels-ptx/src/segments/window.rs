//! A warp's way through its stretch of the path.

use super::{FEWEST_CUT, Form, OWN_STEPS, Resolved, Segments, Windows};
use crate::arch::{math, thread};
use crate::memory::{Shared, SharedCarver};
use crate::warp::{self, LANES};
use core::ops::Range;

/// How far past its own batch a warp prefetches the bounds of segments.
const BATCHES_AHEAD: u64 = 8;

/// What one segment has within a window.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub(crate) segment: u64,
    /// The index of its first item in the input, and how many it has.
    pub(crate) first: u64,
    pub(crate) len: u64,
    /// How many items the segment has in earlier windows, if it has any in this one.
    pub(crate) earlier: u64,
    /// Whether the segment ends here. Each ends in one window, also if it is empty.
    pub(crate) is_last: bool,
}

/// A warp's shared memory for its window. What is kept here takes no registers while the warp works on its pieces.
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

    /// Has the warp call `f` with each lane's piece of each batch that reaches into the one of these `windows` with this `index`.
    /// It stops at offsets that are out of order.
    #[inline(always)]
    pub(crate) fn each_batch(
        self,
        segments: Resolved<'_>,
        (windows, index): (Windows, u32),
        mut f: impl FnMut(Piece),
    ) {
        let path = segments.steps();
        let len = windows.steps(path);
        let steps = u64::from(index) * len..u64::from(index + 1).saturating_mul(len);
        if steps.start >= path {
            return;
        }
        let (batches, lanes) = (segments.batches_in(&steps, path), u64::from(LANES));
        segments.segments.prefetch(batches.start * lanes + u64::from(warp::lane()) * BATCHES_AHEAD);
        if warp::lane() == 0 {
            self.0.set(STEPS, [steps.start, steps.end]);
            self.0.set(BATCHES, [batches.start, batches.end]);
            self.0.set(LENGTHS, [segments.len, segments.items]);
            self.0.set(BAD_BATCH, [u64::MAX; 2]);
        }
        warp::sync();

        let mut done = 0_u32;
        loop {
            thread::keep_rolled();
            let [first, end] = self.0.nearest(BATCHES);
            let batch = first + u64::from(done);
            if batch >= end {
                break;
            }
            let Some(piece) = self.piece(segments.segments, batch, done == 0 || batch + 1 == end)
            else {
                break;
            };
            f(piece);
            done += 1;
        }

        warp::sync();
        let [bad_batch, _] = self.0.nearest(BAD_BATCH);
        if bad_batch != u64::MAX {
            self.resolved(segments.segments).report(bad_batch);
        }
    }

    /// How many windows have a piece's `earlier` items. It may be asked during [`Self::each_batch`].
    pub(crate) fn spanning(self, earlier: u64) -> u32 {
        let [start, end] = self.0.nearest(STEPS);
        earlier.div_ceil((end - start).max(1)) as u32
    }

    #[inline(always)]
    fn resolved(self, segments: &Segments) -> Resolved<'_> {
        let [len, items] = self.0.nearest(LENGTHS);
        Resolved { segments, len, items }
    }

    /// The lane's piece of a `batch`. Only one at an edge of the window can have segments that reach out of it.
    #[inline(always)]
    fn piece(self, segments: &Segments, batch: u64, is_at_edge: bool) -> Option<Piece> {
        let (resolved, lane) = (self.resolved(segments), math::opaque(warp::lane()));
        let segment = batch * u64::from(LANES) + u64::from(lane);
        let mut extent = resolved.bounds(segment);
        segments.prefetch(segment + BATCHES_AHEAD * u64::from(LANES));
        if segments.form != Form::Rows && warp::ballot(!resolved.allows(&extent)) != 0 {
            if lane == 0 {
                self.0.set(BAD_BATCH, [batch; 2]);
            }
            extent = resolved.clamped(extent);
            if segments.form == Form::Offsets && warp::ballot(extent.start > extent.end) != 0 {
                return None;
            }
        }
        let (is_last, first) = (segment < resolved.len, extent.start);
        let len = if is_last { extent.end.saturating_sub(first) } else { 0 };
        let mut piece = Piece { segment, first, len, earlier: 0, is_last };
        if is_at_edge {
            let items_before = match segments.form {
                Form::Rows => segment * segments.width,
                Form::Offsets => first,
                Form::Ranges => {
                    resolved.items_before(batch).wrapping_add(warp::inclusive_sum(len) - len)
                }
            };
            let (start, steps) =
                (items_before.wrapping_add(OWN_STEPS * (segment + 1)), self.0.nearest(STEPS));
            let end = start.saturating_add(len);
            piece.is_last &= steps[0] < end && end <= steps[1];
            if len < FEWEST_CUT {
                piece.len = if piece.is_last { len } else { 0 };
            } else {
                let [from, to] = [start.max(steps[0]), end.min(steps[1])];
                piece.earlier = if from < to { from - start } else { 0 };
                (piece.first, piece.len) = (first + piece.earlier, to.saturating_sub(from));
            }
            // What `f` writes of a cut piece comes after what any lane wrote before.
            warp::sync();
        }
        Some(piece)
    }
}

impl Resolved<'_> {
    fn steps_before(&self, batch: u64) -> u64 {
        self.items_before(batch).wrapping_add(OWN_STEPS * u64::from(LANES) * batch)
    }

    /// The batches that reach into a `window`. Each half of the warp searches for one end.
    #[inline(always)]
    fn batches_in(&self, window: &Range<u64>, path: u64) -> Range<u64> {
        const TEAM: u32 = LANES / 2;
        let (step, last) =
            (if warp::lane() < TEAM { window.start } else { window.end }, self.batches() - 1);
        let batch = match self.segments.form {
            Form::Rows => {
                (step / ((self.segments.width + OWN_STEPS) * u64::from(LANES)).max(1)).min(last)
            }
            _ => warp::partition_point(last, TEAM, |batch| self.steps_before(batch + 1) <= step),
        };
        // Even if bad offsets have put batches before the first window or after the last, some warp must see them.
        let first = if window.start == 0 { 0 } else { warp::broadcast(batch, 0) };
        first..1 + if window.end >= path { last } else { warp::broadcast(batch, TEAM) }
    }
}
