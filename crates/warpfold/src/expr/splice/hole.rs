//! The code that takes the place of one load.

use super::SLOTS;
use super::code::{Code, Register, class, compute, emit};
use crate::expr::node::{Id, Kind};
use crate::expr::program::{Program, Slot, operation};
use warpfold_kernels::expr::Size;

/// Writes the code of a program, whose slots begin at this `first_slot` of the launch.
pub(super) struct Filler<'a> {
    pub(super) code: &'a mut Code,
    pub(super) program: &'a Program,
    pub(super) first_slot: usize,
}

/// For each node, its register in each row so far. One that is the same in all rows has only the first.
struct Values(Vec<Vec<Register>>);

impl Values {
    fn of(&self, id: Id) -> &[Register] {
        &self.0[usize::from(id)]
    }

    fn get(&self, id: Id, row: usize) -> Register {
        self.of(id)[row.min(self.of(id).len() - 1)]
    }

    fn all(&self, id: Id, rows: usize) -> Vec<Register> {
        (0..rows).map(|row| self.get(id, row)).collect()
    }
}

impl Filler<'_> {
    /// The low bytes of a slot.
    pub(super) fn slot(&mut self, slot: Slot, size: Size) -> Register {
        let offset = 8 * (self.first_slot + self.program.place_of(slot));
        if size == Size::Flag {
            let bits = self.slot(slot, Size::Four);
            return compute!(self.code, size, "setp.ne.u32", "{bits},0");
        }
        compute!(self.code, size, format_args!("ld.param.{}", class(size)), "[{SLOTS}+{offset}]")
    }

    /// Computes so many `bytes` of items at a made-up `address` into the kernel's `words`, and which of them are `kept`.
    pub(super) fn read(&mut self, (address, bytes): (&str, usize), words: &[&str], kept: &str) {
        let (program, item) = (self.program, self.program.item as usize);
        let (rows, is_part) = (bytes.div_ceil(item), bytes < item);
        // Items that are only moved have no alignment, so a kernel may read one byte by byte.
        let start = match is_part {
            true => compute!(self.code, Size::Eight, "and.b64", "{address},-{item}"),
            false => compute!(self.code, Size::Eight, "mov.b64", "{address}"),
        };
        let values = self.evaluate(start, rows);

        for (index, &id) in program.stores.iter().enumerate() {
            self.store(program.output(index), start, &values.all(id, rows));
        }
        for &id in &program.reports {
            self.apply(&values, id, rows - 1);
        }
        let mut results =
            program.result.map_or(Vec::new(), |id| self.code.pack(&values.all(id, rows)));
        if is_part {
            let offset = compute!(self.code, Size::Four, "cvt.u32.u64", "{address}");
            results = vec![self.part(&results, offset, bytes)];
        } else if bytes == 1 && !results.is_empty() {
            results = vec![compute!(self.code, Size::Four, "and.b32", "{},255", results[0])];
        }
        for (word, result) in words.iter().zip(results) {
            emit!(self.code, "mov.b32 {word},{result};");
        }
        emit!(self.code, "mov.b32 {kept},{};", if program.keep.is_some() { 0 } else { -1 });
        for (row, keep) in program.keep.iter().flat_map(|&keep| values.all(keep, rows)).enumerate()
        {
            emit!(self.code, "@{keep} or.b32 {kept},{kept},{};", 1 << row);
        }
    }

    /// So many `bytes` of the one item in these `words`, from where the low bits of an `address` say.
    fn part(&mut self, words: &[Register], address: Register, bytes: usize) -> Register {
        let offset = compute!(
            self.code,
            Size::Four,
            "and.b32",
            "{address},{}",
            self.program.item as usize - 1
        );
        let selector = compute!(self.code, Size::Four, "mad.lo.u32", "{offset},0x1111,0x3210");
        let shifted = compute!(
            self.code,
            Size::Four,
            "prmt.b32",
            "{},{},{selector}",
            words[0],
            words[words.len() - 1]
        );
        compute!(self.code, Size::Four, "and.b32", "{shifted},{}", u32::MAX >> (32 - 8 * bytes))
    }

    /// All loads of columns come first, so that they are in flight together. Then the rows follow one by one.
    fn evaluate(&mut self, start: Register, rows: usize) -> Values {
        let program = self.program;
        let (mut values, mut varies) =
            (Values(vec![Vec::new(); program.nodes.0.len()]), vec![false; program.nodes.0.len()]);
        for &id in &program.steps {
            let node = &program.nodes[id];
            varies[usize::from(id)] =
                matches!(node.kind, Kind::Row | Kind::Column(_) | Kind::Chain(..))
                    || node.operands().iter().any(|&id| varies[usize::from(id)]);
            if let Some(Slot::Origin(array)) = program.slot_of(id) {
                values.0[usize::from(id)] = self.load(array, start, rows);
            }
        }
        for row in 0..rows {
            for &id in program.steps.iter().filter(|&&id| row == 0 || varies[usize::from(id)]) {
                let node = &program.nodes[id];
                let value = match node.kind {
                    Kind::Column(_) => continue,
                    Kind::Row if row == 0 => {
                        let place = compute!(
                            self.code,
                            Size::Eight,
                            "shr.u64",
                            "{start},{}",
                            (program.item as usize).ilog2()
                        );
                        let lead = self.slot(Slot::Lead, Size::Eight);
                        compute!(self.code, Size::Eight, "sub.u64", "{place},{lead}")
                    }
                    Kind::Row => {
                        compute!(self.code, Size::Eight, "add.u64", "{},{row}", values.get(id, 0))
                    }
                    Kind::Literal(bits) => self.code.literal(node.size, bits),
                    Kind::Parameter(parameter) => self.slot(Slot::Parameter(parameter), node.size),
                    Kind::Filter | Kind::Check(..) => values.get(node.operands[0], row),
                    Kind::Apply(..) | Kind::Chain(..) => self.apply(&values, id, row),
                };
                values.0[usize::from(id)].push(value);
            }
        }
        values
    }

    fn apply(&mut self, values: &Values, id: Id, row: usize) -> Register {
        let node = &self.program.nodes[id];
        let mut operands = Vec::from_iter(node.operands().iter().map(|&id| values.get(id, row)));
        let (Kind::Apply(op, ty) | Kind::Chain(op, ty)) = node.kind else {
            unreachable!("no other node has an operation")
        };
        if let (Kind::Chain(..), Some(last), Some(&before)) =
            (node.kind, operands.last_mut(), values.of(id).last())
        {
            *last = before;
        }
        self.code.paste(operation(op, ty), &operands)
    }
}
