//! Times warpfold beside CUB, and prints one JSON line for each cell.
//!
//! The cells run in a worker process. One that fails is reported, and a new worker goes on with the rest,
//! since a fault leaves its context unusable.

// Each family uses only some of what they share.
#![cfg_attr(
    not(all(
        feature = "expression",
        feature = "transform",
        feature = "histogram",
        feature = "merge",
        feature = "reduce",
        feature = "scan",
        feature = "segmented",
        feature = "segmented_scan",
        feature = "segmented_sort",
        feature = "runs",
        feature = "top_k",
        feature = "select",
        feature = "sort"
    )),
    allow(dead_code)
)]

mod cells;
mod cub;
mod data;
#[cfg(feature = "merge")]
mod growth;
mod kernels;
mod keys;
mod overheads;
mod ranks;
mod rig;

use anyhow::{Result, ensure};
use cells::{Cell, Line};
use clap::Parser;
use rig::Rig;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

#[derive(Parser)]
#[command(about = "Times warpfold beside CUB")]
struct Options {
    /// Runs the cells whose name has all the words of any filter, as in "select i32 2^28"
    filters: Vec<String>,
    /// Lists the cells and runs none
    #[arg(long)]
    list: bool,
    /// Adds cells that sort the f32 of this NumPy file
    #[cfg(feature = "sort")]
    #[arg(long, value_name = "FILE")]
    floats: Vec<std::path::PathBuf>,
    /// Reports temp storage, host time for a run and the time to a first plan instead
    #[arg(long)]
    overheads: bool,
    /// Reports what the calls over shards send, and each rank's own time, instead
    #[arg(long)]
    ranks: bool,
    /// Reports how each family's time and memory grow with ten times the items instead
    #[cfg(feature = "merge")]
    #[arg(long)]
    growth: bool,
    /// Faults on purpose in this cell, counted from 1, to show that the rest still finish
    #[arg(long, value_name = "CELL")]
    fault_in: Option<usize>,
    #[arg(long, hide = true)]
    worker_from: Option<usize>,
    #[arg(long, hide = true)]
    first_without_cub: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if options.overheads {
        return overheads::report();
    }
    #[cfg(feature = "merge")]
    if options.growth {
        return growth::report();
    }
    if options.ranks {
        return ranks::report();
    }
    let mut cells = cells::all();
    #[cfg(feature = "sort")]
    for path in &options.floats {
        cells.extend(cells::sort::from_file(path)?);
    }
    cells.retain(|cell| {
        options.filters.is_empty() || options.filters.iter().any(|filter| cell.line.matches(filter))
    });
    ensure!(!cells.is_empty(), "no cell matches {:?}; `--list` shows their names", options.filters);
    if options.list {
        cells.iter().for_each(|cell| println!("{}", cell.line.name()));
        return Ok(());
    }
    match options.worker_from {
        Some(first) => work(&cells, first, &options),
        None => supervise(&cells),
    }
}

fn work(cells: &[Cell], first: usize, options: &Options) -> Result<()> {
    let mut rig = Rig::new()?;
    for (index, cell) in cells.iter().enumerate().skip(first) {
        rig.with_cub = !(options.first_without_cub && index == first);
        if options.fault_in == Some(index + 1) {
            rig.fault()?;
        }
        let timing = (cell.run)(&rig)?;
        let line = Line {
            us: Some(timing.us),
            cub_us: timing.cub_us,
            plain_us: timing.plain_us,
            limit_us: Some(timing.limit_us),
            ok: true,
            ..cell.line
        };
        println!("{}", serde_json::to_string(&line)?);
        let versus = timing.cub_us.map_or("CUB cannot run it".into(), |cub| {
            format!("CUB {cub:.1}, {:.2}x", cub / timing.us)
        });
        eprintln!("[{}/{}] {}: {:.1} us, {versus}", index + 1, cells.len(), line.name(), timing.us);
    }
    Ok(())
}

fn supervise(cells: &[Cell]) -> Result<()> {
    // A missing GPU or shim would fail every cell the same way.
    eprintln!("{}", Rig::new()?);
    let (mut next, mut failed, mut without_cub) = (0, 0, false);
    while next < cells.len() {
        let mut worker = Command::new(std::env::current_exe()?);
        worker.args(std::env::args_os().skip(1)).arg(format!("--worker-from={next}"));
        let mut worker = worker
            .args(without_cub.then_some("--first-without-cub"))
            .stdout(Stdio::piped())
            .spawn()?;
        for line in BufReader::new(worker.stdout.take().expect("stdout is piped")).lines() {
            println!("{}", line?);
            (next, without_cub) = (next + 1, false);
        }
        worker.wait()?;
        let Some(cell) = cells.get(next) else { break };
        // The fault may have been CUB's, so the cell gets a second try without it.
        if without_cub {
            eprintln!("[{}/{}] {}: FAILED", next + 1, cells.len(), cell.line.name());
            println!("{}", serde_json::to_string(&cell.line)?);
            (next, failed) = (next + 1, failed + 1);
        }
        without_cub = !without_cub;
    }
    ensure!(failed == 0, "{failed} of {} cells failed", cells.len());
    Ok(())
}
