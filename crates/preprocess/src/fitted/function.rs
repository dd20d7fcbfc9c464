//! Applying a function to every number.

use std::fmt;
use std::hint::select_unpredictable;
use std::sync::Arc;

use fitwright_core::view::{NamedFunction, StepView};
use fitwright_core::{
    Features, Float, Matrix, Part, Persist, Result, Schema, Transform, bail, ensure,
};
use fitwright_kernel::unchecked::{asinh, ln, ln_1p, log10, single};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::matrix::{Mapped, RowReader, carry_levels, map_dense, map_sparse};

/// A named function. It is a step that applies itself to every numeric column, naming the result
/// as in `log(income)`, and it can be saved.
///
/// A value outside its domain is an error, and a missing value stays missing. Sparse rows stay
/// sparse, so they need a function that keeps 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Function {
    /// The natural logarithm, for positive amounts.
    Log,
    /// The logarithm to base 10.
    Log10,
    /// `ln(1 + x)`, for counts.
    Log1p,
    /// The square root.
    Sqrt,
    /// The inverse hyperbolic sine, which is like a logarithm for amounts of either sign.
    Asinh,
}

impl Function {
    /// Whether the value is not too low for the function, and not missing.
    #[inline(always)]
    fn reaches_down_to(self, value: f64) -> bool {
        match self {
            Self::Log | Self::Log10 => value > 0.0,
            Self::Log1p => value > -1.0,
            Self::Sqrt => value >= 0.0,
            Self::Asinh => value > f64::NEG_INFINITY,
        }
    }

    /// The result, or NaN outside the domain.
    #[inline(always)]
    pub(crate) fn forward(self, value: f64) -> f64 {
        let is_defined = self.reaches_down_to(value) && value < f64::INFINITY;
        if is_defined { self.unchecked(value) } else { f64::NAN }
    }

    #[inline(always)]
    fn unchecked(self, value: f64) -> f64 {
        match self {
            Self::Log => ln(value),
            Self::Log10 => log10(value),
            Self::Log1p => ln_1p(value),
            Self::Sqrt => value.sqrt(),
            Self::Asinh => asinh(value),
        }
    }

    #[inline(always)]
    fn unchecked_single(self, value: f32) -> f32 {
        match self {
            Self::Log => single::ln(value),
            Self::Log10 => single::log10(value),
            Self::Log1p => single::ln_1p(value),
            Self::Sqrt => value.sqrt(),
            Self::Asinh => single::asinh(value),
        }
    }

    pub(crate) fn named(self) -> NamedFunction {
        match self {
            Self::Log => NamedFunction::Log,
            Self::Log10 => NamedFunction::Log10,
            Self::Log1p => NamedFunction::Log1p,
            Self::Sqrt => NamedFunction::Sqrt,
            Self::Asinh => NamedFunction::Asinh,
        }
    }
}

/// The name in lower case, as in `log1p`.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.named().fmt(f)
    }
}
/// A function of one number.
#[derive(Clone)]
pub(crate) enum Map {
    Named(Function),
    #[cfg_attr(not(feature = "fit"), expect(dead_code, reason = "no file holds a closure"))]
    Closure(String, Arc<dyn Fn(f64) -> f64 + Send + Sync>),
}

impl Map {
    #[inline]
    pub(crate) fn call(&self, value: f64) -> f64 {
        match self {
            Self::Named(function) => function.forward(value),
            Self::Closure(_, map) => map(value),
        }
    }

    pub(crate) fn function(&self) -> Option<Function> {
        match self {
            Self::Named(function) => Some(*function),
            Self::Closure(..) => None,
        }
    }

    pub(crate) fn savable(&self) -> Result<Function> {
        match self.function() {
            Some(function) => Ok(function),
            None => bail!(Unsupported, "the closure `{self:?}` cannot be saved; a `Function` can"),
        }
    }
}

impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Closure(_, a), Self::Closure(_, b)) => Arc::ptr_eq(a, b),
            _ => self.function() == other.function(),
        }
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(function) => write!(f, "{function}"),
            Self::Closure(name, _) => f.write_str(name),
        }
    }
}

impl Serialize for Map {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.savable().map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Map {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Function::deserialize(deserializer).map(Self::Named)
    }
}

/// A fitted [`Function`] or [`MapValues`](crate::MapValues).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct FunctionModel {
    pub(crate) map: Map,
    pub(crate) schema: Schema,
    pub(crate) output: Schema,
}

fitwright_core::validated!(FunctionModel);

impl FunctionModel {
    /// The function, unless it is a closure.
    pub fn function(&self) -> Option<Function> {
        self.map.function()
    }

