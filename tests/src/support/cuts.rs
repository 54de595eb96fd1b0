//! Random segments of every form, of lengths around all that the kernels tell apart.

use super::{Case, Guarded, Item, Tested, Trial};
use std::ops::Range;
use warpfold::{Buffer, Index, Segments, View};
use warpfold_reference as reference;

/// Segments of the first `len` items of a buffer of `capacity`.
pub struct Cut<B, I> {
    pub capacity: usize,
    /// How many there are, and those that count.
    pub most: usize,
    pub ranges: Vec<Range<usize>>,
    rows: Option<(usize, usize)>,
    /// The offsets, or the begins and the ends.
    bounds: Vec<Guarded<B, I>>,
    count: Option<Buffer<B, u64>>,
}

fn begins_and_ends(ranges: &[Range<usize>]) -> Vec<Vec<usize>> {
    vec![
        ranges.iter().map(|range| range.start).collect(),
        ranges.iter().map(|range| range.end).collect(),
    ]
}

/// Rows, offsets or ranges. Of two seeds in a row, one gives rows, which have kernels of their own.
fn form<B: Tested>(t: &mut Trial<B>) -> u32 {
    t.has_segments = true;
    [0, 1, 0, 2][t.case.seed as usize % 4]
}

fn lengths<B: Tested>(t: &mut Trial<B>) -> impl FnMut() -> usize + use<B> {
    let (mut rng, kind) = (t.rng.fork(), t.rng.u32(..6));
    let typical = t.rng.choice([1, 12, 16, 33, 64, 100, 511, 512, 1100, 5000, 70_000]).unwrap();
    move || match kind {
        0 => typical,
        1 => typical + rng.usize(..3) - 1,
        2 => rng.usize(..2 * typical + 1),
        3 => {
            if rng.u32(..16) == 0 {
                typical + 15
            } else {
                0
            }
        }
        // A power law.
        _ => (rng.f64().powf(-1.2) as usize - 1).min(1 << 24),
    }
}

impl<B: Tested, I: Index + Item> Cut<B, I> {
    /// With rows, the capacity is a little less than the one that is `wanted`.
    pub fn new(t: &mut Trial<B>, wanted: usize, len: usize) -> Self {
        Self::of_any_form(t, (wanted, len), true)
    }

    /// The same, but no two overlap.
    pub fn apart(t: &mut Trial<B>, wanted: usize, len: usize) -> Self {
        Self::of_any_form(t, (wanted, len), false)
    }

    /// So many segments that do not overlap, in a buffer of about `wanted` items or more.
    pub fn as_many(t: &mut Trial<B>, segments: usize, wanted: usize) -> Self {
        let (mut length, form) = (lengths(t), form(t));
        let width = length().clamp(1, wanted / segments.max(1) + 1);
        let mut next = |end: &usize| {
            Some(
                end + if form == 0 { width } else { length().min(wanted.saturating_sub(*end) + 1) },
            )
        };
        let offsets = Vec::from_iter(std::iter::successors(Some(0), &mut next).take(segments + 1));
        let (capacity, mut ranges) = (offsets[segments], reference::between(&offsets));
        let bounds = match form {
            0 => Vec::new(),
            1 => vec![offsets],
            _ => {
                t.rng.shuffle(&mut ranges);
                begins_and_ends(&ranges)
            }
        };
        Self::counting(
            t,
            (capacity, segments),
            ranges,
            ((form == 0).then_some((width, width)), bounds),
        )
    }

