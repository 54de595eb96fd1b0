//! Bad data that kernels find on the device, on its way to the caller.

use crate::device::{Device, Entered, lock};
use crate::{Backend, Error, Queue, Result};
use std::ptr::with_exposed_provenance_mut;
use std::sync::{Arc, Mutex};
use warpfold_kernels::segments::{Argument, Fault};

/// The address of a [`Fault`] that both the host and one device can reach, once a plan has needed it.
#[derive(Debug, Default)]
pub(crate) struct Record(Mutex<Option<u64>>);

impl Record {
    /// Its address. The first call may allocate.
    pub(crate) fn address(&self, device: &dyn Device) -> Result<u64> {
        let mut address = lock(&self.0);
        let known = *address;
        Ok(*address.insert(known.map_or_else(|| device.new_record(), Ok)?))
    }

    /// Returns what kernels have reported as an error, and clears it. Call it after a wait for `device`.
    pub(crate) fn take(&self, device: &Arc<dyn Device>) -> Result<()> {
        let address = lock(&self.0);
        let Some(record) =
            address.map(|address| with_exposed_provenance_mut::<Fault>(address as usize))
        else {
            return Ok(());
        };
        // SAFETY: the record lasts as long as the device, and the lock keeps out the rest of the host.
        let fault = unsafe {
            if (&raw const (*record).claims).read_volatile() == 0 {
                return Ok(());
            }
            // The claim may be that of a kernel which another thread has enqueued since the wait.
            Entered::new(&**device)?.wait()?;
            let fault = record.read_volatile();
            (&raw mut (*record).claims).write_volatile(0);
            fault
        };
        let names = [
            (Argument::Offsets, "offsets"),
            (Argument::Begins, "begins"),
            (Argument::Ends, "ends"),
            (Argument::Lengths, "lengths"),
            (Argument::Destinations, "destinations"),
            (Argument::NeedleSegments, "needle_segments"),
            (Argument::Ranks, "ranks"),
            (Argument::Indices, "indices"),
            (Argument::Divisor, "divisor"),
        ];
        let name = names.into_iter().find(|&(argument, _)| argument as u16 == fault.argument);
        Err(Error::BadData {
            argument: name.expect("kernels report only these").1,
            position: fault.position as usize,
            value: if fault.is_signed != 0 {
                (fault.value as i64).into()
            } else {
                fault.value.into()
            },
            allowed: fault.bounds[0]..=fault.bounds[1],
        })
    }
}

impl<B: Backend> Queue<B> {
    /// Has a one-call form `work` on this queue with a record of its own, and returns what its kernels reported there.
    pub(crate) fn reporting<R>(&self, work: impl FnOnce(&Self) -> Result<R>) -> Result<R> {
        let faults = lock(&self.spare.records).pop().unwrap_or_default();
        let own = Self { faults: Arc::clone(&faults), ..self.clone() };
        let result = work(&own);
        // A form that succeeds has waited for its kernels.
        if result.is_err() && own.wait().is_err() {
            return result;
        }
        let reported = own.take_fault();
        lock(&self.spare.records).push(faults);
        result.and_then(|result| reported.map(|()| result))
    }

    pub(crate) fn take_fault(&self) -> Result<()> {
        self.faults.take(&self.device)
    }
}
