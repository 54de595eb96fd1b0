//! Sorts of segments. They are checked against CUB's stable sort, which takes offsets for rows too.

use super::cuts::{Cut, by_offsets, even, power_law};
use super::{Cell, Line};
use crate::cub::Args;
use crate::rig::{Rig, Timing, Traffic};
use anyhow::Result;
use warpfold::DeviceSegmentedSort;
use warpfold::Direction::Ascending;

pub fn cells() -> Vec<Cell> {
    let between =
        [2, 17, 300, 600, 5000, 50_257].map(|len| even("row_sort", len).extra("between_sizes"));
    let with_values = [8, 100, 4096, 1 << 17]
        .map(|len| even("segmented_sort", len))
        .into_iter()
        .chain([power_law("segmented_sort")]);
    let with_values = with_values
        .map(|line| Line { value_type: Some("u32"), ..line.extra("with_values") }.cell(pairs));
    by_offsets("segmented_sort")
        .chain(between)
        .map(|line| line.cell(keys))
        .chain(with_values)
        .collect()
}

fn keys(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, cut) = (&rig.queue, Cut::new(rig, line)?);
    let plan = DeviceSegmentedSort::sort_keys(queue, line.items, cut.ranges.len())?;
    let (mut temp, mut ours, theirs) = (
        queue.temp_storage(plan.temp_storage_bytes())?,
        queue.alloc(line.items)?,
        queue.alloc(line.items)?,
    );
    let traffic = Traffic { read: cut.bytes(), written: 4 * line.items };
    let timing = cut.with_segments(|segments| {
        rig.race("segmented_sort_f32", cut.args(&theirs), traffic, || {
            plan.run(&mut temp, &cut.input, segments, &mut ours, Ascending)
        })
    })?;
    rig.check_against_cub(&ours, &theirs).map(|()| timing)
}

fn pairs(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, cut, (_, values, _)) =
        (&rig.queue, Cut::new(rig, line)?, line.input(rig, |i| i as u32)?);
    let plan = DeviceSegmentedSort::sort_pairs(queue, line.items, cut.ranges.len())?;
    let outputs = || anyhow::Ok((queue.alloc(line.items)?, queue.alloc(line.items)?));
    let (mut temp, mut ours, theirs) =
        (queue.temp_storage(plan.temp_storage_bytes())?, outputs()?, outputs()?);
    let args = Args {
        third_input: values.view().address(),
        second_output: theirs.1.view().address(),
        ..cut.args(&theirs.0)
    };
    let traffic = Traffic { read: cut.bytes() + 4 * line.items, written: 8 * line.items };
    let timing = cut.with_segments(|segments| {
        rig.race(&line.method(), args, traffic, || {
            plan.run(&mut temp, &cut.input, &values, segments, &mut ours.0, &mut ours.1, Ascending)
        })
    })?;
    rig.check_against_cub(&ours.0, &theirs.0)?;
    rig.check_against_cub(&ours.1, &theirs.1).map(|()| timing)
}
