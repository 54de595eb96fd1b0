//! The PTX side. It uses nothing newer than sm_75.
//!
//! Barriers, shuffles and votes go through LLVM's intrinsics: the optimiser would copy inline assembly
//! into the arms of a branch, which splits the threads that must meet there. Memory goes through
//! assembly, because Rust has no address spaces.

macro_rules! intrinsics {
    ($abi:literal) => {
        unsafe extern $abi {
            #[link_name = "llvm.nvvm.barrier.cta.sync.aligned.all"]
            safe fn barrier_sync(barrier: u32);
            #[link_name = "llvm.nvvm.bar.warp.sync"]
            safe fn warp_sync(lanes: u32);
            #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
            safe fn shuffle_index(lanes: u32, value: u32, source: u32, clamp: u32) -> u32;
            #[link_name = "llvm.nvvm.shfl.sync.up.i32"]
            safe fn shuffle_from_below(lanes: u32, value: u32, distance: u32, clamp: u32) -> u32;
            #[link_name = "llvm.nvvm.shfl.sync.down.i32"]
            safe fn shuffle_from_above(lanes: u32, value: u32, distance: u32, clamp: u32) -> u32;
            #[link_name = "llvm.nvvm.vote.ballot.sync"]
            safe fn vote_ballot(lanes: u32, vote: bool) -> u32;
            #[link_name = "llvm.nvvm.fma.rm.d"]
            safe fn fma_down(a: f64, b: f64, c: f64) -> f64;
        }
    };
}
// `warpfold-build` finds out which name this rustc has for the ABI.
#[cfg(llvm_intrinsic_abi)]
intrinsics!("llvm-intrinsic");
#[cfg(not(llvm_intrinsic_abi))]
intrinsics!("unadjusted");

core::arch::global_asm!(".extern .shared .align 16 .b8 warpfold_shared[];");

/// One instruction, whose result is the value of the macro.
macro_rules! ptx {
    ($class:ident = $text:expr $(, $input:ident $value:expr)*) => {{
        let result;
        // SAFETY: the instruction touches only its operands and memory that the caller vouched for.
        unsafe { core::arch::asm!($text, out($class) result $(, in($input) $value)*, options(nostack)) };
        result
    }};
    ($text:expr $(, $input:ident $value:expr)*) => {
        // SAFETY: the instruction touches only its operands and memory that the caller vouched for.
        unsafe { core::arch::asm!($text $(, in($input) $value)*, options(nostack)) }
    };
}

/// `read` and `write` for one state space, in pieces of `width` bytes.
macro_rules! access {
    ($space:literal, $address:ty, $class:ident) => {
        #[inline(always)]
        pub(crate) unsafe fn read(address: $address, into: &mut [u8], width: usize) {
            for piece in 0..into.len() / width {
                let at = address + (piece * width) as $address;
                let (a, mut b, mut c, mut d): (u32, u32, u32, u32);
                (b, c, d) = (0, 0, 0);
                match width {
                    1 => a = ptx!(reg32 = concat!("ld.", $space, ".u8 {}, [{}];"), $class at),
                    2 => a = ptx!(reg32 = concat!("ld.", $space, ".u16 {}, [{}];"), $class at),
                    4 => a = ptx!(reg32 = concat!("ld.", $space, ".u32 {}, [{}];"), $class at),
                    // SAFETY: the caller vouches for these bytes and their alignment.
                    8 => unsafe {
                        core::arch::asm!(concat!("ld.", $space, ".v2.u32 {{{}, {}}}, [{}];"),
                            out(reg32) a, out(reg32) b, in($class) at, options(nostack));
                    },
                    // SAFETY: as above.
                    _ => unsafe {
                        core::arch::asm!(concat!("ld.", $space, ".v4.u32 {{{}, {}, {}, {}}}, [{}];"),
                            out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in($class) at,
                            options(nostack));
                    },
                }
                into[piece * width..][..width].copy_from_slice(&bytemuck::bytes_of(&[a, b, c, d])[..width]);
            }
        }

        #[inline(always)]
        pub(crate) unsafe fn write(address: $address, from: &[u8], width: usize) {
            for piece in 0..from.len() / width {
                let at = address + (piece * width) as $address;
                let mut words = [0_u32; 4];
                bytemuck::bytes_of_mut(&mut words)[..width].copy_from_slice(&from[piece * width..][..width]);
                let [a, b, c, d] = words;
                match width {
                    1 => ptx!(concat!("st.", $space, ".u8 [{}], {};"), $class at, reg16 a as u8),
                    2 => ptx!(concat!("st.", $space, ".u16 [{}], {};"), $class at, reg16 a as u16),
                    4 => ptx!(concat!("st.", $space, ".u32 [{}], {};"), $class at, reg32 a),
                    8 => ptx!(concat!("st.", $space, ".v2.u32 [{}], {{{}, {}}};"), $class at, reg32 a, reg32 b),
                    _ => ptx!(concat!("st.", $space, ".v4.u32 [{}], {{{}, {}, {}, {}}};"),
                        $class at, reg32 a, reg32 b, reg32 c, reg32 d),
                }
            }
        }
    };
}

