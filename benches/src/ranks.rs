//! What each call over shards sends, and how long a rank works on its own.
//!
//! The ranks are threads that take turns on one GPU. A rank's time is all that it spends outside the collectives, so it has the kernels,
//! the launches, the waits and the copies of small messages. It says nothing of any network.

use anyhow::Result;
use cust::prelude::{Stream, StreamFlags};
use std::sync::{Arc, Barrier, Mutex};
use std::time::{Duration, Instant};
use warpfold::Direction::Ascending;
use warpfold::backend::Cust;
use warpfold::expr::{col, index, random};
use warpfold::{Buffer, Extreme, Is, Queue};
use warpfold_nccl::Group;

const ITEMS: usize = 1 << 26;
const RANKS: [usize; 4] = [2, 4, 8, 16];

/// Each call is timed on so many ranks, so often. On the others it runs once, for its traffic.
const TIMED: (usize, usize) = (8, 3);

struct Inputs {
    uniform: Buffer<Cust, u32>,
    equal: Buffer<Cust, u32>,
    wide: Buffer<Cust, u64>,
    /// Sorted, in runs of 10 on average.
    runs: Buffer<Cust, u32>,
}

type Call = fn(&mut Group<Cust>, &Inputs) -> warpfold_nccl::Result<()>;

const CALLS: [(&str, Call); 13] = [
    ("sum", |group, x| group.sum::<_, u64>(&x.uniform).map(drop)),
    ("arg_max", |group, x| group.arg_max(&x.uniform).map(drop)),
    ("histogram_even, 256 bins", |group, x| {
        group.histogram_even(&x.uniform, 256, 0..=u32::MAX).map(drop)
    }),
    ("inclusive_sum", |group, x| group.inclusive_sum::<_, u32>(&x.uniform).map(drop)),
    ("inclusive_scan", |group, x| group.inclusive_scan(&x.uniform, Extreme::max()).map(drop)),
    ("select_if, half kept", |group, x| {
        group.select_if(&x.uniform, Is::less_than(1 << 31)).map(drop)
    }),
    ("sum_by_key", |group, x| group.sum_by_key::<_, _, u64>(&x.runs, &x.uniform).map(drop)),
    ("top_k, k = 100", |group, x| group.top_k::<_, u32>(&x.uniform, 100, Ascending).map(drop)),
    ("nth, one rank", |group, x| group.nth(&x.uniform, &[ITEMS], Ascending).map(drop)),
    ("sort_keys", |group, x| group.sort_keys(&x.uniform, Ascending).map(drop)),
    ("sort_keys, all equal", |group, x| group.sort_keys(&x.equal, Ascending).map(drop)),
    ("sort_keys, u64", |group, x| group.sort_keys(&x.wide, Ascending).map(drop)),
    ("sort_pairs", |group, x| group.sort_pairs(&x.uniform, &x.runs, Ascending).map(drop)),
];

/// One rank's time, in turns with the others.
struct Clock {
    barrier: Arc<Barrier>,
    rank: usize,
    ranks: usize,
    start: Instant,
    spent: Duration,
}

impl Clock {
    /// Waits until the collective is over on all ranks, and those before this one have had their turn.
    fn start(&mut self) {
        (0..=self.rank).for_each(|_| _ = self.barrier.wait());
        self.start = Instant::now();
    }

    fn stop(&mut self) {
        self.spent += self.start.elapsed();
        (self.rank..self.ranks).for_each(|_| _ = self.barrier.wait());
    }
}

/// The rounds, the bytes and the median time of each call on this rank.
fn measure(mut group: Group<Cust>, barrier: &Arc<Barrier>) -> Result<Vec<(u64, u64, Duration)>> {
    let (queue, rank, ranks) = (group.queue().clone(), group.rank(), group.ranks());
    let wide = queue.evaluate(&random::<_, u64>(rank as u64, index(ITEMS)))?;
    let runs = queue.sort_keys(&(col(&wide) % (ITEMS as u64 / 10)).cast::<u32>(), Ascending)?;
    let inputs = Inputs {
        uniform: queue.evaluate(&col(&wide).cast::<u32>())?,
        equal: queue.alloc(ITEMS)?,
        wide,
        runs,
    };

    let clock = Clock {
        barrier: Arc::clone(barrier),
        rank,
        ranks,
        start: Instant::now(),
        spent: Duration::ZERO,
    };
    let clock = Arc::new(Mutex::new(clock));
    let watched = Arc::clone(&clock);
    let tick = |clock: &Mutex<Clock>, stops: bool| {
        let mut clock = clock.lock().expect("no other thread has it");
        if stops {
            clock.stop()
        } else {
            clock.start()
        }
        clock.spent
    };
    group.__watch(Box::new(move |is_before| _ = tick(&watched, is_before)));

    let mut run = |call: Call| {
        let (before, start) = (group.traffic(), tick(&clock, false));
        call(&mut group, &inputs)?;
        let (after, time) = (group.traffic(), tick(&clock, true) - start);
        anyhow::Ok((after.rounds - before.rounds, after.bytes - before.bytes, time))
    };
    let median = |(_, call): (&str, Call)| {
        let mut runs = vec![run(call)?];
        if ranks == TIMED.0 {
            runs = (0..TIMED.1).map(|_| run(call)).collect::<Result<_>>()?;
        }
        runs.sort_by_key(|run| run.2);
        Ok(runs[runs.len() / 2])
    };
    CALLS.into_iter().map(median).collect()
}

/// Prints a table in Markdown, with the figures of the rank that has the most.
pub fn report() -> Result<()> {
    let _context = cust::quick_init()?;
    let mut rows = CALLS.map(|(name, _)| (format!("| {name} |"), Duration::ZERO));
    for ranks in RANKS {
        let queue = |_| anyhow::Ok(Queue::new(Stream::new(StreamFlags::NON_BLOCKING, None)?)?);
        let (queues, barrier) =
            ((0..ranks).map(queue).collect::<Result<Vec<_>>>()?, Arc::new(Barrier::new(ranks)));
        // The others would wait for a rank that has failed for ever.
        let or_exit = |error| {
            eprintln!("{error}");
            std::process::exit(1)
        };
        let all = Group::on_threads(&queues, Duration::MAX, |group| {
            measure(group, &barrier).unwrap_or_else(or_exit)
        })?;
        for (index, (row, time)) in rows.iter_mut().enumerate() {
            let (rounds, bytes, _) = all.iter().map(|rank| rank[index]).max().unwrap_or_default();
            *row += &format!(" {rounds}; {bytes} |");
            if ranks == TIMED.0 {
                *time = all.iter().map(|rank| rank[index].2).max().unwrap_or_default();
            }
        }
    }
    let heads = RANKS.map(|ranks| format!(" {ranks} ranks |")).concat();
    println!("| rounds; bytes sent |{heads} own µs |\n|{}", "---|".repeat(RANKS.len() + 2));
    rows.iter().for_each(|(row, time)| println!("{row} {} |", time.as_micros()));
    Ok(())
}
