//! A hole on the emulator, where it calls the operations that the GPU has pasted.

use super::node::{Id, Kind};
use super::program::{Array, Program, Slot, operation};
use warpfold_kernels::expr::{Op, Type};

impl Program {
    /// Fills `into` with the items at a made-up `address`, or a part of one, and returns which are kept.
    ///
    /// # Safety
    ///
    /// It must run in a launch that was given these `slots` of a run, and the rows must be that run's.
    pub(super) unsafe fn emulate(&self, slots: &[u64], address: u64, into: &mut [u8]) -> u32 {
        let (size, slot) = (self.item as usize, |slot| slots[self.place_of(slot)]);
        let (first, rows) = (address / size as u64, into.len().div_ceil(size) as u64);
        // SAFETY: the caller's promise covers the arrays, and the nodes that load anything else check their own indices.
        let apply =
            |op: Op, ty: Type, operands: [u64; 4]| unsafe { (operation(op, ty).apply)(operands) };
        assert!(
            first >= slot(Slot::Lead) && first + rows - 1 <= slot(Slot::LastPlace),
            "a hole is out of bounds"
        );
        if let Some(leader @ Array { size, .. }) = self.leader() {
            let (start, bytes) =
                (slot(Slot::Origin(leader)).wrapping_add(first * size as u64), rows * size as u64);
            assert!(start.is_multiple_of(bytes.min(16)), "the leading vector is misaligned");
        }

        let (mut values, mut items, mut kept) = (vec![0; self.nodes.0.len()], Vec::new(), 0);
        let step = |values: &[u64], id: Id, place: u64| {
            let node = &self.nodes[id];
            let mut operands =
                node.operands.map(|id| values.get(usize::from(id)).copied().unwrap_or(0));
            match (node.kind, self.slot_of(id).map(slot)) {
                (Kind::Column(_), Some(origin)) => {
                    apply(Op::Load, node.size.unsigned(), [origin, place, 0, 0])
                }
                (_, Some(bits)) | (Kind::Literal(bits), _) => bits,
                (Kind::Row, _) => place - slot(Slot::Lead),
                (Kind::Chain(op, ty), _) if place != first => {
                    operands[node.operands().len() - 1] = values[usize::from(id)];
                    apply(op, ty, operands)
                }
                (Kind::Apply(op, ty) | Kind::Chain(op, ty), _) => apply(op, ty, operands),
                _ => operands[0],
            }
        };
        for place in first..first + rows {
            self.steps.iter().for_each(|&id| values[usize::from(id)] = step(&values, id, place));
            let value = |id: Id| values[usize::from(id)];
            for (index, &id) in self.stores.iter().enumerate() {
                let output = self.output(index);
                apply(
                    Op::Store,
                    output.size.unsigned(),
                    [slot(Slot::Origin(output)), place, value(id), 0],
                );
            }
            items.extend(&self.result.map_or(0, value).to_le_bytes()[..size]);
            kept |= self.keep.map_or(u32::MAX, |keep| (value(keep) as u32) << (place - first));
        }
        self.reports.iter().for_each(|&id| _ = step(&values, id, first));
        into.copy_from_slice(&items[address as usize % size..][..into.len()]);
        kept
    }
}