pub(crate) mod thread {
    use core::arch::nvptx;

    pub(crate) fn index() -> u32 {
        // SAFETY: reads a special register.
        unsafe { nvptx::_thread_idx_x() as u32 }
    }

    pub(crate) fn block_index() -> u32 {
        // SAFETY: reads a special register.
        unsafe { nvptx::_block_idx_x() as u32 }
    }

    pub(crate) fn block_size() -> u32 {
        // SAFETY: reads a special register.
        unsafe { nvptx::_block_dim_x() as u32 }
    }

    pub(crate) fn grid_size() -> u32 {
        // SAFETY: reads a special register.
        unsafe { nvptx::_grid_dim_x() as u32 }
    }

    pub(crate) fn barrier() {
        super::barrier_sync(0);
    }

    /// Ends a round of a loop that is the whole of its kernel, by jumping to the kernel's first instruction, which
    /// `warpfold-build` labels. LLVM then sees no loop, and hoists nothing out of it into registers.
    ///
    /// # Safety
    ///
    /// The kernel must do nothing before the loop, and carry nothing from one round to the next.
    #[inline(always)]
    pub(crate) unsafe fn next_round() {
        // SAFETY: the caller's promise.
        unsafe { core::arch::asm!("bra.uni warpfold_start;", options(noreturn, nostack)) }
    }

    /// Calls `round` for as long as it returns true, with a barrier between two calls, and tells it whether it is the first.
    ///
    /// # Safety
    ///
    /// As for [`next_round`], and all threads of the block must return the same.
    #[inline(always)]
    pub(crate) unsafe fn rounds(round: impl Fn(bool) -> bool) {
        let is_first: u32 = ptx!(reg32 = "selp.u32 {}, 1, 0, is_first;");
        if round(is_first != 0) {
            ptx!("mov.pred is_first, 0;");
            // SAFETY: the caller's promise.
            unsafe { next_round() }
        }
    }

    /// At the top of a loop's body, keeps ptxas from unrolling it.
    #[inline(always)]
    pub(crate) fn keep_rolled() {
        ptx!(".pragma \"nounroll\";");
    }

    /// One round of a waiting loop. The round trip to L2 is pause enough.
    pub(crate) fn pause() {}
}

pub(crate) mod warp {
    const ALL: u32 = !0;

    /// Orders the lanes' accesses to memory, which a shuffle or a vote does not.
    pub(crate) fn sync() {
        super::warp_sync(ALL);
    }

    pub(crate) fn ballot(vote: bool) -> u32 {
        super::vote_ballot(ALL, vote)
    }

    pub(crate) fn shuffle(value: u32, source: u32) -> u32 {
        super::shuffle_index(ALL, value, source, 31)
    }