    fn of_any_form(t: &mut Trial<B>, (wanted, len): (usize, usize), may_overlap: bool) -> Self {
        let (mut length, mut capacity, mut rows) = (lengths(t), wanted, None);
        let (most, ranges, bounds) = match form(t) {
            0 => {
                let width = length().max(1);
                let stride = width + [0, 0, 1, width][t.rng.usize(..4)];
                capacity -= if wanted % stride < width { wanted % stride } else { 0 };
                rows = Some((width, stride));
                (
                    capacity.div_ceil(stride),
                    reference::rows(len.min(capacity), width, stride),
                    Vec::new(),
                )
            }
            1 => {
                let [first, last] = if t.rng.bool() {
                    [0, len]
                } else {
                    [t.rng.usize(..=len / 2), t.rng.usize(len / 2..=len)]
                };
                let mut offsets = Vec::from_iter(std::iter::successors(Some(first), |&at| {
                    (at < last).then(|| last.min(at + length()))
                }));
                offsets.extend(vec![last; t.rng.usize(..70)]);
                (offsets.len() - 1, reference::between(&offsets), vec![offsets])
            }
            _ if !may_overlap => {
                let (mut ranges, mut end) = (Vec::new(), 0);
                while end < len {
                    let begin = len.min(end + if t.rng.u32(..4) == 0 { length() } else { 0 });
                    end = len.min(begin + length());
                    // An empty range may lie inside another.
                    let anywhere = t.rng.usize(..=len);
                    ranges.push(if begin == end { anywhere..anywhere } else { begin..end });
                }
                t.rng.shuffle(&mut ranges);
                (ranges.len(), ranges.clone(), begins_and_ends(&ranges))
            }
            _ => {
                // Together they may be several times as long as the input.
                let (mut ranges, mut left) = (Vec::new(), 1 + len * t.rng.usize(1..4));
                while left != 0 {
                    let own = length().min(len);
                    let begin = t.rng.usize(..=len - own);
                    ranges.push(begin..begin + own);
                    left = left.saturating_sub(own + 1);
                }
                (ranges.len(), ranges.clone(), begins_and_ends(&ranges))
            }
        };
        Self::counting(t, (capacity, most), ranges, (rows, bounds))
    }

    /// Half the time, they get a count.
    fn counting(
        t: &mut Trial<B>,
        (capacity, most): (usize, usize),
        mut ranges: Vec<Range<usize>>,
        (rows, bounds): (Option<(usize, usize)>, Vec<Vec<usize>>),
    ) -> Self {
        let count = t.rng.bool().then(|| t.limit(most)).map(|(count, len)| {
            ranges.truncate(len);
            count
        });
        Self {
            capacity,
            most,
            ranges,
            rows,
            bounds: bounds.iter().map(|bounds| t.input(&I::indices(bounds))).collect(),
            count,
        }
    }
}

/// Evaluates `$body` with the `$segments` of a [`Cut`]. Rows have an index type of their own.
#[macro_export]
macro_rules! with_segments {
    ($cut:expr, $segments:ident => $body:expr) => {{
        let views = $cut.views();
        match ($cut.rows(), &views[..]) {
            (Some($segments), _) => $body,
            (None, views) => {
                let $segments = $cut.bounded(views);
                $body
            }
        }
    }};
}

impl<B: Tested, I: Index + Item> Cut<B, I> {
    pub fn views(&self) -> Vec<View<'_, B, I>> {
        self.bounds.iter().map(Guarded::view).collect()
    }

    pub fn rows(&self) -> Option<Segments<'_, B>> {
        self.rows.map(|(width, stride)| self.counted(Segments::strided_rows(width, stride)))
    }

    pub fn bounded<'a>(&'a self, views: &'a [View<'_, B, I>]) -> Segments<'a, B, I> {
        self.counted(
            views
                .get(1)
                .map_or(Segments::offsets(&views[0]), |ends| Segments::ranges(&views[0], ends)),
        )
    }

    fn counted<'a, J: Index>(&'a self, segments: Segments<'a, B, J>) -> Segments<'a, B, J> {
        self.count.as_ref().map_or(segments, |count| segments.counted(count))
    }
}

/// Gives `check` a queue of its own, some items, and as many segments whose bounds are bad: all at random, or a single one.
pub fn with_bad_bounds<B: Tested>(
    check: impl Fn(&mut Trial<B>, &View<'_, B, u32>, Segments<'_, B, u64>),
) {
    let len = if B::ON_GPU { 1_000_000 } else { 12_000 };
    for seed in 0..6 {
        let mut t = Trial::<B>::new(B::new_queue(seed), Case { len, variant: 0, seed });
        let range = [len as u64, 2 * len as u64, u64::MAX, 300].get(seed as usize).copied();
        let mut bounds = Vec::from_iter(
            (0..=len as u64).map(|at| range.map_or(at / 4000 * 4000, |range| t.rng.u64(..range))),
        );
        if range.is_none() {
            bounds[len / 2 / 32 * 32] = if seed == 4 { 0 } else { len as u64 };
        }
        let (items, bounds) = (t.bits::<u32>(len), t.input(&bounds));
        let (items, offsets) = (t.input(&items), bounds.view());
        check(&mut t, &items.view(), Segments::offsets(&offsets));
        // Long ranges that happen to be in order would be real work.
        if seed >= 2 {
            let [begins, ends] = [1..len + 1, 0..len].map(|part| offsets.slice(part).unwrap());
            check(&mut t, &items.view(), Segments::ranges(&begins, &ends));
        }
    }
}
