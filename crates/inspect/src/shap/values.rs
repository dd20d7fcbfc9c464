//! SHAP values, with their names.

use std::fmt;

use fitwright_core::text::TextTable;
use fitwright_core::{Link, Result, bail};
use ndarray::{Array2, Array3, ArrayView3, Axis};

use crate::outputs::ranking;

/// For each row and output, the [`base`](Self::base) plus a value for each column is the raw
/// prediction. It prints as a ranking of the columns.
#[derive(Debug, Clone, PartialEq)]
pub struct ShapValues {
    pub(super) names: Vec<String>,
    pub(super) outputs: Vec<String>,
    /// The first of two classes, whose values are the mirror image of the second's.
    pub(super) mirror: Option<String>,
    pub(super) scale: String,
    pub(super) link: Link,
    pub(super) base: Vec<f64>,
    pub(super) values: Array3<f64>,
}

impl ShapValues {
    /// The columns: from an [`Explainer`](super::Explainer) the model's inputs, and otherwise those
    /// that the final model sees after any preprocessing.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// `prediction`, or the classes. A model of two classes has one output, the second class's.
    pub fn outputs(&self) -> &[String] {
        &self.outputs
    }

    /// The values for one class alone. Either of two classes can be named.
    pub fn for_class(&self, class: &str) -> Result<Self> {
        if let Some(output) = self.outputs.iter().position(|name| name == class) {
            return Ok(Self {
                names: self.names.clone(),
                outputs: vec![class.to_owned()],
                mirror: self.mirror.clone(),
                scale: self.scale.clone(),
                link: self.link,
                base: vec![self.base[output]],
                values: self.values.select(Axis(2), &[output]),
            });
        }
        if self.mirror.as_deref() != Some(class) {
            let known: Vec<_> = self.mirror.iter().chain(&self.outputs).take(20).collect();
            bail!(Setting, "there is no class `{class}` among the outputs {known:?}");
        }
        let base = match self.link {
            Link::Identity => 1.0 - self.base[0],
            Link::Logit | Link::Probit | Link::Softmax => -self.base[0],
            Link::Log | Link::Cloglog | Link::Inverse | Link::Sqrt => {
                bail!(Unsupported, "the {} is defined only for `{}`", self.scale, self.outputs[0])
            }
        };
        Ok(Self {
            outputs: vec![class.to_owned()],
            mirror: Some(self.outputs[0].clone()),
            base: vec![base],
            values: self.values.mapv(|value| 0.0 - value),
            ..self.clone()
        })
    }

    /// What the values add up to, in words: `prediction`, `probability`, `log-odds`,
    /// `log-odds before calibration` and so on.
    pub fn scale(&self) -> &str {
        &self.scale
    }

    /// For each output, the raw prediction when no column is known.
    pub fn base(&self) -> &[f64] {
        &self.base
    }

    /// The values, indexed by row, column and output.
    pub fn values(&self) -> ArrayView3<'_, f64> {
        self.values.view()
    }

    /// For each row and output, the base plus the values: the raw prediction.
    pub fn totals(&self) -> Array2<f64> {
        self.values.sum_axis(Axis(1)) + ndarray::aview1(&self.base)
    }

    /// Each column's mean absolute value, over the rows and outputs.
    pub fn importances(&self) -> Vec<f64> {
        let columns = self.values.axis_iter(Axis(1));
        columns.map(|of| of.fold(0.0, |sum, v| sum + v.abs()) / of.len().max(1) as f64).collect()
    }

    /// The columns with their [`importances`](Self::importances), the largest first.
    pub fn table(&self) -> TextTable {
        let title = match (&self.mirror, &self.outputs[..]) {
            (Some(_), [class]) => format!("mean |SHAP| for {class} ({})", self.scale),
            _ => format!("mean |SHAP| ({})", self.scale),
        };
        ranking(&self.names, &[(&title, &self.importances())])
    }
}

impl fmt::Display for ShapValues {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)
    }
}
