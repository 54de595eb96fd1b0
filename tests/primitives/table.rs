//! A row for every plan: how it is made, how it is run, and what its outputs then begin with.

use crate::frame::{DIRT, Frame, Inputs, Outputs, segments_for};
use bytemuck::{Pod, cast_slice};
use std::any::type_name_of_val;
use std::iter::{once, repeat_n};
use warpfold::Direction::{Ascending, Descending};
use warpfold::expr::col;
use warpfold::histogram::Layout::Packed;
use warpfold::*;
use warpfold_reference as reference;
use warpfold_tests::kernels::{Affine, Divides, HashStep, Then};
use warpfold_tests::maps::Scale;
use warpfold_tests::orders::{ByBytes, Depth};

type Run<B> = Box<dyn Fn(&mut dyn Temp<B>, &Inputs<'_, B>, &Outputs<'_, B>) -> Result<()>>;

/// Takes `max_items`, and inputs like those of the runs.
type Planner<B> = fn(&Queue<B>, usize, &Inputs<'_, B>) -> Result<Planned<B>>;

pub struct Planned<B> {
    /// That of the plan's type.
    pub name: &'static str,
    pub temp_bytes: usize,
    pub run: Run<B>,
}

pub struct Primitive<B> {
    pub plan: Planner<B>,
    pub expected: fn(&Frame) -> Vec<Vec<u8>>,
}

fn bytes<T: Pod>(items: impl IntoIterator<Item = T>) -> Vec<u8> {
    cast_slice(&Vec::from_iter(items)).into()
}

fn count(len: usize) -> [u64; 1] {
    [len as u64]
}

fn narrow(indices: impl IntoIterator<Item = usize>) -> Vec<u32> {
    indices.into_iter().map(|index| index as u32).collect()
}

fn is_small(item: u32) -> bool {
    item < 400
}

fn small() -> Is<u32> {
    Is::less_than(400)
}

fn sum(items: &[u32]) -> u32 {
    items.iter().sum()
}

fn least(items: &[u32]) -> u32 {
    reference::min(items).unwrap_or(u32::MAX)
}

fn greatest(items: &[u32]) -> u32 {
    reference::max(items).unwrap_or(0)
}

fn place(found: Option<(usize, u32)>) -> usize {
    found.map_or(usize::MAX, |found| found.0)
}

fn running(items: &[u32], combine: fn(u32, u32) -> u32, initial: Option<u32>) -> Vec<u32> {
    let scan = reference::Scan {
        len: items.len(),
        item: &|index| items[index],
        begins_run: &|_| false,
        combine: &combine,
        initial,
    };
    if initial.is_some() { scan.exclusive() } else { scan.inclusive() }
}

fn inclusive_sums(items: &[u32]) -> Vec<u32> {
    running(items, u32::wrapping_add, None)
}

fn exclusive_sums(items: &[u32]) -> Vec<u32> {
    running(items, u32::wrapping_add, Some(0))
}

fn inclusive_maxima(items: &[u32]) -> Vec<u32> {
    running(items, u32::max, None)
}

fn exclusive_maxima(items: &[u32]) -> Vec<u32> {
    running(items, u32::max, Some(9))
}

fn falling(items: &[u32]) -> Vec<usize> {
    reference::argsort(items, |a, b| a > b)
}

fn sorted(items: &[u32]) -> Vec<u32> {
    reference::gather(items, &falling(items))
}

/// The first `K` of these, padded as a top-k is.
fn first<const K: usize>(items: Vec<u32>, padding: u32) -> [u32; K] {
    std::array::from_fn(|index| items.get(index).copied().unwrap_or(padding))
}

fn bins<const BINS: usize>(samples: &[u32], bin: fn(u32) -> u32) -> [u32; BINS] {
    let mut counts = [0; BINS];
    samples
        .iter()
        .map(|&sample| bin(sample) as usize)
        .filter(|&bin| bin < BINS)
        .for_each(|bin| counts[bin] += 1);
    counts
}

const ONE: Affine = Affine { scale: 1, shift: 0 };
const THEN: Then = Then(u32::MAX);
const BY_BYTES: ByBytes = ByBytes(0x0f);
const EDGES: [u32; 3] = [0, 400, 2000];

fn hash(bytes: &[u8]) -> Affine {
    reference::reduce(bytes, |byte| HashStep(31).apply(byte), |a, b| THEN.combine(a, b), ONE)
}

impl Frame {
    fn kept(&self) -> Vec<u32> {
        reference::select_if(&self.x, is_small)
    }

    fn flagged(&self, keep: fn(u8) -> bool) -> Vec<u32> {
        reference::flagged_if(&self.x, &self.flags, keep)
    }

    fn partitioned(&self, keep: fn(u8) -> bool) -> Vec<u32> {
        reference::partition(&self.x, &self.flags, keep).0
    }

    fn runs(&self) -> Vec<std::ops::Range<usize>> {
        reference::runs(&self.keys)
    }

    fn long_runs(&self) -> Vec<std::ops::Range<usize>> {
        self.runs().into_iter().filter(|run| run.len() > 1).collect()
    }

    fn heads(&self) -> Vec<u32> {
        self.runs().into_iter().map(|run| self.keys[run.start]).collect()
    }

    fn each_run<R: Send>(&self, f: impl Fn(&[u32]) -> R + Sync) -> Vec<R> {
        reference::each_segment(&self.x, &self.runs(), f)
    }

    fn each_segment<R: Send>(&self, f: impl Fn(&[u32]) -> R + Sync) -> Vec<R> {
        reference::each_segment(&self.x, &self.segments(), f)
    }

    fn by_bytes(&self) -> Vec<usize> {
        reference::argsort(&self.x, |a, b| BY_BYTES.less(a, b))
    }

    fn by_depth(&self) -> Vec<usize> {
        reference::argsort(&self.points, |a, b| a.z < b.z)
    }

    /// How many keys of its segment are `before` each item of `x`.
    fn segmented_bounds(&self, before: fn(u32, u32) -> bool) -> Vec<u32> {
        narrow(
            self.segments()
                .into_iter()
                .flat_map(|at| reference::bounds(&self.keys[at.clone()], &self.x[at], before)),
        )
    }

    fn scattered(&self) -> Vec<u32> {
        reference::gather(&self.x, &reference::argsort(&self.indices, |a, b| a < b))
    }
}

/// The names before the rows are: the queue, the most items and segments, and the inputs; the outputs; and the
/// frame. A run is given its arguments after temp storage.
macro_rules! table {
    (|$q:ident, $n:ident, $s:ident, $i:ident| |$o:ident| |$f:ident|
        $($plan:expr $(, $extra:ident = $make:expr)? => ($($argument:expr),*) => [$($expected:expr),*];)*
    ) => {
        #[allow(unused_variables)]
        pub fn table<B: Backend>() -> Vec<Primitive<B>> {
            vec![$(Primitive {
                plan: |$q, $n, $i| {
                    let $s = segments_for($i.n);
                    let plan = $plan?;
                    $(let $extra = $make?;)?
                    let name = type_name_of_val(&plan).split('<').next().unwrap().rsplit("::").next().unwrap();
                    let temp_bytes = plan.temp_storage_bytes();
                    Ok(Planned { name, temp_bytes, run: Box::new(move |mut temp, $i, $o| plan.run(&mut temp, $($argument),*)) })
                },
                expected: |$f| vec![$(bytes($expected)),*],
            }),*]
        }
    };
}

table! { |q, n, s, i| |o| |f|
    DeviceSelect::r#if(q, n) => (i.x, &mut o.items(), &mut o.one(), small()) => [f.kept(), count(f.kept().len())];
    DeviceSelect::flagged(q, n) => (i.x, i.flags, &mut o.items(), &mut o.one())
        => [f.flagged(|flag| flag != 0), count(f.flagged(|flag| flag != 0).len())];
    DeviceSelect::flagged_if(q, n) => (i.x, i.flags, &mut o.items(), &mut o.one(), Is::equal_to(2))
        => [f.flagged(|flag| flag == 2), count(f.flagged(|flag| flag == 2).len())];
    DeviceSelect::indices(q, n) => (i.x, &mut o.items(), &mut o.one(), small())
        => [reference::indices(&f.x, is_small), count(f.kept().len())];
    DeviceSelect::indices_as::<_, u32, _>(q, n) => (i.x, &mut o.items(), &mut o.one(), small())
        => [narrow((0..f.x.len()).filter(|&at| is_small(f.x[at]))), count(f.kept().len())];
    DeviceSelect::unique(q, n) => (i.keys, &mut o.items(), &mut o.one()) => [f.heads(), count(f.runs().len())];
    DeviceSelect::unique_by_key(q, n) => (i.keys, i.x, &mut o.items(), &mut o.items(), &mut o.one())
        => [f.heads(), f.each_run(|run| run[0]), count(f.runs().len())];
    DevicePartition::r#if(q, n) => (i.x, &mut o.items(), &mut o.one(), small())
        => [reference::partition(&f.x, &f.x, is_small).0, count(f.kept().len())];
    DevicePartition::flagged(q, n) => (i.x, i.flags, &mut o.items(), &mut o.one())
        => [f.partitioned(|flag| flag != 0), count(f.flagged(|flag| flag != 0).len())];
    DevicePartition::flagged_if(q, n) => (i.x, i.flags, &mut o.items(), &mut o.one(), Is::equal_to(2))
        => [f.partitioned(|flag| flag == 2), count(f.flagged(|flag| flag == 2).len())];
    DevicePartition::three_way(q, n)
        => (i.x, [&mut o.items(), &mut o.items(), &mut o.items()], &mut o.of(3), small(), Is::at_least(900))
        => [
            f.kept(),
            reference::select_if(&f.x, |x| x >= 900),
            reference::select_if(&f.x, |x| (400..900).contains(&x)),
            reference::three_way(&f.x, is_small, |x| x >= 900).map(|part| part.len() as u64)
        ];

    DeviceReduce::sum::<_, u32>(q, n) => (i.x, &mut o.one()) => [[sum(&f.x)]];
    DeviceReduce::min(q, n) => (i.x, &mut o.one()) => [[least(&f.x)]];
    DeviceReduce::max(q, n) => (i.x, &mut o.one()) => [[greatest(&f.x)]];
    DeviceReduce::min_max(q, n) => (i.x, &mut o.one(), &mut o.one()) => [[least(&f.x)], [greatest(&f.x)]];
    DeviceReduce::arg_min(q, n) => (i.x, &mut o.one(), &mut o.one()) => [[place(reference::arg_min(&f.x))], [least(&f.x)]];
    DeviceReduce::arg_max(q, n) => (i.x, &mut o.one(), &mut o.one()) => [[place(reference::arg_max(&f.x))], [greatest(&f.x)]];
    DeviceReduce::count_if(q, n) => (i.x, &mut o.one(), small()) => [count(f.kept().len())];
    DeviceReduce::reduce(q, n) => (i.x, &mut o.one(), Plus, 9) => [[9 + sum(&f.x)]];
    DeviceReduce::transform_reduce(q, n) => (i.flags, &mut o.one(), HashStep(31), THEN, ONE) => [[hash(&f.flags)]];
    DeviceReduce::sum_by_key::<_, _, u32>(q, n) => (i.keys, i.x, &mut o.items(), &mut o.items(), &mut o.one())
        => [f.heads(), f.each_run(sum), count(f.runs().len())];
    DeviceReduce::reduce_by_key(q, n) => (i.keys, i.x, &mut o.items(), &mut o.items(), &mut o.one(), Extreme::min())
        => [f.heads(), f.each_run(least), count(f.runs().len())];

    DeviceHistogram::histogram_even::<_, u32>(q, n, 9) => (i.x, &mut o.of(9), 0..900) => [bins::<9>(&f.x, |x| x / 100)];
    DeviceHistogram::histogram_range::<_, u32>(q, n, 2), edges = q.bin_edges(&EDGES) => (i.x, &mut o.of(2), &edges)
        => [bins::<2>(&f.x, |x| (x >= 400).into())];
    DeviceHistogram::multi_histogram_even::<_, u32, 1, 1>(q, n, [9]) => (i.x, Packed, [&mut o.of(9)], [1..=9])
        => [bins::<9>(&f.x, |x| x - 1)];
    DeviceHistogram::multi_histogram_range::<_, u32, 1, 1>(q, n, [2]), edges = q.bin_edges(&EDGES) => (i.x, Packed, [&mut o.of(2)], [&edges])
        => [bins::<2>(&f.x, |x| (x >= 400).into())];
    DeviceHistogram::weighted_histogram(q, n, 3, i.flags, &[col(i.x)]) => (i.flags, &[col(i.x)], &mut o.of(3), 0..3)
        => [[0, 1, 2].map(|bin| u64::from(sum(&reference::flagged_if(&f.x, &f.flags, |flag| flag == bin))))];

    DeviceScan::inclusive_sum::<_, u32>(q, n) => (i.x, &mut o.items()) => [inclusive_sums(&f.x)];
    DeviceScan::exclusive_sum::<_, u32>(q, n) => (i.x, &mut o.items()) => [exclusive_sums(&f.x)];
    DeviceScan::inclusive_scan(q, n) => (i.x, &mut o.items(), Extreme::max()) => [inclusive_maxima(&f.x)];
    DeviceScan::exclusive_scan(q, n) => (i.x, &mut o.items(), Extreme::max(), 9) => [exclusive_maxima(&f.x)];
    DeviceScan::inclusive_sum_by_key::<_, _, u32>(q, n) => (i.keys, i.x, &mut o.items()) => [f.each_run(inclusive_sums).concat()];
    DeviceScan::exclusive_sum_by_key::<_, _, u32>(q, n) => (i.keys, i.x, &mut o.items()) => [f.each_run(exclusive_sums).concat()];
    DeviceScan::inclusive_scan_by_key(q, n) => (i.keys, i.x, &mut o.items(), Extreme::max()) => [f.each_run(inclusive_maxima).concat()];
    DeviceScan::exclusive_scan_by_key(q, n) => (i.keys, i.x, &mut o.items(), Extreme::max(), 9) => [f.each_run(exclusive_maxima).concat()];

    DeviceRadixSort::sort_keys(q, n) => (i.x, &mut o.items(), Descending) => [sorted(&f.x)];
    DeviceRadixSort::sort_pairs(q, n) => (i.x, i.flags, &mut o.items(), &mut o.items(), Descending)
        => [sorted(&f.x), reference::gather(&f.flags, &falling(&f.x))];
    DeviceRadixSort::argsort::<_, u32>(q, n) => (i.x, &mut o.items(), Descending) => [narrow(falling(&f.x))];
    DeviceRadixSort::sort_by_key(q, n) => (i.points, &mut o.items(), Depth, Ascending) => [reference::gather(&f.points, &f.by_depth())];
    DeviceRadixSort::argsort_by_key::<_, u32, _>(q, n) => (i.points, &mut o.items(), Depth, Ascending) => [narrow(f.by_depth())];

    DeviceMergeSort::sort_keys(q, n) => (i.x, &mut o.items(), BY_BYTES) => [reference::gather(&f.x, &f.by_bytes())];
    DeviceMergeSort::sort_pairs(q, n) => (i.x, i.flags, &mut o.items(), &mut o.items(), BY_BYTES)
        => [reference::gather(&f.x, &f.by_bytes()), reference::gather(&f.flags, &f.by_bytes())];
    DeviceMerge::merge_keys(q, 2 * n) => (i.keys, i.keys, &mut o.of(2 * i.n), Ascending) => [f.keys.iter().flat_map(|&key| [key; 2])];
    DeviceMerge::merge_pairs(q, 2 * n) => ((i.keys, i.flags), (i.keys, i.flags), &mut o.of(2 * i.n), &mut o.of(2 * i.n), Ascending)
        => [f.keys.iter().flat_map(|&key| [key; 2]), f.runs().into_iter().flat_map(|run| f.flags[run].repeat(2))];
    DeviceFind::find_if(q, n) => (i.x, &mut o.one(), Is::equal_to(7)) => [[reference::find_if(&f.x, |x| x == 7).unwrap_or(usize::MAX)]];
    DeviceFind::lower_bound::<_, u32>(q, n) => (i.keys, i.x, &mut o.items(), Ascending) => [narrow(reference::bounds(&f.keys, &f.x, |a, b| a < b))];
    DeviceFind::upper_bound::<_, u32>(q, n) => (i.keys, i.x, &mut o.items(), Ascending) => [narrow(reference::bounds(&f.keys, &f.x, |a, b| a <= b))];

    DeviceSegmentedReduce::sum::<_, u32>(q, n, s) => (i.x, i.segments, &mut o.totals()) => [f.each_segment(sum)];
    DeviceSegmentedReduce::min(q, n, s) => (i.x, i.segments, &mut o.totals()) => [f.each_segment(least)];
    DeviceSegmentedReduce::max(q, n, s) => (i.x, i.segments, &mut o.totals()) => [f.each_segment(greatest)];
    DeviceSegmentedReduce::min_max(q, n, s) => (i.x, i.segments, &mut o.totals(), &mut o.totals())
        => [f.each_segment(least), f.each_segment(greatest)];
    DeviceSegmentedReduce::arg_min::<_, u32>(q, n, s) => (i.x, i.segments, &mut o.totals(), &mut o.totals())
        => [narrow(f.each_segment(|x| place(reference::arg_min(x)))), f.each_segment(least)];
    DeviceSegmentedReduce::arg_max::<_, u32>(q, n, s) => (i.x, i.segments, &mut o.totals(), &mut o.totals())
        => [narrow(f.each_segment(|x| place(reference::arg_max(x)))), f.each_segment(greatest)];
    DeviceSegmentedReduce::count_if::<_, u32, _>(q, n, s) => (i.x, i.segments, &mut o.totals(), small())
        => [narrow(f.each_segment(|x| reference::count_if(x, is_small)))];
    DeviceSegmentedReduce::reduce(q, n, s) => (i.x, i.segments, &mut o.totals(), Plus, 9) => [f.each_segment(|x| 9 + sum(x))];
    DeviceSegmentedReduce::transform_reduce(q, n, s) => (i.flags, i.segments, &mut o.totals(), HashStep(31), THEN, ONE)
        => [reference::each_segment(&f.flags, &f.segments(), hash)];

    DeviceSegmentedScan::inclusive_sum::<_, u32>(q, n, s) => (i.x, i.segments, &mut o.items()) => [f.each_segment(inclusive_sums).concat()];
    DeviceSegmentedScan::exclusive_sum::<_, u32>(q, n, s) => (i.x, i.segments, &mut o.items()) => [f.each_segment(exclusive_sums).concat()];
    DeviceSegmentedScan::inclusive_scan(q, n, s) => (i.x, i.segments, &mut o.items(), Extreme::max())
        => [f.each_segment(inclusive_maxima).concat()];
    DeviceSegmentedScan::exclusive_scan(q, n, s) => (i.x, i.segments, &mut o.items(), Extreme::max(), 9)
        => [f.each_segment(exclusive_maxima).concat()];

    DeviceSegmentedSort::sort_keys(q, n, s) => (i.x, i.segments, &mut o.items(), Descending) => [f.each_segment(sorted).concat()];
    DeviceSegmentedSort::sort_pairs(q, n, s) => (i.x, i.flags, i.segments, &mut o.items(), &mut o.items(), Descending)
        => [f.each_segment(sorted).concat(), f.segments().into_iter().flat_map(|at| reference::gather(&f.flags[at.clone()], &falling(&f.x[at])))];
    DeviceSegmentedSort::argsort::<_, u32>(q, n, s) => (i.x, i.segments, &mut o.items(), Descending) => [narrow(f.each_segment(falling).concat())];
    DeviceFind::segmented_lower_bound::<_, u32>(q, n, s) => (i.keys, i.segments, i.x, i.segments, &mut o.items(), Ascending)
        => [f.segmented_bounds(|a, b| a < b)];
    DeviceFind::segmented_upper_bound::<_, u32>(q, n, s) => (i.keys, i.segments, i.x, i.segments, &mut o.items(), Ascending)
        => [f.segmented_bounds(|a, b| a <= b)];

    DeviceTopK::top_k::<_, u32>(q, n, 5) => (i.x, &mut o.of(5), &mut o.of(5), Descending)
        => [first::<5>(sorted(&f.x), 0), first::<5>(narrow(falling(&f.x)), u32::MAX)];
    DeviceTopK::segmented_top_k::<_, u32>(q, n, s, 2)
        => (i.x, i.segments, &mut o.of(2 * segments_for(i.n)), &mut o.of(2 * segments_for(i.n)), Descending)
        => [f.each_segment(|x| first::<2>(sorted(x), 0)), f.each_segment(|x| first::<2>(narrow(falling(x)), u32::MAX))];
    DeviceTopK::nth(q, n) => (i.x, i.ranks, &mut o.of(i.ranks.capacity()), Descending)
        => [reference::gather(&sorted(&f.x), &Vec::from_iter(f.indices.iter().take(3).map(|&rank| rank as usize)))];

    DeviceRunLength::encode::<_, u32>(q, n) => (i.keys, &mut o.items(), &mut o.items(), &mut o.one())
        => [f.heads(), narrow(f.each_run(<[_]>::len)), count(f.runs().len())];
    DeviceRunLength::non_trivial_runs::<_, u32>(q, n) => (i.keys, &mut o.items(), &mut o.items(), &mut o.one())
        => [narrow(f.long_runs().iter().map(|run| run.start)), narrow(f.long_runs().iter().map(|run| run.len())), count(f.long_runs().len())];
    DeviceRunLength::decode(q, n) => (i.x, i.lengths, &mut o.of(2 * i.n), &mut o.one())
        => [f.x.iter().zip(&f.lengths).flat_map(|(&x, &len)| repeat_n(x, len as usize)), count(sum(&f.lengths) as usize)];
    DeviceRunLength::group_offsets::<_, u32>(q, n) => (i.keys, &mut o.of(i.n / 3 + 2))
        => [narrow((0..f.n as u32 / 3 + 2).map(|group| f.keys.partition_point(|&key| key < group)))];
    DeviceCopy::segments(q, n, s) => (i.x, i.segments, &mut o.items(), &mut o.of::<u32>(segments_for(i.n) + 1), &mut o.one())
        => [f.x.clone(), f.offsets.clone(), count(f.x.len())];

    DeviceTransform::evaluate(q, n, &(col(i.x) * 3 + col(i.keys))) => (&(col(i.x) * 3 + col(i.keys)), &mut o.items())
        => [f.x.iter().zip(&f.keys).map(|(x, key)| x * 3 + key)];
    DeviceTransform::map::<(u32,), _>(q, n) => (i.x, &mut o.items(), Scale(3)) => [f.x.iter().map(|x| x * 3)];
    DeviceTransform::flag::<(u32,), _>(q, n) => (i.x, &mut o.items(), Divides(720)) => [f.x.iter().map(|x| u8::from(720 % x == 0))];
    DeviceTransform::adjacent_difference(q, n) => (i.x, &mut o.items())
        => [f.x.iter().zip(once(&0).chain(&f.x)).map(|(x, &before)| x.wrapping_sub(before))];
    DeviceTransform::gather(q, n) => (i.x, i.indices, &mut o.items()) => [f.indices.iter().map(|&index| f.x[index as usize])];
    DeviceTransform::scatter(q, n, n) => (i.x, i.indices, &mut o.items()) => [f.scattered()];
    DeviceTransform::scatter_reduce(q, n) => (i.x, i.indices, &mut o.items(), Plus) => [f.scattered().into_iter().map(|x| x + DIRT)];
}
