//! Scans. On the axes they are inclusive sums into the same type.

use super::{Cell, LARGE, Line, SIZES, check};
use crate::cub::Args;
use crate::data::{Item, generate, random, uniform};
use crate::kernels::Then;
use crate::rig::{Rig, Timing, Traffic};
use anyhow::{Result, ensure};
use bytemuck::Pod;
use warpfold::backend::Cust;
use warpfold::{Compiled, Counted, DeviceScan, Extreme, Input, Reducer, SumOf, kind};
use warpfold_reference::{Scan, Sum};

pub fn axes<T: Item + SumOf<T>>(items: usize) -> Vec<Cell> {
    vec![Line::new::<T>("scan", items).cell(inclusive_sum::<T>)]
}

fn by_key_line<V: Item>(items: usize, run_len: usize) -> Line {
    Line { run_len: Some(run_len), ..Line::new::<V>("scan_by_key", items) }
}

pub fn others() -> Vec<Cell> {
    let runs = |items| {
        [1, 16, 100_000].map(|run_len| by_key_line::<f32>(items, run_len).cell(by_key::<u32, f32>))
    };
    let mut cells: Vec<_> = SIZES.into_iter().flat_map(runs).collect();

    let sum = |items, name| Line::new::<i32>("scan", items).extra(name).cell(inclusive_sum::<i32>);
    cells.extend([
        sum(1000, "odd_length"),
        sum(1_000_003, "odd_length"),
        sum(1 << 20, "borrowed_temp"),
    ]);
    for items in [1 << 20, LARGE] {
        cells.extend(
            ["in_place", "device_length", "misaligned", "misaligned_output"]
                .map(|name| sum(items, name)),
        );
        cells.extend([
            Line::new::<i8>("scan", items).extra("misaligned_output").cell(inclusive_sum::<i8>),
            Line::new::<u32>("scan", items).extra("offsets").cell(offsets::<u32, u32>),
            Line::new::<i8>("scan", items).extra("wide_offsets").cell(offsets::<i8, i64>),
            Line::new::<f32>("scan", items).extra("running_max").cell(|rig, line| {
                custom(rig, line, |i| uniform::<f32>(i, i as f64), Extreme::max())
            }),
            Line { item: "affine", ..Line::new::<u32>("scan", items) }.extra("user_operator").cell(
                |rig, line| custom(rig, line, |i| [random(i) as u32 | 1, random(!i) as u32], Then),
            ),
            by_key_line::<i64>(items, 16).extra("i64_keys").cell(by_key::<i64, i64>),
            by_key_line::<i8>(items, 16).extra("u8_keys").cell(by_key::<u8, i8>),
        ]);
    }
    cells
}

fn traffic<T, S>(line: Line) -> Traffic {
    Traffic { read: line.items * size_of::<T>(), written: line.items * size_of::<S>() }
}

/// Checks that `output` has the inclusive sums of `items`.
fn check_sums<T: Item, S: Item>(
    rig: &Rig,
    output: &impl Input<Cust, S>,
    items: &[T],
    begins_run: &(dyn Fn(usize) -> bool + Sync),
) -> Result<()> {
    let (got, item) = (rig.queue.download(output)?, &|index: usize| Sum::of(items[index]));
    let scan = Scan { len: items.len(), item, begins_run, combine: &|a, b| a + b, initial: None };
    ensure!(
        !scan.map(|index, _, sum| sum.matches(got[index])).contains(&false),
        "a sum differs from the reference"
    );
    Ok(())
}

