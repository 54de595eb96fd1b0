//! Scans of segments. CUB has one only for offsets, which it gets for rows too.

use super::cuts::{Cut, LENGTHS, by_offsets, even, power_law};
use super::{Cell, Line};
use crate::rig::{Rig, Timing, Traffic};
use anyhow::{Result, ensure};
use rayon::prelude::*;
use warpfold::DeviceSegmentedScan;
use warpfold_reference::Sum;

pub fn cells() -> Vec<Cell> {
    let rows = LENGTHS.map(|len| even("row_scan", len));
    let extras = [
        even("row_scan", 50_257).extra("between_sizes"),
        power_law("segmented_scan").extra("as_ranges"),
    ];
    by_offsets("segmented_scan").chain(rows).chain(extras).map(|line| line.cell(scan)).collect()
}

fn scan(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, cut) = (&rig.queue, Cut::new(rig, line)?);
    let plan = DeviceSegmentedScan::inclusive_sum::<f32, f32>(queue, line.items, cut.ranges.len())?;
    let (mut temp, mut output) =
        (queue.temp_storage(plan.temp_storage_bytes())?, queue.alloc(line.items)?);
    let (args, traffic) =
        (cut.args(&output), Traffic { read: cut.bytes(), written: 4 * line.items });
    let timing = cut.with_segments(|segments| {
        rig.race("segmented_scan_f32", args, traffic, || {
            plan.run(&mut temp, &cut.input, segments, &mut output)
        })
    })?;
    let got = queue.download(&output)?;
    let is_right = |segment: &std::ops::Range<usize>| {
        let through = |sum: Sum, index: usize| {
            Some(sum + Sum::of(cut.host[index])).filter(|sum| sum.matches(got[index]))
        };
        segment.clone().try_fold(Sum::of(0.0), through).is_some()
    };
    ensure!(cut.ranges.par_iter().all(is_right), "a sum differs from the reference");
    Ok(timing)
}
