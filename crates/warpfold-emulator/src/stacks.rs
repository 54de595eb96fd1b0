//! Coroutine stacks, kept between launches because mapping one costs more than running a thread.

use crate::Fault;
use corosensei::stack::DefaultStack;
use std::sync::{Condvar, Mutex, PoisonError};

/// Room for a user's function and for printing a backtrace. Untouched pages cost nothing.
const STACK_BYTES: usize = 512 << 10;

/// A stack and its guard page are two of the 65,530 mappings that Linux allows a process, so
/// launches on many host threads wait for each other beyond this number.
const MOST_STACKS: usize = 16 << 10;

struct Pool {
    idle: Vec<DefaultStack>,
    lent: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { idle: Vec::new(), lent: 0 });
static RETURNED: Condvar = Condvar::new();

/// Stacks on loan to one launch.
pub(crate) struct Lease {
    pub(crate) stacks: Vec<DefaultStack>,
    count: usize,
}

impl Lease {
    pub(crate) fn new(count: usize) -> Result<Self, Fault> {
        let pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
        let mut pool = RETURNED
            .wait_while(pool, |pool| pool.lent + count > MOST_STACKS)
            .unwrap_or_else(PoisonError::into_inner);
        pool.lent += count;
        let left = pool.idle.len().saturating_sub(count);
        let mut lease = Self { stacks: pool.idle.split_off(left), count };
        drop(pool);

        while lease.stacks.len() < count {
            let stack = DefaultStack::new(STACK_BYTES).map_err(|e| Fault::Stack(e.to_string()))?;
            lease.stacks.push(stack);
        }
        Ok(lease)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
        pool.idle.append(&mut self.stacks);
        pool.lent -= self.count;
        RETURNED.notify_all();
    }
}
