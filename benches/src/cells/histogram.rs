//! Histograms of every form.

use super::{Cell, LARGE, Line, check};
use crate::cub::Args;
use crate::data::{Item, random, skewed, uniform};
use crate::rig::{Rig, Timing, Traffic};
use anyhow::Result;
use half::f16;
use warpfold::DeviceHistogram;
use warpfold::histogram::Layout;
use warpfold_reference::{self as reference, EvenBins, Exact, Value};

fn line<T: Item>(items: usize, bins: usize) -> Line {
    Line { bins: Some(bins), ..Line::new::<T>("histogram", items) }
}

pub fn axes<T: Item>(items: usize) -> Vec<Cell> {
    let cells = |bins: usize| {
        let end = if matches!(T::zeroed().exact(), Exact::Int(_)) { bins } else { items } as f64;
        let line = |entropy| Line { entropy: Some(entropy), ..line::<T>(items, bins) };
        [
            line(1.0).cell(move |rig, line| even::<T>(rig, line, 0.0, end, |i| uniform(i, end))),
            line(0.201).cell(move |rig, line| even::<T>(rig, line, 0.0, end, |i| skewed(i, end))),
        ]
    };
    [32, 128, 2048, 1 << 21].into_iter().flat_map(cells).collect()
}

pub fn extras() -> Vec<Cell> {
    fn spread<T: Item>(name: &'static str, bins: usize, lo: f64, hi: f64) -> Cell {
        let sample = move |i| T::from_f64(lo + uniform::<f64>(i, hi - lo));
        line::<T>(LARGE, bins).extra(name).cell(move |rig, line| even(rig, line, lo, hi, sample))
    }
    fn on_edges<T: Item>(name: &'static str, bins: usize, lo: f64, hi: f64) -> Cell {
        let sample =
            move |i| T::from_f64(lo + (random(i) % bins as u64) as f64 * (hi - lo) / bins as f64);
        line::<T>(LARGE, bins).extra(name).cell(move |rig, line| even(rig, line, lo, hi, sample))
    }
    let constant = |bins| {
        line::<i32>(LARGE, bins)
            .extra("constant")
            .cell(move |rig, line| even(rig, line, 0.0, bins as f64, |_| 77))
    };
    vec![
        spread::<i32>("many_bins", 32_768, 0.0, 32_768.0),
        spread::<i32>("odd_range", 100, -1234.0, 987_655.0),
        spread::<i64>("odd_range", 100, -1234.0, 987_654_321_987.0),
        spread::<f32>("odd_range", 100, -0.1, 0.7),
        spread::<f64>("odd_range", 100, -0.1, 0.7),
        spread::<i32>("misaligned", 128, 0.0, 128.0),
        spread::<i32>("accumulate", 128, 0.0, 128.0),
        spread::<f16>("half", 128, 0.0, 1024.0),
        constant(128),
        constant(1 << 21),
        on_edges::<f32>("on_edges", 128, 0.0, LARGE as f64),
        on_edges::<f64>("on_edges", 128, 0.0, LARGE as f64),
        on_edges::<f32>("on_edges_odd_range", 100, -0.1, 0.7),
        on_edges::<f64>("on_edges_odd_range", 100, -0.1, 0.7),
        line::<f32>(LARGE, 128).extra("histogram_range").cell(given_edges),
        line::<u8>(LARGE, 256).extra("multi_histogram_even").cell(image),
        line::<u8>(LARGE, 64).extra("multi_histogram_range").cell(image),
    ]
}

