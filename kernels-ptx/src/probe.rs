//! Kernels that show whether a device build duplicates barriers. Each must compile to exactly one.

use crate::arch::thread;
use crate::launch::{Bounds, Kernel};
use crate::memory::{SharedCarver, SpanMut};

/// A barrier between two branches on one condition, which tempts the optimiser to copy it into both.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Probe<const THROUGH_HELPER: bool>(SpanMut<u32>);

/// Not generic and not inlined, so the crate that instantiates a probe sees only a call.
#[inline(never)]
fn helper() {
    thread::barrier();
}

impl<const THROUGH_HELPER: bool> Kernel for Probe<THROUGH_HELPER> {
    const BOUNDS: Bounds = Bounds { threads: 1024, blocks: 2 };
    type Shared = ();

    fn carve(&self, _: &mut SharedCarver) {}

    fn run(&self, (): ()) {
        let condition = thread::index() < 7;
        // SAFETY: a probe is compiled but never launched.
        unsafe {
            if condition {
                self.0.start().write(1);
            }
            if THROUGH_HELPER {
                helper()
            } else {
                thread::barrier()
            }
            if condition {
                self.0.start().add(1).write(2);
            }
        }
    }
}
