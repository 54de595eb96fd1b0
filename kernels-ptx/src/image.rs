//! Compiled kernels, and how the host finds the one it needs at compile time.

use crate::launch::{self, Kernel};
use core::marker::PhantomData;

/// One instance of a kernel, for every back end.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    /// For messages.
    pub name: &'static str,
    /// A module with the one entry `warpfold`; none if it was not compiled for the GPU.
    pub ptx: Option<&'static str>,
    /// Runs one thread on the emulator, given the address of the parameter.
    pub emulate: unsafe fn(*const u8),
    parameter_bytes: usize,
}

impl Image {
    /// The image of `K`, whose PTX is `ptx`.
    pub const fn of<K: Kernel>(name: &'static str, ptx: Option<&'static str>) -> Self {
        unsafe fn emulate<K: Kernel>(parameter: *const u8) {
            // SAFETY: the launch passes a parameter with the layout of `K`, and has its geometry.
            unsafe { launch::enter(&parameter.cast::<K>().read_unaligned()) }
        }
        Self { name, ptx, emulate: emulate::<K>, parameter_bytes: size_of::<K>() }
    }

    /// Lets it serve launches of `K`.
    ///
    /// # Safety
    ///
    /// It must be the image of `K`, or of an instance over other types that has the same layout and tuning, and
    /// does the same with the same bits.
    pub const unsafe fn serving<K: Kernel>(self) -> ImageOf<K> {
        assert!(
            self.parameter_bytes == size_of::<K>(),
            "an image stands in for a kernel with another layout"
        );
        ImageOf(self, PhantomData)
    }
}

/// An image that takes `K` as its parameter.
#[derive(Clone, Copy, Debug)]
pub struct ImageOf<K>(Image, PhantomData<K>);

impl<K> ImageOf<K> {
    /// The image without its type.
    pub const fn image(&self) -> Image {
        self.0
    }
}

/// Says that the kernel `Kind` was compiled for this function and the types `A` and `B`.
///
/// The built-in functions have it already. For your own, name the kernel in `warpfold::kernels!`.
///
/// # Safety
///
/// Only that macro may implement this trait.
#[diagnostic::on_unimplemented(
    message = "no `{Kind}` kernel was named for `{Self}` over `{A}`",
    label = "this needs a kernel",
    note = "if the function or the type is your own, name it in the `warpfold::kernels!` call of your kernel file, as in `SelectIf(Item, MyPredicate);`"
)]
pub unsafe trait Compiled<Kind, A, B = ()> {
    /// One for each kernel of the kind, in the order of its declaration.
    #[doc(hidden)]
    const __IMAGES: &'static [Image];

    /// Whether the one image is instead that of the kernel's twin, which moves its values as records.
    #[doc(hidden)]
    const __MOVES_RECORDS: bool = false;
}

/// Emits the entry point of a kernel in a device build. The marker in it tells `warpfold-build` what
/// the kernel is called, where it was declared, its register limit and a fingerprint of its layout.
#[doc(hidden)]
#[macro_export]
macro_rules! entry {
    ($name:expr, $kernel:ty, $fingerprint:expr) => {
        // The lint objects to functions with no state, which take no bytes on either side.
        #[allow(improper_ctypes_definitions)]
        const _: () = {
            unsafe extern "ptx-kernel" fn entry(kernel: $kernel) {
                // SAFETY: the assembly is comments, and the host vouches for the launch.
                unsafe {
                    ::core::arch::asm!(
                        concat!("// warpfold-name ", $name, " warpfold-file ", file!()),
                        options(raw, nomem, nostack)
                    );
                    ::core::arch::asm!(
                        "// warpfold-facts {} {}",
                        const <$kernel as $crate::launch::Kernel>::BOUNDS.registers(),
                        const $fingerprint,
                        options(nomem, nostack),
                    );
                    $crate::launch::enter(&kernel)
                }
            }

            #[used]
            static KEEP: unsafe extern "ptx-kernel" fn($kernel) = entry;
        };
    };
}
