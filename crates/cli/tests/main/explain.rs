use fitwright::prelude::*;

use crate::Folder;

#[test]
fn shap_values_sum_to_the_predictions() -> Result<()> {
    let folder = Folder::new();
    for model in ["ridge", "boost --set n_estimators=20"] {
        folder.run(&format!("fit penguins.csv --target body_mass_g --model {model} --save m.fw"));
        folder.run("explain m.fw penguins.csv --output shap.csv");
        folder.run("predict m.fw penguins.csv --output out.csv");
        let (shap, out) =
            (Table::read(folder.path("shap.csv"))?, Table::read(folder.path("out.csv"))?);
        let columns = shap.columns().iter().map(Column::numbers).collect::<Result<Vec<_>>>()?;
        assert!(shap.n_rows() == 344 && shap.names().contains(&"shap_flipper_length_mm"));
        for (row, predicted) in out.column("prediction")?.numbers()?.iter().enumerate() {
            assert!(
                (columns.iter().map(|column| column[row]).sum::<f64>() - predicted).abs() < 1e-8
            );
        }
    }
    Ok(())
}

#[test]
fn any_model_is_explained_with_or_without_its_target() {
    let folder = Folder::new();
    for model in ["logistic", "tree", "knn"] {
        folder.run(&format!("fit iris.csv --target species --features sepal_width,petal_width --model {model} --save m.fw"));
        let text = folder.run("explain m.fw iris.csv --target species");
        assert!(text.lines().nth(1).unwrap().starts_with("petal_width"), "{text}");
        assert_eq!(folder.run("explain m.fw iris.csv").contains("No SHAP values"), model == "knn");
        folder.run("explain m.fw iris.csv --target species --output page.html");
        let page = folder.read("page.html");
        assert!(
            ["Permutation importances", "Partial dependence", "Calibration"]
                .iter()
                .all(|h| page.contains(h))
        );
    }
}

#[test]
fn export_writes_the_library_s_onnx_or_names_what_it_cannot() -> Result<()> {
    let folder = Folder::new();
    for model in ["logistic-cv", "forest --set n_estimators=3"] {
        folder.run(&format!(
            "fit penguins.csv --target species --missing -1 --model {model} --save m.fw"
        ));
        folder.run("export m.fw --output m.onnx");
        assert_eq!(
            std::fs::read(folder.path("m.onnx"))?,
            AnyClassifier::<String>::load(folder.path("m.fw"))?.to_onnx()?
        );
    }
    folder.run("fit penguins.csv --target species --model knn --save m.fw");
    folder.refuses("export m.fw --output knn.onnx", &["Knn"]);
    assert!(!folder.path("knn.onnx").exists());
    Ok(())
}

#[test]
fn shap_tables_are_by_input_column_and_for_the_same_class_in_every_model() -> Result<()> {
    let folder = Folder::new();
    for model in ["logistic", "forest --set n_estimators=5", "boost --set n_estimators=10"] {
        folder.run(&format!("fit penguins.csv --target sex --features body_mass_g,species --model {model} --save m.fw"));
        let effects = |class: &str| {
            folder.run(&format!("explain m.fw penguins.csv --output shap.csv --class {class}"));
            let shap = Table::read(folder.path("shap.csv"))?;
            assert!(shap.names().len() == 3 && shap.names().contains(&"shap_species"));
            Ok::<_, Error>(shap.column("shap_body_mass_g")?.numbers()?.to_vec())
        };
        let (male, female) = (effects("male")?, effects("female")?);
        let masses = Table::read(folder.path("penguins.csv"))?;
        let heaviest =
            masses.column("body_mass_g")?.numbers()?.iter().position(|&mass| mass == 6300.0);
        assert!(male[heaviest.unwrap()] > 0.0, "{model}");
        assert!(male.iter().zip(female).all(|(male, female)| *male == -female));
    }
    folder
        .refuses("explain m.fw penguins.csv --output shap.csv --class other", &["`other`", "male"]);
    Ok(())
}
