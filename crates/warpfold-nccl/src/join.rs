//! The ways to make a group.

use crate::transport::nccl::{Communicator, Id, Library, Nccl};
use crate::transport::threads::Threads;
use crate::wait::drain;
use crate::{Error, Group, Result};
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::panic::resume_unwind;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{env, fmt, thread};
use warpfold::{Backend, Queue};

/// Far more than any cluster has. It keeps a wrong number from taking gigabytes.
const MOST_RANKS: usize = 1 << 20;

/// Where the ranks of one new group meet. One process makes it, and gives its bytes to every rank in any way it likes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct UniqueId(Id);

impl UniqueId {
    /// Has NCCL listen for the ranks, so this process must live until they have all joined.
    pub fn new() -> Result<Self> {
        Library::load()?.new_id().map(Self)
    }

    /// The bytes of NCCL's `ncclUniqueId`.
    pub fn to_bytes(self) -> [u8; 128] {
        self.0.0
    }

    /// The id with these `bytes`.
    pub fn from_bytes(bytes: [u8; 128]) -> Self {
        Self(Id(bytes))
    }
}

impl fmt::Debug for UniqueId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UniqueId").finish_non_exhaustive()
    }
}

/// Between GPUs of one process, NCCL may read a peer's buffers directly, which faults on memory from a pool.
fn check_apart(id: UniqueId, rank: usize) -> Result<()> {
    const SETTING: &str = "NCCL_P2P_DIRECT_DISABLE";
    static JOINED: Mutex<BTreeMap<[u8; 128], usize>> = Mutex::new(BTreeMap::new());
    let first =
        *JOINED.lock().unwrap_or_else(PoisonError::into_inner).entry(id.to_bytes()).or_insert(rank);
    if first == rank || env::var_os(SETTING).is_some_and(|value| value == "1") {
        return Ok(());
    }
    Err(Error::invalid(
        "rank",
        rank,
        format!("in another process than rank {first}, unless {SETTING} is 1"),
    ))
}

impl<B: Backend> Group<B> {
    /// Joins a group on NCCL as `rank` of `ranks`, and waits for the others. The `timeout` is for that, and then as in
    /// [`set_timeout`](Self::set_timeout).
    ///
    /// It needs NCCL 2.28 or newer. All ranks must run the same program. Each needs a GPU of its own, and a `queue` in that GPU's primary context, as those of cust and
    /// cudarc are. Several ranks in one process also need `NCCL_P2P_DIRECT_DISABLE=1` in the environment. `NCCL_COMM_BLOCKING=1`
    /// there would take the timeouts away.
    ///
    /// ```
    /// # use {std::time::Duration, warpfold::{Backend, Queue}, warpfold_nccl::{Group, Result, UniqueId}};
    /// /// `broadcast` gives every rank the bytes of rank 0, through MPI, a file or your scheduler.
    /// fn total<B: Backend>(
    ///     queue: &Queue<B>,
    ///     (rank, ranks): (usize, usize),
    ///     broadcast: impl FnOnce(Option<[u8; 128]>) -> [u8; 128],
    /// ) -> Result<i64> {
    ///     let own = if rank == 0 { Some(UniqueId::new()?.to_bytes()) } else { None };
    ///     let id = UniqueId::from_bytes(broadcast(own));
    ///     let mut group = Group::join(queue, id, rank, ranks, Duration::from_secs(60))?;
    ///     group.sum(&queue.upload(&[1, 2, 3])?)
    /// }
    /// ```
    pub fn join(
        queue: &Queue<B>,
        id: UniqueId,
        rank: usize,
        ranks: usize,
        timeout: Duration,
    ) -> Result<Self> {
        if !(1..=MOST_RANKS).contains(&ranks) {
            return Err(Error::invalid("ranks", ranks, format!("from 1 to {MOST_RANKS}")));
        }
        if rank >= ranks {
            return Err(Error::invalid("rank", rank, format!("below `ranks`, which is {ranks}")));
        }
        check_apart(id, rank)?;
        drain(queue, rank, timeout)?;
        let mut group =
            Self::new(queue, (rank, ranks), || Nccl::connect(queue, id.0, (rank, ranks), timeout))?;
        // NCCL allocates at its first use of a collective. For the one that carries errors, that must not be when memory is short.
        group.begin("join".into())?.agree(|_| Ok(()))?;
        Ok(group)
    }

