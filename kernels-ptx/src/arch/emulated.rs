//! The emulator side. `ptx.rs` says what each function means.

pub(crate) mod thread {
    pub(crate) use warpfold_emulator::thread::{
        barrier, block_index, block_size, grid_size, index, pause,
    };

    pub(crate) fn keep_rolled() {}

    pub(crate) unsafe fn next_round() {}

    pub(crate) unsafe fn rounds(round: impl Fn(bool) -> bool) {
        let mut is_first = true;
        while round(core::mem::take(&mut is_first)) {
            barrier();
        }
    }
}

pub(crate) mod warp {
    use warpfold_emulator::thread::index;
    pub(crate) use warpfold_emulator::thread::{ballot, shuffle, sync_warp as sync};

    #[track_caller]
    pub(crate) fn shuffle_up(value: u32, distance: u32) -> u32 {
        shuffle(value, (index() % 32).wrapping_sub(distance))
    }

    #[track_caller]
    pub(crate) fn shuffle_down(value: u32, distance: u32) -> u32 {
        shuffle(value, index() % 32 + distance)
    }
}

pub(crate) mod global {
    use warpfold_emulator::{Space::Global, memory};

    #[track_caller]
    pub(crate) unsafe fn read(address: u64, into: &mut [u8], width: usize) {
        memory::read(Global, address, into, width);
    }

    #[track_caller]
    pub(crate) unsafe fn write(address: u64, from: &[u8], width: usize) {
        memory::write(Global, address, from, width);
    }

    pub(crate) fn anchor(address: u64) -> u64 {
        address
    }

    pub(crate) use memory::excuse_races;
    pub(crate) use write as stream;

    #[track_caller]
    pub(crate) unsafe fn prefetch(address: u64) {
        memory::prefetch(address);
    }
}

pub(crate) mod shared {
    use warpfold_emulator::{Space::Shared, memory};

    #[track_caller]
    pub(crate) unsafe fn read(address: u32, into: &mut [u8], width: usize) {
        memory::read(Shared, address.into(), into, width);
    }

    #[track_caller]
    pub(crate) unsafe fn write(address: u32, from: &[u8], width: usize) {
        memory::write(Shared, address.into(), from, width);
    }

    pub(crate) fn advance(address: u32, bytes: u32) -> u32 {
        address + bytes
    }

    pub(crate) fn base() -> u32 {
        0
    }
}

pub(crate) mod atomic {
    pub(crate) use warpfold_emulator::memory::fence;
    use warpfold_emulator::{Space, memory};

    #[track_caller]
    fn update_u32(space: Space, address: u64, f: impl FnOnce(u32) -> u32) -> u32 {
        u32::from_ne_bytes(memory::update(space, address, |old| {
            f(u32::from_ne_bytes(old)).to_ne_bytes()
        }))
    }

    #[track_caller]
    pub(crate) unsafe fn load(address: u64) -> u64 {
        memory::load_relaxed(address)
    }

    #[track_caller]
    pub(crate) unsafe fn acquire(address: u64) -> u64 {
        memory::load_acquire(address)
    }

    #[track_caller]
    pub(crate) unsafe fn store(address: u64, value: u64) {
        memory::store_relaxed(address, value);
    }

    #[track_caller]
    pub(crate) unsafe fn load_u32(address: u64) -> u32 {
        u32::from_ne_bytes(memory::peek(Space::Global, address))
    }

    #[track_caller]
    pub(crate) unsafe fn store_u32(address: u64, value: u32) {
        update_u32(Space::Global, address, |_| value);
    }

    #[track_caller]
    pub(crate) unsafe fn fetch_increment_u32(address: u64) -> u32 {
        update_u32(Space::Global, address, |old| old.wrapping_add(1))
    }

    #[track_caller]
    pub(crate) unsafe fn fetch_add(address: u64, value: u64) -> u64 {
        memory::fetch_add_relaxed(address, value)
    }

    #[track_caller]
    pub(crate) unsafe fn min_u64(address: u64, value: u64) {
        memory::update(Space::Global, address, |old| {
            u64::from_ne_bytes(old).min(value).to_ne_bytes()
        });
    }

    #[track_caller]
    pub(crate) unsafe fn add_u32(address: u64, value: u32) {
        update_u32(Space::Global, address, |old| old.wrapping_add(value));
    }

    #[track_caller]
    pub(crate) unsafe fn or_u32(address: u64, value: u32) {
        update_u32(Space::Global, address, |old| old | value);
    }

    #[track_caller]
    pub(crate) unsafe fn add_u64(address: u64, value: u64) {
        memory::update(Space::Global, address, |old| {
            u64::from_ne_bytes(old).wrapping_add(value).to_ne_bytes()
        });
    }

