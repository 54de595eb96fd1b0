//! The largest k, of a whole input and of rows, and values by rank. CUB has only the first of those, unsorted.

use super::cuts::{Cut, even, power_law};
use super::{Cell, LARGE, Line, SIZES};
use crate::cub::Args;
use crate::data::{Item, random, uniform};
use crate::rig::{Rig, Timing, Traffic};
use anyhow::{Context, Result, ensure};
use half::bf16;
use rayon::prelude::*;
use warpfold::Direction::{Ascending, Descending};
use warpfold::{DeviceTopK, Segments};
use warpfold_reference as reference;

/// Rows, their width, and k.
const SHAPES: [(usize, usize, usize); 4] =
    [(1, 1 << 17, 50), (64, 1 << 17, 50), (256, 1 << 17, 1024), (1 << 14, 256, 8)];

pub fn cells() -> Vec<Cell> {
    let flat =
        |items, k, data| Line { k: Some(k), data: Some(data), ..Line::new::<f32>("top_k", items) };
    let rows = |(rows, width, k), data| Line {
        primitive: "row_top_k",
        rows: Some(rows),
        ..flat(rows * width, k, data)
    };
    let axes = [32, 2048].into_iter().flat_map(|k| SIZES.map(|items| flat(items, k, "uniform")));
    let awkward = ["rising", "falling", "equal", "crowded"]
        .into_iter()
        .flat_map(|data| [32, 2048].map(|k| flat(LARGE, k, data).extra("awkward")));
    let masked = SHAPES.map(|shape| rows(shape, "masked").extra("awkward"));
    let of_f32 = axes
        .chain(SHAPES.map(|shape| rows(shape, "uniform")))
        .chain(awkward)
        .chain(masked)
        .chain([flat(1 << 24, 10_000, "uniform").extra("large_k")]);
    let narrow = [flat(LARGE, 32, "uniform"), rows(SHAPES[1], "uniform")]
        .map(|line| Line { item: bf16::NAME, ..line.extra("narrow") }.cell(top_k::<bf16>));
    let cuts =
        [even("segmented_top_k", 8), even("segmented_top_k", 100), power_law("segmented_top_k")]
            .map(|line| Line { k: Some(4), ..line.extra("by_offsets") }.cell(by_offsets));
    let ranks = [(1 << 20, 1), (LARGE, 1), (LARGE, 99)].map(|(items, k)| {
        Line { primitive: "nth", ..flat(items, k, "uniform").extra("ranks") }.cell(nth)
    });
    of_f32.map(|line| line.cell(top_k::<f32>)).chain(narrow).chain(cuts).chain(ranks).collect()
}

fn key<T: Item>(line: Line, index: u64) -> T {
    match line.data {
        Some("rising") => T::from_f64(index as f64),
        Some("falling") => T::from_f64(-(index as f64)),
        Some("equal") => T::from_f64(7.0),
        // All the winners lie in 48 short stretches.
        Some("crowded") => {
            uniform(index, if index % (line.items as u64 / 48) < 64 { 1e18 } else { 1e9 })
        }
        Some("masked") if !random(!index).is_multiple_of(4096) => T::from_f64(f64::NEG_INFINITY),
        _ => uniform(index, 1e9),
    }
}

/// Whether `indices` are the top k of `keys`. Only those that reach the least of them can be, so only those are sorted.
fn is_top<T: Item>(keys: &[T], indices: &[u32], is_sorted: bool) -> bool {
    let mut got = Vec::from_iter(indices.iter().map(|&index| index as usize).take(keys.len()));
    let Some(least) = got.iter().map(|&index| keys[index]).reduce(|a, b| if b < a { b } else { a })
    else {
        return true;
    };
    let reaching = reference::indices(keys, |key| key >= least);
    let best = reference::top_k(&reaching, got.len(), |a, b| keys[a as usize] > keys[b as usize]);
    let mut expected =
        Vec::from_iter(best.into_iter().filter_map(|place| Some(*reaching.get(place)? as usize)));
    if !is_sorted {
        got.sort_unstable();
        expected.sort_unstable();
    }
    got == expected
}

