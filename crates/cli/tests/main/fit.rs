use fitwright::prelude::*;
use serde_json::json;

use crate::Folder;

#[test]
fn ols_prints_the_published_diabetes_coefficients() {
    let (folder, line) =
        (Folder::new(), "fit diabetes.csv --target target --model ols --test-size 0");
    let fit = folder.json(line);
    assert_eq!(fit["rows"], json!({ "train": 442, "test": 0 }));
    assert!((fit["intercept"].as_f64().unwrap() - 152.13348416).abs() < 1e-7);
    assert!((fit["coefficients"]["bmi"].as_f64().unwrap() - 519.84592005).abs() < 1e-7);
    assert!(fit["scores"]["train"]["r2"].is_f64() && fit["scores"].get("test").is_none());
    assert!(
        fit["fit_seconds"].is_f64() && fit.get("alpha").is_none() && fit.get("classes").is_none()
    );
    assert!(
        folder.run(line).lines().any(|line| line.starts_with("bmi") && line.contains("519.8459"))
    );
}

#[test]
fn settings_and_options_reach_the_library() -> Result<()> {
    let folder = Folder::new();
    let table = Table::read_csv(folder.path("diabetes.csv"))?;
    let experiment =
        Experiment::regression(&table, "target").drop(["sex", "age"]).test_size(0.4).seed(7);
    let line =
        "fit diabetes.csv --target target --drop sex,age --test-size 0.4 --seed 7 --threads 3";
    let cases = [
        (
            "elastic-net --no-scale --set alpha=0.01 --set l1_ratio=0.9",
            experiment.clone().scale(false).fit(ElasticNet::new().alpha(0.01).l1_ratio(0.9))?,
        ),
        (
            "lasso-cv --set alphas=0.1,1,10 --set folds=3",
            experiment.fit(LassoCv::new().alphas([0.1, 1.0, 10.0]).folds(KFold::new(3)))?,
        ),
        (
            "forest --set n_estimators=7 --set min-samples-leaf=0.05",
            experiment
                .fit(ForestRegressor::new().n_estimators(7).min_samples_leaf(0.05).seed(7))?,
        ),
    ];
    for (model, run) in cases {
        let fit = folder.json(&format!("{line} --model {model}"));
        assert_eq!(fit["scores"]["test"]["rmse"].as_f64(), run.scores().test("rmse"), "{model}");
        assert_eq!(fit["alpha"].as_f64(), run.setting("alpha"));
    }
    Ok(())
}

#[test]
fn a_classifier_has_a_coefficient_for_each_class_or_one_for_two() {
    let folder = Folder::new();
    let three = folder.json("fit penguins.csv --target species --model logistic");
    assert_eq!(three["classes"], json!(["Adelie", "Chinstrap", "Gentoo"]));
    assert_eq!(three["coefficients"]["island=Dream"].as_array().unwrap().len(), 3);
    assert!(
        ["accuracy", "f1_macro", "log_loss", "roc_auc"]
            .iter()
            .all(|m| three["scores"]["test"][m].is_f64())
    );
    let two = folder.json("fit penguins.csv --target sex --model logistic --features body_mass_g");
    assert_eq!(two["intercept"].as_array().unwrap().len(), 1);
    assert!(two["coefficients"]["body_mass_g"][0].as_f64().unwrap() < 0.0);
    assert_eq!(two["positive"], "female");
}

#[test]
fn the_published_iris_tree_is_one_command() {
    let fit = Folder::new().json(
        "fit iris.csv --target species --model tree --set criterion=entropy --set max_depth=3 \
         --split-column split_25_seed42 --features sepal_length,sepal_width,petal_length,petal_width",
    );
    assert_eq!(
        fit["confusion_matrix"],
        json!([[15.0, 0.0, 0.0], [0.0, 10.0, 1.0], [0.0, 0.0, 12.0]])
    );
}

#[test]
fn the_task_is_inferred_and_said() {
    let folder = Folder::new();
    let task = |options: &str| folder.json(&format!("fit penguins.csv {options}"))["task"].clone();
    assert_eq!(task("--target year --model tree"), "classification");
    assert_eq!(task("--target year --model tree --task regression"), "regression");
    assert_eq!(task("--target year --model ridge"), "regression");
    assert_eq!(task("--target flipper_length_mm --model tree"), "regression");
    assert!(
        folder
            .run("fit penguins.csv --target island --model baseline")
            .starts_with("Task: classification")
    );
}

#[test]
fn a_column_name_may_hold_commas_and_quotes() {
    let folder = Folder::new();
    folder.write(
        "odd.csv",
        "\"mass[kg],\"\"net\"\"\",größe:<5,z,y\n1,5,0,2\n2,3,1,4\n3,4,0,6\n4,9,1,8\n",
    );
    let fit = folder.json(
        "fit odd.csv --target y --model ols --test-size 0 --features größe:<5,mass[kg],\"net\"",
    );
    assert_eq!(fit["features"], json!(["größe:<5", "mass[kg],\"net\""]));
}

#[test]
fn search_tries_every_combination_and_refits_the_best() {
    let (folder, data) = (Folder::new(), "diabetes.csv --target target --model elastic-net");
    let found =
        folder.json(&format!("search {data} --grid alpha=0.5,500,-1 l1_ratio=0.5,1 --metric r2"));
    let (search, candidates) =
        (&found["search"], found["search"]["candidates"].as_array().unwrap());
    assert_eq!(
        (candidates.len(), &search["metric"], &search["best"]["alpha"]),
        (6, &json!("r2"), &json!(0.5))
    );
    assert!(
        candidates[0]["mean"].as_f64() > candidates[3]["mean"].as_f64()
            && candidates[5]["error"].is_string()
    );
    let refit = folder
        .json(&format!("fit {data} --set alpha=0.5 --set l1_ratio={}", search["best"]["l1_ratio"]));
    assert_eq!(found["scores"], refit["scores"]);
}

#[test]
fn compare_ranks_every_family_above_the_baseline() {
    let board = Folder::new().json("compare penguins.csv --target species --metric accuracy");
    let rows = board["leaderboard"].as_array().unwrap();
    assert_eq!((rows.len(), &rows[5]["model"]), (6, &json!("baseline")));
    assert!(rows[..5].iter().all(|row| row["mean"].as_f64().unwrap() > 0.9));
}

#[test]
fn a_quantile_is_tuned_and_reported_by_its_own_loss() {
    let model = "-m boost --set loss=quantile:0.9 --set n_estimators=20 --grid max_leaves=2,8";
    let run = Folder::new().json(&format!("search diabetes.csv -t bmi {model}"));
    assert_eq!(run["search"]["metric"], "pinball_loss_0.9");
    assert_eq!(run["metric"], "pinball");
    let pinball = |side: &str| run["scores"][side]["pinball"].as_f64().unwrap();
    assert!(pinball("test") < pinball("baseline"));
}
