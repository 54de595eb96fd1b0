//! The other members of the select family, on `i32`.

use super::{Cell, LARGE, Line, check};
use crate::cub::Args;
use crate::data::{generate, random, uniform};
use crate::rig::{Rig, Timing, Traffic};
use anyhow::Result;
use warpfold::backend::Cust;
use warpfold::{
    Buffer, Counted, DevicePartition, DeviceReduce, DeviceSelect, Is, Plus, TempStorage,
};
use warpfold_reference as reference;

type Method = fn(&Rig, Job) -> Result<Timing>;

pub fn extras() -> Vec<Cell> {
    let methods: [(&str, &str, Method); 10] = [
        ("select", "flagged", flagged),
        ("select", "flagged_if", flagged_if),
        ("select", "in_place", in_place),
        ("select", "device_length", device_length),
        ("select", "indices", indices),
        ("select", "unique", unique),
        ("select", "unique_by_key", unique_by_key),
        ("select", "partition_if", partition_if),
        ("select", "partition_flagged", partition_flagged),
        ("sum", "reduce_by_key", reduce_by_key),
    ];
    let cell = |items, kept, (primitive, name, method): (_, _, Method)| {
        let line = Line { kept: Some(kept), ..Line::new::<i32>(primitive, items) }.extra(name);
        line.cell(move |rig, line| method(rig, Job::new(rig, line)?))
    };
    let one_key = (0.0, ("sum", "reduce_by_one_key", reduce_by_one_key as Method));
    let methods = methods.into_iter().map(|method| (0.5, method)).chain([one_key]);
    methods
        .flat_map(|(kept, method)| [1 << 20, LARGE].map(|items| cell(items, kept, method)))
        .collect()
}

/// Keys of 0 and 1, so that half are below 1 and half begin a run, with values to go along.
struct Job {
    len: usize,
    method: String,
    host_keys: Vec<i32>,
    host_values: Vec<i32>,
    keys: Buffer<Cust, i32>,
    values: Buffer<Cust, i32>,
    output: Buffer<Cust, i32>,
    second_output: Buffer<Cust, i32>,
    count: Buffer<Cust, u64>,
    temp: TempStorage<Cust>,
    args: Args,
}

impl Job {
    fn new(rig: &Rig, line: Line) -> Result<Self> {
        let (queue, len) = (&rig.queue, line.items);
        let (host_keys, host_values) =
            (generate(len, |i| uniform(i, 2.0)), generate(len, |i| random(!i) as i32));
        let (keys, values) = (queue.upload(&host_keys)?, queue.upload(&host_values)?);
        let (output, second_output, count) =
            (queue.alloc(len)?, queue.alloc(len)?, queue.alloc(1)?);
        let args = Args {
            second_input: values.view().address(),
            second_output: second_output.view().address(),
            count: count.view().address(),
            threshold: 1.0,
            ..line.args(&keys, &output)
        };
        let (method, temp) =
            (format!("{}_i32", line.extra.unwrap_or_default()), queue.temp_storage(len / 4)?);
        Ok(Self {
            len,
            method,
            host_keys,
            host_values,
            keys,
            values,
            output,
            second_output,
            count,
            temp,
            args,
        })
    }

    /// In bytes for each item.
    fn traffic(&self, read: usize, written: usize) -> Traffic {
        Traffic { read: read * self.len, written: written * self.len }
    }

    /// The keys as byte flags, and the arguments that have CUB move the values by them.
    fn flags(&self, rig: &Rig) -> Result<(Buffer<Cust, u8>, Args)> {
        let flags = rig
            .queue
            .upload(&generate(self.len, |i| u8::from(keep(self.host_keys[i as usize]))))?;
        let args = Args {
            input: self.args.second_input,
            second_input: flags.view().address(),
            ..self.args
        };
        Ok((flags, args))
    }

    fn check(&self, rig: &Rig, expected: &[i32]) -> Result<()> {
        check(rig, &Counted::new(&self.output, &self.count), expected)
    }

    fn check_pairs(&self, rig: &Rig, (keys, values): (Vec<i32>, Vec<i32>)) -> Result<()> {
        self.check(rig, &keys)?;
        check(rig, &Counted::new(&self.second_output, &self.count), &values)
    }

    fn check_partition(&self, rig: &Rig, items: &[i32]) -> Result<()> {
        let (parts, selected) = reference::partition(items, &self.host_keys, keep);
        check(rig, &self.count, &[selected as u64])?;
        check(rig, &self.output, &parts)
    }
}

fn keep(key: i32) -> bool {
    key < 1
}

fn flagged(rig: &Rig, mut job: Job) -> Result<Timing> {
    let (plan, (flags, args)) = (DeviceSelect::flagged(&rig.queue, job.len)?, job.flags(rig)?);
    let timing = rig.race(&job.method, args, job.traffic(5, 2), || {
        plan.run(&mut job.temp, &job.values, &flags, &mut job.output, &mut job.count)
    })?;
    job.check(rig, &reference::flagged_if(&job.host_values, &job.host_keys, keep)).map(|()| timing)
}

