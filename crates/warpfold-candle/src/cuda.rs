//! candle's CUDA device as a site.

use crate::site::{Item, Locked, Result, Site};
use candle_core::cuda::cudarc::driver::{CudaSlice, DeviceRepr};
use candle_core::cuda::{CudaDType, DeviceId};
use candle_core::op::BackpropOp;
use candle_core::{CudaDevice, Shape, Storage, StorageRef, Tensor};
use std::sync::{Mutex, PoisonError};
use warpfold::backend::Cudarc;
use warpfold::{Output, Queue, Temp, View};

pub(crate) trait Stored: CudaDType + DeviceRepr {}

impl<T: CudaDType + DeviceRepr> Stored for T {}

/// Dropping a queue waits for its stream, so those of the devices that were used last are kept, and with them their contexts.
static QUEUES: Mutex<Vec<(DeviceId, Queue<Cudarc>)>> = Mutex::new(Vec::new());
const MOST_QUEUES: usize = 64;

pub(crate) struct Cuda<'a> {
    device: &'a CudaDevice,
    queue: Queue<Cudarc>,
}

impl<'a> Cuda<'a> {
    pub(crate) fn of(device: &'a CudaDevice) -> Result<Self> {
        let mut queues = QUEUES.lock().unwrap_or_else(PoisonError::into_inner);
        let queue = match queues.iter().position(|(id, _)| *id == device.id()) {
            Some(known) => queues.remove(known).1,
            None => Queue::new(device.cuda_stream())?,
        };
        queues.insert(0, (device.id(), queue.clone()));
        queues.truncate(MOST_QUEUES);
        Ok(Self { device, queue })
    }

    fn slice<T: DeviceRepr>(&self, len: usize) -> Result<CudaSlice<T>> {
        // SAFETY: this crate asks only for numbers, of which any bits are valid.
        Ok(unsafe { self.device.alloc(len) }?)
    }
}

impl<T: Item> Locked<Cudarc, T> for StorageRef<'_> {
    fn whole(&self) -> Result<View<'_, Cudarc, T>> {
        let Storage::Cuda(storage) = &**self else {
            unreachable!("the devices of all tensors were compared")
        };
        Ok(T::as_cuda_slice(storage)?.into())
    }
}

impl Site for Cuda<'_> {
    type Backend = Cudarc;
    type Array<T: Item> = CudaSlice<T>;

    fn queue(&self) -> &Queue<Cudarc> {
        &self.queue
    }

    fn lock<T: Item>(&self, tensor: &Tensor) -> Result<impl Locked<Cudarc, T>> {
        Ok(tensor.storage_and_layout().0)
    }

    fn alloc<T: Item>(&self, len: usize) -> Result<CudaSlice<T>> {
        self.slice(len)
    }

    fn temp(&self, bytes: usize) -> Result<impl Temp<Cudarc>> {
        self.slice::<u8>(bytes)
    }

    fn count(&self) -> Result<impl Output<Cudarc, u64>> {
        self.slice::<u64>(1)
    }

    fn tensor<T: Item>(&self, array: CudaSlice<T>, shape: impl Into<Shape>) -> Result<Tensor> {
        let (shape, len) = (shape.into(), array.len());
        assert_eq!(shape.elem_count(), len);
        let storage = Storage::Cuda(T::wrap_cuda_slice(array, self.device.clone()));
        Ok(Tensor::from_storage(storage, shape, BackpropOp::none(), false))
    }
}
