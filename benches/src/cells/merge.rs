//! Merges, merge sorts and searches, all ascending.

use super::ordering::{Columns, SIZES};
use super::{Cell, LARGE, Line, check};
use crate::cub::Args;
use crate::data::{Item, generate, random};
use crate::kernels::Less;
use crate::keys::{self, FLOATS, Keys};
use crate::rig::{Rig, Timing, Traffic};
use anyhow::Result;
use rayon::prelude::*;
use warpfold::Direction::Ascending;
use warpfold::{Compiled, DeviceFind, DeviceMerge, DeviceMergeSort, Is, kind};

pub fn axes() -> Vec<Cell> {
    fn of<K: Item>((data, key): Keys<K>, items: usize, form: fn(Line) -> Line) -> Vec<Cell>
    where
        Less: Compiled<kind::MergeSort, K>,
    {
        let (line, key) = (
            |primitive| form(Line::of::<K>(primitive, items, data)),
            move |i| key(i, items as u64),
        );
        let mut cells = vec![
            line("merge").cell(move |rig, line| merge(rig, line, generate(items, key), items / 2)),
            line("merge_sort").cell(move |rig, line| merge_sort(rig, line, &generate(items, key))),
        ];
        if line("search").value_type.is_none() {
            let needles = move || generate(items, |i| key(items as u64 + i));
            cells.push(
                line("search")
                    .cell(move |rig, line| search(rig, line, generate(items, key), &needles())),
            );
        }
        cells
    }
    let of_size = |items| {
        [
            of::<u32>(keys::integers()[0], items, |line| line),
            of::<u32>(keys::integers()[1], items, |line| line),
            of::<u64>(keys::integers()[0], items, |line| line),
            of(FLOATS[2], items, |line| line),
            of::<u32>(keys::integers()[0], items, Line::with_values),
        ]
    };
    SIZES.into_iter().flat_map(of_size).flatten().collect()
}

pub fn extras() -> Vec<Cell> {
    const ITEMS: usize = 1 << 24;
    let line = |primitive, name| Line::new::<u32>(primitive, ITEMS).extra(name);
    let (uniform, rising) =
        (|len| generate(len, |i| random(i) as u32), || generate(ITEMS, |i| 256 * i as u32));
    vec![
        line("merge", "one_short_side")
            .cell(move |rig, line| merge(rig, line, uniform(ITEMS), 1000)),
        line("merge", "disjoint").cell(move |rig, line| merge(rig, line, rising(), ITEMS / 2)),
        line("merge_sort", "sorted").cell(move |rig, line| merge_sort(rig, line, &rising())),
        line("search", "in_2^10")
            .cell(move |rig, line| search(rig, line, uniform(1 << 10), &uniform(ITEMS))),
        line("search", "in_2^20")
            .cell(move |rig, line| search(rig, line, uniform(1 << 20), &uniform(ITEMS))),
        line("search", "sorted_needles")
            .cell(move |rig, line| search(rig, line, uniform(ITEMS), &rising())),
        Line::new::<u32>("find_if", LARGE)
            .extra("early")
            .cell(|rig, line| find_if(rig, line, 100_000)),
        Line::new::<u32>("find_if", LARGE)
            .extra("last")
            .cell(|rig, line| find_if(rig, line, LARGE - 1)),
    ]
}

fn sort<K: Item>(keys: &mut [K]) {
    keys.par_sort_unstable_by(|left, right| left.partial_cmp(right).expect("no key is NaN"));
}

