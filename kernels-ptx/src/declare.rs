//! What stands behind `warpfold::kernels!`: checks on a user's types, and the search for their PTX.

use crate::ops::{MAX_ITEM_BYTES, MAX_STATE_BYTES};

/// One kernel that `warpfold-build` compiled.
#[derive(Debug)]
pub struct Built {
    /// The declaration and its place in the file.
    pub name: &'static str,
    /// The file, relative to the package.
    pub file: &'static str,
    /// The layout that the device build saw.
    pub fingerprint: u64,
    /// The module.
    pub ptx: &'static str,
}

/// Refuses a type that is not plain data.
pub const fn check_pod<T: bytemuck::Pod>(_: T) {}

/// Refuses a type that cannot be an item, key or accumulator.
pub const fn check_item<T>() {
    assert!(size_of::<T>() != 0, "an item needs at least one byte");
    assert!(
        size_of::<T>() <= MAX_ITEM_BYTES && align_of::<T>() <= 128,
        "an item, key or accumulator may have at most 512 bytes and an alignment of 128; split it into \
         parallel arrays, or work on indices into it"
    );
}

/// Refuses a function with too much state.
pub const fn check_state<F>() {
    assert!(
        size_of::<F>() <= MAX_STATE_BYTES && align_of::<F>() <= 128,
        "a predicate, reducer or transform may have at most 1 KiB of state, aligned to at most 128 \
         bytes; make tables that never change `const`, or compute flags first and select by those"
    );
}

/// A hash of sizes and alignments, and of this crate's version.
pub const fn fingerprint(layouts: &[core::alloc::Layout]) -> u64 {
    const fn mix(hash: u64, value: usize) -> u64 {
        (hash ^ value as u64).wrapping_mul(0x0100_0000_01b3)
    }
    let version = env!("CARGO_PKG_VERSION").as_bytes();
    let (mut hash, mut i) = (0xcbf2_9ce4_8422_2325, 0);
    while i < version.len() + layouts.len() {
        hash = match i.checked_sub(version.len()) {
            None => mix(hash, version[i] as usize),
            Some(i) => mix(mix(hash, layouts[i].size()), layouts[i].align()),
        };
        i += 1;
    }
    hash
}

/// Whether `text` ends with `end`, taking both kinds of path separator as one.
const fn ends_with(text: &str, end: &str) -> bool {
    let (mut text, mut end) = (text.as_bytes(), end.as_bytes());
    while let ([text_rest @ .., a], [end_rest @ .., b]) = (text, end) {
        if *a != *b && !matches!((*a, *b), (b'/' | b'\\', b'/' | b'\\')) {
            return false;
        }
        (text, end) = (text_rest, end_rest);
    }
    end.is_empty()
}

/// The PTX of the declaration `name` in `file`. `built` is none where no GPU back end is enabled.
pub const fn find(
    built: Option<&[Built]>,
    name: &str,
    file: &str,
    fingerprint: u64,
) -> Option<&'static str> {
    let Some(mut rest) = built else { return None };
    let mut best: Option<&Built> = None;
    while let [kernel, others @ ..] = rest {
        let matches = name.len() == kernel.name.len()
            && ends_with(name, kernel.name)
            && ends_with(file, kernel.file);
        if matches && !matches!(best, Some(best) if best.file.len() > kernel.file.len()) {
            best = Some(kernel);
        }
        rest = others;
    }
    let Some(kernel) = best else {
        panic!(
            "this kernel was not compiled for the GPU; list its file in `warpfold_build::compile` in build.rs"
        )
    };
    assert!(
        kernel.fingerprint == fingerprint,
        "a type of this kernel has another size or alignment on the GPU than on the host; make its fields \
         the same for every target and for the features that the device build sees"
    );
    Some(kernel.ptx)
}

/// The image of a user's kernel. A device build emits the kernel here.
#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
#[macro_export]
macro_rules! users_image {
    ($name:expr, $kernel:ty, $layout:expr) => {{
        $crate::entry!($name, $kernel, $layout);
        $crate::image::Image::of::<$kernel>($name, None)
    }};
}

/// The image of a user's kernel, with the PTX that their build script made.
#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
#[macro_export]
macro_rules! users_image {
    ($name:expr, $kernel:ty, $layout:expr) => {{
        let ptx = {
            use $crate::declare::{Built, find};
            let built: Option<&[Built]> = include!(env!(
                "WARPFOLD_KERNELS",
                "`warpfold::kernels!` needs a build.rs that calls `warpfold_build::compile` with this file"
            ));
            find(built, $name, file!(), $layout)
        };
        $crate::image::Image::of::<$kernel>($name, ptx)
    }};
}

