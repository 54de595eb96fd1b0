//! Gather and scatter beside Thrust's, and differences beside CUB's.

use super::{Cell, LARGE, Line, check};
use crate::cub::Args;
use crate::data::{Item, generate, random, skewed, uniform};
use crate::rig::{Rig, Timing, Traffic};
use anyhow::{Context, Result};
use warpfold::{DeviceTransform, Plus};

const ITEMS: usize = 1 << 26;

pub fn cells() -> Vec<Cell> {
    fn moves<T: Item>(items: usize, data: &'static str) -> [Cell; 2] {
        let line = |primitive| Line { data: Some(data), ..Line::new::<T>(primitive, items) };
        [line("gather").cell(gather::<T>), line("scatter").cell(scatter::<T>)]
    }
    let kinds = ["shuffled", "nearby", "in_order"].map(|data| moves::<u32>(ITEMS, data));
    let sizes = [1 << 16, 1 << 20].map(|items| moves::<u32>(items, "shuffled"));
    let types = ["shuffled", "in_order"]
        .into_iter()
        .flat_map(|data| [moves::<u8>(ITEMS, data), moves::<u64>(ITEMS, data)]);
    let mut cells = Vec::from_iter(kinds.into_iter().chain(sizes).chain(types).flatten());
    cells.extend([3, 1024].map(|width| {
        Line {
            data: Some("shuffled"),
            segment_len: Some(width),
            ..Line::new::<u32>("gather", ITEMS / 4 * width.min(4))
        }
        .extra("rows")
        .cell(gather::<u32>)
    }));
    for (bins, entropy) in [(1 << 22, 1.0), (1 << 22, 0.201), (4, 1.0)] {
        cells.push(
            Line { bins: Some(bins), entropy: Some(entropy), ..Line::new::<f32>("scatter", ITEMS) }
                .extra("plus")
                .cell(add),
        );
    }
    cells.push(Line::new::<u32>("adjacent_difference", LARGE).cell(difference));
    cells
}

/// A permutation of `len`, which is a power of two. It moves each index anywhere, within 1,024 places, or not at all.
fn permutation(line: &Line, len: usize) -> Vec<u32> {
    let bits = match line.data {
        Some("shuffled") => len.ilog2(),
        Some("nearby") => 10,
        _ => 0,
    };
    let low = (1_u64 << bits) - 1;
    let round = |index: u64, round| {
        let index = index.wrapping_mul(random(round) | 1) & low;
        index ^ index >> bits.div_ceil(2)
    };
    generate(len, |index| (index & !low | (0..3).fold(index, round)) as u32)
}

fn gather<T: Item>(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, width) = (&rig.queue, line.segment_len.unwrap_or(1));
    let ((host, table, _), order) =
        (line.input(rig, |i| uniform::<T>(i, 1e9))?, permutation(&line, line.items / width));
    let (plan, indices, mut output) = (
        DeviceTransform::gather_rows(queue, order.len(), width)?,
        queue.upload(&order)?,
        queue.alloc(line.items)?,
    );
    let (mut temp, method) = (
        queue.temp_storage(plan.temp_storage_bytes())?,
        if width == 1 { line.method() } else { String::new() },
    );
    let args = Args { second_input: indices.view().address(), ..line.args(&table, &output) };
    let traffic =
        Traffic { read: size_of_val(&*host) + size_of_val(&*order), written: size_of_val(&*host) };
    let timing =
        rig.race(&method, args, traffic, || plan.run(&mut temp, &table, &indices, &mut output))?;
    check(
        rig,
        &output,
        &generate(line.items, |i| {
            host[order[i as usize / width] as usize * width + i as usize % width]
        }),
    )
    .map(|()| timing)
}

fn scatter<T: Item>(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, places, order) = (
        &rig.queue,
        generate(line.items, |i| uniform::<T>(i, 1e9)),
        permutation(&line, line.items),
    );
    let (values, indices) = (
        queue.upload(&generate(line.items, |i| places[order[i as usize] as usize]))?,
        queue.upload(&order)?,
    );
    let (plan, mut output, theirs) = (
        DeviceTransform::scatter(queue, line.items, line.items)?,
        queue.alloc(line.items)?,
        queue.alloc::<T>(line.items)?,
    );
    let (mut temp, args) = (
        queue.temp_storage(plan.temp_storage_bytes())?,
        Args { second_input: indices.view().address(), ..line.args(&values, &theirs) },
    );
    let traffic = Traffic {
        read: size_of_val(&*places) + size_of_val(&*order),
        written: size_of_val(&*places),
    };
    let timing = rig.race(&line.method(), args, traffic, || {
        plan.run(&mut temp, &values, &indices, &mut output)
    })?;
    check(rig, &output, &places).map(|()| timing)
}

/// Each value is 1 or -1, so that every sum is exact in any order.
fn add(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, places) = (&rig.queue, line.bins.context("it has places")?);
    let draw = if line.entropy == Some(1.0) { uniform::<u32> } else { skewed::<u32> };
    let ((order, indices, _), (host, values, _)) = (
        line.input(rig, |i| draw(i, places as f64))?,
        line.input(rig, |i| if random(!i) & 1 == 0 { 1.0_f32 } else { -1.0 })?,
    );
    let (plan, zeros, mut output) = (
        DeviceTransform::scatter_reduce(queue, line.items)?,
        queue.alloc::<f32>(places)?,
        queue.alloc(places)?,
    );
    let (mut temp, address) =
        (queue.temp_storage(plan.temp_storage_bytes())?, output.view().address());
    let (clear, traffic) = (
        || rig.copy(address, zeros.view().address(), 4 * places),
        Traffic { read: 8 * line.items, written: 4 * places },
    );
    let timing = rig.race_prepared(&clear, "", Args::default(), traffic, || {
        plan.run(&mut temp, &values, &indices, &mut output, Plus)
    })?;
    let mut expected = vec![0.0; places];
    order.iter().zip(host).for_each(|(&index, value)| expected[index as usize] += value);
    check(rig, &output, &expected).map(|()| timing)
}

fn difference(rig: &Rig, line: Line) -> Result<Timing> {
    let (host, input, _) = line.input(rig, |i| random(i) as u32)?;
    let (plan, mut output) = (
        DeviceTransform::adjacent_difference(&rig.queue, line.items)?,
        rig.queue.alloc(line.items)?,
    );
    let (mut temp, traffic) = (
        rig.queue.temp_storage(plan.temp_storage_bytes())?,
        Traffic { read: 4 * line.items, written: 4 * line.items },
    );
    let timing = rig.race(&line.method(), line.args(&input, &output), traffic, || {
        plan.run(&mut temp, &input, &mut output)
    })?;
    let expected = generate(line.items, |i| {
        host[i as usize].wrapping_sub(if i == 0 { 0 } else { host[i as usize - 1] })
    });
    check(rig, &output, &expected).map(|()| timing)
}
