//! Run lengths, the three-way partition and copies of segments.

use super::cuts::{Cut, even, power_law};
use super::{Cell, LARGE, Line, SIZES, check};
use crate::cub::Args;
use crate::data::{generate, random};
use crate::rig::{Rig, Timing, Traffic};
use anyhow::{Context, Result};
use warpfold::{DeviceCopy, DevicePartition, DeviceRunLength, Is};
use warpfold_reference as reference;

pub fn cells() -> Vec<Cell> {
    let runs = |primitive, items, run_len| Line {
        run_len: Some(run_len),
        ..Line::new::<u32>(primitive, items)
    };
    let parts = |items, kept| Line { kept: Some(kept), ..Line::new::<u32>("three_way", items) };
    let mut cells = Vec::from_iter(SIZES.into_iter().flat_map(|items| {
        [runs("run_length", items, 16).cell(encode), parts(items, 0.33).cell(three_way)]
    }));
    for run_len in [1, 16, 100_000] {
        cells.extend(
            (run_len != 16)
                .then(|| runs("run_length", LARGE, run_len).extra("other_runs").cell(encode)),
        );
        cells.push(runs("non_trivial_runs", LARGE, run_len).extra("other_runs").cell(encode));
        cells.push(runs("run_length_decode", 1 << 26, run_len).extra("other_runs").cell(decode));
    }
    cells.extend([0.0, 0.5].map(|kept| parts(LARGE, kept).extra("lopsided").cell(three_way)));
    cells.extend(
        [even("segmented_copy", 8), even("segmented_copy", 4096), power_law("segmented_copy")]
            .map(|line| line.extra("as_ranges").cell(copy)),
    );
    cells
}

/// Keys in runs of that length on average: one begins at a random place in each stretch of it.
fn keys(line: Line) -> Result<Vec<u32>> {
    let len = line.run_len.context("runs have a length")? as u64;
    Ok(generate(line.items, |i| (i / len + u64::from(i % len >= random(i / len) % len)) as u32))
}

fn encode(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, host, is_encode) = (&rig.queue, keys(line)?, line.primitive == "run_length");
    let (input, mut runs) = (queue.upload(&host)?, reference::runs(&host));
    runs.retain(|run| is_encode || run.len() > 1);
    let (plans, mut count) = (
        (
            DeviceRunLength::encode(queue, line.items)?,
            DeviceRunLength::non_trivial_runs(queue, line.items)?,
        ),
        queue.alloc(1)?,
    );
    let mut temp =
        queue.temp_storage(plans.0.temp_storage_bytes().max(plans.1.temp_storage_bytes()))?;
    let (mut firsts, mut lengths) =
        (queue.alloc::<u32>(runs.len())?, queue.alloc::<u32>(runs.len())?);
    let args = Args {
        second_output: lengths.view().address(),
        count: count.view().address(),
        ..line.args(&input, &firsts)
    };
    let timing = rig.race(
        &line.method(),
        args,
        Traffic { read: 4 * line.items, written: 8 * runs.len() },
        || match is_encode {
            true => plans.0.run(&mut temp, &input, &mut firsts, &mut lengths, &mut count),
            false => plans.1.run(&mut temp, &input, &mut firsts, &mut lengths, &mut count),
        },
    )?;
    check(
        rig,
        &firsts,
        &Vec::from_iter(
            runs.iter().map(|run| if is_encode { host[run.start] } else { run.start as u32 }),
        ),
    )?;
    check(rig, &lengths, &Vec::from_iter(runs.iter().map(|run| run.len() as u32)))?;
    check(rig, &count, &[runs.len() as u64]).map(|()| timing)
}

fn decode(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, host) = (&rig.queue, keys(line)?);
    let (values, lengths): (Vec<_>, Vec<_>) =
        reference::runs(&host).into_iter().map(|run| (host[run.start], run.len() as u32)).unzip();
    let (plan, values, lengths) = (
        DeviceRunLength::decode(queue, values.len())?,
        queue.upload(&values)?,
        queue.upload(&lengths)?,
    );
    let (mut temp, mut output, mut count) =
        (queue.temp_storage(plan.temp_storage_bytes())?, queue.alloc(line.items)?, queue.alloc(1)?);
    let traffic = Traffic { read: 8 * values.len(), written: 4 * line.items };
    let timing = rig.race("", Args::default(), traffic, || {
        plan.run(&mut temp, &values, &lengths, &mut output, &mut count)
    })?;
    check(rig, &output, &host).map(|()| timing)
}

/// The first two parts each have the share that is `kept`.
fn three_way(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, (host, input, _)) = (&rig.queue, line.input(rig, |i| (random(i) >> 33) as u32)?);
    let share = (line.kept.context("it has a share")? * f64::from(1_u32 << 31)) as u32;
    let (plan, expected) = (
        DevicePartition::three_way(queue, line.items)?,
        reference::three_way(&host, |item| item < share, |item| item < 2 * share),
    );
    let (mut temp, mut counts) = (queue.temp_storage(plan.temp_storage_bytes())?, queue.alloc(3)?);
    let mut parts = [
        queue.alloc(expected[0].len())?,
        queue.alloc(expected[1].len())?,
        queue.alloc(expected[2].len())?,
    ];
    let [second_output, third_output] = [1, 2].map(|part| parts[part].view().address());
    let args = Args {
        second_output,
        third_output,
        count: counts.view().address(),
        threshold: share.into(),
        ..line.args(&input, &parts[0])
    };
    let timing = rig.race(
        &line.method(),
        args,
        Traffic { read: 4 * line.items, written: 4 * line.items },
        || {
            plan.run(
                &mut temp,
                &input,
                parts.each_mut(),
                &mut counts,
                Is::less_than(share),
                Is::less_than(2 * share),
            )
        },
    )?;
    parts.iter().zip(&expected).try_for_each(|(part, expected)| check(rig, part, expected))?;
    check(rig, &counts, &expected.map(|part| part.len() as u64)).map(|()| timing)
}

fn copy(rig: &Rig, line: Line) -> Result<Timing> {
    let (queue, cut) = (&rig.queue, Cut::new(rig, line)?);
    let plan = DeviceCopy::segments(queue, line.items, cut.ranges.len())?;
    let (mut temp, mut output, theirs) = (
        queue.temp_storage(plan.temp_storage_bytes())?,
        queue.alloc(line.items)?,
        queue.alloc::<f32>(line.items)?,
    );
    let traffic = Traffic { read: cut.bytes(), written: 4 * line.items };
    let timing = cut.with_segments(|ranges| {
        rig.race(&line.method(), cut.args(&theirs), traffic, || {
            plan.run_into(&mut temp, &cut.input, ranges, &mut output, ranges)
        })
    })?;
    check(rig, &output, &cut.host).map(|()| timing)
}
