//! Ranks on threads of one process, which send through the host's memory.

use super::{Number, Round, Transport};
use crate::{Error, Result};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};
use warpfold::{Backend, Queue};

/// A channel to each rank and one from each. Every round sends one message on each.
pub(crate) struct Threads {
    rank: usize,
    timeout: Duration,
    senders: Vec<Sender<Vec<u8>>>,
    receivers: Vec<Receiver<Vec<u8>>>,
}

impl Threads {
    pub(crate) fn connect(ranks: usize, timeout: Duration) -> Vec<Self> {
        let mut ends = Vec::from_iter((0..ranks).map(|rank| Self {
            rank,
            timeout,
            senders: Vec::new(),
            receivers: Vec::new(),
        }));
        for from in 0..ranks {
            for into in 0..ranks {
                let (sender, receiver) = channel();
                ends[from].senders.push(sender);
                ends[into].receivers.push(receiver);
            }
        }
        ends
    }

    /// Sends each rank its `message`, and returns those of all ranks.
    fn swap(&self, message: impl Fn(usize) -> Vec<u8>) -> Result<Vec<Vec<u8>>> {
        for (rank, sender) in self.senders.iter().enumerate() {
            // A rank that has left is noticed below.
            let _ = sender.send(message(rank));
        }
        let (start, timeout) = (Instant::now(), self.timeout);
        let receive = |(rank, receiver): (usize, &Receiver<_>)| {
            receiver.recv_timeout(timeout.saturating_sub(start.elapsed())).map_err(|error| {
                match error {
                    RecvTimeoutError::Timeout => Error::Timeout { timeout },
                    RecvTimeoutError::Disconnected => {
                        Error::Transport { cause: format!("rank {rank} has left the group") }
                    }
                }
            })
        };
        self.receivers.iter().enumerate().map(receive).collect()
    }
}

fn add(number: Number, mut sums: Vec<u8>, terms: Vec<u8>) -> Vec<u8> {
    assert_eq!(sums.len(), terms.len(), "the ranks' rounds do not match");
    for (sum, &term) in sums.as_chunks_mut().0.iter_mut().zip(terms.as_chunks().0) {
        *sum = match number {
            Number::Integer => {
                u64::from_ne_bytes(*sum).wrapping_add(u64::from_ne_bytes(term)).to_ne_bytes()
            }
            Number::Float => (f64::from_ne_bytes(*sum) + f64::from_ne_bytes(term)).to_ne_bytes(),
        };
    }
    sums
}

impl<B: Backend> Transport<B> for Threads {
    fn run(&mut self, queue: &Queue<B>, round: Round<'_, B>) -> Result<()> {
        let here = Error::on(self.rank);
        let (answer, mut into) = match round {
            Round::AllGather { own, all } => {
                let own = queue.download(&own).map_err(here)?;
                (self.swap(|_| own.clone())?.concat(), all)
            }
            Round::AllReduce { terms, number } => {
                let own = queue.download(&terms).map_err(here)?;
                let all = self.swap(|_| own.clone())?.into_iter();
                (all.reduce(|sums, terms| add(number, sums, terms)).unwrap_or_default(), terms)
            }
            Round::Exchange { from, into, routes } => {
                let own = queue.download(&from).map_err(here)?;
                let parts = self.swap(|rank| own[routes.sends[rank].clone()].into())?;
                assert!(
                    parts.iter().map(Vec::len).eq(routes.receives),
                    "the ranks' rounds do not match"
                );
                (parts.concat(), into)
            }
        };
        queue.upload_into(&answer, &mut into).map_err(here)
    }

    fn timeout(&mut self) -> &mut Duration {
        &mut self.timeout
    }

    fn abandon(&mut self, _: Box<dyn Send>) {
        self.senders.clear();
    }
}
