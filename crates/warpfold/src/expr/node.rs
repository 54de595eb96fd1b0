//! The nodes of an expression, which are its shape.

use warpfold_kernels::expr::{Op, Size, Type};

/// The place of a node. Its operands come before it.
pub(super) type Id = u16;

/// Stands for an operand that a node lacks.
pub(super) const NONE: Id = Id::MAX;

/// A number that is the same for all rows, and may change from run to run. Most name one of the expression's constants or buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Parameter {
    Constant(u16),
    Address(u16),
    Len(u16),
    /// The address of the buffer's count on the device, or 0.
    Count(u16),
    /// The buffer's items for each row of the expression, times 2^64.
    Density(u16),
    /// The address of the record of faults.
    Record,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// The number of the row.
    Row,
    /// A part of the shape, unlike a constant.
    Literal(u64),
    Parameter(Parameter),
    /// The row's item of a buffer. These are loaded in vectors.
    Column(u16),
    Apply(Op, Type),
    /// The same, but after the first row of a vector, its last operand is its own result for the row before.
    Chain(Op, Type),
    /// The first operand. The row is dropped unless the second holds.
    Filter,
    /// The first operand. If that is used and the second holds, this operation reports the others.
    Check(Op, Type),
}

impl Kind {
    /// The constant that it names, if any, and the buffer.
    pub(super) fn leaves(&mut self) -> [Option<&mut u16>; 2] {
        use Parameter::{Address, Constant, Count, Density, Len};
        match self {
            Self::Parameter(Constant(constant)) => [Some(constant), None],
            Self::Column(buffer)
            | Self::Parameter(Address(buffer) | Len(buffer) | Count(buffer) | Density(buffer)) => {
                [None, Some(buffer)]
            }
            _ => [None, None],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub(super) kind: Kind,
    pub(super) size: Size,
    pub(super) operands: [Id; 4],
}

impl Node {
    pub(super) fn operands(&self) -> &[Id] {
        &self.operands[..self.operands.iter().take_while(|&&id| id != NONE).count()]
    }
}

/// Nodes, each of which is there once.
#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Nodes(pub(super) Vec<Node>);

impl std::ops::Index<Id> for Nodes {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.0[usize::from(id)]
    }
}

/// The place of the first of the `items` that `is_same`, or else of the `new` one.
pub(super) fn intern<T>(items: &mut Vec<T>, new: T, is_same: impl Fn(&T, &T) -> bool) -> u16 {
    items.iter().position(|item| is_same(item, &new)).unwrap_or_else(|| {
        items.push(new);
        items.len() - 1
    }) as u16
}

impl Nodes {
    pub(super) fn ids(&self) -> std::ops::Range<Id> {
        0..self.0.len() as Id
    }

    pub(super) fn add(&mut self, kind: Kind, size: Size, operands: &[Id]) -> Id {
        let operands = std::array::from_fn(|i| operands.get(i).copied().unwrap_or(NONE));
        intern(&mut self.0, Node { kind, size, operands }, Node::eq)
    }

    pub(super) fn row(&mut self) -> Id {
        self.add(Kind::Row, Size::Eight, &[])
    }

    pub(super) fn literal(&mut self, size: Size, bits: u64) -> Id {
        self.add(Kind::Literal(bits), size, &[])
    }

    pub(super) fn parameter(&mut self, parameter: Parameter) -> Id {
        self.add(Kind::Parameter(parameter), Size::Eight, &[])
    }

    /// Applies an operation that gives its own type or a `bool`. A 16-bit float is widened for it, and the result narrowed.
    pub(super) fn apply(&mut self, op: Op, ty: Type, operands: &[Id]) -> Id {
        let is_test = matches!(op, Op::Less | Op::AtMost | Op::Equal);
        if !matches!(ty, Type::F16 | Type::Bf16) {
            return self.add(
                Kind::Apply(op, ty),
                if is_test { Size::Flag } else { ty.size() },
                operands,
            );
        }
        let wide =
            Vec::from_iter(operands.iter().map(|&operand| self.cast(operand, ty, Type::F32)));
        let result = self.apply(op, Type::F32, &wide);
        if is_test { result } else { self.cast(result, Type::F32, ty) }
    }

    pub(super) fn choose(&mut self, condition: Id, [a, b]: [Id; 2]) -> Id {
        self.apply(Op::Choose, self[a].size.unsigned(), &[condition, a, b])
    }

    pub(super) fn not(&mut self, condition: Id) -> Id {
        self.apply(Op::Not, Type::Bool, &[condition])
    }

    pub(super) fn is_zero(&mut self, value: Id) -> Id {
        match self[value].size {
            Size::Flag => self.not(value),
            size => {
                let zero = self.literal(size, 0);
                self.apply(Op::Equal, size.unsigned(), &[value, zero])
            }
        }
    }

    /// `as`. A `bool` goes by way of `u8`, and a 16-bit float by way of `f32`.
    pub(super) fn cast(&mut self, value: Id, from: Type, to: Type) -> Id {
        let by_way_of = match (from, to) {
            _ if from == to => return value,
            (Type::Bool, _) => Type::U8,
            (Type::F16 | Type::Bf16, _) | (_, Type::F16 | Type::Bf16) => Type::F32,
            _ => to,
        };
        if by_way_of != from && by_way_of != to {
            let between = self.cast(value, from, by_way_of);
            return self.cast(between, by_way_of, to);
        }
        let op = match to {
            Type::Bool => unreachable!("nothing is cast to a `bool`"),
            Type::U8 => Op::ToU8,
            Type::U16 => Op::ToU16,
            Type::U32 => Op::ToU32,
            Type::U64 => Op::ToU64,
            Type::I8 => Op::ToI8,
            Type::I16 => Op::ToI16,
            Type::I32 => Op::ToI32,
            Type::I64 => Op::ToI64,
            Type::F16 => Op::ToF16,
            Type::Bf16 => Op::ToBf16,
            Type::F32 => Op::ToF32,
            Type::F64 => Op::ToF64,
        };
        self.add(Kind::Apply(op, from), to.size(), &[value])
    }
}
