//! Compiled kernels, and how the host finds the one it needs at compile time.

use crate::launch::Kernel;

/// One instance of a kernel, for every back end. It may stand in for an instance over other types of
/// the same size that behaves the same.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    /// For messages.
    pub name: &'static str,
    /// A module with the one entry `warpfold`; none if it was not compiled for the GPU.
    pub ptx: Option<&'static str>,
    /// Runs one thread on the emulator, given the address of the parameter.
    pub emulate: unsafe fn(*const u8),
    /// The size of the parameter.
    pub parameter_bytes: usize,
}

impl Image {
    /// The image of `K`, whose PTX is `ptx`.
    pub const fn of<K: Kernel>(name: &'static str, ptx: Option<&'static str>) -> Self {
        unsafe fn emulate<K: Kernel>(parameter: *const u8) {
            // SAFETY: the launch passes a parameter with the layout of `K`, and vouches for it.
            unsafe { parameter.cast::<K>().read_unaligned().run() }
        }
        Self { name, ptx, emulate: emulate::<K>, parameter_bytes: size_of::<K>() }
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
    #[doc(hidden)]
    const IMAGE: Image;
}

/// The kinds of kernel in [`Compiled`] bounds. Each is named as in `warpfold::kernels!`.
pub mod kind {
    macro_rules! kinds {
        ($($name:ident $arguments:tt)*) => {$(
            #[doc = concat!("`", stringify!($name), stringify!($arguments), "`.")]
            #[derive(Debug)]
            pub enum $name {}
        )*};
    }

    kinds! {
        SelectIf(Item, Predicate)
        SelectFlaggedIf(Item, Flag, Predicate)
        SelectIndices(Item, Predicate)
        SelectUnique(Key)
        SelectUniqueByKey(Key, Value)
        PartitionIf(Item, Predicate)
        CountIf(Item, Predicate)
        Reduce(Item, Reducer)
        TransformReduce(Item, Transform, Reducer)
        ReduceByKey(Key, Value, Reducer)
    }
}

/// The kernel types behind each kind.
#[allow(missing_docs)]
pub mod instance {
    use crate::ops::Unchanged;
    use crate::reduce::{self, Count, Custom};
    use crate::select::{FirstOfRun, Keys, Passes, Positions, Select, Totals, Values, WithKeys};

    pub type SelectIf<T, P> = Select<T, (), Passes<P>, Keys<T>>;
    pub type SelectFlaggedIf<T, F, P> = Select<F, T, Passes<P>, Values<T>>;
    pub type SelectIndices<T, P> = Select<T, (), Passes<P>, Positions>;
    pub type SelectUnique<K> = Select<K, (), FirstOfRun, Keys<K>>;
    pub type SelectUniqueByKey<K, V> = Select<K, V, FirstOfRun, WithKeys<K, Values<V>>>;
    pub type PartitionIf<T, P> = Select<T, (), Passes<P>, Keys<T, true>>;
    pub type PartitionFlaggedIf<T, F, P> = Select<F, T, Passes<P>, Values<T, true>>;
    pub type CountIf<T, P> = reduce::Reduce<Count<T, P>>;
    pub type Reduce<T, R> = TransformReduce<T, Unchanged, R>;
    pub type TransformReduce<T, X, R> = reduce::Reduce<Custom<T, X, R>>;
    pub type ReduceByKey<K, V, R> = Select<K, V, FirstOfRun, WithKeys<K, Totals<V, R>>>;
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
                        const <$kernel as $crate::launch::Kernel>::REGISTERS,
                        const $fingerprint,
                        options(nomem, nostack),
                    );
                    $crate::launch::Kernel::run(&kernel)
                }
            }

            #[used]
            static KEEP: unsafe extern "ptx-kernel" fn($kernel) = entry;
        };
    };
}
