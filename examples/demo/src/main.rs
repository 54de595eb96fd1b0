//! Prints the statistics, largest values and percentiles of a NumPy file, draws its histogram and selects from it, on the GPU if this was
//! built with `cust` and on the emulator otherwise. Every answer is checked against the reference.

mod analysis;
mod item;
mod npy;
mod report;

use anyhow::{Context, Result};
use clap::Parser;
use item::{Item, parse_number};
use npy::Array;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use warpfold::{Backend, Queue};
use warpfold_reference::Exact;

#[derive(Parser)]
#[command(
    name = "cargo xtask demo",
    about = "Statistics, percentiles, a histogram and a select over a NumPy file"
)]
struct Options {
    /// 8- to 64-bit integers or 32- or 64-bit floats, in any shape [default: generated data]
    #[arg(value_name = "FILE.npy")]
    file: Option<PathBuf>,
    /// Bins of the histogram
    #[arg(long, value_name = "N", default_value_t = 16)]
    bins: usize,
    /// The histogram's range, without HI [default: the finite min to max, with max]
    #[arg(long, num_args = 2, value_names = ["LO", "HI"], allow_hyphen_values = true, value_parser = parse_number, action = clap::ArgAction::Set)]
    range: Option<Vec<Exact>>,
    /// Selects the items above this
    #[arg(long, value_name = "T", default_value = "0", allow_hyphen_values = true, value_parser = parse_number)]
    above: Exact,
    /// Writes the selected items. It replaces no file but another .npy, and never the input
    #[arg(long, value_name = "OUT.npy")]
    save: Option<PathBuf>,
    /// Prints one JSON object and nothing else
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    let result = start(&Options::parse());
    result.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

#[cfg(feature = "cust")]
fn start(options: &Options) -> Result<()> {
    let _context = cust::quick_init().context("cannot start CUDA")?;
    let stream = cust::stream::Stream::new(cust::stream::StreamFlags::DEFAULT, None)?;
    dispatch(&Queue::new(stream)?, "cust", options)
}

#[cfg(not(feature = "cust"))]
fn start(options: &Options) -> Result<()> {
    dispatch(&Queue::new(warpfold::Emulator::new())?, "emulator", options)
}

fn dispatch<B: Backend>(queue: &Queue<B>, backend: &str, options: &Options) -> Result<()> {
    if let Some(path) = &options.save {
        npy::check_target(path, options.file.as_deref())?;
    }
    let array = match &options.file {
        Some(path) => npy::read(path).with_context(|| format!("cannot read {}", path.display()))?,
        None => Array::F32(bell_curve()),
    };
    match array {
        Array::U8(items) => run(queue, backend, &items, options),
        Array::U16(items) => run(queue, backend, &items, options),
        Array::U32(items) => run(queue, backend, &items, options),
        Array::U64(items) => run(queue, backend, &items, options),
        Array::I8(items) => run(queue, backend, &items, options),
        Array::I16(items) => run(queue, backend, &items, options),
        Array::I32(items) => run(queue, backend, &items, options),
        Array::I64(items) => run(queue, backend, &items, options),
        Array::F32(items) => run(queue, backend, &items, options),
        Array::F64(items) => run(queue, backend, &items, options),
    }
}

fn bell_curve() -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..1_000_000).map(|_| (0..6).map(|_| rng.f32() - 0.5).sum()).collect()
}

fn run<B: Backend, T: Item>(
    queue: &Queue<B>,
    backend: &str,
    items: &[T],
    options: &Options,
) -> Result<()> {
    let range = options.range.as_deref().map(|bounds| (bounds[0], bounds[1]));
    let analysis = analysis::analyse(queue, items, options.bins, range, options.above)?;
    if let Some(path) = &options.save {
        npy::write(path, &analysis.selected)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let text = if options.json {
        report::json(backend, &analysis)
    } else {
        report::text(backend, &analysis, options.above)?
    };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}
