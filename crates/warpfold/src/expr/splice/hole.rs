//! The code that takes the place of one load.

use super::SLOTS;
use super::code::{Code, Register, class, compute, emit};
use crate::expr::node::{Id, Kind};
use crate::expr::program::{Program, Slot, operation};
use warpfold_kernels::expr::{Op, Size, Type};

/// Writes the code of a program, whose slots begin at this `first_slot` of the launch.
pub(super) struct Filler<'a> {
    pub(super) code: &'a mut Code,
    pub(super) program: &'a Program,
    pub(super) first_slot: usize,
}

/// The most bytes of columns that a lane loads at once. Wide columns would take all its registers for a vector of narrow items.
const LOADED_BYTES: usize = 128;

/// What a hole has computed of one node so far.
#[derive(Clone, Default)]
struct Value {
    /// A register for each row. One that is the same in all rows has only the first.
    rows: Vec<Register>,
    /// The same as words of four bytes, where that takes fewer instructions than packing them.
    words: Option<Vec<Register>>,
}

/// The same of every node.
#[derive(Clone)]
pub(super) struct Values(Vec<Value>);

impl Values {
    fn of(&self, id: Id) -> &Value {
        &self.0[usize::from(id)]
    }

    fn get(&self, id: Id, row: usize) -> Register {
        self.of(id).rows[row.min(self.of(id).rows.len() - 1)]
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

    /// Computes so many `bytes` of items at a made-up `address` into the kernel's `words`, and which of them are `kept`. What it
    /// returns has its faults and those of an `earlier` read, and must go to a later read or to [`Self::report`].
    pub(super) fn read(
        &mut self,
        (address, bytes): (&str, usize),
        (words, kept): (&[&str], &str),
        earlier: Option<&Values>,
    ) -> Values {
        let (program, item) = (self.program, self.program.item as usize);
        let (rows, is_part) = (bytes.div_ceil(item), bytes < item);
        // Items that are only moved have no alignment, so a kernel may read one byte by byte.
        let start = match is_part {
            true => compute!(self.code, Size::Eight, "and.b64", "{address},-{item}"),
            false => compute!(self.code, Size::Eight, "mov.b64", "{address}"),
        };
        let values = self.evaluate(start, rows, earlier);

        for (index, &id) in program.stores.iter().enumerate() {
            let words = self.words(&values, id, rows);
            self.store(program.output(index), start, (&values.all(id, rows), &words));
        }
        let mut results = program.result.map_or(Vec::new(), |id| self.words(&values, id, rows));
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
        values
    }

    /// Reports any faults among these `values`, whose last row has them.
    pub(super) fn report(&mut self, values: &Values) {
        for &id in &self.program.reports {
            self.apply(values, (id, usize::MAX), None);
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

    /// The words that hold so many `rows` of a node.
    fn words(&mut self, values: &Values, id: Id, rows: usize) -> Vec<Register> {
        values.of(id).words.clone().unwrap_or_else(|| self.code.pack(&values.all(id, rows)))
    }

    /// Computes simple steps on bytes a second time, four at once. ptxas drops whichever form is not used.
    fn add_packed_forms(&mut self, values: &mut Values, rows: usize) {
        for &id in &self.program.steps {
            let node = &self.program.nodes[id];
            let op = match node.kind {
                _ if node.size != Size::One || rows < 4 => continue,
                Kind::Apply(Op::Add, _) => Op::AddBytes,
                Kind::Apply(Op::Sub, _) => Op::SubBytes,
                Kind::Apply(op @ (Op::And | Op::Or | Op::Xor | Op::Not), _) => op,
                _ => continue,
            };
            let is_packed =
                |&id: &Id| values.of(id).words.is_some() || values.of(id).rows.len() == 1;
            if node.operands().iter().all(is_packed) {
                let operands =
                    Vec::from_iter(node.operands().iter().map(|&id| self.words(values, id, rows)));
                let word = |i: usize| {
                    self.code.paste(
                        operation(op, Type::U32),
                        &Vec::from_iter(operands.iter().map(|words| words[i])),
                    )
                };
                values.0[usize::from(id)].words = Some((0..rows / 4).map(word).collect());
            }
        }
    }

    /// The loads of all columns come before the rows that they are for, so that they are in flight together.
    fn evaluate(&mut self, start: Register, rows: usize, earlier: Option<&Values>) -> Values {
        let program = self.program;
        let (mut values, mut varies) = (
            Values(vec![Value::default(); program.nodes.0.len()]),
            vec![false; program.nodes.0.len()],
        );
        for &id in &program.steps {
            let node = &program.nodes[id];
            varies[usize::from(id)] =
                matches!(node.kind, Kind::Row | Kind::Column(_) | Kind::Chain(..))
                    || node.operands().iter().any(|&id| varies[usize::from(id)]);
        }
        let at_once = rows.min(1 << (LOADED_BYTES / program.row_bytes().max(1)).max(2).ilog2());
        for row in 0..rows {
            if row % at_once == 0 {
                let start = compute!(
                    self.code,
                    Size::Eight,
                    "add.u64",
                    "{start},{}",
                    row * program.item as usize
                );
                for &id in &program.steps {
                    if let Some(Slot::Origin(array)) = program.slot_of(id) {
                        let ((items, words), value) =
                            (self.load(array, start, at_once), &mut values.0[usize::from(id)]);
                        value.rows.extend(items);
                        value.words = words.filter(|_| at_once == rows);
                    }
                }
            }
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
                    Kind::Chain(Op::Choose, _) if row == 0 => self.apply(
                        &values,
                        (id, row),
                        earlier.map(|earlier| earlier.get(id, usize::MAX)),
                    ),
                    Kind::Chain(..) => {
                        self.apply(&values, (id, row), values.of(id).rows.last().copied())
                    }
                    Kind::Apply(..) => self.apply(&values, (id, row), None),
                };
                values.0[usize::from(id)].rows.push(value);
            }
        }
        self.add_packed_forms(&mut values, rows);
        values
    }

    /// What came `before` in a chain takes the place of its last operand.
    fn apply(
        &mut self,
        values: &Values,
        (id, row): (Id, usize),
        before: Option<Register>,
    ) -> Register {
        let node = &self.program.nodes[id];
        let mut operands = Vec::from_iter(node.operands().iter().map(|&id| values.get(id, row)));
        let (Kind::Apply(op, ty) | Kind::Chain(op, ty)) = node.kind else {
            unreachable!("no other node has an operation")
        };
        if let Some((last, before)) = operands.last_mut().zip(before) {
            *last = before;
        }
        self.code.paste(operation(op, ty), &operands)
    }
}
