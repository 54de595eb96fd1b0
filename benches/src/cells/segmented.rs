//! The same floats, cut into segments in many ways.

use super::{Cell, Line, check};
use crate::cub::Args;
use crate::data::{random, uniform};
use crate::rig::{Rig, Timing, Traffic};
use anyhow::{Context, Result, ensure};
use std::iter::successors;
use warpfold::{DeviceSegmentedReduce, Segments};
use warpfold_reference as reference;

const ITEMS: usize = 1 << 26;

fn line(primitive: &'static str, segment_len: usize) -> Line {
    Line {
        segment_len: Some(segment_len),
        ..Line::new::<f32>(primitive, ITEMS / segment_len * segment_len)
    }
}

fn power_law() -> Line {
    Line { data: Some("power_law"), ..Line::new::<f32>("segmented_sum", ITEMS) }
}

pub fn axes() -> Vec<Cell> {
    let of_len = |len| {
        [
            line("segmented_sum", len).cell(sum),
            line("row_sum", len).cell(sum),
            line("row_arg_max", len).cell(arg_max),
        ]
    };
    [8, 100, 4096, 1 << 17, 1 << 24]
        .into_iter()
        .flat_map(of_len)
        .chain([power_law().cell(sum)])
        .collect()
}

pub fn extras() -> Vec<Cell> {
    let awkward = [1, 3, 13, 32, 500, 600].map(|len| line("row_sum", len).extra("between_sizes"));
    let ranges = [line("segmented_sum", 8), line("segmented_sum", 4096), power_law()]
        .map(|line| line.extra("as_ranges"));
    awkward.into_iter().chain(ranges).map(|line| line.cell(sum)).collect()
}

/// In the power law, one segment in n has at least n - 1 items, so half are empty.
fn offsets(line: Line) -> Vec<usize> {
    let len = |segment: usize| {
        line.segment_len.unwrap_or_else(|| (u64::MAX / random(segment as u64).max(1) - 1) as usize)
    };
    let next = |&(segment, begin): &(usize, usize)| {
        (begin < line.items).then(|| (segment + 1, begin + len(segment).min(line.items - begin)))
    };
    successors(Some((0, 0)), next).map(|(_, begin)| begin).collect()
}

fn sum(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, (host, input, _), offsets) =
        (&rig.queue, line.input(rig, |i| uniform::<f32>(i, 1e9))?, offsets(line));
    let (len, is_rows) = (offsets.len() - 1, line.primitive == "row_sum");
    let plan = DeviceSegmentedReduce::sum::<f32, f32>(queue, line.items, len)?;
    let (mut temp, mut output) =
        (queue.temp_storage(plan.temp_storage_bytes())?, queue.alloc(len)?);
    let bounds = queue.upload(&Vec::from_iter(offsets.iter().map(|&offset| offset as u32)))?;
    let (begins, ends) = (bounds.view().slice(..len)?, bounds.view().slice(1..)?);
    let segments = match line.extra {
        _ if is_rows => Segments::rows(offsets[1]),
        Some("as_ranges") => Segments::ranges(&begins, &ends),
        _ => Segments::offsets(&bounds),
    };

    let args = Args {
        second_input: bounds.view().address(),
        width: offsets[1] as i32,
        height: len as i32,
        ..line.args(&input, &output)
    };
    let traffic = Traffic {
        read: 4 * (line.items + if is_rows { 0 } else { offsets.len() }),
        written: 4 * len,
    };
    let timing = rig.race(&line.method(), args, traffic, || {
        plan.run(&mut temp, &input, segments, &mut output)
    })?;
    let (got, ranges) = (queue.download(&output)?, reference::between(&offsets));
    // Exact sums of all would take minutes.
    let sampled = Vec::from_iter(got.into_iter().zip(ranges).step_by((len >> 16) | 1));
    let (got, ranges): (Vec<_>, Vec<_>) = sampled.into_iter().unzip();
    let expected = reference::each_segment(&host, &ranges, |items| reference::sum(items, 0.0));
    ensure!(
        got.into_iter().zip(expected).all(|(got, expected)| expected.matches(got)),
        "a sum differs from the reference"
    );
    Ok(timing)
}

fn arg_max(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, (host, input, _)) = (&rig.queue, line.input(rig, |i| uniform::<f32>(i, 1e9))?);
    let width = line.segment_len.context("rows have a width")?;
    let len = line.items / width;
    let plan = DeviceSegmentedReduce::arg_max(queue, line.items, len)?;
    let (mut temp, mut indices, mut values) = (
        queue.temp_storage(plan.temp_storage_bytes())?,
        queue.alloc::<u32>(len)?,
        queue.alloc(len)?,
    );

    let pairs = queue.alloc::<[u32; 2]>(len)?;
    let args = Args { width: width as i32, height: len as i32, ..line.args(&input, &pairs) };
    let traffic = Traffic { read: 4 * line.items, written: 8 * len };
    let timing = rig.race(&line.method(), args, traffic, || {
        plan.run(&mut temp, &input, Segments::rows(width), &mut indices, &mut values)
    })?;
    let expected = reference::each_segment(
        &host,
        &reference::rows(line.items, width, width),
        reference::arg_max,
    );
    let (places, greatest): (Vec<_>, Vec<_>) =
        expected.into_iter().flatten().map(|(index, value)| (index as u32, value)).unzip();
    check(rig, &indices, &places)?;
    check(rig, &values, &greatest).map(|()| timing)
}
