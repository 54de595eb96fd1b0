//! How the suite gets a queue of each back end.

use warpfold::{Backend, Emulator, Queue};

pub trait Tested: Backend {
    const ON_GPU: bool = true;

    /// A queue on a stream of its own. On the emulator, `seed` picks the schedule and the architecture.
    fn new_queue(seed: u64) -> Queue<Self>;

    /// The same, but on a GPU it may be one that has its kernels loaded.
    fn queue(seed: u64) -> Queue<Self> {
        Self::new_queue(seed)
    }
}

impl Tested for Emulator {
    const ON_GPU: bool = false;

    fn new_queue(seed: u64) -> Queue<Self> {
        let architecture = [75, 80, 86, 90, 120][seed as usize % 5];
        Queue::new(Emulator::new().with_seed(seed).with_architecture(architecture).unwrap())
            .unwrap()
    }
}

#[cfg(any(feature = "cust", feature = "cudarc"))]
macro_rules! on_gpu {
    ($backend:ident, $new_queue:block) => {
        impl Tested for warpfold::backend::$backend {
            fn new_queue(_: u64) -> Queue<Self> $new_queue

            fn queue(seed: u64) -> Queue<Self> {
                static SHARED: std::sync::OnceLock<Queue<warpfold::backend::$backend>> = std::sync::OnceLock::new();
                SHARED.get_or_init(|| Self::new_queue(seed)).clone()
            }
        }
    };
}

#[cfg(feature = "cust")]
on_gpu!(Cust, {
    // The queue alone keeps the context alive.
    let _context = cust::quick_init().unwrap();
    Queue::new(cust::stream::Stream::new(cust::stream::StreamFlags::DEFAULT, None).unwrap())
        .unwrap()
});

#[cfg(feature = "cudarc")]
on_gpu!(Cudarc, {
    Queue::new(cudarc::driver::CudaContext::new(0).unwrap().new_stream().unwrap()).unwrap()
});
