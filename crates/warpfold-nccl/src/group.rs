//! One rank's end of a group.

use crate::call::mailbox_bytes;
use crate::transport::{Round, Transport};
use crate::wait::drain;
use crate::{Error, Result};
use std::fmt;
use std::time::Duration;
use warpfold::{Backend, Buffer, Queue};

/// One rank's end of a group of ranks, with the primitives over their shards.
///
/// Every rank must make the same calls in the same order. They are named as the one-call forms of [`Queue`], take what those take, and
/// wait for this rank's stream and for the other ranks, so they cannot be captured in a graph.
///
/// | calls | each rank gets |
/// |---|---|
/// | [`sum`](Self::sum), [`min`](Self::min), [`max`](Self::max), [`min_max`](Self::min_max), [`finite_min_max`](Self::finite_min_max), [`arg_min`](Self::arg_min), [`arg_max`](Self::arg_max), [`count_if`](Self::count_if), [`reduce`](Self::reduce), [`transform_reduce`](Self::transform_reduce) | the whole answer |
/// | [`histogram_even`](Self::histogram_even), [`histogram_range`](Self::histogram_range), [`multi_histogram_even`](Self::multi_histogram_even), [`multi_histogram_range`](Self::multi_histogram_range), [`weighted_histogram`](Self::weighted_histogram) | the whole answer |
/// | [`top_k`](Self::top_k), [`nth`](Self::nth), [`gather`](Self::gather) | the whole answer |
/// | [`inclusive_sum`](Self::inclusive_sum), [`exclusive_sum`](Self::exclusive_sum), [`inclusive_scan`](Self::inclusive_scan), [`exclusive_scan`](Self::exclusive_scan) | the results of its own items |
/// | [`select_if`](Self::select_if), [`select_flagged`](Self::select_flagged), [`select_flagged_if`](Self::select_flagged_if), [`select_indices`](Self::select_indices) | a [`Shard`] from its own items |
/// | [`select_unique`](Self::select_unique), [`select_unique_by_key`](Self::select_unique_by_key), [`sum_by_key`](Self::sum_by_key), [`reduce_by_key`](Self::reduce_by_key) | a [`Shard`] of the runs that end in its items |
/// | [`sort_keys`](Self::sort_keys), [`sort_pairs`](Self::sort_pairs) | an even [`Shard`] |
///
/// Indices in results count across the shards. An expression is this rank's own: the ranks do not compare theirs, and its
/// [`index`](warpfold::expr::index) counts within the shard.
///
/// The few partial results of the ranks are combined on the host. So an operator of your own runs there too, where an overflow may panic.
///
/// Dropping a group on NCCL waits, for up to its timeout, until what it sent has left.
pub struct Group<B> {
    transport: Box<dyn Transport<B>>,
    /// Room for every small message, so that a rank with no memory left can still say so. A group that has ended has none.
    pub(crate) mailbox: Option<Buffer<B, u8>>,
    queue: Queue<B>,
    /// The same, but its waits leave the bad data of the user's plans for the user to find.
    pub(crate) apart: Queue<B>,
    rank: usize,
    ranks: usize,
    traffic: Traffic,
    watcher: Option<Box<Watcher>>,
}

/// Is told `true` before each round, and `false` after it.
type Watcher = dyn FnMut(bool) + Send;

/// This rank's part of a result that is spread over all ranks, in rank order.
#[derive(Debug)]
#[non_exhaustive]
pub struct Shard<T> {
    /// A buffer, or a pair of equally long ones.
    pub items: T,
    /// How many items the ranks before this one have.
    pub offset: usize,
    /// How many all ranks have.
    pub total: usize,
}

impl<T> Shard<T> {
    /// That of a `rank`, given the lengths of all.
    pub(crate) fn new(items: T, rank: usize, lens: &[usize]) -> Self {
        Self { items, offset: lens[..rank].iter().sum(), total: lens.iter().sum() }
    }
}

/// What one rank has sent since its group was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// The collectives that it took part in. It waits for the other ranks in each.
    pub rounds: u64,
    /// The bytes that left it, where an all-gather or an all-reduce counts as on a ring. NCCL's own framing is not included.
    pub bytes: u64,
}

impl<B: Backend> Group<B> {
    /// It can `connect` only once it has the memory to tell the others of any later lack.
    pub(crate) fn new<T: Transport<B> + 'static>(
        queue: &Queue<B>,
        (rank, ranks): (usize, usize),
        connect: impl FnOnce() -> Result<T>,
    ) -> Result<Self> {
        Ok(Self {
            mailbox: Some(queue.alloc(mailbox_bytes(ranks)).map_err(Error::on(rank))?),
            transport: Box::new(connect()?),
            queue: queue.clone(),
            apart: queue.__apart(),
            rank,
            ranks,
            traffic: Traffic::default(),
            watcher: None,
        })
    }

    /// The queue that it was made on.
    pub fn queue(&self) -> &Queue<B> {
        &self.queue
    }

    /// This rank's number, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many ranks there are.
    pub fn ranks(&self) -> usize {
        self.ranks
    }

    /// Sets how long this rank waits for the others in each round of a call, and for the work that is in its queue before one. It must
    /// allow for the slowest rank to get there, through any work of its own and the compiling of kernels, and for the exchange of a sort.
    pub fn set_timeout(&mut self, timeout: Duration) {
        *self.transport.timeout() = timeout;
    }

    /// Whether an [`Error`] has ended the group on this rank, so that every further call fails.
    pub fn has_ended(&self) -> bool {
        self.mailbox.is_none()
    }

    /// What this rank has sent so far.
    pub fn traffic(&self) -> Traffic {
        self.traffic
    }

    /// For the tests that stop a rank at a round, and the benchmark, whose ranks take turns on one GPU.
    #[doc(hidden)]
    pub fn __watch(&mut self, watcher: Box<Watcher>) {
        self.watcher = Some(watcher);
    }

    /// Waits for the work that the user has queued.
    pub(crate) fn drain(&mut self) -> Result<()> {
        drain(&self.apart, self.rank, *self.transport.timeout()).inspect_err(|_| self.end(()))
    }

    /// Runs one `round` on this `memory`, and gives that back. Any failure ends the group.
    pub(crate) fn transfer<M: Send + 'static>(
        &mut self,
        mut memory: M,
        round: impl FnOnce(&mut M) -> warpfold::Result<Round<'_, B>>,
    ) -> Result<M> {
        self.watcher.iter_mut().for_each(|watcher| watcher(true));
        let result = round(&mut memory).map_err(Error::on(self.rank)).and_then(|round| {
            self.traffic.rounds += 1;
            self.traffic.bytes += round.bytes_sent(self.rank, self.ranks) as u64;
            self.transport.run(&self.apart, round)
        });
        self.watcher.iter_mut().for_each(|watcher| watcher(false));
        if let Err(error) = result {
            self.end(memory);
            return Err(error);
        }
        Ok(memory)
    }

    /// Leaves the group. The transport keeps the memory that is `in_use` until it has stopped.
    pub(crate) fn end(&mut self, in_use: impl Send + 'static) {
        self.transport.abandon(Box::new((in_use, self.mailbox.take())));
    }
}

impl<B> fmt::Debug for Group<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Group")
            .field("rank", &self.rank)
            .field("ranks", &self.ranks)
            .finish_non_exhaustive()
    }
}