fn flagged_if(rig: &Rig, mut job: Job) -> Result<Timing> {
    let plan = DeviceSelect::flagged_if(&rig.queue, job.len)?;
    let args = Args { input: job.args.second_input, second_input: job.args.input, ..job.args };
    let timing = rig.race(&job.method, args, job.traffic(8, 2), || {
        plan.run(
            &mut job.temp,
            &job.values,
            &job.keys,
            &mut job.output,
            &mut job.count,
            Is::less_than(1),
        )
    })?;
    job.check(rig, &reference::flagged_if(&job.host_values, &job.host_keys, keep)).map(|()| timing)
}

fn in_place(rig: &Rig, mut job: Job) -> Result<Timing> {
    let plan = DeviceSelect::r#if(&rig.queue, job.len)?;
    let restore = || rig.copy(job.args.output, job.args.input, 4 * job.len);
    let timing = rig.race_prepared(&restore, &job.method, job.args, job.traffic(4, 2), || {
        plan.run_in_place(&mut job.temp, &mut job.output, &mut job.count, Is::less_than(1))
    })?;
    job.check(rig, &reference::select_if(&job.host_keys, keep)).map(|()| timing)
}

/// CUB is given the length on the host.
fn device_length(rig: &Rig, mut job: Job) -> Result<Timing> {
    let (plan, len) =
        (DeviceSelect::r#if(&rig.queue, job.len)?, rig.queue.upload(&[job.len as u64])?);
    let timing = rig.race("select_i32", job.args, job.traffic(4, 2), || {
        plan.run(
            &mut job.temp,
            &Counted::new(&job.keys, &len),
            &mut job.output,
            &mut job.count,
            Is::less_than(1),
        )
    })?;
    job.check(rig, &reference::select_if(&job.host_keys, keep)).map(|()| timing)
}

/// CUB selects from a counting iterator.
fn indices(rig: &Rig, mut job: Job) -> Result<Timing> {
    let (plan, mut indices) =
        (DeviceSelect::indices(&rig.queue, job.len)?, rig.queue.alloc(job.len)?);
    let args = Args { output: indices.view().address(), ..job.args };
    let timing = rig.race(&job.method, args, job.traffic(4, 4), || {
        plan.run(&mut job.temp, &job.keys, &mut indices, &mut job.count, Is::less_than(1))
    })?;
    check(rig, &Counted::new(&indices, &job.count), &reference::indices(&job.host_keys, keep))
        .map(|()| timing)
}

fn unique(rig: &Rig, mut job: Job) -> Result<Timing> {
    let plan = DeviceSelect::unique(&rig.queue, job.len)?;
    let timing = rig.race(&job.method, job.args, job.traffic(4, 2), || {
        plan.run(&mut job.temp, &job.keys, &mut job.output, &mut job.count)
    })?;
    job.check(rig, &reference::unique_by_key(&job.host_keys, &job.host_keys).0).map(|()| timing)
}

fn unique_by_key(rig: &Rig, mut job: Job) -> Result<Timing> {
    let plan = DeviceSelect::unique_by_key(&rig.queue, job.len)?;
    let timing = rig.race(&job.method, job.args, job.traffic(8, 4), || {
        plan.run(
            &mut job.temp,
            &job.keys,
            &job.values,
            &mut job.output,
            &mut job.second_output,
            &mut job.count,
        )
    })?;
    job.check_pairs(rig, reference::unique_by_key(&job.host_keys, &job.host_values))
        .map(|()| timing)
}

fn partition_if(rig: &Rig, mut job: Job) -> Result<Timing> {
    let plan = DevicePartition::r#if(&rig.queue, job.len)?;
    let timing = rig.race(&job.method, job.args, job.traffic(4, 4), || {
        plan.run(&mut job.temp, &job.keys, &mut job.output, &mut job.count, Is::less_than(1))
    })?;
    job.check_partition(rig, &job.host_keys).map(|()| timing)
}

fn partition_flagged(rig: &Rig, mut job: Job) -> Result<Timing> {
    let (plan, (flags, args)) = (DevicePartition::flagged(&rig.queue, job.len)?, job.flags(rig)?);
    let timing = rig.race(&job.method, args, job.traffic(5, 4), || {
        plan.run(&mut job.temp, &job.values, &flags, &mut job.output, &mut job.count)
    })?;
    job.check_partition(rig, &job.host_values).map(|()| timing)
}

fn reduce_by_key(rig: &Rig, job: Job) -> Result<Timing> {
    sum_runs(rig, job.traffic(8, 4), job)
}

/// A single run, which every tile has to carry on.
fn reduce_by_one_key(rig: &Rig, mut job: Job) -> Result<Timing> {
    job.host_keys.fill(7);
    rig.queue.upload_into(&job.host_keys, &mut job.keys)?;
    sum_runs(rig, job.traffic(8, 0), job)
}

fn sum_runs(rig: &Rig, traffic: Traffic, mut job: Job) -> Result<Timing> {
    let plan = DeviceReduce::reduce_by_key(&rig.queue, job.len)?;
    let timing = rig.race("reduce_by_key_i32", job.args, traffic, || {
        plan.run(
            &mut job.temp,
            &job.keys,
            &job.values,
            &mut job.output,
            &mut job.second_output,
            &mut job.count,
            Plus,
        )
    })?;
    job.check_pairs(
        rig,
        reference::reduce_by_key(&job.host_keys, &job.host_values, i32::wrapping_add),
    )
    .map(|()| timing)
}
