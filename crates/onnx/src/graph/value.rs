//! Formulas on tensors, each operation of which adds a node to the graph.

use std::ops;

use super::{Attribute, Element, Graph, Tensor};

/// A tensor in a graph. Operations on two of them broadcast.
#[derive(Clone, Copy)]
pub(crate) struct Value<'g> {
    pub(super) graph: &'g Graph,
    pub(super) id: usize,
}

/// A value, a number, or a number for each column.
pub(crate) trait Operand<'g> {
    fn within(self, graph: &'g Graph) -> Value<'g>;
}

impl<'g> Operand<'g> for Value<'g> {
    fn within(self, _: &'g Graph) -> Self {
        self
    }
}

impl<'g> Operand<'g> for f64 {
    fn within(self, graph: &'g Graph) -> Value<'g> {
        graph.constant(Tensor::doubles([self]))
    }
}

impl<'g> Operand<'g> for &[f64] {
    fn within(self, graph: &'g Graph) -> Value<'g> {
        graph.constant(Tensor::doubles(self.iter().copied()))
    }
}

impl<'g> Value<'g> {
    pub(crate) fn graph(self) -> &'g Graph {
        self.graph
    }

    /// An operator on this value and some others.
    pub(crate) fn apply<const N: usize>(self, operator: &str, others: [Self; N]) -> Self {
        self.graph.node(operator, &[&[self][..], &others].concat(), [])
    }

    /// An operator on this value alone.
    pub(crate) fn map(self, operator: &str) -> Self {
        self.apply(operator, [])
    }

    pub(crate) fn cast(self, to: Element) -> Self {
        self.graph.node("Cast", &[self], [Attribute::int("to", to as i64)])
    }

    pub(crate) fn reciprocal(self) -> Self {
        1.0.within(self.graph) / self
    }

    pub(crate) fn equals(self, other: impl Operand<'g>) -> Self {
        self.apply("Equal", [other.within(self.graph)])
    }

    pub(crate) fn is_below(self, other: impl Operand<'g>) -> Self {
        self.apply("Less", [other.within(self.graph)])
    }

    pub(crate) fn is_finite(self) -> Self {
        self.map("Abs").is_below(f64::INFINITY)
    }

    /// `yes` where this condition holds, and `no` elsewhere.
    pub(crate) fn select(self, yes: impl Operand<'g>, no: impl Operand<'g>) -> Self {
        self.apply("Where", [yes.within(self.graph), no.within(self.graph)])
    }

    /// The greater of this and `other`.
    pub(crate) fn at_least(self, other: impl Operand<'g>) -> Self {
        self.apply("Max", [other.within(self.graph)])
    }

    /// The lesser of this and `other`.
    pub(crate) fn at_most(self, other: impl Operand<'g>) -> Self {
        self.apply("Min", [other.within(self.graph)])
    }

    /// `1 / (1 + exp(−x))`. onnxruntime's `Sigmoid` loses the digits of results near 0.
    pub(crate) fn logistic(self) -> Self {
        (self.map("Neg").map("Exp") + 1.0).reciprocal()
    }

    /// A column with a reduction, such as `ReduceSum`, of each row of this matrix.
    pub(crate) fn along_rows(self, reduction: &str) -> Self {
        self.apply(reduction, [self.graph.constant(Tensor::indices([1]))])
    }

    /// The position of the largest value in each row. The first wins a tie, as in the models.
    pub(crate) fn largest_in_row(self) -> Self {
        let along_rows = [Attribute::int("axis", 1), Attribute::int("keepdims", 0)];
        self.graph.node("ArgMax", &[self], along_rows)
    }

    /// These columns of a matrix.
    pub(crate) fn columns(self, columns: impl IntoIterator<Item = usize>) -> Self {
        let columns = self.graph.constant(Tensor::indices(columns));
        self.graph.node("Gather", &[self, columns], [Attribute::int("axis", 1)])
    }

    /// The entry, or row, of `table` at each of these indices.
    pub(crate) fn look_up(self, table: Tensor) -> Self {
        self.graph.constant(table).apply("Gather", [self])
    }

    /// `row`, once for each row of this matrix.
    pub(crate) fn repeat_for_rows(self, row: &[f64]) -> Self {
        let n_rows = self.graph.node("Shape", &[self], [Attribute::int("end", 1)]);
        let width = self.graph.constant(Tensor::indices([row.len()]));
        let shape = self.graph.node("Concat", &[n_rows, width], [Attribute::int("axis", 0)]);
        row.within(self.graph).apply("Expand", [shape])
    }

    /// This value, unless `is_bad` holds anywhere: then the run fails.
    ///
    /// ONNX has no assertion, but an index out of bounds is an error, and runtimes report the
    /// name of the node that had it. That name is the `reason`.
    pub(crate) fn refusing(self, is_bad: Self, reason: &str) -> Self {
        let inputs = [1.0.within(self.graph), is_bad.cast(Element::Index)];
        let ones = self.graph.named(reason.to_owned());
        self.graph.push("", "Gather", &inputs, Vec::new(), ones);
        self * ones
    }
}

/// The operators of ONNX have the names of Rust's traits.
macro_rules! arithmetic {
    ($($operator:ident $method:ident),*) => {$(
        impl<'g, O: Operand<'g>> ops::$operator<O> for Value<'g> {
            type Output = Self;

            fn $method(self, other: O) -> Self {
                self.apply(stringify!($operator), [other.within(self.graph)])
            }
        }
    )*};
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);
