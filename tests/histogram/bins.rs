//! Histograms against exact rationals.

use fastrand::Rng;
use half::{bf16, f16};
use warpfold::histogram::Layout;
use warpfold::{Counted, DeviceHistogram};
use warpfold_reference::{self as reference, EvenBins, Exact, Value};
use warpfold_tests::{Item, Nearest, Tested, Trial, checks, properties};

properties! {
    counts_even_bins, 12 cases: checks!(even);
    bins_are_exact_at_every_edge, 150 cases: checks!(edges_of_any_range);
    counts_between_given_edges, 8 cases: checks!(given);
    counts_each_channel, 4 cases: [
        checks!(two: u8, i16, u32, i64, f16, bf16, f32, f64),
        checks!(rgb: i8, u16, i32, u64, f16, bf16, f32, f64),
        checks!(rgba: u8, u16, i32, i64, f16, bf16, f32, f64),
        checks!(pitched: u8, f32),
    ].concat();
}

/// More than fit in the shared memory of any device.
pub const MANY: usize = 65_000;

pub fn is_integer<T: Item>() -> bool {
    matches!(T::zeroed().exact(), Exact::Int(_))
}

/// Bins with these bounds, rounded to what the type's bounds can be.
fn bins_over<T: Item>(lo: Exact, hi: Exact, closed: bool, bins: usize) -> EvenBins {
    EvenBins { lo: T::Edge::nearest(lo).exact(), hi: T::Edge::nearest(hi).exact(), closed, bins }
}

/// Bit 0 of `variant` asks for bounds beyond the fast binners, and bit 1 for many bins.
pub fn variant_bins<T: Item>(rng: &mut Rng, variant: u8) -> EvenBins {
    let bins = if variant & 2 == 0 { rng.usize(1..3000) } else { 4 * MANY + rng.usize(..99) };
    let least = i128::nearest(T::ENDS[0].exact());
    let (lo, hi) = match (is_integer::<T>(), variant & 1 == 0) {
        (true, true) => (Exact::Int(least + 3), Exact::Int(least + 65_530)),
        (true, false) => {
            (Exact::Int(least - 7), Exact::Int(least + (3 << [49, 32, 63][size_of::<T>() / 4])))
        }
        (false, true) => (Exact::Float(-3.0), Exact::Float(22.5)),
        (false, false) => (Exact::Float(-1.1e-12), Exact::Float(7.3)),
    };
    bins_over::<T>(lo, hi, true, bins)
}

/// Any valid range: subnormal, huge, one step wide, round, full-width or beyond the type.
fn any_bins<T: Item>(rng: &mut Rng) -> EvenBins {
    let bins = [rng.usize(1..20), rng.usize(1..5000), 1 << rng.u32(..12), rng.usize(1..3 * MANY)]
        [rng.usize(..4)];
    loop {
        let (value, other) = (
            T::from_low_bits(rng.u64(..) >> (rng.u32(..2) * rng.u32(..64))),
            T::from_low_bits(rng.u64(..)),
        );
        let round = |rng: &mut Rng, unit: i32| {
            Exact::Float(
                rng.i64(-(1 << 40)..1 << 40).wrapping_shr(rng.u32(..40)) as f64 * 2_f64.powi(unit),
            )
        };
        let unit = if is_integer::<T>() { rng.i32(0..54) } else { rng.i32(-60..30) };
        let (a, b) = match rng.u8(..6) {
            0 => (value.exact(), other.exact()),
            1 => (value.exact(), value.step(rng.i64(0..3)).exact()),
            2 => (value.exact(), value.step(rng.i64(..) >> rng.u32(..64)).exact()),
            3 => (T::special(rng).exact(), T::special(rng).exact()),
            4 => (round(rng, unit), round(rng, unit)),
            _ => (round(rng, unit), value.exact()),
        };
        let EvenBins { lo: a, hi: b, closed, .. } = bins_over::<T>(a, b, rng.bool(), bins);
        if a.to_f64().is_finite() && b.to_f64().is_finite() && (closed || a != b) {
            return if a < b {
                EvenBins { lo: a, hi: b, closed, bins }
            } else {
                EvenBins { lo: b, hi: a, closed, bins }
            };
        }
    }
}