/// `misaligned` shifts the input and the output by one item, and `misaligned_output` only the output.
fn inclusive_sum<T: Item + SumOf<T>>(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, is) = (&rig.queue, |name| line.extra == Some(name));
    let (host, buffer, skip) = line.input(rig, |i| uniform::<T>(i, 1e9))?;
    let (mut memory, len) =
        (queue.alloc::<T>(line.items + 1)?, queue.upload(&[line.items as u64])?);
    let start = usize::from(is("misaligned") || is("misaligned_output"));
    let (input, mut output) =
        (buffer.view().slice(skip..)?, memory.view_mut().slice(start..start + line.items)?);
    let plan = DeviceScan::inclusive_sum(queue, line.items)?;
    let (mut owned, mut borrowed) =
        (queue.temp_storage(plan.temp_storage_bytes())?, queue.alloc(plan.temp_storage_bytes())?);

    let (from, into) = (input.address(), output.address());
    let args = Args {
        input: if is("in_place") { into } else { from },
        output: into,
        items: line.items as i32,
        ..Args::default()
    };
    let restore =
        || if is("in_place") { rig.copy(into, from, size_of_val(&*host)) } else { Ok(()) };
    let timing =
        rig.race_prepared(&restore, &line.method(), args, traffic::<T, T>(line), || {
            match line.extra {
                Some("borrowed_temp") => plan.run(&mut borrowed, &input, &mut output),
                Some("in_place") => plan.run_in_place(&mut owned, &mut output),
                Some("device_length") => {
                    plan.run(&mut owned, &Counted::new(&input, &len), &mut output)
                }
                _ => plan.run(&mut owned, &input, &mut output),
            }
        })?;
    check_sums(rig, &output, &host[skip..], &|_| false).map(|()| timing)
}

/// CUB writes no total.
fn offsets<T: Item, S: Item + SumOf<T>>(rig: &Rig, line: Line) -> Result<Timing> {
    let (host, counts, _) = line.input(rig, |i| uniform::<T>(i, 10.0))?;
    let plan = DeviceScan::exclusive_sum(&rig.queue, line.items)?;
    let (mut temp, mut offsets) =
        (rig.queue.temp_storage(plan.temp_storage_bytes())?, rig.queue.alloc::<S>(line.items + 1)?);
    let (method, args) = (format!("offsets_{}", line.item), line.args(&counts, &offsets));
    let timing = rig.race(&method, args, traffic::<T, S>(line), || {
        plan.run_offsets(&mut temp, &counts, &mut offsets)
    })?;
    check(rig, &offsets.view().slice(..1)?, &[S::zeroed()])?;
    check_sums(rig, &offsets.view().slice(1..)?, &host, &|_| false).map(|()| timing)
}

fn custom<T: Pod + Send + Sync, R: Reducer<T> + Compiled<kind::Scan, T> + Sync>(
    rig: &Rig,
    line: Line,
    item: fn(u64) -> T,
    op: R,
) -> Result<Timing> {
    let (host, input, _) = line.input(rig, item)?;
    let plan = DeviceScan::inclusive_scan(&rig.queue, line.items)?;
    let (mut temp, mut output) =
        (rig.queue.temp_storage(plan.temp_storage_bytes())?, rig.queue.alloc(line.items)?);
    let (method, args) = (format!("custom_{}", line.method()), line.args(&input, &output));
    let timing = rig.race(&method, args, traffic::<T, T>(line), || {
        plan.run(&mut temp, &input, &mut output, op)
    })?;
    let combine = &|a, b| op.combine(a, b);
    let scan = Scan {
        len: host.len(),
        item: &|index| host[index],
        begins_run: &|_| false,
        combine,
        initial: None,
    };
    check(rig, &output, &scan.inclusive()).map(|()| timing)
}

/// Every run has the same length.
fn by_key<K: Item, V: Item + SumOf<V>>(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, run_len) = (&rig.queue, line.run_len.unwrap_or(1));
    let keys = queue
        .upload(&generate(line.items, |i| K::from_f64((i / run_len as u64) as f64 % K::END)))?;
    let (host, values, _) = line.input(rig, |i| uniform::<V>(i, 1e9))?;
    let plan = DeviceScan::inclusive_sum_by_key::<K, V, V>(queue, line.items)?;
    let (mut temp, mut output) =
        (queue.temp_storage(plan.temp_storage_bytes())?, queue.alloc(line.items)?);

    let args = Args { second_input: keys.view().address(), ..line.args(&values, &output) };
    let traffic =
        Traffic { read: line.items * (size_of::<K>() + size_of::<V>()), ..traffic::<V, V>(line) };
    let timing = rig
        .race(&line.method(), args, traffic, || plan.run(&mut temp, &keys, &values, &mut output))?;
    check_sums(rig, &output, &host, &|index| index.is_multiple_of(run_len)).map(|()| timing)
}
