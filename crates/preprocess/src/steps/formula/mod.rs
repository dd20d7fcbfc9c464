//! Model formulas, as R and statsmodels users write them.

mod expand;
mod parse;
mod spline;
mod terms;
mod tokens;

use std::fmt;

use fitwright_core::Result;
use fitwright_core::text::did_you_mean;
use fitwright_core::view::NamedFunction;
use parse::{Kind, Node, Parsed, parse};
pub use terms::Terms;
use tokens::error_at;

use crate::Function;

/// A target and the terms that predict it, such as `log(y) ~ a + b + a:b + spline(c, 5)`.
///
/// It only reads the text. `Experiment::formula` acts on all its parts; with arrays, put its
/// [`terms`](Self::terms) in front of an estimator.
///
/// ```
/// # use fitwright_preprocess::prelude::*;
/// let formula = Formula::new("log(wage) ~ education + spline(experience, 4) - 1")?;
/// assert_eq!((formula.target(), formula.target_function()), ("wage", Some(Function::Log)));
/// assert!(!formula.has_intercept());
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Formula {
    parsed: Parsed,
    target: usize,
}

impl Formula {
    /// Reads a formula.
    ///
    /// # Errors
    /// With a message that points at the place at fault.
    pub fn new(text: &str) -> Result<Self> {
        let parsed = parse(text)?;
        let Some((target, _)) = parsed.target else {
            return Err(error_at(
                text,
                &(0..0),
                "expected a target and `~` first, as in `y ~ a + b`",
            ));
        };
        let variables = parsed.right.variables();
        let roles =
            [(Some(target), "target"), (parsed.offset, "offset"), (parsed.exposure, "exposure")];
        for (column, role) in roles.into_iter().filter_map(|(column, role)| Some((column?, role))) {
            if let Some(variable) =
                variables.iter().find(|v| v.expression.columns().contains(&column))
            {
                return Err(error_at(
                    text,
                    &variable.span,
                    format!(
                        "`{}` is the {role}, so it cannot be a term too",
                        parsed.columns[column].0
                    ),
                ));
            }
        }
        Ok(Self { parsed, target })
    }

    fn name(&self, column: usize) -> &str {
        &self.parsed.columns[column].0
    }

    /// The column to predict.
    pub fn target(&self) -> &str {
        self.name(self.target)
    }

    /// The function of the target that is fitted, if any.
    pub fn target_function(&self) -> Option<Function> {
        Some(match self.parsed.target?.1? {
            NamedFunction::Log => Function::Log,
            NamedFunction::Log10 => Function::Log10,
            NamedFunction::Log1p => Function::Log1p,
            NamedFunction::Sqrt => Function::Sqrt,
            NamedFunction::Asinh => Function::Asinh,
        })
    }

    /// The step that makes the right side's columns.
    pub fn terms(&self) -> Terms {
        Terms { parsed: self.parsed.clone() }
    }

    /// Whether the model has an intercept, as it does without `- 1` or `+ 0`.
    pub fn has_intercept(&self) -> bool {
        self.parsed.has_intercept
    }

    /// The column of `offset(x)`.
    pub fn offset(&self) -> Option<&str> {
        self.parsed.offset.map(|column| self.name(column))
    }

    /// The column of `offset(log(x))`.
    pub fn exposure(&self) -> Option<&str> {
        self.parsed.exposure.map(|column| self.name(column))
    }

    /// Whether it has a `.`, which stands for every feature.
    pub fn uses_all_columns(&self) -> bool {
        self.parsed.right.descendants().iter().any(|node| matches!(node, Node::All))
    }

    /// The columns that its terms name, in the order in which they first do.
    pub fn features(&self) -> Vec<&str> {
        self.columns_of(|_| true)
    }

    /// The columns that it declares to be categories, as in `C(year)`.
    pub fn categories(&self) -> Vec<&str> {
        self.columns_of(|kind| kind == Kind::Category)
    }

    fn columns_of(&self, is_wanted: fn(Kind) -> bool) -> Vec<&str> {
        let variables =
            self.parsed.right.variables().into_iter().filter(|variable| is_wanted(variable.kind));
        let mut columns: Vec<usize> =
            variables.flat_map(|variable| variable.expression.columns()).collect();
        columns.sort_unstable();
        columns.dedup();
        columns.into_iter().map(|column| self.name(column)).collect()
    }

    /// Checks that every column that it names is one of these.
    pub fn check_columns(&self, names: &[&str]) -> Result<()> {
        match self.parsed.columns.iter().find(|(name, _)| !names.contains(&name.as_str())) {
            Some((name, span)) => {
                let hint = did_you_mean(name, names.iter().copied());
                Err(error_at(&self.parsed.text, span, format!("there is no column `{name}`{hint}")))
            }
            None => Ok(()),
        }
    }
}

/// The text as it was written.
impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.parsed.text)
    }
}