/// Samples on edges and one step either side, among some others.
fn around<T: Item>(rng: &mut Rng, len: usize, edge: &dyn Fn(&mut Rng) -> Exact) -> Vec<T> {
    let mut pool: Vec<T> = (0..200)
        .flat_map(|_| {
            let near = T::near(edge(rng));
            [-1, 0, 1].map(|steps| near.step(steps))
        })
        .collect();
    pool.extend(
        (0..100).map(|i| if i % 2 == 0 { T::special(rng) } else { T::from_low_bits(rng.u64(..)) }),
    );
    (0..len)
        .map(|i| {
            if i < pool.len() {
                pool[i]
            } else {
                pool[rng.usize(..pool.len())].step(rng.i64(..) >> rng.u32(50..64))
            }
        })
        .collect()
}

pub fn samples<T: Item>(rng: &mut Rng, len: usize, bins: EvenBins) -> Vec<T> {
    around(rng, len, &|rng| {
        if rng.u8(..20) == 0 { bins.hi } else { bins.edge(rng.usize(..bins.bins)) }
    })
}

fn edges<T: Item>(rng: &mut Rng, variant: u8) -> Vec<T::Edge> {
    let count = if variant & 2 == 0 { rng.usize(2..300) } else { MANY };
    let mut edges: Vec<_> = (0..count)
        .map(|_| if rng.u16(..300) == 0 { T::special(rng) } else { T::from_low_bits(rng.u64(..)) })
        .collect();
    edges.iter_mut().filter(|edge| edge.is_nan()).for_each(|edge| *edge = T::zeroed());
    edges.sort_by(|a, b| a.partial_cmp(b).unwrap());
    let mut edges: Vec<_> = edges.into_iter().map(|edge| T::Edge::nearest(edge.exact())).collect();
    if rng.bool() {
        edges.insert(0, T::Edge::nearest(Exact::Float(f64::NEG_INFINITY)));
        edges.push(T::Edge::nearest(Exact::Float(f64::INFINITY)));
    }
    edges
}

pub fn exact<E: Value>(edges: &[E]) -> Vec<Exact> {
    edges.iter().map(|edge| edge.exact()).collect()
}

fn even<B: Tested, T: Item>(t: &mut Trial<B>) {
    let (bins, len) = (variant_bins::<T>(&mut t.rng, t.case.variant), t.len_of::<T>().min(300_000));
    let (items, (limit, len)) = (samples::<T>(&mut t.rng, len, bins), t.limit(len));
    let (input, mut output) = (t.input(&items), t.output::<u32>(bins.bins));
    let plan = DeviceHistogram::histogram_even(&t.queue, items.len(), bins.bins).unwrap();
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        let range = T::Edge::nearest(bins.lo)..=T::Edge::nearest(bins.hi);
        plan.run(temp, &input.view(), &mut output.view_mut(), range.clone())?;
        plan.clone().accumulating().run(
            temp,
            &Counted::new(&input.view(), &limit),
            &mut output.view_mut(),
            range,
        )
    });
    let expected = reference::histogram_even(&[&items, &items[..len]].concat(), bins);
    output.expect(&expected.into_iter().map(|count| count as u32).collect::<Vec<_>>());
}

