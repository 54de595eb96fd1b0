//! Routes each token to its best experts, groups the tokens by expert, and brings the experts' outputs back.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use warpfold::Direction::{Ascending, Descending};
use warpfold::expr::{col, index, lookup, per_segment};
use warpfold::{Backend, Buffer, Queue, Segments};

const TOKENS: usize = 1000;
const EXPERTS: usize = 16;
/// The experts of each token. Its choices are the *slots* from `token * TOP` on.
const TOP: usize = 2;
const WIDTH: usize = 24;

struct Routes<B> {
    /// For each slot, the weight of its expert, and its place in the groups.
    gates: Buffer<B, f32>,
    places: Buffer<B, u32>,
    /// The tokens' rows, grouped by expert, and the row at which each group begins.
    grouped: Buffer<B, f32>,
    offsets: Buffer<B, u32>,
}

fn dispatch<B: Backend>(
    queue: &Queue<B>,
    scores: &Buffer<B, f32>,
    rows: &Buffer<B, f32>,
) -> Result<Routes<B>> {
    let (gates, experts) =
        queue.segmented_top_k::<_, u32>(scores, Segments::rows(EXPERTS), TOP, Descending)?;
    let numbers = queue.iota::<u32>(TOKENS * TOP)?;
    let (experts, slots) = queue.sort_pairs(&experts, &numbers, Ascending)?;
    let mut places = queue.alloc_unzeroed(slots.len())?;
    queue.scatter_unique(&numbers, &slots, &mut places)?;
    Ok(Routes {
        gates,
        places,
        grouped: queue.gather_rows(rows, WIDTH, &(col(&slots) / TOP as u32))?,
        offsets: queue.group_offsets(&experts, EXPERTS)?,
    })
}

/// Where a model multiplies each group by its expert's matrices, this scales it by its expert's gain.
fn apply<B: Backend>(
    queue: &Queue<B>,
    routes: &Routes<B>,
    gains: &Buffer<B, f32>,
) -> Result<Buffer<B, f32>> {
    let offsets = queue.evaluate(&(col(&routes.offsets) * WIDTH as u32))?;
    Ok(queue.evaluate(&(col(&routes.grouped) * per_segment(gains, Segments::offsets(&offsets))))?)
}

/// The way back: each token's row is the sum of its experts' `outputs`, by their gates.
fn combine<B: Backend>(
    queue: &Queue<B>,
    routes: &Routes<B>,
    outputs: &Buffer<B, f32>,
) -> Result<Buffer<B, f32>> {
    let (item, width) = (index(TOKENS * WIDTH).cast::<u32>(), WIDTH as u32);
    let term = |choice: u32| {
        let slot = &item / width * TOP as u32 + choice;
        lookup(&routes.gates, &slot)
            * lookup(outputs, lookup(&routes.places, &slot) * width + &item % width)
    };
    Ok(queue.evaluate(&(1..TOP as u32).fold(term(0), |sum, choice| sum + term(choice)))?)
}

fn run<B: Backend>(queue: &Queue<B>) -> Result<()> {
    // Scores have few values, so that many tie, and no token picks the last expert.
    let mut rng = fastrand::Rng::with_seed(1);
    let score =
        |i: usize| if i % EXPERTS == EXPERTS - 1 { -1.0 } else { f32::from(rng.u8(..20)) / 20.0 };
    let scores = Vec::from_iter((0..TOKENS * EXPERTS).map(score));
    let rows = Vec::from_iter((0..TOKENS * WIDTH).map(|_| rng.f32()));
    let gains = [(); EXPERTS].map(|()| rng.f32());

    let routes = dispatch(queue, &queue.upload(&scores)?, &queue.upload(&rows)?)?;
    let outputs = apply(queue, &routes, &queue.upload(&gains)?)?;
    let combined = queue.download(&combine(queue, &routes, &outputs)?)?;

    let (mut groups, mut expected) = (vec![Vec::<f32>::new(); EXPERTS], Vec::new());
    for (scores, row) in scores.chunks(EXPERTS).zip(rows.chunks(WIDTH)) {
        let mut best = Vec::from_iter(0..EXPERTS);
        best.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        best[..TOP].iter().for_each(|&expert| groups[expert].extend(row));
        let mixed = |x: &f32| {
            best[..TOP].iter().map(|&expert| scores[expert] * (x * gains[expert])).sum::<f32>()
        };
        expected.extend(row.iter().map(mixed));
    }
    let offsets = queue.download(&routes.offsets)?;
    let loads = Vec::from_iter(offsets.windows(2).map(|ends| (ends[1] - ends[0]) as usize));
    ensure!(
        loads.iter().copied().eq(groups.iter().map(|group| group.len() / WIDTH)),
        "the offsets differ from the host's"
    );
    ensure!(
        queue.download(&routes.grouped)? == groups.concat(),
        "the groups differ from the host's"
    );
    ensure!(combined == expected, "the combined rows differ from the host's");
    println!(
        "{TOKENS} tokens went to their best {TOP} experts and back, as on the host. The experts got {loads:?}."
    );
    Ok(())
}

fn main() -> Result<()> {
    harness::on_best_device!(run)
}

#[test]
fn agrees_with_the_host() {
    main().unwrap();
}
