//! Plans that read their input several times, or cannot drop rows, and so write an expression to scratch first.

use super::bind::Context;
use super::fuse::refused_filter;
use super::graph::Graph;
use super::writer::{Targets, Writer};
use crate::call::{Call, Named};
use crate::device::{Entered, Function, code};
use crate::fusion::{Along, Computed, Expression, Fusion, Rows};
use crate::{Backend, Queue, Result};
use warpfold_kernels::memory::{Payload, Span, SpanMut, Temp};
use warpfold_kernels::table::transform as table;
use warpfold_kernels::tile::{Counted, Length};
use warpfold_kernels::transform::{Filler, Gather, Indices};

pub(super) struct Staged<B> {
    writer: Writer<B>,
    item_bytes: u64,
    max_items: u64,
    is_filtered: bool,
    mender: Option<Mender>,
}

/// What else a filter affects, and the gathers that mend it.
#[derive(Clone, Copy)]
struct Mender {
    along: Along,
    /// For 32-bit indices.
    narrow: Function<Gather<u32>>,
    wide: Function<Gather<u64>>,
    record: u64,
}

impl<B: Backend> Staged<B> {
    pub(super) fn new(
        plan: (&Queue<B>, usize),
        (argument, graph): Named<&Graph<'_, B>>,
        along: Along,
    ) -> Result<Self> {
        let (device, is_filtered) =
            (Entered::new(&*plan.0.device)?, graph.checked()?.is_filtered());
        let mender = match along {
            _ if !is_filtered => None,
            Along::Segments => return Err(refused_filter(argument)),
            Along::Nothing => None,
            along => Some(Mender {
                along,
                narrow: device.function(code!(B, table::gather::<u32>()))?,
                wide: device.function(code!(B, table::gather::<u64>()))?,
                record: plan.0.faults.address(&*device)?,
            }),
        };
        let writer = if is_filtered {
            Writer::of_kept(plan, (&[graph], 0), mender.is_some())?
        } else {
            Writer::of_all(plan.0, &[graph])?
        };
        Ok(Self {
            writer,
            item_bytes: (graph.ty.size() as u64).max(1),
            max_items: plan.1 as u64,
            is_filtered,
            mender,
        })
    }

    /// The scratch for the items, and for their count after a filter.
    fn take(&self, temp: &mut Temp) -> (SpanMut<u8>, SpanMut<u64>) {
        (temp.scratch(self.max_items * self.item_bytes), temp.scratch(self.is_filtered.into()))
    }

    /// The scratch for the numbers of the rows that are kept, and for what goes along.
    fn take_along(&self, temp: &mut Temp) -> (SpanMut<u64>, SpanMut<u8>) {
        let bytes = match self.mender.map(|mender| mender.along) {
            Some(Along::Values(bytes)) => self.max_items * bytes,
            Some(Along::Indices { bytes, places }) => places.unwrap_or(self.max_items) * bytes,
            _ => return (SpanMut::EMPTY, SpanMut::EMPTY),
        };
        (temp.scratch(self.max_items), temp.scratch(bytes))
    }
}

impl<B: Backend> Fusion<B> for Staged<B> {
    fn temp_bytes(&self) -> usize {
        Temp::bytes(|temp| (self.take(temp), self.take_along(temp))) + self.writer.temp_bytes
    }

    fn has(&self, input: usize) -> bool {
        input == 0
    }

    fn bind<'a>(
        &self,
        call: &mut Call<'a, B>,
        _: usize,
        (argument, input): Named<Computed<'a, B>>,
    ) -> Result<Rows> {
        let (items, kept) = self.take(call.resources().1);
        let context =
            Context { outputs: &[items.address()], ..self.writer.spliced.context(argument) };
        let rows = self.writer.program().bind(call, &[input], context)?;
        call.fused.staged = Some((rows, items, kept));
        call.fused.closes_up = self.is_filtered.then_some(SpanMut::EMPTY);
        Ok(Rows {
            address: items.address(),
            len: rows.len,
            count: if self.is_filtered { kept.span() } else { rows.count },
        })
    }

    fn slots(&self) -> usize {
        Fusion::<B>::slots(&self.writer.spliced)
    }

    fn emulate(&self, slots: &[u64], hole: (u32, u64), into: &mut [u8]) -> Option<u32> {
        Fusion::<B>::emulate(&self.writer.spliced, slots, hole, into)
    }

    unsafe fn around<'a>(
        &self,
        call: &mut Call<'a, B>,
        payload: Payload,
        run: &mut dyn FnMut(&mut Call<'a, B>, Payload) -> Result<()>,
    ) -> Result<()> {
        let (rows, items, kept) =
            call.fused.staged.take().ok_or_else(|| crate::Error::in_memory("input"))?;
        assert!(rows.len <= self.max_items, "the plan has checked its input");
        let (numbers, spare) = self.take_along(call.resources().1);
        // SAFETY: the caller vouches for the payload, and the rest is the call's scratch.
        unsafe {
            self.writer.enqueue(call, rows, Targets { items, count: kept, numbers })?;
            if let Some(count) = call.fused.closes_up.filter(|count| count.len() != 0) {
                call.device().copy(count.address(), kept.address(), size_of::<u64>())?;
            }
            let Some(Mender { along, narrow, wide, record }) = self.mender else {
                return run(call, payload);
            };
            let (faults, numbers) = (call.faults(record), numbers.part(0, rows.len).span());
            let (spare, all) = (spare.part(0, payload.output.len()), Length::exactly(rows.len));
            let (bytes, places) = match along {
                Along::Indices { bytes, places } => (bytes, places),
                _ => {
                    let (indices, bytes) = (
                        Counted { source: numbers, count: kept.span() },
                        payload.pieces.bytes().into(),
                    );
                    let indices = (Indices::new(indices.hole(), false, faults), Filler::new(&[]));
                    let launch = Gather::launch(
                        call.resources().0,
                        (payload.input, all, 1),
                        [bytes; 2],
                        indices,
                        spare,
                    );
                    return call
                        .launch(wide, &launch)
                        .and_then(|()| run(call, Payload { input: spare.span(), ..payload }));
                }
            };
            run(call, Payload { output: spare, ..payload })?;
            // Each index takes the low bytes of its row's number.
            let (count, none) =
                (if places.is_some() { Span::EMPTY } else { kept.span() }, Filler::new(&[u8::MAX]));
            let (indices, table) = (
                Rows { address: spare.address(), len: spare.len() / bytes, count },
                (numbers.cast(), all, 1),
            );
            macro_rules! renumber {
                ($function:expr) => {{
                    let indices = (Indices::new(indices.typed().hole(), false, faults), none);
                    let launch = Gather::launch(
                        call.resources().0,
                        table,
                        [bytes, 8],
                        indices,
                        payload.output,
                    );
                    call.launch($function, &launch)
                }};
            }
            if bytes == 4 { renumber!(narrow) } else { renumber!(wide) }
        }
    }
}