fn edges_of_any_range<B: Tested, T: Item>(t: &mut Trial<B>) {
    let bins = any_bins::<T>(&mut t.rng);
    let items = samples::<T>(&mut t.rng, 900, bins);
    let (input, lo, hi) =
        (t.queue.upload(&items).unwrap(), T::Edge::nearest(bins.lo), T::Edge::nearest(bins.hi));
    let got = if bins.closed {
        t.queue.histogram_even(&input, bins.bins, lo..=hi)
    } else {
        t.queue.histogram_even(&input, bins.bins, lo..hi)
    };
    let mut expected = vec![0; bins.bins];
    items.iter().filter_map(|item| bins.bin(item.exact())).for_each(|bin| expected[bin] += 1);
    assert!(got.unwrap() == expected, "{bins:?}");
}

fn given<B: Tested, T: Item>(t: &mut Trial<B>) {
    let (levels, len) = (edges::<T>(&mut t.rng, t.case.variant), t.len_of::<T>().min(100_000));
    let items = around::<T>(&mut t.rng, len, &|rng| levels[rng.usize(..levels.len())].exact());
    let (input, mut output, edges) =
        (t.input(&items), t.output::<u64>(levels.len() - 1), t.queue.bin_edges(&levels).unwrap());
    let plan = DeviceHistogram::histogram_range(&t.queue, len, edges.bins()).unwrap();
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(temp, &input.view(), &mut output.view_mut(), &edges)
    });
    output.expect(&reference::histogram_range(&items, &exact(&levels)));
}

/// Both kinds of histogram over an image. Channel 0 decides the binner, and channel 1 the counters.
fn image<B: Tested, T: Item, const CHANNELS: usize, const ACTIVE: usize>(t: &mut Trial<B>) {
    let (pixels, variant) =
        (t.case.len.min(if B::ON_GPU { 200_000 } else { 20_000 }), t.case.variant);
    let height = t.rng.usize(1..=pixels.clamp(1, 9));
    let (width, gap) = (pixels / height, t.rng.usize(..3) * t.rng.usize(..20));
    let stride = width * CHANNELS + gap;
    let layout = if gap == 0 && t.rng.bool() {
        Layout::Packed
    } else {
        Layout::Rows { width, height, stride }
    };

    let bins: [_; ACTIVE] = std::array::from_fn(|channel| {
        variant_bins::<T>(&mut t.rng, variant & [1, 2, 0, 0][channel])
    });
    let levels: [_; ACTIVE] =
        std::array::from_fn(|channel| edges::<T>(&mut t.rng, variant & [0, 2, 0, 0][channel]));
    let items = samples::<T>(&mut t.rng, height * stride - gap, bins[ACTIVE - 1]);
    let (input, ranges) =
        (t.input(&items), bins.map(|bins| T::Edge::nearest(bins.lo)..=T::Edge::nearest(bins.hi)));

    let even = t
        .queue
        .multi_histogram_even::<T, CHANNELS, ACTIVE>(
            &input.view(),
            layout,
            bins.map(|bins| bins.bins),
            ranges,
        )
        .unwrap();
    let given = t
        .queue
        .multi_histogram_range::<T, CHANNELS, ACTIVE>(
            &input.view(),
            layout,
            levels.each_ref().map(|edges| &edges[..]),
        )
        .unwrap();
    for channel in 0..ACTIVE {
        let samples = reference::channel(&items, (channel, CHANNELS), width, height, stride);
        assert!(
            even[channel] == reference::histogram_even(&samples, bins[channel]),
            "even bins of channel {channel}"
        );
        assert!(
            given[channel] == reference::histogram_range(&samples, &exact(&levels[channel])),
            "edges of channel {channel}"
        );
    }
}

fn pitched<B: Tested, T: Item>(t: &mut Trial<B>) {
    image::<B, T, 1, 1>(t);
    image::<B, T, 4, 4>(t);
}

fn two<B: Tested, T: Item>(t: &mut Trial<B>) {
    image::<B, T, 2, 2>(t);
}

fn rgb<B: Tested, T: Item>(t: &mut Trial<B>) {
    image::<B, T, 3, 3>(t);
}

fn rgba<B: Tested, T: Item>(t: &mut Trial<B>) {
    image::<B, T, 4, 3>(t);
}
