//! Four queries over TPC-H's `lineitem` table, on the GPU if there is one and on the emulator if not. `queries.rs` has them.

#![forbid(unsafe_code)]

mod answers;
mod host;
mod queries;
mod table;

use answers::{Answers, Report};
use anyhow::{Result, ensure};
use clap::Parser;
use harness::ranks::{Seat, launch};
use harness::timed;
use queries::Queries;
use std::env;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;
use table::{HostTable, PARTS};
use warpfold::{Backend, Emulator, Queue};
use warpfold_nccl::Group;

/// Long enough for the slowest rank to generate its shard.
const TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Parser)]
#[command(about = "Four queries over TPC-H's lineitem table", allow_negative_numbers = true)]
struct Options {
    /// The scale factor, at which 1 is six million rows: from 0.001 to 100, where query 1 nearly fills 64 bits
    #[arg(long, default_value_t = 0.01)]
    scale: f64,
    /// Prints the answers as one JSON object, and nothing else
    #[arg(long)]
    json: bool,
    /// Times so many more runs of each query and shows the median [default: the first run, which compiles its kernels]
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    repeat: usize,
    /// Shards the table over so many ranks: processes on NCCL if there is a GPU, and threads on the emulator if not
    #[arg(long, value_name = "N", conflicts_with = "save")]
    ranks: Option<usize>,
    /// Writes the columns as .npy files to a new folder
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    ensure!(
        (0.001..=100.0).contains(&options.scale),
        "--scale is {}; it must be from 0.001 to 100",
        options.scale
    );
    let Some(ranks) = options.ranks else { return harness::on_best_device!(alone, &options) };
    ensure!((1..=PARTS).contains(&ranks), "--ranks is {ranks}; it must be from 1 to {PARTS}");

    if let Some(seat) = Seat::own() {
        let queue = seat.queue()?;
        in_group(Group::join(&queue, seat.id()?, seat.rank, seat.ranks, TIMEOUT)?, &options)
    } else if harness::gpus() == 0 {
        eprintln!("There is no GPU, so the ranks are threads on the emulator.");
        let queues =
            (0..ranks).map(|_| Queue::new(Emulator::new())).collect::<Result<Vec<_>, _>>()?;
        Group::on_threads(&queues, TIMEOUT, |group| in_group(group, &options))?
            .into_iter()
            .collect()
    } else {
        let statuses = launch(ranks, &Vec::from_iter(env::args_os().skip(1)))?;
        ensure!(statuses.iter().all(|status| status.success()), "not all ranks have succeeded");
        Ok(())
    }
}

fn alone<B: Backend>(queue: &Queue<B>, options: &Options) -> Result<()> {
    run(queue, &mut queue.clone(), (0, 1), options)
}

fn in_group<B: Backend>(mut group: Group<B>, options: &Options) -> Result<()> {
    let (queue, place) = (group.queue().clone(), (group.rank(), group.ranks()));
    run(&queue, &mut group, place, options)
}

/// Every rank gets the answers, and rank 0 checks and prints them.
fn run<B: Backend>(
    queue: &Queue<B>,
    queries: &mut impl Queries<B>,
    (rank, ranks): (usize, usize),
    &Options { scale, json, repeat, ref save, .. }: &Options,
) -> Result<()> {
    let progress = |step: &str| {
        if !json && rank == 0 {
            eprintln!("{step}...");
        }
    };
    progress(&format!("Generating lineitem at scale {scale}"));
    let shard = HostTable::generate(scale, rank, ranks);
    save.iter().try_for_each(|folder| shard.save(folder))?;
    progress(&format!(
        "Uploading {} rows{}",
        shard.rows(),
        if ranks > 1 { " on rank 0" } else { "" }
    ));
    let table = shard.upload(queue)?;

    progress("Running the queries");
    let q6 = timed(repeat, || queries.q6(&table))?;
    let q1 = timed(repeat, || queries.q1(&table))?;
    let parts = timed(repeat, || queries.distinct_parts(&table))?;
    let orders = timed(repeat, || queries.top_orders(&table))?;
    let answers = Answers { q6: q6.0, q1: q1.0, distinct_parts: parts.0, top_orders: orders.0 };
    if rank != 0 {
        return Ok(());
    }

    progress("Checking them on the host");
    let expected = host::answers(&if ranks > 1 { HostTable::generate(scale, 0, 1) } else { shard });
    ensure!(answers == expected, "the device has {answers:?}, but the host has {expected:?}");
    let report = Report::from(answers);
    let text = if json {
        serde_json::to_string(&report)?
    } else {
        report.tables([q6.1, q1.1, parts.1, orders.1])?
    };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}
