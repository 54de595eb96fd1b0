//! A site for tests without a GPU: tensors of the CPU, copied to and from warpfold's emulator.

use crate::site::{Item, Locked, Result, Site};
use candle_core::{Device, Shape, Storage, Tensor};
use warpfold::{Buffer, Emulator, Output, Queue, Temp, View};

pub(crate) struct Emulated(Queue<Emulator>);

impl Emulated {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self(Queue::new(Emulator::new())?))
    }
}

impl<T: Item> Locked<Emulator, T> for Buffer<Emulator, T> {
    fn whole(&self) -> Result<View<'_, Emulator, T>> {
        Ok(self.view())
    }
}

impl Site for Emulated {
    type Backend = Emulator;
    type Array<T: Item> = Buffer<Emulator, T>;

    fn queue(&self) -> &Queue<Emulator> {
        &self.0
    }

    fn lock<T: Item>(&self, tensor: &Tensor) -> Result<impl Locked<Emulator, T>> {
        let Storage::Cpu(storage) = &*tensor.storage_and_layout().0 else { unreachable!() };
        Ok(self.0.upload(storage.as_slice::<T>()?)?)
    }

    fn alloc<T: Item>(&self, len: usize) -> Result<Buffer<Emulator, T>> {
        Ok(self.0.alloc_unzeroed(len)?)
    }

    fn temp(&self, bytes: usize) -> Result<impl Temp<Emulator>> {
        self.alloc::<u8>(bytes)
    }

    fn count(&self) -> Result<impl Output<Emulator, u64>> {
        Ok(self.0.alloc_unzeroed(1)?)
    }

    fn tensor<T: Item>(
        &self,
        array: Buffer<Emulator, T>,
        shape: impl Into<Shape>,
    ) -> Result<Tensor> {
        let shape = shape.into();
        assert_eq!(shape.elem_count(), array.len());
        Ok(Tensor::from_vec(self.0.download(&array)?, shape, &Device::Cpu)?)
    }
}
