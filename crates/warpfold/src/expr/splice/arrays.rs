//! The loads, stores and prefetches of a hole's columns and outputs.
//!
//! The leading array moves in vectors. Any other does so if it happens to be aligned too, and else item by item. Both ways are
//! there, under opposite guards: ptxas moves no load ahead of a branch, so a branch would have each vector wait for the last.

use super::code::{Code, Register, class, compute, emit};
use super::hole::Filler;
use crate::expr::program::{Array, Slot};
use std::cmp::Ordering;
use warpfold_kernels::expr::Size;

/// The bytes of a cache line, and of the widest access.
const LINE: usize = 128;
const ACCESS: usize = 16;

/// Where a hole's items of one array are.
struct Vector {
    address: Register,
    /// Those of the accesses in vectors, and of the others if it needs any.
    guards: (String, Option<String>),
}

/// The type of one access to these `registers` or so many `bytes` of one, and its operand.
fn access(registers: &[Register], bytes: usize) -> (String, String) {
    let names = Vec::from_iter(registers.iter().map(Register::to_string)).join(",");
    match registers.len() {
        1 => (format!("b{}", 8 * bytes), names),
        len => (format!("v{len}.{}", class(registers[0].1)), format!("{{{names}}}")),
    }
}

impl Code {
    /// Loads or stores consecutive `registers` that have so many `bytes` each, `at_once`.
    fn transfer(
        &mut self,
        (guard, is_store): (&str, bool),
        address: Register,
        registers: &[Register],
        [bytes, at_once]: [usize; 2],
    ) {
        for (index, registers) in registers.chunks(at_once).enumerate() {
            let ((ty, operand), offset) = (access(registers, bytes), index * at_once * bytes);
            match is_store {
                true => emit!(self, "{guard}st.global.{ty} [{address}+{offset}],{operand};"),
                false => emit!(self, "{guard}ld.global.{ty} {operand},[{address}+{offset}];"),
            }
        }
    }
}

impl Filler<'_> {
    fn locate(&mut self, array: Array, start: Register, rows: usize) -> Vector {
        let (origin, size, item) = (
            self.slot(Slot::Origin(array), Size::Eight),
            array.size as usize,
            self.program.item as usize,
        );
        let offset = match size.cmp(&item) {
            Ordering::Less => {
                compute!(self.code, Size::Eight, "shr.u64", "{start},{}", (item / size).ilog2())
            }
            Ordering::Equal => start,
            Ordering::Greater => {
                compute!(self.code, Size::Eight, "shl.b64", "{start},{}", (size / item).ilog2())
            }
        };
        let address = compute!(self.code, Size::Eight, "add.u64", "{offset},{origin}");
        if rows == 1 || self.program.leader() == Some(array) {
            return Vector { address, guards: (String::new(), None) };
        }
        let low = self.slot(Slot::Origin(array), Size::Four);
        let excess =
            compute!(self.code, Size::Four, "and.b32", "{low},{}", (rows * size).min(ACCESS) - 1);
        let is_aligned = compute!(self.code, Size::Flag, "setp.eq.u32", "{excess},0");
        Vector { address, guards: (format!("@{is_aligned} "), Some(format!("@!{is_aligned} "))) }
    }

    /// Loads a column's items for so many `rows` from the made-up address `start` on. If they always come packed in words, it
    /// returns those too.
    pub(super) fn load(
        &mut self,
        array: Array,
        start: Register,
        rows: usize,
    ) -> (Vec<Register>, Option<Vec<Register>>) {
        let (Vector { address, guards }, size) =
            (self.locate(array, start, rows), array.size as usize);
        // To ptxas, a register that is only set under guards would be live from the kernel's start.
        let is_guarded = guards.1.is_some();
        let new = |code: &mut Code, size| {
            if is_guarded { code.literal(size, 0) } else { code.register(size) }
        };
        let items = Vec::from_iter((0..rows).map(|_| new(self.code, array.size)));
        if size >= 4 || rows == 1 {
            self.code.transfer((&guards.0, false), address, &items, [size, ACCESS / size]);
        } else {
            let words =
                Vec::from_iter((0..(rows * size).div_ceil(4)).map(|_| new(self.code, Size::Four)));
            self.code.transfer(
                (&guards.0, false),
                address,
                &words,
                [(rows * size).min(4), ACCESS / 4],
            );
            self.code.unpack(&guards.0, &words, &items);
            if guards.1.is_none() {
                return (items, Some(words));
            }
        }
        if let Some(guard) = guards.1 {
            self.code.transfer((&guard, false), address, &items, [size, 1]);
        }
        (items, None)
    }

    /// The reverse, to an output, of `items` that are packed in these `words`.
    pub(super) fn store(
        &mut self,
        array: Array,
        start: Register,
        (items, words): (&[Register], &[Register]),
    ) {
        let (Vector { address, guards }, size) =
            (self.locate(array, start, items.len()), array.size as usize);
        let words = if size >= 4 { items } else { words };
        let bytes = (items.len() * size).min(size.max(4));
        self.code.transfer((&guards.0, true), address, words, [bytes, ACCESS / bytes]);
        if let Some(guard) = guards.1 {
            self.code.transfer((&guard, true), address, items, [size, 1]);
        }
    }

    /// Prefetches what each column has for the line at a made-up `address`.
    pub(super) fn prefetch(&mut self, address: &str) {
        let (program, item) = (self.program, self.program.item as usize);
        let (first, last) = (
            compute!(self.code, Size::Eight, "shr.u64", "{address},{}", item.ilog2()),
            self.slot(Slot::LastPlace, Size::Eight),
        );
        for array in program.arrays().filter(|array| !array.is_output) {
            let (origin, size) = (self.slot(Slot::Origin(array), Size::Eight), array.size as usize);
            for line in 0..(size / item).max(1) {
                let mut place = first;
                if line != 0 {
                    let further = compute!(
                        self.code,
                        Size::Eight,
                        "add.u64",
                        "{first},{}",
                        line * LINE / size
                    );
                    place = compute!(self.code, Size::Eight, "min.u64", "{further},{last}");
                }
                let address =
                    compute!(self.code, Size::Eight, "mad.lo.u64", "{place},{size},{origin}");
                emit!(self.code, "prefetch.global.L2 [{address}];");
            }
        }
    }
}