    /// Names the first value that the function has no finite result for.
    fn check_domain(&self, x: &Features<'_>) -> Result<()> {
        let is_number = are_numbers(x);
        let check = |row: usize, column: usize, value: f64| {
            ensure!(
                !is_number[column] || value.is_nan() || self.map.call(value).is_finite(),
                Data,
                "{:?} is undefined for the value {value} in row {row} of {}",
                self.map,
                x.schema().describe(column)
            );
            Ok(())
        };
        let mut reader = RowReader::new(x);
        (0..x.n_rows()).try_for_each(|row| match x.matrix() {
            Matrix::Sparse(x) => {
                let (columns, values) = x.row(row);
                columns
                    .iter()
                    .zip(values)
                    .try_for_each(|(&at, &value)| check(row, at as usize, value))
            }
            _ => reader
                .read(row)
                .iter()
                .enumerate()
                .try_for_each(|(at, &value)| check(row, at, value)),
        })
    }
}

/// The unchecked `result` of a function, if `value` is in its domain and below its column's
/// [limit](limits). A missing value stays so, and any other failure becomes infinite. No step has a
/// branch, so this becomes vector code.
#[inline(always)]
fn within_domain<F: Float>(function: Function, limit: F, value: F, result: F) -> F {
    let applies = function.reaches_down_to(value.into()) & (value < limit);
    select_unpredictable(applies, result, if limit > value { limit } else { value })
}

/// Infinity for a column of numbers, and minus infinity for a category, whose codes thus stay.
fn limits<F: Float>(x: &Features<'_>) -> Vec<F> {
    let limit = |is_number| F::from_f64(if is_number { f64::INFINITY } else { f64::NEG_INFINITY });
    are_numbers(x).into_iter().map(limit).collect()
}

/// The numbers of `x` that are not missing through a closure. A failure becomes infinite.
fn map_by_closure<'a>(x: &Features<'a>, map: &(dyn Fn(f64) -> f64 + Sync)) -> Result<Mapped<'a>> {
    let map = |&is_number: &bool, value: f64| match is_number && !value.is_nan() {
        true => Some(map(value)).filter(|result| !result.is_nan()).unwrap_or(f64::INFINITY),
        false => value,
    };
    match x.matrix() {
        Matrix::F32(elements) => {
            map_dense(elements, &are_numbers(x), |is_number, value| map(is_number, value.into()))
        }
        Matrix::F64(elements) => map_dense(elements, &are_numbers(x), map),
        Matrix::Sparse(elements) => map_sparse(x, elements, &[true], map),
    }
}

/// The numbers of `x` through `double`, or through `single` if they are in single precision.
fn map_by_function<'a>(
    x: &Features<'a>,
    double: impl Fn(&f64, f64) -> f64 + Sync,
    single: impl Fn(&f32, f32) -> f32 + Sync,
) -> Result<Mapped<'a>> {
    match x.matrix() {
        Matrix::F32(elements) => map_dense(elements, &limits(x), single),
        Matrix::F64(elements) => map_dense(elements, &limits(x), double),
        Matrix::Sparse(elements) => map_sparse(x, elements, &[f64::INFINITY], double),
    }
}

fn are_numbers(x: &Features<'_>) -> Vec<bool> {
    (0..x.n_columns()).map(|at| x.schema().levels(at).is_none()).collect()
}

impl Transform for FunctionModel {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        ensure!(
            !x.is_sparse() || self.map.call(0.0) == 0.0,
            Unsupported,
            "{:?} does not keep 0, so it cannot be applied to sparse rows",
            self.map
        );
        // Each function gets a loop of its own, so that it becomes vector code.
        macro_rules! each {
            ($($name:ident),*) => {
                match &self.map {
                    $(Map::Named(Function::$name) => {
                        const F: Function = Function::$name;
                        map_by_function(
                            x,
                            #[inline(always)]
                            |&limit, value| within_domain(F, limit, value, F.unchecked(value)),
                            #[inline(always)]
                            |&limit, value| within_domain(F, limit, value, F.unchecked_single(value)),
                        )
                    })*
                    Map::Closure(_, map) => map_by_closure(x, &**map),
                }
            };
        }
        let Mapped { features, has_infinite } = each!(Log, Log10, Log1p, Sqrt, Asinh)?;
        if has_infinite {
            self.check_domain(x)?;
        }
        features.with_schema(carry_levels(self.output.clone(), x.schema(), 0)?)
    }

    fn view(&self) -> StepView<'_> {
        match &self.map {
            Map::Named(function) => StepView::Function(function.named()),
            Map::Closure(name, _) => {
                let sources = (0..self.schema.n_columns()).map(|column| vec![column]).collect();
                StepView::Other { name, sources }
            }
        }
    }

    fn to_part(&self) -> Result<Part> {
        self.map.savable().and_then(|_| Part::of(self))
    }
}

impl Persist for FunctionModel {
    const KIND: &'static str = "function";

    fn validate(&self) -> Result<()> {
        let n_columns = self.schema.n_columns();
        ensure!(
            self.output.n_columns() == n_columns,
            Format,
            "the output must have {n_columns} columns"
        );
        Ok(())
    }
}