/// Turns the declarations in `kinds` into all that follows from them: the marker types, the kernel types, the
/// typed lookup of images, the lines of `kernels!` and the table in its documentation. `$d` is a dollar sign, for
/// the macros that this one defines.
macro_rules! declare_kinds {
    ($d:tt $(
        $kind:ident($($parameter:ident),+) where $bounds:tt {
            compiled: $owner:ident for [$($argument:ident),+],
            items: [$($item:ty),*],
            functions: [$($function:ident),*],
            kernels: [$($kernel:ident<$($used:ident),+> = $ty:ty),+ $(,)?],
            enables: [$($plan:literal),+ $(,)?] $(,)?
        }
    )*) => {
        /// The kinds of kernel in [`Compiled`] bounds. Each is named as in `warpfold::kernels!`.
        pub mod kind {$(
            #[doc = concat!("`", stringify!($kind), stringify!(($($parameter),+)), "`.")]
            #[derive(Debug)]
            pub enum $kind {}
        )*}

        $($(
            #[doc = concat!("A kernel of [`kind::", stringify!($kind), "`].")]
            pub type $kernel<$($used),+> = $ty;
        )+)*

        $($crate::declare::declare_kinds!(
            @lookups $kind[$($parameter),+] $bounds $owner[$($argument),+] [$($item),*] [$($function),*] [$($ty),+]
        );)*

        /// One line of `kernels!`, written at `$place`.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! kernels_line {
            $(($kind($($d $parameter:ty),+) $d place:expr) => {
                const _: () = {
                    const __WARPFOLD_LAYOUT: u64 = $crate::kinds::kind::$kind::__layout::<$($d $parameter),+>();
                    // A constant of its own, so that `cargo check` evaluates it.
                    const __WARPFOLD_IMAGES: &[$crate::image::Image] = &[$($crate::users_image!(
                        concat!(stringify!($kernel), stringify!(($($d $used),+)), " at ", $d place),
                        $crate::kinds::$kernel<$($d $used),+>,
                        __WARPFOLD_LAYOUT
                    )),+];
                    // SAFETY: they are the images of this kind's kernels over exactly these types.
                    unsafe impl $crate::image::Compiled<$crate::kinds::kind::$kind, $($d $argument),+> for $d $owner {
                        const __IMAGES: &'static [$crate::image::Image] = __WARPFOLD_IMAGES;
                    }
                };
            };)*
            ($d kind:ident $d arguments:tt $d place:expr) => {
                compile_error!(concat!(
                    "`", stringify!($d kind), stringify!($d arguments),
                    "` is not a kernel; the documentation of `warpfold::kernels!` lists them"
                ));
            };
        }

        /// A row of Markdown for each line of `kernels!`.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! kernels_table {
            () => {
                concat!($(
                    " | `", stringify!($kind), stringify!(($($parameter),+)), "` |",
                    $(" [`", $plan, "`](crate::", $plan, ")",)+ " |\n"
                ),*)
            };
        }
    };
    (@lookups $kind:ident[$($parameter:ident),+] [$($bounds:tt)*] $owner:ident[$($argument:ident),+]
        [$($item:ty),*] [$($function:ident),*] [$($ty:ty),+]
    ) => {
        #[doc(hidden)]
        impl kind::$kind {
            /// Checks the types of a line, and returns their fingerprint.
            pub const fn __layout<$($parameter),+>() -> u64 where $($bounds)* {
                $($crate::declare::check_item::<$item>();)*
                $($crate::declare::check_state::<$function>();)*
                $crate::declare::fingerprint(&[$(Layout::new::<$item>(),)* $(Layout::new::<$function>(),)*])
            }

            /// The image of each kernel.
            #[allow(clippy::type_complexity)]
            pub const fn __images<$($parameter),+>() -> ($(ImageOf<$ty>,)+)
            where
                $owner: Compiled<Self, $($argument),+>,
                $($bounds)*
            {
                let mut taken = 0;
                ($({
                    taken += 1;
                    // SAFETY: `Compiled` vouches for its images and their order.
                    unsafe { $owner::__IMAGES[taken - 1].serving() as ImageOf<$ty> }
                },)+)
            }
        }
    };
}
pub(crate) use declare_kinds;