/// Orders of samples, and sizes on either side of where another method takes over.
pub fn cliffs() -> Vec<Cell> {
    const ITEMS: usize = 1 << 26;
    fn ordered(name: &'static str, items: usize, bins: usize, sample: fn(u64, f64) -> i32) -> Cell {
        let end = bins as f64;
        line::<i32>(items, bins)
            .extra(name)
            .cell(move |rig, line| even(rig, line, 0.0, end, |i| sample(i, end)))
    }
    let padded = |i, end| if i < ITEMS as u64 / 2 { uniform(i, end) } else { 0 };
    let stretches = |i: u64, end| uniform(if i >> 20 & 1 == 1 { i >> 20 } else { i }, end);
    let sorted = |i, end| (i as f64 * end / ITEMS as f64) as i32;

    let mut cells = Vec::from(
        [58_000, 58_200, 1 << 16, 1 << 17, 1 << 18, 450_000, 470_000, 1 << 21]
            .map(|bins| ordered("uniform", ITEMS, bins, uniform)),
    );
    for bins in [1 << 16, 1 << 21] {
        cells.extend([
            ordered("padded", ITEMS, bins, padded),
            ordered("stretches", ITEMS, bins, stretches),
            ordered("sorted", ITEMS, bins, sorted),
        ]);
    }
    cells.extend(
        [1000, 1 << 20, 1 << 21].map(|items| ordered("few_samples", items, 58_000, uniform)),
    );
    cells.push(
        line::<f64>(ITEMS, 2)
            .extra("two_bins")
            .cell(|rig, line| even::<f64>(rig, line, 0.0, 1.0, |i| uniform(i, 1.0))),
    );
    cells.push(
        line::<f64>(ITEMS, 2)
            .extra("two_bins_of_two_values")
            .cell(|rig, line| even(rig, line, -1.0, 1.0, |i| (random(i) % 2) as f64 * 0.7)),
    );
    cells.extend(
        [1000, 10_000, 58_000]
            .map(|bins| line::<f32>(ITEMS, bins).extra("histogram_range").cell(given_edges)),
    );
    for (name, width) in [("rows_of_1", 1), ("rows_of_8", 8), ("rows_of_257", 257)] {
        cells.push(
            line::<i32>(ITEMS, 128)
                .extra(name)
                .cell(move |rig, line| narrow_rows(rig, line, width)),
        );
    }
    cells
}

fn bins(line: Line) -> usize {
    line.bins.unwrap_or(1)
}

fn traffic<T>(line: Line) -> Traffic {
    Traffic { read: line.items * size_of::<T>(), written: 4 * bins(line) }
}

fn narrow(counts: Vec<u64>) -> Vec<u32> {
    counts.into_iter().map(|count| count as u32).collect()
}

fn even<T: Item>(
    rig: &Rig,
    line: Line,
    lo: f64,
    hi: f64,
    sample: impl Fn(u64) -> T + Sync,
) -> Result<Timing> {
    let (queue, bins) = (&rig.queue, bins(line));
    let (host, buffer, skip) = line.input(rig, sample)?;
    let (input, mut output) = (buffer.view().slice(skip..)?, queue.alloc::<u32>(bins)?);
    let mut plan = DeviceHistogram::histogram_even(queue, line.items, bins)?;
    if line.extra == Some("accumulate") {
        plan = plan.accumulating();
    }
    let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;

    let args =
        Args { input: input.address(), lo, hi, bins: bins as i32, ..line.args(&buffer, &output) };
    let (lo, hi, zeros) = (T::edge(lo), T::edge(hi), queue.alloc::<u32>(bins)?);
    let clear = || {
        if line.extra == Some("accumulate") {
            rig.copy(args.output, zeros.view().address(), 4 * bins)
        } else {
            Ok(())
        }
    };
    let timing = rig.race_prepared(&clear, &line.method(), args, traffic::<T>(line), || {
        plan.run(&mut temp, &input, &mut output, lo..hi)
    })?;
    let expected = reference::histogram_even(
        &host[skip..],
        EvenBins { lo: lo.exact(), hi: hi.exact(), closed: false, bins },
    );
    check(rig, &output, &narrow(expected)).map(|()| timing)
}

fn given_edges(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, bins) = (&rig.queue, bins(line));
    let levels: Vec<f32> = (0..=bins).map(|edge| (edge * edge) as f32).collect();
    let (host, input, _) = line.input(rig, |i| uniform::<f32>(i, (bins * bins) as f64))?;
    let (edges, for_cub, mut output) =
        (queue.bin_edges(&levels)?, queue.upload(&levels)?, queue.alloc::<u32>(bins)?);
    let plan = DeviceHistogram::histogram_range(queue, line.items, bins)?;
    let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;

    let args = Args {
        second_input: for_cub.view().address(),
        bins: bins as i32,
        ..line.args(&input, &output)
    };
    let timing = rig.race("histogram_range_f32", args, traffic::<f32>(line), || {
        plan.run(&mut temp, &input, &mut output, &edges)
    })?;
    let levels: Vec<_> = levels.into_iter().map(Value::exact).collect();
    check(rig, &output, &narrow(reference::histogram_range(&host, &levels))).map(|()| timing)
}

