//! Four queries over TPC-H's `lineitem` table, on the GPU if there is one and on the emulator if not. `queries.rs` has them.

#![forbid(unsafe_code)]

mod answers;
mod host;
mod queries;
mod table;

use answers::{Answers, Report};
use anyhow::{Result, ensure};
use clap::Parser;
use harness::timed;
use std::io::Write;
use std::path::PathBuf;
use table::HostTable;
use warpfold::{Backend, Queue};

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
    harness::on_best_device!(run, &options)
}

fn run<B: Backend>(
    queue: &Queue<B>,
    &Options { scale, json, repeat, ref save }: &Options,
) -> Result<()> {
    let progress = |step: &str| {
        if !json {
            eprintln!("{step}...");
        }
    };
    progress(&format!("Generating lineitem at scale {scale}"));
    let host_table = HostTable::generate(scale);
    save.iter().try_for_each(|folder| host_table.save(folder))?;
    progress(&format!("Uploading {} rows", host_table.rows()));
    let table = host_table.upload(queue)?;

    progress("Running the queries");
    let q6 = timed(repeat, || table.q6(queue))?;
    let q1 = timed(repeat, || table.q1(queue))?;
    let parts = timed(repeat, || table.distinct_parts(queue))?;
    let orders = timed(repeat, || table.top_orders(queue))?;
    let answers = Answers { q6: q6.0, q1: q1.0, distinct_parts: parts.0, top_orders: orders.0 };

    progress("Checking them on the host");
    let expected = host::answers(&host_table);
    ensure!(answers == expected, "the device has {answers:?}, but the host has {expected:?}");
    let report = Report::from(answers);
    let text = if json {
        serde_json::to_string(&report)?
    } else {
        report.tables([q6.1, q1.1, parts.1, orders.1])?
    };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}
