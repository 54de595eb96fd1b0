//! What a hole does for each row: the nodes of an expression, and those that its filters and faults add.

use super::graph::Graph;
use super::node::{Id, Kind, Nodes, Parameter};
use crate::fusion::Others;
use crate::{Backend, Result};
use std::sync::LazyLock;
use warpfold_kernels::expr::{OPERATIONS, Op, Operation, Size, Type};

/// What a word of a launch's second parameter holds.
///
/// A hole's made-up address is its *place* times the size of an item. Places are rows counted from a *lead* before the first,
/// which is chosen so that a vector that is aligned at its place is aligned in the leading array too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    Lead,
    LastPlace,
    Parameter(Parameter),
    /// Where an array would have its item for place 0.
    Origin(Array),
}

/// Items of one size, one for each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Array {
    pub(super) size: Size,
    pub(super) is_output: bool,
    /// Among the buffers or the outputs.
    pub(super) index: u16,
}

#[derive(Clone, Debug, Hash)]
pub(super) struct Program {
    /// It begins with those of its expressions, which have these `roots`.
    pub(super) nodes: Nodes,
    pub(super) roots: Vec<Id>,
    /// The size of the items that the kernel takes it to give.
    pub(super) item: Size,
    /// The nodes that each row needs, in order.
    pub(super) steps: Vec<Id>,
    /// What the kernel gets, and whether the row is kept.
    pub(super) result: Option<Id>,
    pub(super) keep: Option<Id>,
    /// What goes to each output.
    pub(super) stores: Vec<Id>,
    /// The nodes that follow the last row of a vector.
    pub(super) reports: Vec<Id>,
    pub(super) slots: Vec<Slot>,
}

/// The definition of an operation.
pub(super) fn operation(op: Op, ty: Type) -> &'static Operation {
    static SORTED: LazyLock<Vec<&Operation>> = LazyLock::new(|| {
        let mut all = Vec::from_iter(OPERATIONS.iter().copied().flatten().copied().flatten());
        all.sort_by_key(|operation| (operation.op as u8, operation.ty as u8));
        all
    });
    let found = SORTED.binary_search_by_key(&(op as u8, ty as u8), |operation| {
        (operation.op as u8, operation.ty as u8)
    });
    SORTED[found.expect("the types of expressions allow no other")]
}

