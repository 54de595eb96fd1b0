//! The macro that instantiates kernels for a user's types and functions.

/// Compiles kernels for your own types and functions.
///
/// Call it in the file that defines them, and name that file in build.rs:
/// `warpfold_build::compile(["src/kernels.rs"])`. The kernels are then available on every back end.
///
/// ```text
/// warpfold::kernels! {
///     Types(Point, Bounds);
///     SelectIf(Point, Above);
///     TransformReduce(Point, ToBounds, Merge);
/// }
/// ```
///
/// | line | enables |
/// |---|---|
/// | `Types(A, B, ...)` | cust's and cudarc's own buffers of these `Pod` types |
#[doc = warpfold_kernels::kernels_table!()]
///
/// At least one type on each line must be your crate's own, and a line may not repeat a built-in kernel for
/// another item size: there the predicate or key has to be yours. `Types` implements cust's `DeviceCopy` and
/// cudarc's `DeviceRepr` and `ValidAsZeroBits`, so leave out a type that has those already.
///
/// Items may have up to 512 bytes and functions up to 1 KiB of state; more is a compile error, as is a type
/// whose layout differs on the GPU.
#[macro_export]
macro_rules! kernels {
    ($($kind:ident($($argument:ty),+ $(,)?));* $(;)?) => {$(
        $crate::__kernel!($kind($($argument),+) concat!(line!(), ":", column!()));
    )*};
}

/// One line of [`kernels!`].
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel {
    (Types($($ty:ty),+) $place:expr) => {$(
        const _: fn($ty) = |item| $crate::__private::declare::check_pod(item);
        $crate::__cust_marker!($ty);
        $crate::__cudarc_marker!($ty);
    )+};
    ($kind:ident $arguments:tt $place:expr) => {
        $crate::__private::kernels_line!($kind $arguments $place);
    };
}

#[cfg(all(feature = "cust", not(target_arch = "nvptx64")))]
#[doc(hidden)]
#[macro_export]
macro_rules! __cust_marker {
    ($ty:ty) => {
        // SAFETY: the type is `Pod`.
        unsafe impl $crate::__private::cust::memory::DeviceCopy for $ty {}
    };
}

#[cfg(not(all(feature = "cust", not(target_arch = "nvptx64"))))]
#[doc(hidden)]
#[macro_export]
macro_rules! __cust_marker {
    ($ty:ty) => {};
}

#[cfg(all(feature = "cudarc-019", not(target_arch = "nvptx64")))]
#[doc(hidden)]
#[macro_export]
macro_rules! __cudarc_marker {
    ($ty:ty) => {
        // SAFETY: the type is `Pod`.
        unsafe impl $crate::__private::cudarc::driver::DeviceRepr for $ty {}
        // SAFETY: the type is `Pod`.
        unsafe impl $crate::__private::cudarc::driver::ValidAsZeroBits for $ty {}
    };
}

#[cfg(not(all(feature = "cudarc-019", not(target_arch = "nvptx64"))))]
#[doc(hidden)]
#[macro_export]
macro_rules! __cudarc_marker {
    ($ty:ty) => {};
}
