//! Reductions of segments.

use super::cuts::{Cut, LENGTHS, by_offsets, even, power_law};
use super::{Cell, Line, check};
use crate::rig::{Rig, Timing, Traffic};
use anyhow::{Result, ensure};
use rayon::prelude::*;
use warpfold::DeviceSegmentedReduce;
use warpfold_reference::{self as reference, Sum};

pub fn axes() -> Vec<Cell> {
    let sums = by_offsets("segmented_sum").chain(LENGTHS.map(|len| even("row_sum", len)));
    sums.map(|line| line.cell(sum))
        .chain(LENGTHS.map(|len| even("row_arg_max", len).cell(arg_max)))
        .collect()
}

pub fn extras() -> Vec<Cell> {
    let awkward =
        [1, 3, 13, 32, 500, 601, 50_257].map(|len| even("row_sum", len).extra("between_sizes"));
    let ranges =
        [even("segmented_sum", 8), even("segmented_sum", 4096), power_law("segmented_sum")]
            .map(|line| line.extra("as_ranges"));
    awkward.into_iter().chain(ranges).map(|line| line.cell(sum)).collect()
}

fn sum(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, cut) = (&rig.queue, Cut::new(rig, line)?);
    let plan = DeviceSegmentedReduce::sum::<f32, f32>(queue, line.items, cut.ranges.len())?;
    let (mut temp, mut output) =
        (queue.temp_storage(plan.temp_storage_bytes())?, queue.alloc(cut.ranges.len())?);
    let (args, traffic) =
        (cut.args(&output), Traffic { read: cut.bytes(), written: 4 * output.len() });
    let timing = cut.with_segments(|segments| {
        rig.race(&line.method(), args, traffic, || {
            plan.run(&mut temp, &cut.input, segments, &mut output)
        })
    })?;
    let expected = cut.ranges.par_iter().map(|segment| {
        cut.host[segment.clone()].iter().fold(Sum::of(0.0), |sum, &item| sum + Sum::of(item))
    });
    ensure!(
        expected.zip(queue.download(&output)?).all(|(sum, got)| sum.matches(got)),
        "a sum differs from the reference"
    );
    Ok(timing)
}

fn arg_max(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, cut) = (&rig.queue, Cut::new(rig, line)?);
    let (len, plan) =
        (cut.ranges.len(), DeviceSegmentedReduce::arg_max(queue, line.items, cut.ranges.len())?);
    let (mut temp, pairs) =
        (queue.temp_storage(plan.temp_storage_bytes())?, queue.alloc::<[u32; 2]>(len)?);
    let (mut indices, mut values, traffic) = (
        queue.alloc::<u32>(len)?,
        queue.alloc(len)?,
        Traffic { read: cut.bytes(), written: 8 * len },
    );
    let timing = cut.with_segments(|rows| {
        rig.race(&line.method(), cut.args(&pairs), traffic, || {
            plan.run(&mut temp, &cut.input, rows, &mut indices, &mut values)
        })
    })?;
    let expected = reference::each_segment(&cut.host, &cut.ranges, reference::arg_max);
    let (places, greatest): (Vec<_>, Vec<_>) =
        expected.into_iter().flatten().map(|(index, value)| (index as u32, value)).unzip();
    check(rig, &indices, &places)?;
    check(rig, &values, &greatest).map(|()| timing)
}
