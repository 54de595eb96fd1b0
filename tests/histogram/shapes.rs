//! Orders of samples, numbers of bins and layouts that each take a path of their own.

use crate::bins::{MANY, exact, is_integer, samples, variant_bins};
use half::{bf16, f16};
use warpfold::histogram::Layout;
use warpfold::{Counted, DeviceHistogram};
use warpfold_reference::{self as reference, EvenBins, Exact};
use warpfold_tests::{Item, Nearest, Tested, Trial, checks, properties};

properties! {
    counts_in_slices, 2 cases: checks!(sliced: u16, i32, u64, f16, bf16, f32, f64);
    frequent_values_may_change, 12 cases: Vec::from([("skewed", skewed as fn(&mut Trial<B>))]);
    counts_narrow_rows_up_to_a_count, 24 cases: checks!(narrow_rows: u8, i16, f32, u64);
    searches_any_number_of_edges, 12 cases: checks!(uneven_edges: u16, i32, i64);
}

fn sliced<B: Tested, T: Item>(t: &mut Trial<B>) {
    sliced_channels::<B, T, 1>(t);
    sliced_channels::<B, T, 2>(t);
    sliced_channels::<B, T, 3>(t);
    sliced_channels::<B, T, 4>(t);
}

/// Slices need many samples for each bin. The buffer's length decides that, so a count can keep the work short.
fn sliced_channels<B: Tested, T: Item, const CHANNELS: usize>(t: &mut Trial<B>) {
    // The first channel decides the binner, and the last has the bins. Integers reach only a third of a wide range.
    let bins: [_; CHANNELS] = std::array::from_fn(|channel| {
        let is_wide = channel == 0 && t.case.variant & 1 == 1;
        let many = if is_wide && is_integer::<T>() { 3 * MANY } else { MANY };
        EvenBins {
            bins: if channel + 1 == CHANNELS { many } else { 99 },
            ..variant_bins::<T>(&mut t.rng, is_wide.into())
        }
    });
    let items = samples::<T>(&mut t.rng, t.case.len.min(2000) * CHANNELS, bins[CHANNELS - 1]);
    let room = if B::ON_GPU { 3 << 20 } else { 60_000 };
    let (mut input, count) =
        (t.queue.alloc::<T>(room).unwrap(), t.queue.upload(&[items.len() as u64]).unwrap());
    t.queue.upload_into(&items, &mut input.view_mut().slice(..items.len()).unwrap()).unwrap();

    let ranges = bins.map(|bins| T::Edge::nearest(bins.lo)..=T::Edge::nearest(bins.hi));
    let input = Counted::new(&input, &count);
    let got = t.queue.multi_histogram_even::<T, CHANNELS, CHANNELS>(
        &input,
        Layout::Packed,
        bins.map(|bins| bins.bins),
        ranges,
    );
    for (channel, got) in got.unwrap().into_iter().enumerate() {
        let samples = Vec::from_iter(items.iter().skip(channel).step_by(CHANNELS).copied());
        assert!(got == reference::histogram_even(&samples, bins[channel]), "channel {channel}");
    }
}

/// Stretches of uniform samples, which fill a cache, between stretches of a few values that are new each time.
fn skewed<B: Tested>(t: &mut Trial<B>) {
    let (bins, mut items) =
        ([MANY, 2 * MANY, 1 << 21, 1 << 24][usize::from(t.case.variant)], Vec::new());
    while items.len() < 8 * t.case.len {
        let (values, first) = ([1, 1, 3, 2000, bins][t.rng.usize(..5)], t.rng.usize(..bins));
        let stretch = 0..t.rng.usize(..=2 * t.case.len);
        items.extend(
            stretch.map(|_| ((first + 1024 * t.rng.usize(..values) + values / 7) % bins) as u32),
        );
    }
    let (input, mut expected) = (t.input(&items), vec![0; bins]);
    items.iter().for_each(|&item| expected[item as usize] += 1);
    assert!(t.queue.histogram_even(&input.view(), bins, 0..bins as u32).unwrap() == expected);
}

fn narrow_rows<B: Tested, T: Item>(t: &mut Trial<B>) {
    match t.case.variant / 2 {
        0 => rows_of::<B, T, 1>(t),
        _ => rows_of::<B, T, 3>(t),
    }
}

fn rows_of<B: Tested, T: Item, const CHANNELS: usize>(t: &mut Trial<B>) {
    let (width, bins) = (
        1 + (t.rng.usize(..1500) >> t.rng.u32(..11)),
        variant_bins::<T>(&mut t.rng, t.case.variant & 1),
    );
    let (stride, height) =
        (width * CHANNELS + t.rng.usize(1..9), t.case.len.min(30_000) / width + 1);
    let items = samples::<T>(&mut t.rng, (height - 1) * stride + width * CHANNELS, bins);
    let (input, (limit, len)) = (t.input(&items), t.limit(items.len()));

    let ranges = std::array::from_fn(|_| T::Edge::nearest(bins.lo)..=T::Edge::nearest(bins.hi));
    let (input, layout) = (input.view(), Layout::Rows { width, height, stride });
    let input = Counted::new(&input, &limit);
    let got = t.queue.multi_histogram_even::<T, CHANNELS, CHANNELS>(
        &input,
        layout,
        [bins.bins; CHANNELS],
        ranges,
    );
    for (channel, got) in got.unwrap().into_iter().enumerate() {
        let pixels =
            items[..len].chunks(stride).flat_map(|row| row.chunks_exact(CHANNELS).take(width));
        let samples = Vec::from_iter(pixels.map(|pixel| pixel[channel]));
        assert!(got == reference::histogram_even(&samples, bins), "channel {channel}");
    }
}

/// The edges go to the device in chunks, and only the top of a long search is in shared memory.
fn uneven_edges<B: Tested, T: Item>(t: &mut Trial<B>) {
    let mut edge = -5;
    let edges = Vec::from_iter((0..2 + 3 * t.case.len.min(70_000)).map(|_| {
        edge += t.rng.i128(0..4) << t.rng.u32(..size_of::<T>() as u32);
        T::Edge::nearest(Exact::Int(edge))
    }));
    let items = Vec::from_iter((0..20_000).map(|_| T::near(Exact::Int(t.rng.i128(-9..edge + 9)))));
    let (input, on_device) = (t.input(&items), t.queue.bin_edges(&edges).unwrap());
    let plan = DeviceHistogram::histogram_range(&t.queue, items.len(), on_device.bins()).unwrap();
    let mut output = t.output::<u64>(on_device.bins());
    t.with_temp(0, &mut |temp| plan.run(temp, &input.view(), &mut output.view_mut(), &on_device));
    output.expect(&reference::histogram_range(&items, &exact(&edges)));
}
