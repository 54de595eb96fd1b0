//! How the ranks stay in step.
//!
//! Collectives that do not match hang or corrupt. So all work that can fail on one rank alone runs within a step here, which then tells
//! every rank how it went. A call's first step sends a header of one fixed size, which matches whatever call the others have made. What a
//! call does between its steps may depend only on what all ranks know.

use crate::message::digest;
use crate::transport::{Number, Round, Routes};
use crate::{Error, Group, Result};
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, pod_collect_to_vec, pod_read_unaligned};
use std::thread;
use warpfold::{Backend, Buffer, Queue, ViewMut};

/// The most that a rank shares in one step: a count and three items of the greatest size.
const MESSAGE_BYTES: usize = 2048;

/// The most that it explains an error with.
const TEXT_BYTES: usize = 1024;

/// [`Call::add`] takes this many terms, and [`TERMS_PER_RANK`] more for each rank.
pub(crate) const MOST_TERMS: usize = 16 << 10;
pub(crate) const TERMS_PER_RANK: usize = MESSAGE_BYTES / size_of::<u64>();

pub(crate) fn mailbox_bytes(ranks: usize) -> usize {
    (MOST_TERMS + 1 + TERMS_PER_RANK * ranks) * size_of::<u64>()
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    /// The digest of the call's name.
    call: u64,
    /// Counts from 1, so that it tells this round's headers from whatever the mailbox held.
    round: u32,
    has_failed: u32,
    /// What the step shares, if that fits.
    message: [u8; 48],
}

/// One rank's way through one call.
pub(crate) struct Call<'a, B: Backend> {
    group: &'a mut Group<B>,
    name: String,
    pub(crate) rank: usize,
    pub(crate) ranks: usize,
}

/// Items for the other ranks, and room for theirs.
pub(crate) struct Parcel<B, T> {
    from: Buffer<B, T>,
    into: Buffer<B, T>,
    /// In bytes.
    routes: Routes,
}

impl<B: Backend, T: Pod> Parcel<B, T> {
    pub(crate) fn new(
        queue: &Queue<B>,
        from: Buffer<B, T>,
        routes: &Routes,
    ) -> warpfold::Result<Self> {
        let into = queue.alloc_unzeroed(routes.receives.iter().sum())?;
        Ok(Self { from, into, routes: routes.scaled(size_of::<T>()) })
    }
}

impl<B: Backend> Group<B> {
    pub(crate) fn begin(&mut self, name: String) -> Result<Call<'_, B>> {
        if self.has_ended() {
            return Err(Error::Ended);
        }
        self.drain()?;
        Ok(Call { rank: self.rank(), ranks: self.ranks(), group: self, name })
    }
}

