//! Writing a model with rows and its own answers to them.

use std::path::PathBuf;

use fitwright_core::ndarray::Array2;
use fitwright_core::prelude::*;
use fitwright_core::{Levels, Random, Task};
use fitwright_onnx::ToOnnx;
use serde_json::{Value, json};

use crate::data::Source;

pub(crate) struct Folder(pub(crate) PathBuf);

impl Folder {
    /// A case for a model whose predictions change smoothly.
    pub(crate) fn smooth(&self, name: &str, source: Source, model: impl Predict) -> Result<()> {
        self.write(name, &AnyModel::new(model), &source.new_rows()?)
    }

    /// A case that also has the numbers on either side of many thresholds.
    pub(crate) fn stepped(&self, name: &str, source: Source, model: impl Predict) -> Result<()> {
        self.stepped_on(name, &source.new_rows()?, model)
    }

    /// [`stepped`](Self::stepped), starting from these rows.
    pub(crate) fn stepped_on(
        &self,
        name: &str,
        x: &Features<'_>,
        model: impl Predict,
    ) -> Result<()> {
        let model = AnyModel::new(model);
        self.write(name, &model, &with_edges(&model, x)?)
    }

    fn write<T: Task>(&self, name: &str, model: &AnyModel<T>, x: &Features<'_>) -> Result<()> {
        model.save_onnx(self.0.join(format!("{name}.onnx")))?;
        let row = |at: usize| -> Result<Value> {
            let row = x.take_rows(&[at])?;
            let answer = answer(model, &row).ok();
            let answer = answer.map(|(numbers, label)| {
                let numbers: Vec<String> = numbers.iter().map(f64::to_string).collect();
                json!({ "numbers": numbers, "label": label })
            });
            Ok(json!({ "cells": spelled(&row, at)?, "answer": answer }))
        };
        let rows = (0..x.n_rows()).map(row).collect::<Result<Vec<_>>>()?;
        let case = json!({ "names": x.schema().names(), "classes": model.task().class_names(), "rows": rows });
        Ok(std::fs::write(self.0.join(format!("{name}.json")), case.to_string())?)
    }
}

/// The cells of one row as text, since JSON has no NaN.
fn spelled(row: &Features<'_>, position: usize) -> Result<Vec<String>> {
    let cell = |(column, value): (usize, &f64)| match row.schema().levels(column) {
        Some(Levels::Numbers(_)) if value.is_nan() => value.to_string(),
        Some(_) if value.is_nan() => ["", "NA", "nan"][position % 3].to_owned(),
        Some(levels) => levels.names()[*value as usize].clone(),
        None => value.to_string(),
    };
    Ok(row.to_array()?.iter().enumerate().map(cell).collect())
}

/// The prediction for one row, or its probabilities and class.
fn answer<T: Task>(model: &AnyModel<T>, row: &Features<'_>) -> Result<(Vec<f64>, Option<String>)> {
    let row = model.schema().align(row)?;
    let codes = model.compute(&row)?;
    Ok(match T::as_classes(&codes) {
        Some(classes) => {
            let label = model.task().class_names()[classes[0] as usize].clone();
            (model.compute_proba(&row)?.into_iter().collect(), Some(label))
        }
        None => (T::as_numbers(&codes).unwrap_or_default().to_vec(), None),
    })
}

/// Adds pairs of rows that get different answers although they are only one bit apart. Bisection
/// finds them through any steps.
fn with_edges<T: Task>(model: &AnyModel<T>, x: &Features<'_>) -> Result<Features<'static>> {
    let cells = x.to_array()?;
    let features = |cells: Array2<f64>| Features::from(cells).with_schema(x.schema().clone());
    let (mut all, mut random) = (cells.clone(), Random::new(3, 0));
    for _ in 0..200 {
        let (row, column) = (random.below(x.n_rows()), random.below(x.n_columns().min(3)));
        let with = |value: f64| {
            let mut row = cells.row(row).to_owned();
            row[column] = value;
            row
        };
        let at = |value: f64| {
            let row = with(value).insert_axis(fitwright_core::ndarray::Axis(0));
            features(row).and_then(|row| answer(model, &row)).ok()
        };
        let (mut near, mut far) = (cells[[row, column]], cells[[random.below(x.n_rows()), column]]);
        let start = at(near);
        if !(near + far).is_finite() || at(far) == start {
            continue;
        }
        while ![near, far].contains(&near.midpoint(far)) {
            let middle = near.midpoint(far);
            *(if at(middle) == start { &mut near } else { &mut far }) = middle;
        }
        for value in [near, far] {
            all.push_row(with(value).view()).map_err(Error::other)?;
        }
    }
    features(all)
}
