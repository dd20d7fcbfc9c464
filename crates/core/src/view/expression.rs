//! Arithmetic on the columns of a row.

use serde::{Deserialize, Serialize};

use super::NamedFunction;

/// A number that is computed from the numeric columns of a row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expression {
    /// The value of the column at this position.
    Column(usize),
    /// A constant.
    Number(f64),
    /// A function of an expression.
    Function(NamedFunction, Box<Self>),
    /// `e` to the power of an expression.
    Exp(Box<Self>),
    /// Two expressions, combined.
    Arithmetic(Operator, Box<[Self; 2]>),
    /// A piecewise cubic function of an expression.
    Spline(Spline, Box<Self>),
}

/// How two numbers are combined.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    /// The sum.
    Add,
    /// The first less the second.
    Subtract,
    /// The product.
    Multiply,
    /// The first over the second.
    Divide,
    /// The first to the power of the second.
    Power,
}

impl Operator {
    /// The two numbers, combined.
    #[inline]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Power => a.powf(b),
        }
    }
}

/// A function that is a cubic polynomial between its knots, and a straight line beyond them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spline {
    /// By ascending knot. The last has no square or cube, and before the first those are left out.
    pub pieces: Vec<SplinePiece>,
}

/// A [`Spline`] from one knot to the next.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SplinePiece {
    /// Where it starts.
    pub knot: f64,
    /// The coefficients of the distance from there to the powers 0, 1, 2 and 3.
    pub coefficients: [f64; 4],
}

impl Spline {
    /// The function's value, which is 0 if it has no pieces.
    pub fn at(&self, x: f64) -> f64 {
        let position = self.pieces.partition_point(|piece| piece.knot <= x).saturating_sub(1);
        let Some(&SplinePiece { knot, coefficients: [a, b, c, d] }) = self.pieces.get(position)
        else {
            return 0.0;
        };
        let t = x - knot;
        a + t * if t > 0.0 { b + t * (c + t * d) } else { b }
    }
}

impl Expression {
    /// The value for this row. A column that the row lacks is missing.
    pub fn evaluate(&self, row: &[f64]) -> f64 {
        match self {
            Self::Column(column) => row.get(*column).copied().unwrap_or(f64::NAN),
            Self::Number(number) => *number,
            Self::Function(function, inner) => function.apply(inner.evaluate(row)),
            Self::Exp(inner) => inner.evaluate(row).exp(),
            Self::Spline(spline, inner) => spline.at(inner.evaluate(row)),
            Self::Arithmetic(operator, both) => {
                operator.apply(both[0].evaluate(row), both[1].evaluate(row))
            }
        }
    }

    /// The columns that it reads, with repeats.
    pub fn columns(&self) -> Vec<usize> {
        match self {
            Self::Column(column) => vec![*column],
            Self::Number(_) => Vec::new(),
            Self::Function(_, inner) | Self::Exp(inner) | Self::Spline(_, inner) => inner.columns(),
            Self::Arithmetic(_, both) => both.iter().flat_map(Self::columns).collect(),
        }
    }

    /// The same expression with each column at the `position` that is given for it.
    #[must_use]
    pub fn renumbered(&self, position: &dyn Fn(usize) -> usize) -> Self {
        let boxed = |inner: &Self| Box::new(inner.renumbered(position));
        match self {
            Self::Column(column) => Self::Column(position(*column)),
            Self::Number(number) => Self::Number(*number),
            Self::Function(function, inner) => Self::Function(*function, boxed(inner)),
            Self::Exp(inner) => Self::Exp(boxed(inner)),
            Self::Spline(spline, inner) => Self::Spline(spline.clone(), boxed(inner)),
            Self::Arithmetic(operator, both) => Self::Arithmetic(
                *operator,
                Box::new(both.each_ref().map(|one| one.renumbered(position))),
            ),
        }
    }
}