    #[track_caller]
    pub(crate) unsafe fn add_f32(address: u64, value: f32) {
        let flushed = |value: f32| if value.is_subnormal() { 0_f32.copysign(value) } else { value };
        update_u32(Space::Global, address, |old| {
            flushed(flushed(f32::from_bits(old)) + flushed(value)).to_bits()
        });
    }

    #[track_caller]
    pub(crate) unsafe fn add_f64(address: u64, value: f64) {
        memory::update(Space::Global, address, |old| {
            (f64::from_ne_bytes(old) + value).to_ne_bytes()
        });
    }

    #[track_caller]
    pub(crate) unsafe fn store_low(address: u64, bytes: usize, value: u64) {
        // SAFETY: the caller's promise.
        unsafe { update(address, bytes, |_| value) }
    }

    #[track_caller]
    pub(crate) unsafe fn update(address: u64, bytes: usize, f: impl Fn(u64) -> u64) {
        macro_rules! as_a {
            ($ty:ty) => {
                _ = memory::update(Space::Global, address, |old| {
                    (f(<$ty>::from_ne_bytes(old).into()) as $ty).to_ne_bytes()
                })
            };
        }
        match bytes {
            1 => as_a!(u8),
            2 => as_a!(u16),
            4 => as_a!(u32),
            _ => as_a!(u64),
        }
    }

    #[track_caller]
    pub(crate) unsafe fn shared_add_f64(address: u32, value: f64) {
        memory::update(Space::Shared, address.into(), |old| {
            (f64::from_ne_bytes(old) + value).to_ne_bytes()
        });
    }

    #[track_caller]
    pub(crate) unsafe fn shared_increment(address: u32) {
        update_u32(Space::Shared, address.into(), |old| old.wrapping_add(1));
    }

    #[track_caller]
    pub(crate) unsafe fn shared_fetch_increment(address: u32) -> u32 {
        update_u32(Space::Shared, address.into(), |old| old.wrapping_add(1))
    }

    #[track_caller]
    pub(crate) unsafe fn shared_add(address: u32, value: u32) {
        update_u32(Space::Shared, address.into(), |old| old.wrapping_add(value));
    }

    #[track_caller]
    pub(crate) unsafe fn shared_fetch_add(address: u32, value: u32) -> u32 {
        update_u32(Space::Shared, address.into(), |old| old.wrapping_add(value))
    }

    #[track_caller]
    pub(crate) unsafe fn shared_swap(address: u32, value: u32) -> u32 {
        update_u32(Space::Shared, address.into(), |_| value)
    }

    #[track_caller]
    pub(crate) unsafe fn shared_load(address: u32) -> u32 {
        u32::from_ne_bytes(memory::peek(Space::Shared, address.into()))
    }

    #[track_caller]
    pub(crate) unsafe fn shared_claim(address: u32, value: u32) -> u32 {
        update_u32(Space::Shared, address.into(), |old| if old == 0 { value } else { old })
    }
}

pub(crate) mod math {
    pub(crate) fn opaque(word: u32) -> u32 {
        word
    }

    pub(crate) fn pack_bytes(bytes: [u8; 4]) -> u32 {
        bytemuck::cast(bytes)
    }

    pub(crate) fn multiply_high(a: u32, b: u32, c: u32) -> u32 {
        a.carrying_mul(b, 0).1.wrapping_add(c)
    }

    pub(crate) fn rough_quotient(a: f32, b: f32) -> f32 {
        a / b
    }

    pub(crate) fn count_less(count: u32, a: u64, b: u64) -> u32 {
        count + u32::from(a < b)
    }

    pub(crate) fn or(a: u32, b: u32, c: u32) -> u32 {
        a | b | c
    }

    pub(crate) fn pack_halves(halves: [u16; 2]) -> u32 {
        bytemuck::cast(halves)
    }

    pub(crate) fn fma_floor(a: f64, b: f64, whole: f64) -> f64 {
        let floor = (a * b).floor();
        // The product may have been rounded up to a whole number, or from below zero to -0.0.
        let underflowed = a != 0.0 && b != 0.0 && floor.to_bits() == (-0.0_f64).to_bits();
        let too_high = underflowed || a.mul_add(b, -floor) < 0.0;
        whole + floor - f64::from(too_high)
    }

    #[cfg(feature = "half")]
    pub(crate) fn widen_f16(value: half::f16) -> f32 {
        value.to_f32()
    }

    #[cfg(feature = "half")]
    pub(crate) fn narrow_f16(value: f32) -> half::f16 {
        half::f16::from_f32(value)
    }
}
