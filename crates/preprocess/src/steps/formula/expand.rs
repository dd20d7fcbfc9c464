//! Multiplying a formula out into terms, for the columns of one dataset.

use std::collections::HashSet;

use fitwright_core::text::did_you_mean;
use fitwright_core::view::Expression;
use fitwright_core::{Result, Schema, ensure};

use super::parse::{Kind, Node, Parsed, Variable};
use super::tokens::error_at;

/// The most terms that a formula may multiply out to.
const MAX_TERMS: usize = 20_000;

/// The positions of some variables, in ascending order. The term is their interaction.
pub(super) type Term = Vec<usize>;

pub(super) struct Expanded {
    /// Their expressions number columns as the dataset does, and every category has that kind.
    pub(super) variables: Vec<Variable>,
    /// Main effects first, then interactions of two, and so on.
    pub(super) terms: Vec<Term>,
}

pub(super) fn expand(parsed: &Parsed, schema: &Schema) -> Result<Expanded> {
    let mut expansion = Expansion { parsed, schema, variables: Vec::new() };
    let mut terms = expansion.terms(&parsed.right)?;
    terms.sort_by_key(Vec::len);
    if terms.is_empty() {
        return Err(error_at(
            &parsed.text,
            &(parsed.right_start..parsed.text.len()),
            "there is no column to learn from",
        ));
    }
    Ok(Expanded { variables: expansion.variables, terms })
}

struct Expansion<'a> {
    parsed: &'a Parsed,
    schema: &'a Schema,
    variables: Vec<Variable>,
}

impl Expansion<'_> {
    fn terms(&mut self, node: &Node) -> Result<Vec<Term>> {
        match node {
            Node::Variable(variable) => Ok(vec![vec![self.resolve(variable)?]]),
            Node::All => {
                ensure!(
                    self.schema.n_columns() <= MAX_TERMS,
                    TooLarge,
                    "a formula has at most {MAX_TERMS} terms"
                );
                let columns = 0..self.schema.n_columns();
                let of_column = |column: usize| {
                    let (name, expression) =
                        (self.schema.name(column).into_owned(), Expression::Column(column));
                    vec![self.position_of(Variable {
                        name,
                        span: 0..0,
                        expression,
                        kind: Kind::Plain,
                    })]
                };
                Ok(columns.map(of_column).collect())
            }
            Node::Sum(parts) => {
                let mut all = Vec::new();
                for (is_added, part) in parts {
                    let part = self.terms(part)?;
                    match is_added {
                        true => all.extend(part),
                        false => all.retain(|term| !part.contains(term)),
                    }
                    all = if all.len() > MAX_TERMS { distinct(all)? } else { all };
                }
                distinct(all)
            }
            Node::Product(first, others) => {
                others.iter().try_fold(self.terms(first)?, |left, (symbol, right)| {
                    let right = self.terms(right)?;
                    distinct(match symbol {
                        ':' => interactions(&left, &right)?,
                        '*' => [&left[..], &right, &interactions(&left, &right)?].concat(),
                        _ => [left.clone(), interactions(&[left.concat()], &right)?].concat(),
                    })
                })
            }
            Node::Power(base, order) => {
                let base = self.terms(base)?;
                (1..*order).try_fold(base.clone(), |all, _| {
                    distinct([all.clone(), interactions(&all, &base)?].concat())
                })
            }
        }
    }

    /// Finds a variable's columns, and gives its position among the variables.
    fn resolve(&mut self, variable: &Variable) -> Result<usize> {
        let (Parsed { text, columns, .. }, schema) = (self.parsed, self.schema);
        let position = |name: &str| {
            schema.position(name).ok().or_else(|| {
                (0..schema.n_columns())
                    .find(|&column| schema.names().is_none() && schema.name(column) == name)
            })
        };
        let is_bare = matches!(variable.expression, Expression::Column(_))
            && !matches!(variable.kind, Kind::Spline(_));
        for (name, span) in variable.expression.columns().into_iter().map(|column| &columns[column])
        {
            let Some(column) = position(name) else {
                let hint = did_you_mean(
                    name,
                    schema.names().unwrap_or_default().iter().map(String::as_str),
                );
                return Err(error_at(text, span, format!("there is no column `{name}`{hint}")));
            };
            if schema.levels(column).is_some() && !is_bare {
                return Err(error_at(
                    text,
                    &variable.span,
                    format!("`{name}` is a category, so it has no arithmetic"),
                ));
            }
        }
        let expression =
            variable.expression.renumbered(&|column| position(&columns[column].0).unwrap_or(0));
        Ok(self.position_of(Variable { expression, ..variable.clone() }))
    }

    fn position_of(&mut self, mut variable: Variable) -> usize {
        if matches!(variable.expression, Expression::Column(column) if self.schema.levels(column).is_some())
        {
            variable.kind = Kind::Category;
        }
        let is_same = |known: &Variable| {
            known.kind == variable.kind && known.expression == variable.expression
        };
        self.variables.iter().position(is_same).unwrap_or_else(|| {
            self.variables.push(variable);
            self.variables.len() - 1
        })
    }
}

/// The interaction of each term on the left with each on the right.
fn interactions(left: &[Term], right: &[Term]) -> Result<Vec<Term>> {
    ensure!(
        left.len() * right.len() <= 50 * MAX_TERMS,
        TooLarge,
        "a formula has at most {MAX_TERMS} terms"
    );
    let both = |a: &Term, b: &Term| {
        let mut term = [&a[..], b].concat();
        term.sort_unstable();
        term.dedup();
        term
    };
    Ok(left.iter().flat_map(|a| right.iter().map(move |b| both(a, b))).collect())
}

fn distinct(mut terms: Vec<Term>) -> Result<Vec<Term>> {
    let mut seen = HashSet::new();
    terms.retain(|term| seen.insert(term.clone()));
    ensure!(terms.len() <= MAX_TERMS, TooLarge, "a formula has at most {MAX_TERMS} terms");
    Ok(terms)
}
