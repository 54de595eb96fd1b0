//! Sum, min, arg_max and count_if.

use super::{Cell, LARGE, Line, check};
use crate::cub::Args;
use crate::data::{Item, uniform};
use crate::rig::{Rig, Timing, Traffic};
use anyhow::{Context, Result, ensure};
use half::{bf16, f16};
use warpfold::{DeviceReduce, Is, SumOf};
use warpfold_reference as reference;

pub fn axes<T: Item + SumOf<T>>(items: usize) -> Vec<Cell> {
    let line = |primitive| Line::new::<T>(primitive, items);
    vec![
        line("sum").cell(sum::<T, T>),
        line("min").cell(min::<T>),
        line("arg_max").cell(arg_max::<T>),
    ]
}

pub fn extras() -> Vec<Cell> {
    let counting = |items| {
        Line { kept: Some(0.5), ..Line::new::<i32>("sum", items) }.extra("count_if").cell(count_if)
    };
    vec![
        counting(1 << 20),
        counting(LARGE),
        Line::new::<f32>("sum", 1 << 20).extra("borrowed_temp").cell(sum::<f32, f32>),
        Line::new::<f32>("sum", LARGE).extra("misaligned").cell(sum::<f32, f32>),
        Line::new::<f16>("sum", LARGE).extra("half").cell(sum::<f16, f32>),
        Line::new::<bf16>("sum", LARGE).extra("half").cell(sum::<bf16, f32>),
    ]
}

fn item<T: Item>(index: u64) -> T {
    uniform(index, if size_of::<T>() == 2 { 3e4 } else { 1e9 })
}

fn traffic<T>(line: Line) -> Traffic {
    Traffic { read: line.items * size_of::<T>(), written: 0 }
}

fn sum<T: Item, S: Item + SumOf<T>>(rig: &Rig, line: Line) -> Result<Timing> {
    let queue = &rig.queue;
    let (host, buffer, skip) = line.input(rig, item::<T>)?;
    let (input, mut output) = (buffer.view().slice(skip..)?, queue.alloc::<S>(1)?);
    let plan = DeviceReduce::sum(queue, line.items)?;
    let (mut owned, mut borrowed) =
        (queue.temp_storage(plan.temp_storage_bytes())?, queue.alloc(plan.temp_storage_bytes())?);

    let args = Args { input: input.address(), ..line.args(&buffer, &output) };
    let timing = rig.race(&line.method(), args, traffic::<T>(line), || match line.extra {
        Some("borrowed_temp") => plan.run(&mut borrowed, &input, &mut output),
        _ => plan.run(&mut owned, &input, &mut output),
    })?;
    let (got, expected) = (queue.download(&output)?[0], reference::sum(&host[skip..], T::zeroed()));
    ensure!(expected.matches(got), "the sum is {got:?}, but the reference has {expected:?}");
    Ok(timing)
}

fn min<T: Item>(rig: &Rig, line: Line) -> Result<Timing> {
    let (host, input, _) = line.input(rig, item::<T>)?;
    let plan = DeviceReduce::min(&rig.queue, line.items)?;
    let (mut temp, mut output) =
        (rig.queue.temp_storage(plan.temp_storage_bytes())?, rig.queue.alloc(1)?);
    let args = line.args(&input, &output);
    let timing = rig.race(&line.method(), args, traffic::<T>(line), || {
        plan.run(&mut temp, &input, &mut output)
    })?;
    check(rig, &output, reference::min(&host).as_slice()).map(|()| timing)
}

fn arg_max<T: Item>(rig: &Rig, line: Line) -> Result<Timing> {
    let queue = &rig.queue;
    let (host, input, _) = line.input(rig, item::<T>)?;
    let plan = DeviceReduce::arg_max(queue, line.items)?;
    let (mut temp, mut index, mut value) =
        (queue.temp_storage(plan.temp_storage_bytes())?, queue.alloc(1)?, queue.alloc(1)?);
    let args = Args { count: index.view().address(), ..line.args(&input, &value) };
    let timing = rig.race(&line.method(), args, traffic::<T>(line), || {
        plan.run(&mut temp, &input, &mut index, &mut value)
    })?;

    let expected = reference::arg_max(&host).context("the input is empty")?;
    check(rig, &index, &[expected.0 as u64])?;
    check(rig, &value, &[expected.1]).map(|()| timing)
}

/// CUB sums the predicate with `TransformReduce`.
fn count_if(rig: &Rig, line: Line) -> Result<Timing> {
    let (host, input, _) = line.input(rig, |i| uniform::<i32>(i, 2.0))?;
    let plan = DeviceReduce::count_if(&rig.queue, line.items)?;
    let (mut temp, mut count) =
        (rig.queue.temp_storage(plan.temp_storage_bytes())?, rig.queue.alloc(1)?);
    let args = Args { count: count.view().address(), threshold: 1.0, ..line.args(&input, &count) };
    let timing = rig.race("count_if_i32", args, traffic::<i32>(line), || {
        plan.run(&mut temp, &input, &mut count, Is::less_than(1))
    })?;
    check(rig, &count, &[reference::count_if(&host, |item| item < 1) as u64]).map(|()| timing)
}
