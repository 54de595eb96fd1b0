//! Contexts that are not current, not the only one, destroyed or faulted.

use crate::{alone, ok, refused, start, works};
use cust::context::legacy;
use cust::prelude::*;
use cust::sys;
use std::ffi::c_void;
use std::ptr::null_mut;
use warpfold::__private::image::Image;
use warpfold::backend::RawStream;
use warpfold::{Compiled, DeviceSelect, Error, Is, Predicate, Queue, View, kind};

const HEADER: &str = ".version 7.4\n.target sm_75\n.address_size 64\n";

fn current() -> sys::CUcontext {
    let mut context = null_mut();
    // SAFETY: the pointer is to a local.
    ok(unsafe { sys::cuCtxGetCurrent(&mut context) });
    context
}

fn second_context() -> legacy::Context {
    legacy::Context::create_and_push(
        legacy::ContextFlags::SCHED_AUTO,
        Device::get_device(0).unwrap(),
    )
    .unwrap()
}

/// Launches the application's own kernel `own`.
fn launch(stream: &Stream, ptx: &str) -> Module {
    let module = Module::from_ptx(format!("{HEADER}{ptx}"), &[]).unwrap();
    // SAFETY: the kernel takes no arguments, and the process is this test's alone.
    unsafe { stream.launch(&module.get_function("own").unwrap(), 1, 1, 0, &[]) }.unwrap();
    module
}

