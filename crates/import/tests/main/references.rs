//! Imported models against their own libraries' answers.

use std::collections::BTreeMap;
use std::path::Path;

use fitwright_core::{Levels, Registry, Schema};
use fitwright_import::prelude::*;
use fitwright_inspect::Explainer;
use ndarray::Array2;
use serde::Deserialize;

use crate::{files, folder, model_ref};

#[derive(Deserialize)]
struct Case {
    rows: Vec<String>,
    /// For two classes, the second's probability alone unless the objective is a softmax.
    answers: Vec<f64>,
    #[serde(default)]
    shap: Vec<f64>,
    #[serde(default)]
    levels: BTreeMap<String, Vec<String>>,
}

impl Case {
    /// The rows as a table would give them: text as levels in an order of its own.
    fn features(&self, schema: &Schema) -> Result<Features<'static>> {
        let rows = Vec::from_iter(self.rows.iter().map(|row| Vec::from_iter(row.split(','))));
        let (mut cells, mut given) =
            (Array2::zeros((rows.len(), schema.n_columns())), Schema::new(schema.n_columns()));
        for column in 0..schema.n_columns() {
            let mut names = Vec::from_iter(rows.iter().map(|row| row[column]));
            names.retain(|name| !name.is_empty());
            names.sort_unstable();
            names.dedup();
            let is_text = matches!(schema.levels(column), Some(Levels::Text(_)));
            for (row, texts) in rows.iter().enumerate() {
                cells[[row, column]] = match texts[column] {
                    "" => f64::NAN,
                    name if is_text => names.binary_search(&name).unwrap() as f64,
                    number => number.parse().unwrap(),
                };
            }
            if is_text {
                given = given.with_levels(column, Levels::text(names))?;
            }
        }
        schema.align(&Features::from(cells).with_schema(given)?)
    }
}

#[track_caller]
fn assert_close(
    path: &Path,
    found: impl IntoIterator<Item = f64>,
    due: &[f64],
    tolerance: f64,
    floor: f64,
) {
    let found = Vec::from_iter(found);
    assert_eq!(found.len(), due.len(), "{path:?}");
    for (at, (found, due)) in found.iter().zip(due).enumerate() {
        assert!(
            (found - due).abs() <= tolerance * due.abs().max(floor),
            "{path:?}: number {at} is {found}, not {due}"
        );
    }
}

fn check(path: &Path, tolerance: f64) -> Result<()> {
    let case: Case = serde_json::from_slice(&std::fs::read(path.with_extension("case"))?).unwrap();
    let import = case
        .levels
        .iter()
        .fold(Import::new(), |import, (column, levels)| import.levels(&**column, levels));
    let imported = import.read(path)?;
    let x = case.features(model_ref(&imported).schema())?;
    let outputs = model_ref(&imported).outputs(&x)?;
    let first = outputs.ncols() - case.answers.len() / x.n_rows();
    // XGBoost adds in single precision, so a sum near 0 has only the digits of its terms.
    assert_close(
        path,
        outputs.slice(ndarray::s![.., first..]).iter().copied(),
        &case.answers,
        tolerance,
        0.05,
    );

    let folder = tempfile::tempdir()?;
    let (file, registry) =
        (folder.path().join("model.fw"), fitwright_import::register::<String>(Registry::new()));
    imported.save(&file)?;
    let (loaded, explainer) = match imported {
        Imported::Regressor(model) => {
            (Imported::Regressor(registry.load(file)?), Explainer::new(&model)?)
        }
        Imported::Classifier(model) => {
            (Imported::Classifier(registry.load(file)?), Explainer::new(&model)?)
        }
    };
    assert_eq!(model_ref(&loaded).outputs(&x)?, outputs);
    if !case.shap.is_empty() {
        let (shap, mut found) = (explainer.values(&x.take_rows(&[0, 1, 2, 3])?)?, Vec::new());
        for row in shap.values().outer_iter() {
            for (values, base) in row.columns().into_iter().zip(shap.base()) {
                found.extend(values.iter().chain([base]));
            }
        }
        assert_close(path, found, &case.shap, tolerance, 1.0);
    }
    Ok(())
}

