//! One rank's part in a test. All ranks make the same whole input from one seed, and each checks its own results against that.

use bytemuck::Pod;
use std::ops::Range;
use std::time::Duration;
use warpfold::{Buffer, Queue};
use warpfold_nccl::{Group, Shard};
use warpfold_tests::{Case, Guarded, Tested, Trial};

/// Only a test that has gone wrong waits this long.
pub const PATIENCE: Duration = Duration::from_secs(300);

pub fn queues<B: Tested>(ranks: usize) -> Vec<Queue<B>> {
    (0..ranks).map(|rank| B::new_queue(rank as u64)).collect()
}

pub fn on_threads<B: Tested, R: Send>(ranks: usize, job: impl Fn(Group<B>) -> R + Sync) -> Vec<R> {
    Group::on_threads(&queues(ranks), PATIENCE, job).unwrap()
}

pub type Check<B> = (&'static str, fn(&mut Rank<'_, B>));

pub struct Rank<'a, B> {
    pub group: &'a mut Group<B>,
    pub t: Trial<B>,
    /// The length of the whole input.
    pub len: usize,
    /// This rank's shard of it.
    pub own: Range<usize>,
}

impl<'a, B: Tested> Rank<'a, B> {
    /// The shards are even, or cut at random, or all on one rank, or mostly of a few items.
    pub fn new(group: &'a mut Group<B>, seed: u64) -> Self {
        let mut t = Trial::new(group.queue().clone(), Case { len: 0, variant: 0, seed });
        let most =
            [0, 3, 40, 40, 3000, 3000, if B::ON_GPU { 400_000 } else { 20_000 }][t.rng.usize(..7)];
        let (len, ranks, style) = (t.rng.usize(most / 2..=most), group.ranks(), t.rng.u8(..4));
        let (holder, near) = (t.rng.usize(..ranks), t.rng.usize(..=len));
        let mut cuts = Vec::from_iter((1..ranks).map(|rank| match style {
            0 => len * rank / ranks,
            1 => t.rng.usize(..=len),
            2 => len * usize::from(rank > holder),
            _ => len.min(near + t.rng.usize(..ranks)),
        }));
        cuts.extend([0, len]);
        cuts.sort();
        Self { own: cuts[group.rank()]..cuts[group.rank() + 1], group, t, len }
    }

    pub fn shard<T: Pod>(&mut self, whole: &[T]) -> Guarded<B, T> {
        self.t.input(&whole[self.own.clone()])
    }

    pub fn read<T: Pod>(&self, buffer: &Buffer<B, T>) -> Vec<T> {
        self.t.queue.download(buffer).unwrap()
    }

    /// Asserts that a `shard` is this `part` of a result of `total` items.
    #[track_caller]
    pub fn placed<T>(&self, shard: Shard<T>, part: &Range<usize>, total: usize) -> T {
        assert_eq!((shard.offset, shard.total), (part.start, total));
        shard.items
    }

    /// The part of a result that this rank has, if its items come from the input at these rising `indices`.
    pub fn part_from(&self, indices: impl IntoIterator<Item = usize>) -> Range<usize> {
        let indices = Vec::from_iter(indices);
        let before = |end| indices.partition_point(|&index| index < end);
        before(self.own.start)..before(self.own.end)
    }

    /// The part that it has of a sort of `total` items.
    pub fn even_part(&self, total: usize) -> Range<usize> {
        let start = |rank| total * rank / self.group.ranks();
        start(self.group.rank())..start(self.group.rank() + 1)
    }
}

/// Runs each of the `checks` on so many `cases`.
pub fn run<B: Tested>(group: &mut Group<B>, checks: &[Check<B>], cases: u64) {
    for (index, &(name, check)) in (0..).zip(checks) {
        for seed in (0..cases)
            .map(|case| 10_000 * group.ranks() as u64 + 100 * index + case)
            .collect::<Vec<_>>()
        {
            // Shown if the test fails.
            println!("rank {} of {}: {name} with seed {seed}", group.rank(), group.ranks());
            check(&mut Rank::new(group, seed));
        }
    }
}
