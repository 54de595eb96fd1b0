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
/// | `SelectIf(Item, Predicate)` | [`DeviceSelect::if`](crate::DeviceSelect::if) |
/// | `SelectFlaggedIf(Item, Flag, Predicate)` | [`DeviceSelect::flagged_if`](crate::DeviceSelect::flagged_if) |
/// | `SelectIndices(Item, Predicate)` | [`DeviceSelect::indices`](crate::DeviceSelect::indices) |
/// | `SelectUnique(Key)` | [`DeviceSelect::unique`](crate::DeviceSelect::unique) |
/// | `SelectUniqueByKey(Key, Value)` | [`DeviceSelect::unique_by_key`](crate::DeviceSelect::unique_by_key) |
/// | `PartitionIf(Item, Predicate)` | [`DevicePartition::if`](crate::DevicePartition::if) |
/// | `CountIf(Item, Predicate)` | [`DeviceReduce::count_if`](crate::DeviceReduce::count_if) |
/// | `Reduce(Item, Reducer)` | [`DeviceReduce::reduce`](crate::DeviceReduce::reduce) |
/// | `TransformReduce(Item, Transform, Reducer)` | [`DeviceReduce::transform_reduce`](crate::DeviceReduce::transform_reduce) |
/// | `ReduceByKey(Key, Value, Reducer)` | [`DeviceReduce::reduce_by_key`](crate::DeviceReduce::reduce_by_key) |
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
        $crate::__kernel!($kind($($argument),+) concat!(stringify!($kind($($argument),+)), " at ", line!(), ":", column!()));
    )*};
}

/// One line of [`kernels!`].
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel {
    (Types($($ty:ty),+) $name:expr) => {$(
        const _: fn($ty) = |item| $crate::__private::declare::check_pod(item);
        $crate::__cust_marker!($ty);
        $crate::__cudarc_marker!($ty);
    )+};
    (SelectIf($t:ty, $p:ty) $name:expr) => { $crate::__kernel!(@simple SelectIf, $t, $p, $name); };
    (SelectIndices($t:ty, $p:ty) $name:expr) => { $crate::__kernel!(@simple SelectIndices, $t, $p, $name); };
    (PartitionIf($t:ty, $p:ty) $name:expr) => { $crate::__kernel!(@simple PartitionIf, $t, $p, $name); };
    (CountIf($t:ty, $p:ty) $name:expr) => { $crate::__kernel!(@simple CountIf, $t, $p, $name); };
    (Reduce($t:ty, $r:ty) $name:expr) => { $crate::__kernel!(@simple Reduce, $t, $r, $name); };
    (SelectFlaggedIf($t:ty, $f:ty, $p:ty) $name:expr) => {
        $crate::__kernel!(@impl SelectFlaggedIf<$t, $f> for $p, items [$t, $f], states [$p], $name, [$t, $f, $p]);
    };
    (SelectUnique($k:ty) $name:expr) => {
        $crate::__kernel!(@impl SelectUnique<$k> for $k, items [$k], states [], $name, [$k]);
    };
    (SelectUniqueByKey($k:ty, $v:ty) $name:expr) => {
        $crate::__kernel!(@impl SelectUniqueByKey<$k, $v> for $k, items [$k, $v], states [], $name, [$k, $v]);
    };
    (TransformReduce($t:ty, $x:ty, $r:ty) $name:expr) => {
        $crate::__kernel!(@impl TransformReduce<$t, $r> for $x, items [$t, <$x as $crate::Transform<$t>>::Output],
            states [$x, $r], $name, [$t, $x, $r]);
    };
    (ReduceByKey($k:ty, $v:ty, $r:ty) $name:expr) => {
        $crate::__kernel!(@impl ReduceByKey<$k, $v> for $r, items [$k, $v], states [$r], $name, [$k, $v, $r]);
    };
    ($kind:ident($($argument:ty),+) $name:expr) => {
        compile_error!(concat!("`", stringify!($kind($($argument),+)), "` is not a kernel; the documentation of `warpfold::kernels!` lists them"));
    };

    (@simple $kind:ident, $t:ty, $function:ty, $name:expr) => {
        $crate::__kernel!(@impl $kind<$t> for $function, items [$t], states [$function], $name, [$t, $function]);
    };
    (@impl $kind:ident<$($argument:ty),+> for $owner:ty, items [$($item:ty),*], states [$($state:ty),*], $name:expr,
        [$($parameter:ty),+]
    ) => {
        const _: () = {
            const __WARPFOLD_LAYOUT: u64 = {
                $($crate::__private::declare::check_item::<$item>();)*
                $($crate::__private::declare::check_state::<$state>();)*
                $crate::__private::declare::fingerprint(&[
                    $(::core::alloc::Layout::new::<$item>(),)* $(::core::alloc::Layout::new::<$state>(),)*
                ])
            };
            // A constant of its own, so that `cargo check` evaluates it.
            const __WARPFOLD_IMAGE: $crate::__private::image::Image =
                $crate::__image!($name, $crate::__private::image::instance::$kind<$($parameter),+>, __WARPFOLD_LAYOUT);
            // SAFETY: it is the image of this kind's kernel over exactly these types.
            unsafe impl $crate::Compiled<$crate::kind::$kind, $($argument),+> for $owner {
                const IMAGE: $crate::__private::image::Image = __WARPFOLD_IMAGE;
            }
        };
    };
}

#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
#[macro_export]
macro_rules! __image {
    ($name:expr, $kernel:ty, $layout:expr) => {{
        $crate::__private::entry!($name, $kernel, $layout);
        $crate::__private::image::Image::of::<$kernel>($name, None)
    }};
}

#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __image {
    ($name:expr, $kernel:ty, $layout:expr) => {{
        let ptx = {
            use $crate::__private::declare::{Built, find};
            let built: Option<&[Built]> = include!(env!(
                "WARPFOLD_KERNELS",
                "`warpfold::kernels!` needs a build.rs that calls `warpfold_build::compile` with this file"
            ));
            find(built, $name, file!(), $layout)
        };
        $crate::__private::image::Image::of::<$kernel>($name, ptx)
    }};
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
