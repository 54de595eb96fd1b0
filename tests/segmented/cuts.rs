//! Random segments of every form, of lengths around all that the kernels tell apart.

use std::ops::Range;
use warpfold::{Buffer, Index, Segments};
use warpfold_reference as reference;
use warpfold_tests::{Guarded, Item, Tested, Trial};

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

fn lengths<B: Tested>(t: &mut Trial<B>) -> impl FnMut() -> usize + use<B> {
    let (mut rng, kind) = (t.rng.fork(), t.rng.u32(..6));
    let typical = [1, 12, 13, 100, 511, 512, 5000, 70_000][t.rng.usize(..8)];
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
        let (mut length, mut capacity, mut rows) = (lengths(t), wanted, None);
        let (most, mut ranges, bounds) = match t.rng.u32(..3) {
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
            _ => {
                // Together they may be several times as long as the input.
                let (mut ranges, mut left) = (Vec::new(), 1 + len * t.rng.usize(1..4));
                while left != 0 {
                    let own = length().min(len);
                    let begin = t.rng.usize(..=len - own);
                    ranges.push(begin..begin + own);
                    left = left.saturating_sub(own + 1);
                }
                let (begins, ends) = ranges.iter().map(|range| (range.start, range.end)).unzip();
                (ranges.len(), ranges, vec![begins, ends])
            }
        };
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
pub(crate) use with_segments;

impl<B: Tested, I: Index + Item> Cut<B, I> {
    pub fn views(&self) -> Vec<warpfold::View<'_, B, I>> {
        self.bounds.iter().map(Guarded::view).collect()
    }

    pub fn rows(&self) -> Option<Segments<'_, B>> {
        self.rows.map(|(width, stride)| self.counted(Segments::strided_rows(width, stride)))
    }

    pub fn bounded<'a>(&'a self, views: &'a [warpfold::View<'_, B, I>]) -> Segments<'a, B, I> {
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