    pub(crate) fn shuffle_up(value: u32, distance: u32) -> u32 {
        super::shuffle_from_below(ALL, value, distance, 0)
    }

    pub(crate) fn shuffle_down(value: u32, distance: u32) -> u32 {
        super::shuffle_from_above(ALL, value, distance, 31)
    }
}

pub(crate) mod global {
    access!("global", u64, reg64);

    /// The same address, but LLVM can no longer fold an offset into the index that it came from. That would take
    /// four instructions for each access instead of one.
    pub(crate) fn anchor(address: u64) -> u64 {
        let anchored;
        // SAFETY: moves a register.
        unsafe {
            core::arch::asm!("mov.b64 {}, {};", out(reg64) anchored, in(reg64) address, options(pure, nomem, nostack))
        };
        anchored
    }

    /// `write`, of bytes that are the first to leave L2 again, so that they do not displace prefetched input.
    pub(crate) use streaming::write as stream;

    #[expect(dead_code, reason = "only stores stream")]
    mod streaming {
        access!("global.cs", u64, reg64);
    }

    /// Tells the emulator that this launch's input allows unspecified values, so that a race is no fault.
    pub(crate) fn excuse_races() {}

    /// Starts to bring the line at `address` into L2.
    pub(crate) unsafe fn prefetch(address: u64) {
        ptx!("prefetch.global.L2 [{}];", reg64 address);
    }
}

pub(crate) mod shared {
    access!("shared", u32, reg32);

    /// An addition that stays in its branch and in its register, so that it becomes one predicated
    /// instruction. Left to itself the optimiser computes both outcomes and moves one into place.
    pub(crate) fn advance(mut address: u32, bytes: u32) -> u32 {
        // SAFETY: adds two registers.
        unsafe {
            core::arch::asm!("add.u32 {0}, {0}, {1};", inout(reg32) address, in(reg32) bytes, options(nomem, nostack))
        };
        address
    }

    /// The address of the block's shared memory, a multiple of 16.
    pub(crate) fn base() -> u32 {
        let base;
        // SAFETY: takes the address of the array declared above.
        unsafe {
            core::arch::asm!("mov.u32 {}, warpfold_shared;", out(reg32) base, options(pure, nomem, nostack))
        };
        base
    }
}

pub(crate) mod atomic {
    /// Orders this thread's earlier accesses, and those it has synchronised with, before its later
    /// ones, for the whole device.
    pub(crate) fn fence() {
        ptx!("fence.acq_rel.gpu;");
    }

    pub(crate) unsafe fn load(address: u64) -> u64 {
        ptx!(reg64 = "ld.relaxed.gpu.global.u64 {}, [{}];", reg64 address)
    }

    /// A load that this thread's later accesses cannot overtake. It is much cheaper than a fence.
    pub(crate) unsafe fn acquire(address: u64) -> u64 {
        ptx!(reg64 = "ld.acquire.gpu.global.u64 {}, [{}];", reg64 address)
    }

    pub(crate) unsafe fn store(address: u64, value: u64) {
        ptx!("st.relaxed.gpu.global.u64 [{}], {};", reg64 address, reg64 value);
    }

    pub(crate) unsafe fn load_u32(address: u64) -> u32 {
        ptx!(reg32 = "ld.relaxed.gpu.global.u32 {}, [{}];", reg64 address)
    }

    pub(crate) unsafe fn store_u32(address: u64, value: u32) {
        ptx!("st.relaxed.gpu.global.u32 [{}], {};", reg64 address, reg32 value);
    }

    pub(crate) unsafe fn fetch_increment_u32(address: u64) -> u32 {
        ptx!(reg32 = "atom.global.add.u32 {}, [{}], 1;", reg64 address)
    }

    /// With fences it releases and acquires, as `store` and `load` do.
    pub(crate) unsafe fn fetch_add(address: u64, value: u64) -> u64 {
        ptx!(reg64 = "atom.global.add.u64 {}, [{}], {};", reg64 address, reg64 value)
    }