impl Program {
    /// Gives the kernel the value of one of the `graphs`, in the rows that all their filters keep.
    pub(super) fn reading<B: Backend>(
        graphs: &[&Graph<'_, B>],
        which: usize,
        others: Others,
    ) -> Result<Self> {
        let (mut program, ty) = (Self::joining(graphs)?, graphs[which].ty);
        let (nodes, root) = (&mut program.nodes, program.roots[which]);
        let mut conditions = filters(nodes);
        if others == Others::Flagged && which != 0 {
            let is_unflagged = nodes.is_zero(program.roots[0]);
            conditions.push(nodes.not(is_unflagged));
        }
        let wanted = match ty {
            Type::F16 | Type::Bf16 | Type::F32 | Type::F64 if others == Others::Widened => {
                Type::F64
            }
            // A signed integer is extended as it should be.
            _ if others == Others::Widened => Type::U64,
            Type::Bool => Type::U8,
            _ => ty,
        };
        let (value, zero) = (nodes.cast(root, ty, wanted), nodes.literal(wanted.size(), 0));
        program.keep = program.guard_faults(&[root], &conditions);
        program.result =
            Some(program.keep.map_or(value, |keep| program.nodes.choose(keep, [value, zero])));
        Ok(program.finished(wanted.size()))
    }

    /// Writes each of the `graphs`, which have no filter, to its output.
    pub(super) fn storing<B: Backend>(graphs: &[&Graph<'_, B>]) -> Result<Self> {
        let mut program = Self::joining(graphs)?;
        let roots = program.roots.clone();
        program.guard_faults(&roots, &[]);
        for (&root, graph) in roots.iter().zip(graphs) {
            let stored = if graph.ty == Type::Bool { Type::U8 } else { graph.ty };
            program.stores.push(program.nodes.cast(root, graph.ty, stored));
        }
        let program = program.finished(Size::One);
        Ok(Self {
            item: program.arrays().map(|array| array.size).fold(Size::One, Size::max),
            ..program
        })
    }

    fn joining<B: Backend>(graphs: &[&Graph<'_, B>]) -> Result<Self> {
        let mut whole = Graph::new(Type::Bool, None, |_| Ok(0));
        let roots = graphs.iter().map(|graph| whole.join(graph)).collect::<Result<_>>()?;
        whole.check_limits()?;
        let (steps, stores, reports, slots) = Default::default();
        Ok(Self {
            nodes: whole.nodes,
            roots,
            item: Size::One,
            steps,
            result: None,
            keep: None,
            stores,
            reports,
            slots,
        })
    }

    /// Adds a report for each check, of the rows in which its value is *used*: by a root in a row that all `conditions` keep, or by
    /// a condition in one that those before it keep; and not in a branch that is not taken. Returns whether all keep the row.
    fn guard_faults(&mut self, roots: &[Id], conditions: &[Id]) -> Option<Id> {
        let nodes = &mut self.nodes;
        let (ids, mut may_fault) = (nodes.ids(), Vec::new());
        for node in &nodes.0 {
            let operands = node.operands().iter().any(|&id| may_fault[usize::from(id)]);
            may_fault.push(operands || matches!(node.kind, Kind::Check(..)));
        }
        let always = nodes.literal(Size::Flag, 1);
        let and = |nodes: &mut Nodes, a, b| {
            if a == always { b } else { nodes.apply(Op::And, Type::Bool, &[a, b]) }
        };
        let mut used = vec![None; may_fault.len()];
        let using = |nodes: &mut Nodes, used: &mut [Option<Id>], id: Id, when: Id| {
            let used = &mut used[usize::from(id)];
            if may_fault[usize::from(id)] {
                *used = Some(
                    used.map_or(when, |before| nodes.apply(Op::Or, Type::Bool, &[before, when])),
                );
            }
        };

        let keep = conditions.iter().fold(always, |kept, &condition| {
            using(nodes, &mut used, condition, kept);
            and(nodes, kept, condition)
        });
        roots.iter().for_each(|&root| using(nodes, &mut used, root, keep));
        for id in ids.rev() {
            let (Some(when), node) = (used[usize::from(id)], nodes[id]) else { continue };
            match (node.kind, node.operands()) {
                (Kind::Filter, &[value, _]) => using(nodes, &mut used, value, when),
                (Kind::Apply(Op::Choose, _), &[condition, a, b]) => {
                    let otherwise = nodes.not(condition);
                    let (if_so, if_not) =
                        (and(nodes, when, condition), and(nodes, when, otherwise));
                    for (id, when) in [(condition, when), (a, if_so), (b, if_not)] {
                        using(nodes, &mut used, id, when);
                    }
                }
                (_, operands) => operands.iter().for_each(|&id| using(nodes, &mut used, id, when)),
            }
            if let (Kind::Check(op, ty), &[_, is_bad, ref facts @ ..]) =
                (node.kind, node.operands())
            {
                // The last bad row of a vector speaks for all.
                let (is_fault, none) =
                    (and(nodes, when, is_bad), nodes.literal(Size::Eight, u64::MAX));
                let mut operands = vec![nodes.parameter(Parameter::Record), nodes.row()];
                operands.extend(facts);
                for varying in operands.iter_mut().skip(1).take(2) {
                    *varying = nodes.add(
                        Kind::Chain(Op::Choose, Type::U64),
                        Size::Eight,
                        &[is_fault, *varying, none],
                    );
                }
                self.reports.push(nodes.add(Kind::Apply(op, ty), Size::Flag, &operands));
            }
        }
        Some(keep).filter(|&keep| keep != always)
    }

    /// Finds the steps and the slots.
    fn finished(mut self, item: Size) -> Self {
        let mut is_needed = vec![false; self.nodes.0.len()];
        let reported = self.reports.iter().flat_map(|&id| self.nodes[id].operands());
        for &id in self.result.iter().chain(&self.keep).chain(&self.stores).chain(reported) {
            is_needed[usize::from(id)] = true;
        }
        for id in self.nodes.ids().rev() {
            let node = &self.nodes[id];
            let passes_on = matches!(node.kind, Kind::Filter | Kind::Check(..));
            for &operand in node.operands().iter().take(if passes_on { 1 } else { 4 }) {
                is_needed[usize::from(operand)] |= is_needed[usize::from(id)];
            }
        }
        self.steps = self.nodes.ids().filter(|&id| is_needed[usize::from(id)]).collect();

        let of_steps = self.steps.iter().filter_map(|&id| self.slot_of(id));
        let outputs = (0..self.stores.len()).map(|index| Slot::Origin(self.output(index)));
        let slots =
            [Slot::Lead, Slot::LastPlace].into_iter().chain(of_steps).chain(outputs).collect();
        Self { item, slots, ..self }
    }

    /// The slot that a node reads, if any.
    pub(super) fn slot_of(&self, id: Id) -> Option<Slot> {
        match self.nodes[id].kind {
            Kind::Parameter(parameter) => Some(Slot::Parameter(parameter)),
            Kind::Column(index) => {
                Some(Slot::Origin(Array { size: self.nodes[id].size, is_output: false, index }))
            }
            _ => None,
        }
    }

    pub(super) fn place_of(&self, slot: Slot) -> usize {
        self.slots.iter().position(|&other| other == slot).expect("every step has its slot")
    }

    pub(super) fn output(&self, index: usize) -> Array {
        Array { size: self.nodes[self.stores[index]].size, is_output: true, index: index as u16 }
    }

    pub(super) fn arrays(&self) -> impl Iterator<Item = Array> {
        self.slots
            .iter()
            .filter_map(|&slot| if let Slot::Origin(array) = slot { Some(array) } else { None })
    }

    /// What it loads of its columns for each row.
    pub(super) fn row_bytes(&self) -> usize {
        self.arrays().filter(|array| !array.is_output).map(|array| array.size as usize).sum()
    }

    /// The array whose vectors are always aligned. It is the narrowest, as that would be the slowest to move item by item.
    pub(super) fn leader(&self) -> Option<Array> {
        self.arrays().min()
    }
}

/// The conditions of all filters, in the order in which they were applied.
fn filters(nodes: &Nodes) -> Vec<Id> {
    nodes.0.iter().filter(|node| node.kind == Kind::Filter).map(|node| node.operands[1]).collect()
}
