//! How the time and the memory of each family grow with ten times the items.

use anyhow::Result;
use cust::memory::mem_get_info;
use cust::prelude::{Stream, StreamFlags};
use std::time::Instant;
use warpfold::Direction::Ascending;
use warpfold::backend::Cust;
use warpfold::expr::{col, index, random};
use warpfold::{Buffer, Is, Queue, Segments};

const SIZES: [usize; 2] = [100_000_000, 1_000_000_000];

struct Inputs {
    uniform: Buffer<Cust, u32>,
    /// In runs of ten.
    sorted: Buffer<Cust, u32>,
    /// Of segments of 1,000.
    offsets: Buffer<Cust, u32>,
}

impl Inputs {
    fn segments(&self) -> Segments<'_, Cust, u32> {
        Segments::offsets(&self.offsets)
    }
}

type Call = fn(&Queue<Cust>, &Inputs) -> warpfold::Result<()>;

const CALLS: [(&str, Call); 15] = [
    ("select_if", |queue, x| queue.select_if(&x.uniform, Is::less_than(1 << 31)).map(drop)),
    ("sum", |queue, x| queue.sum::<_, u64>(&x.uniform).map(drop)),
    ("histogram_even", |queue, x| queue.histogram_even(&x.uniform, 256, 0..=u32::MAX).map(drop)),
    ("inclusive_sum", |queue, x| queue.inclusive_sum::<_, u32>(&x.uniform).map(drop)),
    ("sort_keys", |queue, x| queue.sort_keys(&x.uniform, Ascending).map(drop)),
    ("sort_by", |queue, x| queue.sort_by(&x.uniform, crate::kernels::Less).map(drop)),
    ("merge", |queue, x| queue.merge(&x.sorted, &x.sorted, Ascending).map(drop)),
    ("lower_bound", |queue, x| {
        queue.lower_bound::<_, u32>(&x.sorted, &x.sorted, Ascending).map(drop)
    }),
    ("segmented_sum", |queue, x| queue.segmented_sum::<_, u64>(&x.uniform, x.segments()).map(drop)),
    ("segmented_inclusive_sum", |queue, x| {
        queue.segmented_inclusive_sum::<_, u32>(&x.uniform, x.segments()).map(drop)
    }),
    ("segmented_sort_keys", |queue, x| {
        queue.segmented_sort_keys(&x.uniform, x.segments(), Ascending).map(drop)
    }),
    ("top_k", |queue, x| queue.top_k::<_, u32>(&x.uniform, 100, Ascending).map(drop)),
    ("run_length_encode", |queue, x| queue.run_length_encode::<_, u32>(&x.sorted).map(drop)),
    ("gather", |queue, x| queue.gather(&x.uniform, &x.sorted).map(drop)),
    ("evaluate", |queue, x| queue.evaluate(&(col(&x.uniform) * 3 + col(&x.sorted))).map(drop)),
];

/// The median milliseconds of a warm one-call form, and the MiB that the pool has taken from the driver for it.
fn measure(queue: &Queue<Cust>, call: Call, inputs: &Inputs) -> Result<[f64; 2]> {
    call(queue, inputs)?;
    queue.release_memory()?;
    let free = mem_get_info()?.0;
    call(queue, inputs)?;
    let taken = free.saturating_sub(mem_get_info()?.0);
    let time = |_| {
        let start = Instant::now();
        call(queue, inputs).map(|()| start.elapsed())
    };
    let mut times = (0..5).map(time).collect::<Result<Vec<_>, _>>()?;
    times.sort();
    Ok([times[2].as_secs_f64() * 1e3, (taken >> 20) as f64])
}

/// Prints a table in Markdown.
pub fn report() -> Result<()> {
    let _context = cust::quick_init()?;
    let queue = Queue::new(Stream::new(StreamFlags::NON_BLOCKING, None)?)?;
    let inputs = |len: usize| {
        anyhow::Ok(Inputs {
            uniform: queue.evaluate(&random::<_, u32>(1, index(len)))?,
            sorted: queue.evaluate(&(index(len) / 10).cast::<u32>())?,
            offsets: queue.evaluate(&(index(len / 1000 + 1) * 1000).cast::<u32>())?,
        })
    };
    let (small, large) = (inputs(SIZES[0])?, inputs(SIZES[1])?);
    println!(
        "| call | ms at 10^8 | at 10^9 | growth | MiB at 10^8 | at 10^9 |\n|---|--:|--:|--:|--:|--:|"
    );
    for (name, call) in CALLS {
        let ([short, few], [long, many]) =
            (measure(&queue, call, &small)?, measure(&queue, call, &large)?);
        println!("| `{name}` | {short:.2} | {long:.2} | {:.1} | {few} | {many} |", long / short);
    }
    Ok(())
}
