use fitwright::prelude::*;

use crate::Folder;

#[test]
fn an_imported_model_predicts_explains_and_exports() -> Result<()> {
    let folder = Folder::new();
    let stored = |name: &str| format!("{}/../import/tests/data/{name}", env!("CARGO_MANIFEST_DIR"));
    for (name, tolerance) in [("lightgbm-binary.txt", 1e-9), ("xgboost-binary.ubj", 1e-5)] {
        std::fs::copy(stored(name), folder.path("foreign"))?;
        let case = std::fs::read(std::path::Path::new(&stored(name)).with_extension("case"))?;
        let case: serde_json::Value = serde_json::from_slice(&case).unwrap();
        let rows = case["rows"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| format!("{}\n", row.as_str().unwrap()));
        folder
            .write("new.csv", &format!("gappy,whole,spiky,shop,zip\n{}", String::from_iter(rows)));

        folder.run("import foreign --output m.fw --classes no,yes");
        folder.run("predict m.fw new.csv --proba --output out.csv");
        let out = Table::read(folder.path("out.csv"))?;
        let (found, due) =
            (out.column("proba_yes")?.numbers()?, case["answers"].as_array().unwrap());
        assert_eq!(found.len(), due.len());
        assert!(
            found
                .iter()
                .zip(due)
                .all(|(p, due)| (p / due.as_f64().unwrap() - 1.0).abs() < tolerance)
        );
        assert!(folder.run("explain m.fw new.csv").contains("for yes (log-odds)"));
        assert!(folder.run("info m.fw").contains("gappy"));
        folder.run("export m.fw --output m.onnx");
    }
    folder.refuses("import iris.csv --output other.fw", &["iris.csv", "neither"]);
    Ok(())
}
