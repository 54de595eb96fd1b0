//! Draws tokens from rows of logits, with temperature, top-k and top-p. On a GPU each draw is one replay of a graph. Every draw is
//! checked on the host.

#![forbid(unsafe_code)]

mod check;
mod logits;
mod sampler;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use logits::Logits;
use sampler::{MOST_CANDIDATES, NO_TOKEN, Sampler, Settings};
use std::fmt::Write;
use std::io::Write as _;
use std::path::PathBuf;
use warpfold::backend::Cudarc;
use warpfold::expr::{index, random};
use warpfold::{Backend, Emulator, Queue};

/// The rows that are printed.
const SHOWN: usize = 8;

#[derive(Parser)]
#[command(
    about = "Draws tokens from rows of logits, with temperature, top-k and top-p",
    allow_negative_numbers = true
)]
struct Options {
    /// float32 logits: one row, or a matrix of rows [default: generated ones]
    #[arg(value_name = "FILE.npy")]
    file: Option<PathBuf>,
    /// The shape of the generated logits [default: 64 131072 on a GPU, 8 4096 on the emulator]
    #[arg(long, num_args = 2, value_names = ["ROWS", "WIDTH"], conflicts_with = "file", action = clap::ArgAction::Set)]
    shape: Option<Vec<usize>>,
    #[arg(long, value_name = "T", default_value_t = 1.0)]
    temperature: f32,
    /// Keeps the K likeliest tokens of each row; 0 keeps all
    #[arg(long, value_name = "K", default_value_t = 50)]
    top_k: usize,
    /// Then keeps the nucleus: the fewest of those whose share of their probability reaches P
    #[arg(long, value_name = "P", default_value_t = 0.9)]
    top_p: f64,
    /// Draws for each row
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..))]
    draws: u16,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Options {
    fn load(&self, usual_shape: [usize; 2]) -> Result<(Logits, Settings)> {
        let Self { temperature, top_k, top_p, .. } = *self;
        ensure!(
            temperature > 0.0 && temperature.is_finite(),
            "--temperature is {temperature}; it must be above 0, and finite"
        );
        ensure!(
            top_p > 0.0 && top_p <= 1.0,
            "--top-p is {top_p}; it must be above 0, and at most 1"
        );
        let logits = match &self.file {
            Some(path) => {
                Logits::read(path).with_context(|| format!("cannot read {}", path.display()))?
            }
            None => Logits::generate(
                self.shape.as_ref().map_or(usual_shape, |shape| [shape[0], shape[1]]),
            )?,
        };
        let top_k = if top_k == 0 { logits.shape[1] } else { top_k.min(logits.shape[1]) };
        ensure!(
            top_k <= MOST_CANDIDATES,
            "--top-k keeps {top_k} tokens of a row; it must keep at most {MOST_CANDIDATES}"
        );
        Ok((logits, Settings { temperature, top_k, top_p }))
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    let report = match harness::gpu()? {
        Some(queue) => on_gpu(&queue, &options)?,
        None => {
            let (queue, (logits, settings)) =
                (Queue::new(Emulator::new())?, options.load([8, 4096])?);
            let (input, mut sampler) = (
                queue.upload(&logits.items)?,
                Sampler::new(&queue, logits.shape, settings, options.seed)?,
            );
            draw(&queue, &options, (&logits, settings), &mut sampler, |sampler| {
                Ok(sampler.run(&input)?)
            })?
        }
    };
    Ok(writeln!(std::io::stdout(), "{report}")?)
}

fn on_gpu(queue: &Queue<Cudarc>, options: &Options) -> Result<String> {
    const REPLAYS: u32 = 100;
    let (logits, settings) = options.load([64, 131_072])?;
    let (input, mut sampler) =
        (queue.upload(&logits.items)?, Sampler::new(queue, logits.shape, settings, options.seed)?);

    queue.stream().begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
    sampler.run(&input)?;
    let graph = queue
        .stream()
        .end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)?;
    let graph = graph.context("nothing was captured")?;

    let report = draw(queue, options, (&logits, settings), &mut sampler, |_| Ok(graph.launch()?))?;
    let ((), time) = harness::timed(15, || {
        (0..REPLAYS).try_for_each(|_| graph.launch())?;
        Ok(queue.synchronize()?)
    })?;
    Ok(format!("{report} One for all rows takes {:.1?}.", time / REPLAYS))
}

/// Has `step` enqueue each draw, and checks them all.
fn draw<B: Backend>(
    queue: &Queue<B>,
    options: &Options,
    (logits, settings): (&Logits, Settings),
    sampler: &mut Sampler<B>,
    mut step: impl FnMut(&mut Sampler<B>) -> Result<()>,
) -> Result<String> {
    let mut downloads = Vec::new();
    for _ in 0..options.draws {
        step(sampler)?;
        downloads.push(queue.start_download(&sampler.tokens)?);
    }
    let draws =
        downloads.into_iter().map(|download| download.wait()).collect::<Result<Vec<_>, _>>()?;

    let [rows, width] = logits.shape;
    let fractions = |nth| {
        queue.download(
            &queue.evaluate(&random::<_, f64>(options.seed.wrapping_add(nth), index(rows)))?,
        )
    };
    let fractions = (0..options.draws.into()).map(fractions).collect::<Result<Vec<_>, _>>()?;
    let (candidates, last) =
        (queue.download(&sampler.candidates.tokens)?, queue.download(&sampler.last)?);
    let mut report = format!("{rows} rows of {width} logits\n");
    for (row, (logits, candidates)) in
        logits.items.chunks(width).zip(candidates.chunks(settings.top_k)).enumerate()
    {
        let (expected, nucleus) = (check::Row::new(logits, settings), last[row] as usize + 1);
        ensure!(
            candidates == expected.tokens,
            "the candidates of row {row} differ from the host's"
        );
        let mut drawn = Vec::new();
        for (tokens, fractions) in draws.iter().zip(&fractions) {
            expected
                .check(nucleus, fractions[row], tokens[row])
                .with_context(|| format!("row {row} is wrong"))?;
            drawn.push(tokens[row]);
        }
        match row {
            SHOWN.. => {}
            _ if drawn[0] == NO_TOKEN => writeln!(report, "row {row}: no token can be drawn")?,
            _ => writeln!(
                report,
                "row {row}: top {:?}, nucleus {nucleus}, drew {drawn:?}",
                &candidates[..settings.top_k.min(5)]
            )?,
        }
    }
    Ok(report + "Every draw agrees with the host.")
}