    pub(crate) unsafe fn min_u64(address: u64, value: u64) {
        ptx!("red.global.min.u64 [{}], {};", reg64 address, reg64 value);
    }

    pub(crate) unsafe fn add_u32(address: u64, value: u32) {
        ptx!("red.global.add.u32 [{}], {};", reg64 address, reg32 value);
    }

    pub(crate) unsafe fn or_u32(address: u64, value: u32) {
        ptx!("red.global.or.b32 [{}], {};", reg64 address, reg32 value);
    }

    pub(crate) unsafe fn add_u64(address: u64, value: u64) {
        ptx!("red.global.add.u64 [{}], {};", reg64 address, reg64 value);
    }

    /// It flushes subnormal numbers to zero.
    pub(crate) unsafe fn add_f32(address: u64, value: f32) {
        ptx!("red.global.add.f32 [{}], {};", reg64 address, reg32 value);
    }

    pub(crate) unsafe fn add_f64(address: u64, value: f64) {
        ptx!("red.global.add.f64 [{}], {};", reg64 address, reg64 value);
    }

    /// Stores so many of the low `bytes` of a value.
    #[inline(always)]
    pub(crate) unsafe fn store_low(address: u64, bytes: usize, value: u64) {
        match bytes {
            1 => ptx!("st.relaxed.gpu.global.u8 [{}], {};", reg64 address, reg16 value as u8),
            2 => ptx!("st.relaxed.gpu.global.u16 [{}], {};", reg64 address, reg16 value as u16),
            4 => ptx!("st.relaxed.gpu.global.u32 [{}], {};", reg64 address, reg32 value as u32),
            _ => ptx!("st.relaxed.gpu.global.u64 [{}], {};", reg64 address, reg64 value),
        }
    }

    /// Replaces so many `bytes` with the low ones of `f` of them. For fewer than four, it swaps the word that they lie in, and leaves
    /// its other bytes as they are at that moment.
    #[inline(always)]
    pub(crate) unsafe fn update(address: u64, bytes: usize, f: impl Fn(u64) -> u64) {
        let (word, shift) =
            if bytes < 4 { (address & !3, address as u32 % 4 * 8) } else { (address, 0) };
        let own = u64::MAX >> (64 - 8 * bytes) << shift;
        // SAFETY: the word has some of the caller's bytes, and so is mapped.
        let mut old = unsafe { if bytes == 8 { load(word) } else { load_u32(word).into() } };
        loop {
            let new = old & !own | f((old & own) >> shift) << shift & own;
            if new == old {
                return;
            }
            let found: u64 = if bytes == 8 {
                ptx!(reg64 = "atom.global.cas.b64 {}, [{}], {}, {};", reg64 word, reg64 old, reg64 new)
            } else {
                let found: u32 = ptx!(reg32 = "atom.global.cas.b32 {}, [{}], {}, {};", reg64 word, reg32 old as u32, reg32 new as u32);
                found.into()
            };
            if core::mem::replace(&mut old, found) == found {
                return;
            }
        }
    }

    pub(crate) unsafe fn shared_add_f64(address: u32, value: f64) {
        ptx!("red.shared.add.f64 [{}], {};", reg32 address, reg64 value);
    }

    pub(crate) unsafe fn shared_increment(address: u32) {
        ptx!("red.shared.add.u32 [{}], 1;", reg32 address);
    }

    pub(crate) unsafe fn shared_fetch_increment(address: u32) -> u32 {
        ptx!(reg32 = "atom.shared.add.u32 {}, [{}], 1;", reg32 address)
    }

    pub(crate) unsafe fn shared_add(address: u32, value: u32) {
        ptx!("red.shared.add.u32 [{}], {};", reg32 address, reg32 value);
    }

    pub(crate) unsafe fn shared_fetch_add(address: u32, value: u32) -> u32 {
        ptx!(reg32 = "atom.shared.add.u32 {}, [{}], {};", reg32 address, reg32 value)
    }

