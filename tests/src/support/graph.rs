//! CUDA graphs.

use cust::sys::{self, CUresult};
use std::ptr::null_mut;

#[track_caller]
pub fn ok(result: CUresult) {
    assert_eq!(result, CUresult::CUDA_SUCCESS);
}

/// Captures what `work` enqueues on `stream`, and returns what replays it.
#[expect(clippy::not_unsafe_ptr_arg_deref, reason = "only the tests call it")]
pub fn capture(stream: sys::CUstream, work: impl FnOnce()) -> Box<dyn Fn()> {
    let (mut graph, mut executable) = (null_mut(), null_mut());
    // SAFETY: the stream is live, and each test replays only while it holds the plans and buffers.
    unsafe {
        ok(sys::cuStreamBeginCapture_v2(
            stream,
            sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL,
        ));
        work();
        ok(sys::cuStreamEndCapture(stream, &mut graph));
        ok(sys::cuGraphInstantiate_v2(&mut executable, graph, null_mut(), null_mut(), 0));
        Box::new(move || ok(sys::cuGraphLaunch(executable, stream)))
    }
}