/// RGB out of an RGBA image whose rows are padded.
fn image(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, bins) = (&rig.queue, bins(line));
    let (width, stride, height) = (8160, 32_768, line.items / 32_768);
    let layout = Layout::Rows { width, height, stride };
    let levels: Vec<i32> = (0..=bins).map(|edge| (edge * 256 / bins) as i32).collect();
    let (host, input, _) = line.input(rig, |i| uniform::<u8>(i, 256.0))?;
    let (edges, for_cub, mut output) =
        (queue.bin_edges(&levels)?, queue.upload(&levels)?, queue.alloc::<u32>(3 * bins)?);
    let even =
        DeviceHistogram::multi_histogram_even::<u8, u32, 4, 3>(queue, line.items, [bins; 3])?;
    let given =
        DeviceHistogram::multi_histogram_range::<u8, u32, 4, 3>(queue, line.items, [bins; 3])?;
    let mut temp = queue.temp_storage(even.temp_storage_bytes().max(given.temp_storage_bytes()))?;

    let [bins_i32, width_i32, height_i32, stride_i32] =
        [bins, width, height, stride].map(|value| value as i32);
    let shape = Args {
        bins: bins_i32,
        width: width_i32,
        height: height_i32,
        stride: stride_i32,
        ..line.args(&input, &output)
    };
    let args = Args { second_input: for_cub.view().address(), hi: 256.0, ..shape };
    let is_even = line.extra == Some("multi_histogram_even");
    let (mut red, rest) = output.view_mut().split_at(bins)?;
    let (mut green, mut blue) = rest.split_at(bins)?;
    let timing = rig.race(
        if is_even { "multi_even_u8" } else { "multi_range_u8" },
        args,
        traffic::<u8>(line),
        || {
            let outputs = [&mut red, &mut green, &mut blue];
            match is_even {
                true => even.run(&mut temp, &input, layout, outputs, [0..256, 0..256, 0..256]),
                false => given.run(&mut temp, &input, layout, outputs, [&edges; 3]),
            }
        },
    )?;
    let range = EvenBins { lo: Exact::Int(0), hi: Exact::Int(256), closed: false, bins };
    let counts = |channel| {
        reference::histogram_even(
            &reference::channel(&host, (channel, 4), width, height, stride),
            range,
        )
    };
    check(rig, &output, &narrow((0..3).flat_map(counts).collect())).map(|()| timing)
}

/// Rows with gaps as long as themselves. The limit is that of reading the gaps too.
fn narrow_rows(rig: &Rig, line: Line, width: usize) -> Result<Timing> {
    let (queue, bins, stride, height) = (&rig.queue, bins(line), 2 * width, line.items / width);
    let spread = Line { items: 2 * line.items, ..line };
    let ((host, input, _), mut output) =
        (spread.input(rig, |i| uniform::<i32>(i, bins as f64))?, queue.alloc::<u32>(bins)?);
    let plan = DeviceHistogram::multi_histogram_even::<i32, u32, 1, 1>(queue, host.len(), [bins])?;
    let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;

    let shape = Args {
        width: width as i32,
        height: height as i32,
        stride: 4 * stride as i32,
        ..line.args(&input, &output)
    };
    let args = Args { bins: bins as i32, hi: bins as f64, ..shape };
    let timing = rig.race("rows_i32", args, traffic::<i32>(spread), || {
        plan.run(
            &mut temp,
            &input,
            Layout::Rows { width, height, stride },
            [&mut output],
            std::array::from_fn(|_| 0..bins as i32),
        )
    })?;
    let range = EvenBins { lo: Exact::Int(0), hi: Exact::Int(bins as i128), closed: false, bins };
    let expected =
        reference::histogram_even(&reference::channel(&host, (0, 1), width, height, stride), range);
    check(rig, &output, &narrow(expected)).map(|()| timing)
}