    /// Joins a group with the ranks of an `ncclComm_t` that you have. All of them must call this.
    ///
    /// It broadcasts a new [`UniqueId`] on your communicator, and then does as [`join`](Self::join). So the group has a communicator of
    /// its own, and never uses or aborts yours.
    ///
    /// If that one broadcast times out, it stays in the queue's stream until you abort your communicator. And if yours is a blocking one
    /// that has never run a broadcast or an all-gather, NCCL first connects its ring, and waits for all ranks with no timeout.
    ///
    /// # Safety
    ///
    /// `communicator` must be live, on the queue's device, and from the `libnccl.so.2` of this process. Nothing else may use it until this
    /// returns.
    pub unsafe fn from_raw(
        queue: &Queue<B>,
        communicator: *mut c_void,
        timeout: Duration,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        let theirs =
            unsafe { Communicator::borrow(Library::load()?, communicator.expose_provenance())? };
        let here = Error::on(theirs.rank);
        drain(queue, theirs.rank, timeout)?;
        Self::beside(queue, (theirs.rank, theirs.ranks), timeout, |id| {
            let mut id = ManuallyDrop::new(queue.upload(id).map_err(here)?);
            // SAFETY: after an error it is not dropped.
            unsafe { theirs.broadcast(queue, id.view_mut(), timeout)? };
            queue.__apart().download(&ManuallyDrop::into_inner(id)).map_err(here)
        })
    }

    /// Joins with the id of rank 0, which `broadcast` gives to all.
    fn beside(
        queue: &Queue<B>,
        (rank, ranks): (usize, usize),
        timeout: Duration,
        broadcast: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
    ) -> Result<Self> {
        const NONE: [u8; 128] = [0; _];
        let own = if rank == 0 { UniqueId::new().map(UniqueId::to_bytes) } else { Ok(NONE) };
        let id = bytemuck::pod_read_unaligned(&broadcast(own.as_ref().unwrap_or(&NONE))?);
        if own.and(Ok(id))? == NONE {
            return Err(Error::OtherRank {
                rank: 0,
                cause: "it could not make a `UniqueId`".into(),
            });
        }
        Self::join(queue, UniqueId::from_bytes(id), rank, ranks, timeout)
    }

    /// Runs a `job` for each of the `queues`, on a thread of its own and as a rank of one group, and returns what each gives.
    ///
    /// These ranks send through the host's memory and need no NCCL, so it suits tests and machines without a GPU. The queues may be
    /// of any back end, and on one device. It panics if a job does.
    pub fn on_threads<R: Send>(
        queues: &[Queue<B>],
        timeout: Duration,
        job: impl Fn(Self) -> R + Sync,
    ) -> Result<Vec<R>> {
        let ends = queues.iter().zip(Threads::connect(queues.len(), timeout)).enumerate();
        let groups =
            ends.map(|(rank, (queue, end))| Self::new(queue, (rank, queues.len()), || Ok(end)));
        let (groups, job) = (groups.collect::<Result<Vec<_>>>()?, &job);
        thread::scope(|scope| {
            let threads =
                Vec::from_iter(groups.into_iter().map(|group| scope.spawn(move || job(group))));
            Ok(threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
                .collect())
        })
    }
}

#[cfg(feature = "cudarc-019")]
impl Group<warpfold::backend::Cudarc> {
    /// The same as [`from_raw`](Self::from_raw) for a communicator of cudarc's, which is a blocking one. The broadcast is on that one's stream.
    pub fn from_cudarc(
        queue: &Queue<warpfold::backend::Cudarc>,
        communicator: &cudarc::nccl::Comm,
        timeout: Duration,
    ) -> Result<Self> {
        fn failed(error: impl fmt::Debug) -> Error {
            Error::Transport {
                cause: format!("{error:?}, in the broadcast on cudarc's communicator"),
            }
        }
        let stream = communicator.stream();
        Self::beside(queue, (communicator.rank(), communicator.world_size()), timeout, |id| {
            // After an error, freeing it would wait for a broadcast that may never end.
            let mut id = ManuallyDrop::new(stream.clone_htod(id).map_err(failed)?);
            communicator.broadcast_in_place(&mut *id, 0).map_err(failed)?;
            let end = stream.record_event(None).map_err(failed)?;
            crate::wait::poll(timeout, || Ok(end.is_complete()))?;
            stream.clone_dtoh(&ManuallyDrop::into_inner(id)).map_err(failed)
        })
    }
}
