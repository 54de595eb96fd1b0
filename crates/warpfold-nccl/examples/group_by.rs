//! `SELECT shop, sum(price) GROUP BY shop`, over two shards.

use std::time::Duration;
use warpfold::{Backend, Direction, Emulator, Queue};
use warpfold_nccl::{Group, Result};

const SHOPS: [&[u8]; 2] = [&[9, 7, 3, 7], &[7, 3]];
const PRICES: [&[i32]; 2] = [&[1, 2, 3, 4], &[100, 200]];

/// Every rank runs this, and gets its part of the totals.
fn totals<B: Backend>(mut group: Group<B>) -> Result<Vec<i64>> {
    let (queue, rank) = (group.queue().clone(), group.rank());
    let (shops, prices) = (queue.upload(SHOPS[rank])?, queue.upload(PRICES[rank])?);
    let (shops, prices) = group.sort_pairs(&shops, &prices, Direction::Ascending)?.items;
    let (_shops, totals) = group.sum_by_key(&shops, &prices)?.items;
    Ok(queue.download(&totals)?)
}

fn main() -> Result<()> {
    // Two emulators on threads. With GPUs, each process gets its group from `Group::join`.
    let queues = [Queue::new(Emulator::new())?, Queue::new(Emulator::new())?];
    let parts = Group::on_threads(&queues, Duration::from_secs(60), totals)?;
    assert_eq!(parts.into_iter().collect::<Result<Vec<_>>>()?, [vec![203], vec![106, 1]]);
    Ok(())
}