impl<B: Backend> Call<'_, B> {
    /// Does some `work`, which gives something to keep and something to share. Unless any rank fails, it returns the first, and the second
    /// of every rank.
    pub(crate) fn share<R, T: Pod>(
        &mut self,
        work: impl FnOnce(&Queue<B>) -> warpfold::Result<(R, T)>,
    ) -> Result<(R, Vec<T>)> {
        let own = work(&self.group.apart);
        let mut header = Header {
            call: digest(self.name.as_bytes()),
            round: (self.group.traffic().rounds + 1) as u32,
            has_failed: own.is_err().into(),
            ..Header::zeroed()
        };
        if let (Ok((_, message)), Some(room)) = (&own, header.message.get_mut(..size_of::<T>())) {
            room.copy_from_slice(bytes_of(message));
        }

        let headers = self.all_gather(header)?;
        if headers.iter().any(|other| other.round != header.round) {
            self.group.end(());
            let cause = "a round did not run; this thread may be inside `ncclGroupStart`".into();
            return Err(Error::Transport { cause });
        }
        let failed = headers.iter().position(|header| header.has_failed != 0);
        let differing = headers.iter().position(|header| header.call != headers[0].call);
        let (kept, message) = match (own, failed, differing) {
            (Err(cause), ..) => {
                self.explain(cause.to_string())?;
                return Err(Error::on(self.rank)(cause));
            }
            (_, Some(rank), _) => {
                return Err(Error::OtherRank {
                    rank,
                    cause: self.explain(String::new())?.remove(rank),
                });
            }
            (_, _, Some(rank)) => {
                let (ranks, calls) = ([0, rank], self.explain(self.name.clone())?);
                return Err(Error::Disagreement {
                    ranks,
                    calls: ranks.map(|rank| calls[rank].clone()),
                });
            }
            (Ok(own), None, None) => own,
        };
        let inline = |header: &Header| header.message.get(..size_of::<T>()).map(pod_read_unaligned);
        let messages: Option<_> = headers.iter().map(inline).collect();
        Ok((kept, messages.map_or_else(|| self.all_gather(message), Ok)?))
    }

    /// The same with nothing to keep.
    pub(crate) fn collect<T: Pod>(
        &mut self,
        work: impl FnOnce(&Queue<B>) -> warpfold::Result<T>,
    ) -> Result<Vec<T>> {
        self.share(|queue| Ok(((), work(queue)?))).map(|((), messages)| messages)
    }

    /// The same with nothing to share.
    pub(crate) fn agree<R>(
        &mut self,
        work: impl FnOnce(&Queue<B>) -> warpfold::Result<R>,
    ) -> Result<R> {
        self.share(|queue| Ok((work(queue)?, ()))).map(|(kept, _)| kept)
    }

    /// Does some `work` that gives `len` terms. It returns those, and their sums over all ranks. It cannot be the first step.
    pub(crate) fn add(
        &mut self,
        len: usize,
        work: impl FnOnce(&Queue<B>) -> warpfold::Result<Vec<u64>>,
    ) -> Result<[Vec<u64>; 2]> {
        let own = work(&self.group.apart);
        // One more term counts the ranks that have failed.
        let mut terms = own.clone().unwrap_or(vec![0; len]);
        terms.push(own.is_err().into());
        let mut sums = self.post(&terms, 0..len + 1, |terms| {
            Ok(Round::AllReduce { terms, number: Number::Integer })
        })?;
        let own = match (own, sums.pop()) {
            (Ok(own), Some(0)) => own,
            (own, _) => self.agree(|_| own)?,
        };
        Ok([own, sums])
    }

    /// The sums over all ranks of any number of terms, which some `work` gives. They have 64 bits, and are equally many on every rank.
    pub(crate) fn add_many<T: Pod>(
        &mut self,
        number: Number,
        work: impl FnOnce(&Queue<B>) -> warpfold::Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        const { assert!(size_of::<T>() == size_of::<u64>()) };
        let terms = self.agree(|queue| queue.upload(&work(queue)?))?;
        let sums = self.group.transfer(terms, |terms| {
            Ok(Round::AllReduce { terms: terms.view_mut().cast()?, number })
        })?;
        self.agree(|queue| queue.download(&sums))
    }

    /// Sends one of the `messages` to each rank, and returns the one from each. It cannot be the first step.
    pub(crate) fn swap<T: Pod>(&mut self, messages: &[T]) -> Result<Vec<T>> {
        const { assert!(2 * size_of::<T>() <= MESSAGE_BYTES) };
        let (ranks, sends) = (self.ranks, (0..self.ranks).map(|rank| rank..rank + 1).collect());
        let routes = Routes { sends, receives: vec![1; ranks] }.scaled(size_of::<T>());
        self.post(messages, ranks..2 * ranks, |mailbox| {
            let (from, into) = mailbox.split_at(size_of_val(messages))?;
            Ok(Round::Exchange { from, into, routes })
        })
    }

    /// Returns what the ranks have sent to this one, in rank order. All must have agreed that they have made their `parcel`.
    pub(crate) fn deliver<T: Pod>(&mut self, parcel: Parcel<B, T>) -> Result<Buffer<B, T>> {
        let Parcel { from, into, routes } = parcel;
        let (_, into) = self.group.transfer((from, into), |(from, into)| {
            Ok(Round::Exchange {
                from: from.view_mut().cast()?,
                into: into.view_mut().cast()?,
                routes,
            })
        })?;
        Ok(into)
    }

    /// The `text` of every rank.
    fn explain(&mut self, text: String) -> Result<Vec<String>> {
        let mut bytes = [0; TEXT_BYTES];
        bytes.iter_mut().zip(text.bytes()).for_each(|(place, byte)| *place = byte);
        let read =
            |bytes: &[u8; TEXT_BYTES]| String::from_utf8_lossy(bytes).trim_end_matches('\0').into();
        Ok(self.all_gather(bytes)?.iter().map(read).collect())
    }

    fn all_gather<T: Pod>(&mut self, message: T) -> Result<Vec<T>> {
        const { assert!(size_of::<T>() <= MESSAGE_BYTES) };
        self.post(&[message], 1..1 + self.ranks, |mailbox| {
            let (own, all) = mailbox.split_at(size_of::<T>())?;
            Ok(Round::AllGather { own, all })
        })
    }

    /// Writes `messages` to the start of the mailbox, runs a `round` on all of it up to the end of the `answers`, and reads those.
    fn post<T: Pod>(
        &mut self,
        messages: &[T],
        answers: std::ops::Range<usize>,
        round: impl FnOnce(ViewMut<'_, B, u8>) -> warpfold::Result<Round<'_, B>>,
    ) -> Result<Vec<T>> {
        let (queue, mailbox) =
            (self.group.apart.clone(), self.group.mailbox.take().ok_or(Error::Ended)?);
        let [start, end] = [answers.start, answers.end].map(|place| place * size_of::<T>());
        let mailbox = self.group.transfer(mailbox, |mailbox| {
            queue.upload_into(
                cast_slice(messages),
                &mut mailbox.view_mut().slice(..size_of_val(messages))?,
            )?;
            round(mailbox.view_mut().slice(..end)?)
        })?;
        let answers = mailbox.view().slice(start..end).and_then(|answers| queue.download(&answers));
        self.group.mailbox = Some(mailbox);
        answers
            .map(|bytes| pod_collect_to_vec(&bytes))
            .map_err(Error::on(self.rank))
            .inspect_err(|_| self.group.end(()))
    }
}

impl<B: Backend> Drop for Call<'_, B> {
    fn drop(&mut self) {
        // The others are in a step that this rank will never reach.
        if thread::panicking() {
            self.group.end(());
        }
    }
}
