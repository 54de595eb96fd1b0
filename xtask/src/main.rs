//! The project's own commands. Each fetches what it needs beyond Rust.

mod api;
mod bench;
mod bundle;
mod candle;
mod check;
mod family;
mod package;
mod ptx;
mod report;
mod shell;
mod tools;
mod vendored;

use anyhow::Result;
use clap::Parser;
use family::Filter;
use shell::{Run, cargo};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Analyses a NumPy file, on the GPU if there is one
    #[command(disable_help_flag = true)]
    Demo {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Runs the tests on the emulator, and on the GPU too if there is one
    Test(Filter),
    /// Times warpfold beside CUB, and prints a JSON line for each cell
    #[command(disable_help_flag = true)]
    Bench {
        /// Builds only this family's cells
        #[arg(long)]
        family: Vec<family::Family>,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Redraws the tables and the chart in docs/ from the benchmark's JSON lines
    Report {
        #[arg(default_value = "docs/performance.jsonl")]
        results: PathBuf,
    },
    /// Regenerates the PTX of the built-in kernels
    Ptx {
        /// Changes nothing, and fails if the PTX is stale, does not assemble or uses local memory
        #[arg(long)]
        check: bool,
        #[command(flatten)]
        filter: Filter,
    },
    /// Builds the GPU tests, examples and benchmark into bundle/, for a GPU host without Rust
    Bundle(Filter),
    /// Runs rustfmt, clippy and rustdoc on all code, with warnings denied
    Lint,
    /// Packages the crates and uses them from outside the checkout
    Package,
    /// Writes the listing of the public API
    Api {
        /// Changes nothing, and fails if the API differs from the listing or breaks that of a release
        #[arg(long)]
        check: bool,
    },
    /// Runs a Cargo command on warpfold-candle with CUDA, as in `cargo xtask candle test`. The first build is slow
    Candle {
        command: String,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Runs Cargo with what cust and users' kernels need, as in `cargo xtask cargo run -p points -F cust`
    #[command(disable_help_flag = true)]
    Cargo {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn main() -> ExitCode {
    run(Task::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(task: Task) -> Result<ExitCode> {
    match task {
        Task::Demo { arguments } => return hand_over(Command::new(demo()?).args(arguments)),
        Task::Bench { family, arguments } => {
            return hand_over(
                Command::new(bench::for_this_host(&Filter { families: family })?).args(arguments),
            );
        }
        Task::Cargo { arguments } => return hand_over(tools::for_gpu(cargo(&[]).args(arguments))?),
        Task::Candle { command, arguments } => {
            return hand_over(candle::with_toolkit(&command)?.args(arguments));
        }
        Task::Test(filter) => check::test(&filter)?,
        Task::Report { results } => report::run(&results)?,
        Task::Ptx { check, filter } => {
            filter.families().iter().try_for_each(|&family| ptx::run(family, check))?
        }
        Task::Bundle(filter) => bundle::run(&filter)?,
        Task::Lint => check::lint()?,
        Task::Package => package::run()?,
        Task::Api { check } => api::run(check)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Runs a program that reports its own errors, in the caller's folder.
fn hand_over(command: &mut Command) -> Result<ExitCode> {
    Ok(ExitCode::from(command.status()?.code().map_or(1, |code| code as u8)))
}

fn demo() -> Result<PathBuf> {
    let mut build = cargo(&["build", "--release", "--package=demo"]);
    if tools::has_gpu() {
        build.arg("--features=cust").env("CUDA_LIBRARY_PATH", tools::cuda_link_folder()?);
    }
    build.built()?.take("demo")
}