#[test]
#[ignore = "needs a GPU"]
fn two_contexts_work_whichever_is_current() {
    alone(|| {
        let (_primary, _, first) = start();
        let _other = second_context();
        let (second, before) =
            (Queue::new(Stream::new(StreamFlags::DEFAULT, None).unwrap()).unwrap(), current());
        works(&first);
        works(&second);
        refused(
            first.sum::<i32, i32>(&second.upload(&[1]).unwrap()),
            "`input` belongs to another context",
        );
        assert_eq!(current(), before);

        std::thread::scope(|scope| {
            for queue in [&first, &second] {
                scope.spawn(move || {
                    works(queue);
                    assert!(current().is_null());
                });
            }
        });
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_destroyed_context_is_an_error() {
    alone(|| {
        let (_primary, _, survivor) = start();
        let context = second_context();
        let queue = Queue::new(Stream::new(StreamFlags::DEFAULT, None).unwrap()).unwrap();
        let (input, plan) =
            (queue.upload(&[1]).unwrap(), DeviceSelect::r#if::<i32, Is<i32>>(&queue, 1).unwrap());
        drop(context);

        // Its handle and addresses may well be reused.
        let _successor = second_context();
        let _memory = DeviceBuffer::from_slice(&[0_u8; 4096]).unwrap();
        assert_eq!(queue.sum::<i32, i32>(&input), Err(Error::ContextDestroyed));
        assert_eq!(survivor.sum::<i32, i32>(&input), Err(Error::ContextDestroyed));
        drop((queue, input, plan));
        works(&survivor);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn the_last_owner_of_a_context_leaves_the_current_one_alone() {
    alone(|| {
        let stream =
            cudarc::driver::CudaContext::new_non_primary(0, 0).unwrap().new_stream().unwrap();
        let buffer = Queue::new(stream).unwrap().upload(&[1]).unwrap();
        let (_primary, _, queue) = start();
        let before = current();
        drop(buffer);
        assert_eq!(current(), before);
        works(&queue);
    });
}

/// A green context has some of the multiprocessors, and shares the memory of the primary one.
#[test]
#[ignore = "needs a GPU"]
fn a_green_context_works_on_the_primary_ones_memory() {
    type Handle = *mut c_void;
    /// Room for a `CUdevResource`.
    type Resource = [u64; 64];
    // They are newer than cust's bindings.
    unsafe extern "C" {
        fn cuDeviceGetDevResource(device: i32, resource: *mut Resource, kind: u32)
        -> sys::CUresult;
        fn cuDevSmResourceSplitByCount(
            groups: *mut Resource,
            count: *mut u32,
            whole: *const Resource,
            rest: *mut Resource,
            flags: u32,
            multiprocessors: u32,
        ) -> sys::CUresult;
        fn cuDevResourceGenerateDesc(
            into: *mut Handle,
            parts: *const Resource,
            count: u32,
        ) -> sys::CUresult;
        fn cuGreenCtxCreate(
            into: *mut Handle,
            parts: Handle,
            device: i32,
            flags: u32,
        ) -> sys::CUresult;
        fn cuGreenCtxStreamCreate(
            into: *mut Handle,
            context: Handle,
            flags: u32,
            priority: i32,
        ) -> sys::CUresult;
    }
    alone(|| {
        let (_context, _, primary) = start();
        let ([mut whole, mut part], [mut parts, mut context, mut stream]) =
            ([[0; 64]; 2], [null_mut(); 3]);
        // SAFETY: each pointer is to a local, and the stream is never destroyed.
        let (green, before) = unsafe {
            ok(cuDeviceGetDevResource(0, &mut whole, 1));
            ok(cuDevSmResourceSplitByCount(&mut part, &mut 1, &whole, null_mut(), 0, 8));
            ok(cuDevResourceGenerateDesc(&mut parts, &part, 1));
            ok(cuGreenCtxCreate(&mut context, parts, 0, 1));
            ok(cuGreenCtxStreamCreate(&mut stream, context, 1, 0));
            (Queue::new(RawStream::new(stream)).unwrap(), current())
        };
        works(&green);
        let (theirs, ones) =
            (DeviceBuffer::from_slice(&[3, 4]).unwrap(), green.upload(&[1_u8; 9]).unwrap());
        // SAFETY: both outlive the calls.
        unsafe {
            assert_eq!(
                green.sum(&View::<_, i32>::from_raw(theirs.as_device_ptr().as_raw(), 2)),
                Ok(7)
            );
            assert_eq!(primary.sum(&View::<_, u8>::from_raw(ones.view().address(), 9)), Ok(9_u8));
        }
        assert_eq!(current(), before);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_fault_in_the_applications_kernel_is_reported_as_that() {
    alone(|| {
        let (_context, stream, queue) = start();
        let input = queue.upload(&[1]).unwrap();
        let _module = launch(
            &stream,
            ".visible .entry own() { .reg .b64 %a; mov.b64 %a, 16; st.global.u32 [%a], 1; ret; }",
        );
        assert!(stream.synchronize().is_err());
        refused(
            queue.sum::<i32, i32>(&input),
            "an earlier kernel in this context faulted (CUDA_ERROR_ILLEGAL_ADDRESS)",
        );
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_that_printed_changes_nothing() {
    alone(|| {
        let (_context, stream, _) = start();
        let print = ".extern .func (.param .b32 n) vprintf(.param .b64 f, .param .b64 a);\n\
            .global .b8 text[2] = {10, 0};\n\
            .visible .entry own() { .reg .b64 %f; .reg .b32 %n; cvta.global.u64 %f, text; call (%n), vprintf, (%f, 0); ret; }";
        let _module = launch(&stream, print);
        stream.synchronize().unwrap();
        works(&Queue::new(stream).unwrap());
    });
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct FromTheFuture;

impl Predicate<u8> for FromTheFuture {
    fn test(&self, _: u8) -> bool {
        true
    }
}

// SAFETY: no driver loads this PTX, so it never runs.
unsafe impl Compiled<kind::SelectIf, u8> for FromTheFuture {
    const __IMAGES: &[Image] = &[Image::of::<warpfold::__private::kinds::SelectIf<u8, Self>>(
        "future",
        Some(".version 99.0\n.target sm_75\n"),
    )];
}

#[test]
#[ignore = "needs a GPU"]
fn a_failed_load_gives_the_log_and_both_versions() {
    alone(|| {
        let (_context, _, queue) = start();
        let Err(Error::KernelLoad { ptx_version, driver_version, log, .. }) =
            DeviceSelect::r#if::<u8, FromTheFuture>(&queue, 1)
        else {
            panic!("the load did not fail as it should")
        };
        assert!(
            ptx_version == "99.0"
                && driver_version.parse::<f32>().unwrap() > 11.0
                && log.contains("99.0"),
            "{log}"
        );
        works(&queue);
    });
}
