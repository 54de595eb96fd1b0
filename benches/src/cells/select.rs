//! Select by a threshold, over items that are uniform in `0..100`.

use super::{Cell, LARGE, Line, check};
use crate::cub::Args;
use crate::data::{Item, uniform};
use crate::kernels::{Below, Point};
use crate::rig::{Rig, Timing, Traffic};
use anyhow::Result;
use bytemuck::Pod;
use std::cell::RefCell;
use warpfold::{Compiled, Counted, DeviceSelect, Is, Predicate, kind};

pub fn axes<T: Item>(items: usize) -> Vec<Cell> {
    [0.01, 0.5, 1.0]
        .map(|kept| Line { kept: Some(kept), ..Line::new::<T>("select", items) }.cell(numbers::<T>))
        .into()
}

pub fn extras() -> Vec<Cell> {
    let half = |line: Line, name| Line { kept: Some(0.5), ..line }.extra(name);
    let points = Line { item: "point", ..Line::new::<u32>("select", 15_000_000) };
    vec![
        half(points, "struct").cell(|rig, line| {
            let point = |i: u64| Point { x: i as u32, y: !i as u32, z: uniform(i, 100.0) };
            run(rig, line, point, Below(50), |point| point.z < 50)
        }),
        half(Line::new::<u32>("select", LARGE), "built_in_predicate").cell(numbers::<u32>),
        half(Line::new::<u32>("select", LARGE), "user_predicate").cell(|rig, line| {
            run(rig, line, |i| uniform::<u32>(i, 100.0), Below(50), |item| item < 50)
        }),
        half(Line::new::<i32>("select", 1 << 20), "borrowed_temp").cell(numbers::<i32>),
        half(Line::new::<i32>("select", LARGE), "misaligned").cell(numbers::<i32>),
        half(Line::new::<i8>("select", LARGE), "misaligned").cell(numbers::<i8>),
        half(Line::new::<i32>("select", 1000), "counted_in_2^28").cell(short),
        half(Line::new::<i32>("select", 1000), "after_2^28").cell(short),
        half(Line { item: "[f64; 3]", ..Line::new::<f64>("select", 1 << 26) }, "records")
            .cell(records),
    ]
}

fn threshold(line: Line) -> f64 {
    // A float draw can round up to 100.
    line.kept.filter(|&kept| kept < 1.0).map_or(101.0, |kept| 100.0 * kept)
}

fn numbers<T: Item>(rig: &Rig, line: Line) -> Result<Timing> {
    let threshold = T::from_f64(threshold(line));
    run(rig, line, |i| uniform(i, 100.0), Is::less_than(threshold), |item| item < threshold)
}

fn run<T, P>(
    rig: &Rig,
    line: Line,
    item: impl Fn(u64) -> T + Sync,
    predicate: P,
    keep: impl Fn(T) -> bool + Sync,
) -> Result<Timing>
where
    T: Pod + Send + Sync,
    P: Predicate<T> + Compiled<kind::SelectIf, T>,
{
    let queue = &rig.queue;
    let (host, buffer, skip) = line.input(rig, item)?;
    let (input, expected) =
        (buffer.view().slice(skip..)?, warpfold_reference::select_if(&host[skip..], keep));
    let (mut output, mut count) = (queue.alloc(line.items)?, queue.alloc(1)?);
    let plan = DeviceSelect::r#if(queue, line.items)?;
    let (mut owned, mut borrowed) =
        (queue.temp_storage(plan.temp_storage_bytes())?, queue.alloc(plan.temp_storage_bytes())?);

    let args = Args {
        input: input.address(),
        count: count.view().address(),
        threshold: threshold(line),
        ..line.args(&buffer, &output)
    };
    let traffic = Traffic { read: line.items * size_of::<T>(), written: size_of_val(&*expected) };
    let timing = rig.race(&line.method(), args, traffic, || match line.extra {
        Some("borrowed_temp") => {
            plan.run(&mut borrowed, &input, &mut output, &mut count, predicate)
        }
        _ => plan.run(&mut owned, &input, &mut output, &mut count, predicate),
    })?;
    check(rig, &Counted::new(&output, &count), &expected).map(|()| timing)
}

/// The first few items of a large buffer: by a count on the device, or else just after a select of them all.
fn short(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, keep) = (&rig.queue, Is::less_than(50));
    let (host, input, _) =
        Line { items: LARGE, ..line }.input(rig, |i| uniform::<i32>(i, 100.0))?;
    let (plan, len) = (DeviceSelect::r#if(queue, LARGE)?, queue.upload(&[line.items as u64])?);
    let (output, count) = (queue.alloc(LARGE)?, queue.alloc(1)?);
    let args =
        Args { count: count.view().address(), threshold: 50.0, ..line.args(&input, &output) };

    let memory = RefCell::new((queue.temp_storage(plan.temp_storage_bytes())?, output, count));
    let select = |items: usize, is_counted| {
        let ((temp, output, count), input) =
            (&mut *memory.borrow_mut(), input.view().slice(..items)?);
        match is_counted {
            true => plan.run(temp, &Counted::new(&input, &len), output, count, keep),
            false => plan.run(temp, &input, output, count, keep),
        }
    };
    let (is_counted, traffic) = (
        line.extra != Some("after_2^28"),
        Traffic { read: 4 * line.items, written: 2 * line.items },
    );
    let timing =
        rig.race_prepared(&|| Ok(select(LARGE, false)?), &line.method(), args, traffic, || {
            select(if is_counted { LARGE } else { line.items }, is_counted)
        })?;
    let ((_, output, count), expected) =
        (memory.into_inner(), warpfold_reference::select_if(&host[..line.items], |item| item < 50));
    check(rig, &Counted::new(&output, &count), &expected).map(|()| timing)
}

/// A flagged select of items whose size has no kernel of its own.
fn records(rig: &Rig, line: Line) -> Result<Timing> {
    let queue = &rig.queue;
    let ((host, input, _), (host_flags, flags, _)) =
        (line.input(rig, |i| [i as f64; 3])?, line.input(rig, |i| uniform::<u8>(i, 2.0))?);
    let (plan, mut output, mut count) =
        (DeviceSelect::flagged(queue, line.items)?, queue.alloc(line.items)?, queue.alloc(1)?);
    let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;

    let args = Args {
        second_input: flags.view().address(),
        count: count.view().address(),
        ..line.args(&input, &output)
    };
    let traffic = Traffic { read: 25 * line.items, written: 12 * line.items };
    let timing = rig.race("flagged_records", args, traffic, || {
        plan.run(&mut temp, &input, &flags, &mut output, &mut count)
    })?;
    let expected = warpfold_reference::flagged_if(&host, &host_flags, |flag| flag != 0);
    check(rig, &Counted::new(&output, &count), &expected).map(|()| timing)
}
