//! Named functions and closures as steps.

use std::sync::Arc;

use fitwright_core::spec::{Construct, NamedVariants, SettingInfo};
use fitwright_core::{Learns, Needs, Registry, Result, Schema, Spec};

use super::training::TrainingRows;
use super::{closure_spec, names, step};
use crate::fitted::function::{Function, FunctionModel, Map};
use crate::fitted::matrix::carry_levels;

impl Function {
    fn learn(&self, rows: &TrainingRows<'_>) -> Result<FunctionModel> {
        FunctionModel::new(Map::Named(*self), rows.schema())
    }
}

impl NamedVariants for Function {}

fitwright_core::settings! {
    impl Function as "function", "Applies a named function to every number" {}
}

impl Construct for Function {
    fn arguments() -> Vec<SettingInfo> {
        vec![SettingInfo::new::<Self>("function", "The function.")]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        spec.argument("function", registry)
    }
}

/// Applies a closure to every numeric column, as a [`Function`] does. The output is `f64`, and the
/// fitted step cannot be saved.
#[derive(Debug, Clone, PartialEq)]
pub struct MapValues(Map);

impl MapValues {
    /// The step that makes columns called `name(column)`. The closure never sees a missing value.
    pub fn new(name: &str, map: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        Self(Map::Closure(name.to_owned(), Arc::new(map)))
    }

    fn learn(&self, rows: &TrainingRows<'_>) -> Result<FunctionModel> {
        FunctionModel::new(self.0.clone(), rows.schema())
    }
}

// A function is meant for the columns in their own units.
step!(Function => FunctionModel, |_, next| Needs { scaling: false, ..next }, |_| Learns::Nothing; spec: |this: &Self| {
    Ok(Spec::of(this)?.with("function", this.to_string()))
});
step!(MapValues => FunctionModel, |_, next| Needs { scaling: false, ..next }, |_| Learns::Nothing; spec: closure_spec);

impl FunctionModel {
    fn new(map: Map, schema: &Schema) -> Result<Self> {
        let rename = |(column, name)| match schema.levels(column) {
            Some(_) => name,
            None => format!("{map:?}({name})"),
        };
        let output = match names::are_wanted(schema, schema.n_columns()) {
            true => names::distinct(names::all(schema).enumerate().map(rename))?,
            false => Schema::new(schema.n_columns()),
        };
        Ok(Self { output: carry_levels(output, schema, 0)?, map, schema: schema.clone() })
    }
}