/// Merges the keys before `middle` with the rest, once each part is sorted.
fn merge<K: Item>(rig: &Rig, line: Line, mut keys: Vec<K>, middle: usize) -> Result<Timing> {
    sort(&mut keys[..middle]);
    sort(&mut keys[middle..]);
    let (queue, input) = (&rig.queue, Columns::input(rig, line, &keys)?);
    let (mut output, cub) = (Columns::output(rig, line)?, Columns::output(rig, line)?);
    let (alone, paired) =
        (DeviceMerge::merge_keys(queue, line.items)?, DeviceMerge::merge_pairs(queue, line.items)?);
    let (first, second) = (input.keys.view().slice(..middle)?, input.keys.view().slice(middle..)?);
    let (values, cut) = (input.values.view(), middle.min(input.values.len()));
    let values = (values.slice(..cut)?, values.slice(cut..)?);

    let (mut temp, args) = (
        queue.temp_storage(alone.temp_storage_bytes().max(paired.temp_storage_bytes()))?,
        Args { width: middle as i32, ..input.args(line, &cub) },
    );
    let timing = rig.race(&line.method(), args, input.traffic(), || match line.value_type {
        None => alone.run(&mut temp, &first, &second, &mut output.keys, Ascending),
        _ => paired.run(
            &mut temp,
            (&first, &values.0),
            (&second, &values.1),
            &mut output.keys,
            &mut output.values,
            Ascending,
        ),
    })?;
    output.check(rig, &keys, (&cub, &timing)).map(|()| timing)
}

fn merge_sort<K: Item>(rig: &Rig, line: Line, keys: &[K]) -> Result<Timing>
where
    Less: Compiled<kind::MergeSort, K>,
{
    let (queue, input) = (&rig.queue, Columns::input(rig, line, keys)?);
    let (mut output, cub) = (Columns::output(rig, line)?, Columns::output(rig, line)?);
    let (alone, paired) = (
        DeviceMergeSort::sort_keys(queue, line.items)?,
        DeviceMergeSort::sort_pairs(queue, input.values.len())?,
    );
    let mut temp =
        queue.temp_storage(alone.temp_storage_bytes().max(paired.temp_storage_bytes()))?;
    let timing =
        rig.race(&line.method(), input.args(line, &cub), input.traffic(), || {
            match line.value_type {
                None => alone.run(&mut temp, &input.keys, &mut output.keys, Less),
                _ => paired.run(
                    &mut temp,
                    &input.keys,
                    &input.values,
                    &mut output.keys,
                    &mut output.values,
                    Less,
                ),
            }
        })?;
    output.check(rig, keys, (&cub, &timing)).map(|()| timing)
}

/// The lower bound of each needle among the `keys`, once they are sorted.
fn search<K: Item>(rig: &Rig, line: Line, mut keys: Vec<K>, needles: &[K]) -> Result<Timing> {
    sort(&mut keys);
    let (queue, plan) = (&rig.queue, DeviceFind::lower_bound(&rig.queue, keys.len())?);
    let (sorted, input) = (queue.upload(&keys)?, queue.upload(needles)?);
    let (mut temp, mut output, cub) =
        (queue.temp_storage(0)?, queue.alloc::<u32>(line.items)?, queue.alloc::<u32>(line.items)?);

    let args = Args {
        second_input: sorted.view().address(),
        width: keys.len() as i32,
        ..line.args(&input, &cub)
    };
    let traffic = Traffic {
        read: size_of_val(&*keys) + size_of_val(needles),
        written: line.items * size_of::<u32>(),
    };
    let timing = rig.race(&line.method(), args, traffic, || {
        plan.run(&mut temp, &sorted, &input, &mut output, Ascending)
    })?;
    if timing.cub_us.is_some() && line.items >= LARGE {
        return rig.check_against_cub(&output, &cub).map(|()| timing);
    }
    let expected = warpfold_reference::bounds(&keys, needles, |key, needle| key < needle);
    check(rig, &output, &expected.par_iter().map(|&index| index as u32).collect::<Vec<_>>())
        .map(|()| timing)
}

/// Only the item at `index` passes.
fn find_if(rig: &Rig, line: Line, index: usize) -> Result<Timing> {
    let (queue, (_, input, _)) = (&rig.queue, line.input(rig, |i| u32::from(i != index as u64))?);
    let plan = DeviceFind::find_if(queue, line.items)?;
    let (mut temp, mut found, cub) =
        (queue.temp_storage(0)?, queue.alloc(1)?, queue.alloc::<u32>(1)?);
    let args = Args { count: cub.view().address(), threshold: 1.0, ..line.args(&input, &cub) };
    let traffic = Traffic { read: index * size_of::<u32>(), written: 0 };
    let timing = rig.race(&line.method(), args, traffic, || {
        plan.run(&mut temp, &input, &mut found, Is::less_than(1))
    })?;
    check(rig, &found, &[index as u64]).map(|()| timing)
}