fn top_k<T: Item>(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, (host, input, _)) = (&rig.queue, line.input(rig, |i| key::<T>(line, i))?);
    let (k, rows) = (line.k.context("it has a k")?, line.rows.unwrap_or(1));
    let (mut values, mut indices, width) =
        (queue.alloc(rows * k)?, queue.alloc::<u32>(rows * k)?, line.items / rows);
    let traffic =
        Traffic { read: line.items * size_of::<T>(), written: rows * k * (4 + size_of::<T>()) };
    let args = Args {
        second_output: indices.view().address(),
        bins: k as i32,
        ..line.args(&input, &values)
    };
    let timing = if line.rows.is_some() {
        let plan = DeviceTopK::segmented_top_k(queue, line.items, rows, k)?;
        let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
        rig.race("", args, traffic, || {
            plan.run(
                &mut temp,
                &input,
                Segments::rows(width),
                &mut values,
                &mut indices,
                Descending,
            )
        })?
    } else {
        let plan = DeviceTopK::top_k(queue, line.items, k)?.unsorted();
        let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
        rig.race(&line.method(), args, traffic, || {
            plan.run(&mut temp, &input, &mut values, &mut indices, Descending)
        })?
    };
    let (values, indices) = (queue.download(&values)?, queue.download(&indices)?);
    let is_right = |((keys, values), indices): ((&[T], &[T]), &[u32])| {
        is_top(keys, indices, line.rows.is_some())
            && indices.iter().map(|&index| &keys[index as usize]).eq(values)
    };
    ensure!(
        host.par_chunks(width).zip(values.par_chunks(k)).zip(indices.par_chunks(k)).all(is_right),
        "the answer differs from the reference"
    );
    Ok(timing)
}

fn by_offsets(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, cut, k) = (&rig.queue, Cut::new(rig, line)?, line.k.context("it has a k")?);
    let (plan, len) = (
        DeviceTopK::segmented_top_k(queue, line.items, cut.ranges.len(), k)?,
        cut.ranges.len() * k,
    );
    let (mut temp, mut values, mut indices) = (
        queue.temp_storage(plan.temp_storage_bytes())?,
        queue.alloc(len)?,
        queue.alloc::<u32>(len)?,
    );
    let traffic = Traffic { read: cut.bytes(), written: 8 * len };
    let timing = cut.with_segments(|segments| {
        rig.race("", Args::default(), traffic, || {
            plan.run(&mut temp, &cut.input, segments, &mut values, &mut indices, Descending)
        })
    })?;
    let expected = reference::each_segment(&cut.host, &cut.ranges, |keys| {
        reference::top_k(keys, k, |a, b| a > b)
    });
    super::check(
        rig,
        &indices,
        &Vec::from_iter(expected.into_iter().flatten().map(|index| index as u32)),
    )
    .map(|()| timing)
}

/// The k ranks cut the keys into equal parts.
fn nth(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, (mut host, input, _), k) =
        (&rig.queue, line.input(rig, |i| key::<f32>(line, i))?, line.k.context("it has a k")?);
    let (plan, ranks) = (
        DeviceTopK::nth(queue, line.items)?,
        Vec::from_iter((1..=k).map(|part| (line.items * part / (k + 1)) as u64)),
    );
    let (mut temp, on_device, mut values) =
        (queue.temp_storage(plan.temp_storage_bytes())?, queue.upload(&ranks)?, queue.alloc(k)?);
    let traffic = Traffic { read: 4 * line.items, written: 4 * k };
    let timing = rig.race("", Args::default(), traffic, || {
        plan.run(&mut temp, &input, &on_device, &mut values, Ascending)
    })?;
    host.par_sort_unstable_by(f32::total_cmp);
    super::check(rig, &values, &Vec::from_iter(ranks.iter().map(|&rank| host[rank as usize])))
        .map(|()| timing)
}