    pub(crate) unsafe fn shared_swap(address: u32, value: u32) -> u32 {
        ptx!(reg32 = "atom.shared.exch.b32 {}, [{}], {};", reg32 address, reg32 value)
    }

    pub(crate) unsafe fn shared_load(address: u32) -> u32 {
        ptx!(reg32 = "ld.relaxed.cta.shared.u32 {}, [{}];", reg32 address)
    }

    /// Stores `value` if the word is 0, and returns the old value.
    pub(crate) unsafe fn shared_claim(address: u32, value: u32) -> u32 {
        ptx!(reg32 = "atom.shared.cas.b32 {}, [{}], 0, {};", reg32 address, reg32 value)
    }
}

pub(crate) mod math {
    /// The same word, but LLVM no longer knows where it came from. ptxas drops the move.
    pub(crate) fn opaque(word: u32) -> u32 {
        ptx!(reg32 = "mov.b32 {}, {};", reg32 word)
    }

    /// The upper half of `a * b`, plus `c`. LLVM would carry on in 64 bits.
    pub(crate) fn multiply_high(a: u32, b: u32, c: u32) -> u32 {
        ptx!(reg32 = "mad.hi.u32 {}, {}, {}, {};", reg32 a, reg32 b, reg32 c)
    }

    /// `a / b` to within two ulps. An exact division is a call, and calls cost a whole kernel registers.
    pub(crate) fn rough_quotient(a: f32, b: f32) -> f32 {
        ptx!(reg32 = "div.full.f32 {}, {}, {};", reg32 a, reg32 b)
    }

    /// `count`, and one more if `a < b`, as one predicated addition.
    pub(crate) fn count_less(mut count: u32, a: u64, b: u64) -> u32 {
        // SAFETY: it touches only its operands.
        unsafe {
            core::arch::asm!("{{.reg .pred less; setp.lt.u64 less, {1}, {2}; @less add.u32 {0}, {0}, 1;}}",
                inout(reg32) count, in(reg64) a, in(reg64) b, options(pure, nomem, nostack))
        };
        count
    }

    /// `a | b | c`. Of words that it knows nothing about, ptxas makes two instructions.
    pub(crate) fn or(a: u32, b: u32, c: u32) -> u32 {
        ptx!(reg32 = "lop3.b32 {}, {}, {}, {}, 0xfe;", reg32 a, reg32 b, reg32 c)
    }

    /// As [`opaque`], of a word that is made of these. LLVM would mask and shift each one.
    pub(crate) fn pack_bytes([a, b, c, d]: [u8; 4]) -> u32 {
        ptx!(reg32 = "{{.reg .b32 x, y; mov.b32 x, {{{1}, {2}}}; mov.b32 y, {{{3}, {4}}}; prmt.b32 {0}, x, y, 0x6420;}}",
            reg16 a, reg16 b, reg16 c, reg16 d)
    }

    pub(crate) fn pack_halves([a, b]: [u16; 2]) -> u32 {
        ptx!(reg32 = "mov.b32 {}, {{{}, {}}};", reg16 a, reg16 b)
    }

    /// `floor(a * b) + whole` with no rounding, where the result is between 2^52 and 2^53.
    pub(crate) fn fma_floor(a: f64, b: f64, whole: f64) -> f64 {
        super::fma_down(a, b, whole)
    }

    #[cfg(feature = "half")]
    pub(crate) fn widen_f16(value: half::f16) -> f32 {
        ptx!(reg32 = "cvt.f32.f16 {}, {};", reg16 value.to_bits())
    }

    #[cfg(feature = "half")]
    pub(crate) fn narrow_f16(value: f32) -> half::f16 {
        // Given a choice of two integers that became floats, ptxas 13.0 takes those integers for the bits of the result. It does not
        // see through this copy of the sign.
        let value: u32 = ptx!(reg32 = "copysign.f32 {}, {}, {};", reg32 value, reg32 value);
        half::f16::from_bits(ptx!(reg16 = "cvt.rn.f16.f32 {}, {};", reg32 value))
    }
}
