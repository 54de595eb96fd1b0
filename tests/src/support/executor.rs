//! The least that runs a future.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

struct Signal(Sender<()>);

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        let _ = self.0.send(());
    }
}

/// Polls a `future` whenever it wakes its task, and panics if that never happens.
pub fn block_on<F: Future>(future: F) -> F::Output {
    let (mut future, (signal, woken)) = (std::pin::pin!(future), channel());
    let waker = Waker::from(Arc::new(Signal(signal)));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => woken.recv_timeout(Duration::from_secs(60)).expect("it was not woken"),
        }
    }
}