#[test]
fn lightgbm_models_predict_explain_and_reload_as_in_lightgbm() -> Result<()> {
    files("lightgbm").iter().try_for_each(|path| check(path, 1e-9))
}

#[test]
fn xgboost_models_predict_explain_and_reload_as_in_xgboost() -> Result<()> {
    files("xgboost").iter().try_for_each(|path| check(path, 1e-5))
}

#[test]
fn what_is_not_covered_is_refused_by_name() {
    for path in files("refused") {
        let name = path.file_stem().unwrap().to_string_lossy().replace("refused-", "");
        let error = Import::new().from_bytes(&std::fs::read(&path).unwrap()).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.to_string().contains(&name),
            "{name}: {error}"
        );
    }
    let ordered = Import::new().read(folder().join("lightgbm-ordered.txt")).unwrap_err();
    assert!(ordered.to_string().contains("`levels`"), "{ordered}");
    let others: [(&[u8], _); 3] = [
        (b"\x80\x04\x95", "pickle"),
        (br#"{"version": "v4", "tree_info": []}"#, "dump_model"),
        (b"binf", "`.ubj`"),
    ];
    for (bytes, word) in others {
        assert!(Import::new().from_bytes(bytes).unwrap_err().to_string().contains(word), "{word}");
    }
}

#[test]
fn names_come_from_the_file_or_from_the_caller() -> Result<()> {
    for name in ["lightgbm-binary.txt", "xgboost-binary.ubj"] {
        let path = folder().join(name);
        let model = Import::new().read(&path)?.classifier()?;
        assert_eq!(model.schema().names().unwrap(), ["gappy", "whole", "spiky", "shop", "zip"]);
        assert_eq!(model.schema().levels(3).unwrap().names()[..2], ["shop 39", "shop 38"]);
        assert_eq!(model.classes(), ["0", "1"]);
        let named = Import::new().names(["a", "b", "c", "d", "e"]).classes(["no", "yes"]);
        let named = named.read(&path)?.classifier()?;
        assert_eq!(named.schema().name(4), "e");
        assert_eq!(
            named.predict_one(&[f64::NAN, 3.0, 0.0, 0.0, 90210.0])?,
            model
                .predict_one(&[f64::NAN, 3.0, 0.0, 0.0, 90210.0])?
                .replace('0', "no")
                .replace('1', "yes")
        );
        assert_eq!(
            Import::new().classes(["only"]).read(&path).unwrap_err().setting(),
            Some("classes")
        );
    }
    assert!(
        Import::new()
            .read(folder().join("lightgbm-codes.txt"))?
            .regressor()?
            .schema()
            .names()
            .is_none()
    );
    Ok(())
}

#[test]
fn files_from_other_versions_and_systems_are_read_alike() -> Result<()> {
    let part = |text: &str| Import::new().from_bytes(text.as_bytes())?.classifier()?.to_part();
    let text = std::fs::read_to_string(folder().join("lightgbm-binary.txt"))?;
    assert_eq!(part(&format!("\u{feff}{}", text.replace('\n', "\r\n")))?, part(&text)?);
    assert_eq!(part(&text.replace('\n', " \t\n"))?, part(&text)?);

    let text = std::fs::read_to_string(folder().join("xgboost-binary.json"))?;
    let mut older = text.clone();
    for (new, old) in [
        ("1E-45", "NaN"),
        ("\"[2E-1]\"", "\"2E-1\""),
        ("\"default_left\":[0,", "\"default_left\":[false,"),
    ] {
        assert!(older.contains(new), "{new}");
        older = older.replace(new, old);
    }
    assert_eq!(part(&older)?, part(&text)?);
    Ok(())
}
