//! The card, and how a call is timed on it.

use crate::cub::{Args, Cub};
use anyhow::{Context as _, Result, ensure};
use bytemuck::Pod;
use cust::device::{Device, DeviceAttribute};
use cust::event::{Event, EventFlags};
use cust::prelude::{Context, Stream, StreamFlags};
use std::fmt;
use std::sync::Arc;
use warpfold::backend::Cust;
use warpfold::{Buffer, Queue};

const REPETITIONS: usize = 15;

/// Several times any L2.
const FLUSH_BYTES: usize = 256 << 20;

pub struct Timing {
    pub us: f64,
    pub cub_us: Option<f64>,
    /// That of the same call on an array, for a cell that has an expression.
    pub plain_us: Option<f64>,
    pub limit_us: f64,
}

/// The least that a cell must move.
pub struct Traffic {
    pub read: usize,
    pub written: usize,
}

/// Something to time.
type Contender<'a> = &'a mut dyn FnMut() -> Result<()>;

pub struct Rig {
    pub queue: Queue<Cust>,
    pub with_cub: bool,
    stream: Arc<Stream>,
    cub: Cub,
    flush: Buffer<Cust, u8>,
    multiprocessors: i32,
    read_us_per_gib: f64,
    copy_us_per_gib: f64,
    device: Device,
    _context: Context,
}

impl Rig {
    pub fn new() -> Result<Self> {
        let (context, device) = (cust::quick_init()?, Device::get_device(0)?);
        let stream = Arc::new(Stream::new(StreamFlags::NON_BLOCKING, None)?);
        let queue = Queue::new(Arc::clone(&stream))?;
        let mut rig = Self {
            flush: queue.alloc(FLUSH_BYTES)?,
            multiprocessors: device.get_attribute(DeviceAttribute::MultiprocessorCount)?,
            cub: Cub::load()?,
            with_cub: true,
            read_us_per_gib: 0.0,
            copy_us_per_gib: 0.0,
            queue,
            stream,
            device,
            _context: context,
        };
        let from = rig.queue.upload(&crate::data::generate(1 << 27, crate::data::random))?;
        let into = rig.queue.alloc::<u64>(from.len())?;
        let (from, into) = (from.view().address(), into.view().address());
        let times = rig.medians(
            &|| Ok(()),
            &mut [&mut || rig.read(from, 1 << 30), &mut || rig.copy(into, from, 1 << 30)],
        )?;
        (rig.read_us_per_gib, rig.copy_us_per_gib) = (times[0], times[1]);
        Ok(rig)
    }

    fn read(&self, address: u64, bytes: usize) -> Result<()> {
        self.cub.read(address, bytes, 4 * self.multiprocessors, self.stream.as_inner() as usize)
    }

    /// Enqueues a copy on the device.
    pub fn copy(&self, into: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the driver checks both device ranges.
        let result =
            unsafe { cust::sys::cuMemcpyDtoDAsync_v2(into, from, bytes, self.stream.as_inner()) };
        ensure!(result == cust::sys::CUresult::CUDA_SUCCESS, "a copy failed with {result:?}");
        Ok(())
    }

    /// Checks on the device that `ours` is CUB's answer.
    pub fn check_against_cub<T: Pod>(
        &self,
        ours: &Buffer<Cust, T>,
        cub: &Buffer<Cust, T>,
    ) -> Result<()> {
        let (differs, addresses) =
            (self.queue.upload(&[0_u32])?, [ours, cub].map(|buffer| buffer.view().address()));
        let bytes = ours.len().min(cub.len()) * size_of::<T>();
        self.cub.compare(
            addresses,
            bytes,
            differs.view().address(),
            self.stream.as_inner() as usize,
        )?;
        ensure!(
            ours.len() == cub.len() && self.queue.download(&differs)? == [0],
            "the answer differs from CUB's"
        );
        Ok(())
    }

    /// Kills the context.
    pub fn fault(&self) -> Result<()> {
        self.read(16, 1 << 20)
    }

    /// Times the contenders in turn. The flush evicts by reading, so that it leaves nothing to write back,
    /// and it keeps the card busy while the host enqueues the call.
    fn medians(
        &self,
        prepare: &dyn Fn() -> Result<()>,
        contenders: &mut [Contender<'_>],
    ) -> Result<Vec<f64>> {
        let (start, end) = (Event::new(EventFlags::DEFAULT)?, Event::new(EventFlags::DEFAULT)?);
        let mut times = vec![Vec::new(); contenders.len()];
        for _ in 0..=REPETITIONS {
            for (contender, times) in contenders.iter_mut().zip(&mut times) {
                prepare()?;
                self.read(self.flush.view().address(), FLUSH_BYTES)?;
                start.record(&self.stream)?;
                contender()?;
                end.record(&self.stream)?;
                end.synchronize()?;
                times.push(f64::from(end.elapsed_time_f32(&start)?) * 1e3);
            }
        }
        let median = |mut times: Vec<f64>| {
            *times[1..].select_nth_unstable_by(REPETITIONS / 2, f64::total_cmp).1
        };
        Ok(times.into_iter().map(median).collect())
    }

    /// Times `ours` beside CUB's `method`, unless that is empty. Ours runs last, so its results are left to be checked.
    pub fn race(
        &self,
        method: &str,
        args: Args,
        traffic: Traffic,
        ours: impl FnMut() -> warpfold::Result<()>,
    ) -> Result<Timing> {
        self.race_prepared(&|| Ok(()), method, args, traffic, ours)
    }

    /// The same, with `prepare` run untimed before each call.
    pub fn race_prepared(
        &self,
        prepare: &dyn Fn() -> Result<()>,
        method: &str,
        mut args: Args,
        traffic: Traffic,
        mut ours: impl FnMut() -> warpfold::Result<()>,
    ) -> Result<Timing> {
        let method = (!method.is_empty()).then(|| self.cub.method(method)).transpose()?;
        let cub = |args: &mut Args| method.as_ref().context("CUB has no such method")?(args);
        args.stream = self.stream.as_inner() as usize;
        let sized = self.with_cub && cub(&mut args).is_ok();
        let temp = sized.then(|| self.queue.alloc::<u8>(args.temp_bytes.max(1)).ok()).flatten();
        args.temp = temp.as_ref().map_or(0, |temp| temp.view().address());
        let cub_runs = temp.is_some() && cub(&mut args).is_ok();

        let mut contenders: [Contender<'_>; 2] = [&mut || cub(&mut args), &mut || Ok(ours()?)];
        let mut times = self.medians(prepare, &mut contenders[usize::from(!cub_runs)..])?;
        // A byte that is read and written costs what a copy does, and one that is only read what a read does.
        let per_written = self.copy_us_per_gib - self.read_us_per_gib;
        let limit = (traffic.read as f64 * self.read_us_per_gib
            + traffic.written as f64 * per_written)
            / f64::from(1 << 30);
        let round = |us: f64| (us * 100.0).round() / 100.0;
        Ok(Timing {
            us: round(times.pop().expect("ours was timed")),
            cub_us: times.pop().map(round),
            plain_us: None,
            limit_us: round(limit),
        })
    }
}

impl fmt::Display for Rig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, version) = (
            self.device.name().map_err(|_| fmt::Error)?,
            self.cub.version().map_err(|_| fmt::Error)?,
        );
        write!(
            f,
            "{name}, CUB {version}: 1 GiB is read in {:.1} us and copied in {:.1} us",
            self.read_us_per_gib, self.copy_us_per_gib
        )
    }
}
