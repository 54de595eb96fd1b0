//! The unit tests run the CPU's tensors on the emulator. A user's build must not.

use candle_core::{Device, Tensor};
use warpfold_candle::TensorExt;

#[test]
fn a_tensor_on_the_cpu_is_refused() {
    let error = Tensor::new(&[1_u8], &Device::Cpu).unwrap().nonzero().unwrap_err().to_string();
    assert!(
        error.contains("nonzero needs a tensor on a CUDA device; this tensor is on Cpu"),
        "{error}"
    );
}
