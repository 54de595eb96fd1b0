//! The transport on a communicator of this crate's own.
//!
//! | it relies on | from NCCL's documentation |
//! |---|---|
//! | no call blocks, and an abort is safe at any point | for a communicator whose `blocking` is 0, once no thread is in a call on it |
//! | kernels are in the stream once the state is `ncclSuccess` | after `ncclGroupEnd` returns `ncclInProgress` |
//! | a network error shows only in `ncclCommGetAsyncError` | the kernel then never ends, until the abort |
//! | sends and receives in one group do not wait for each other | a send matches the peer's receive of the same count |
//! | counts are `size_t`, and a group has any number of calls | the limit of 2,048 calls is in the manual of 2.9, and not in the current one |
//! | an all-reduce leaves the same bits on every rank | "identical copies of result" |
//! | `ncclCommFinalize` flushes what was sent | an abort does not, and a kernel ends before its data has left |

mod communicator;
mod library;

pub(crate) use communicator::{Communicator, on_stream};
pub(crate) use library::{Id, Library};

use super::{Number, Round, Transport};
use crate::Result;
use crate::wait::poll;
use library::{F64, NOT_BLOCKING, SUM, U8, U64};
use std::ffi::c_int;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use warpfold::{Backend, Queue};

pub(crate) struct Nccl {
    communicator: Communicator,
    timeout: Duration,
    /// The thread that frees the communicator, which is then no longer ours. Freeing may wait for a rank that hangs.
    closing: Option<JoinHandle<()>>,
}

impl Nccl {
    /// `rank` must be below `ranks`, which must fit a `c_int`.
    pub(crate) fn connect<B: Backend>(
        queue: &Queue<B>,
        id: Id,
        (rank, ranks): (usize, usize),
        timeout: Duration,
    ) -> Result<Self> {
        on_stream(queue, rank, |_| {
            let (library, mut handle, mut config) = (Library::load()?, 0, NOT_BLOCKING);
            // SAFETY: the pointers are to locals, and NCCL copies the configuration before it returns.
            let begun = unsafe {
                library.ncclCommInitRankConfig(
                    &mut handle,
                    ranks as c_int,
                    id,
                    rank as c_int,
                    &mut config,
                )
            };
            if handle == 0 {
                begun.clone()?;
            }
            let mut nccl = Self {
                communicator: Communicator { library, handle, rank, ranks },
                timeout,
                closing: None,
            };
            let joined = begun.and_then(|()| poll(timeout, || nccl.communicator.is_idle()));
            joined.inspect_err(|_| nccl.abort(Box::new(())))?;
            Ok(nccl)
        })
    }

    fn abort(&mut self, in_use: Box<dyn Send>) {
        let Communicator { library, handle, .. } = self.communicator;
        self.closing.get_or_insert_with(|| {
            thread::spawn(move || {
                // SAFETY: it is live, and no other thread uses it again. An error leaves nothing more to try.
                let _ = unsafe { library.ncclCommAbort(handle) };
                drop(in_use);
            })
        });
    }

    /// Frees it once all that it has sent has left.
    fn close(&mut self) -> Result<()> {
        let Communicator { library, handle, .. } = self.communicator;
        // SAFETY: it is live and idle.
        unsafe { library.ncclCommFinalize(handle)? };
        poll(self.timeout, || self.communicator.is_idle())?;
        // SAFETY: it is live, and no other thread uses it again.
        self.closing =
            Some(thread::spawn(move || drop(unsafe { library.ncclCommDestroy(handle) })));
        Ok(())
    }
}

impl<B: Backend> Transport<B> for Nccl {
    fn run(&mut self, queue: &Queue<B>, round: Round<'_, B>) -> Result<()> {
        let Communicator { library, handle, .. } = self.communicator;
        // SAFETY: the views hold all that the round names. They are borrowed until the wait is over, and after an error their memory
        // goes to `abandon`. The ranks' steps see to it that the others run a round that matches.
        self.communicator.run(queue, self.timeout, |stream| unsafe {
            match round {
                Round::AllGather { own, all } => library.ncclAllGather(
                    own.address(),
                    all.address(),
                    own.len(),
                    U8,
                    handle,
                    stream,
                ),
                Round::AllReduce { terms, number } => {
                    let number = match number {
                        Number::Integer => U64,
                        Number::Float => F64,
                    };
                    let (address, len) = (terms.address(), terms.len() / size_of::<u64>());
                    library.ncclAllReduce(address, address, len, number, SUM, handle, stream)
                }
                Round::Exchange { from, into, routes } => {
                    let mut place = into.address();
                    for (peer, (send, len)) in
                        (0..).zip(routes.sends.into_iter().zip(routes.receives))
                    {
                        // Both ends know when there is nothing to send, and so they need no connection.
                        if !send.is_empty() {
                            library.ncclSend(
                                from.address() + send.start as u64,
                                send.len(),
                                U8,
                                peer,
                                handle,
                                stream,
                            )?;
                        }
                        if len != 0 {
                            library.ncclRecv(place, len, U8, peer, handle, stream)?;
                        }
                        place += len as u64;
                    }
                    Ok(())
                }
            }
        })
    }

    fn timeout(&mut self) -> &mut Duration {
        &mut self.timeout
    }

    fn abandon(&mut self, in_use: Box<dyn Send>) {
        self.abort(in_use);
    }
}

impl Drop for Nccl {
    fn drop(&mut self) {
        let start = Instant::now();
        if self.closing.is_none() && (thread::panicking() || self.close().is_err()) {
            self.abort(Box::new(()));
        }
        // The process may end next, and should not do so in the middle of NCCL.
        let _ = poll(self.timeout.saturating_sub(start.elapsed()), || {
            Ok(self.closing.iter().all(JoinHandle::is_finished))
        });
    }
}
