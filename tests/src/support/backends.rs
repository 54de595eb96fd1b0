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

/// Runs `test` while another stream loads the GPU.
pub fn keep_busy<B: Tested>(test: impl FnOnce()) {
    if !B::ON_GPU {
        return test();
    }
    let (queue, (running, stopped)) = (B::new_queue(0), std::sync::mpsc::channel::<()>());
    let sum = warpfold::DeviceReduce::sum::<u8, u8>(&queue, 1 << 26).unwrap();
    let (bytes, mut total) = (queue.alloc(sum.max_items()).unwrap(), queue.alloc(1).unwrap());
    let mut temp = queue.temp_storage(sum.temp_storage_bytes()).unwrap();
    let load = std::thread::spawn(move || {
        while stopped.try_recv() == Err(std::sync::mpsc::TryRecvError::Empty) {
            (0..20).for_each(|_| sum.run(&mut temp, &bytes, &mut total).unwrap());
            queue.synchronize().unwrap();
        }
    });
    test();
    drop(running);
    load.join().unwrap();
}
