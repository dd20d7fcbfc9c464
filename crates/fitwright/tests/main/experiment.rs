use fitwright::experiment::predictions;
use fitwright::prelude::*;

use crate::{assert_close, assert_refused, bundled, twelve_rows};

fn csv(text: &str) -> Table {
    ReadOptions::new().read_from(text.as_bytes()).unwrap()
}

fn numbers(table: &Table, name: &str) -> Vec<f64> {
    table.column(name).unwrap().numbers().unwrap().into_owned()
}

#[test]
fn coefficients_come_in_original_and_standardized_units() -> Result<()> {
    let table = twelve_rows(11.0);
    let experiment = Experiment::regression(&table, "y").features(["a", "b"]).test_size(0.0);
    let deviations = [(143.0_f64 / 12.0).sqrt(), (275.0_f64 / 144.0).sqrt()];
    let slopes = [5493.0 / 2747.0, -2407.0 / 2747.0];
    // Unscaled, scaled by the experiment, and scaled twice by the user.
    for run in [
        experiment.fit(Ols::new())?,
        experiment.fit(Ridge::new().alpha(0.0))?,
        experiment.fit(MinMaxScaler::new().then(RobustScaler::new()).then(Ols::new()))?,
    ] {
        let (terms, intercept) = (run.coefficients(), run.coefficients().intercept().unwrap());
        assert_close(
            &[intercept.original[0], intercept.standardized[0]],
            &[7137.0 / 2747.0, 143.0 / 12.0],
            1e-10,
        );
        for (column, name) in ["a", "b"].into_iter().enumerate() {
            let (term, due) = (terms.get(name).unwrap(), slopes[column]);
            assert_close(
                &[term.original[0], term.standardized[0]],
                &[due, due * deviations[column]],
                1e-10,
            );
        }
    }
    Ok(())
}

#[test]
fn scaling_is_undone_through_encoding_and_imputing_or_else_is_declared() -> Result<()> {
    let table = csv("x,tree,y\n0,ash,10\n20,elm,22\n40,ash,14\n,elm,22\n");
    let experiment = Experiment::regression(&table, "y").test_size(0.0);
    let run = experiment.fit(Ridge::new().alpha(1e-12))?;
    let slope = |name| run.coefficients().get(name).unwrap().original[0];
    let intercept = run.coefficients().intercept().unwrap().original[0];
    assert_close(
        &[slope("x"), slope("tree=ash"), slope("tree=elm"), intercept],
        &[0.1, -5.0, 5.0, 15.0],
        1e-3,
    );
    assert!(!run.coefficients().is_still_scaled());
    assert!(
        experiment.fit(Polynomial::new(2).then(Ridge::new()))?.coefficients().is_still_scaled()
    );
    Ok(())
}

#[test]
fn levels_seen_once_cannot_be_memorised_past_the_penalty() -> Result<()> {
    let rows = (0..200).map(|row| format!("k{row},{}\n", row % 2));
    let table = csv(&format!("key,y\n{}", rows.collect::<String>()));
    let run =
        Experiment::regression(&table, "y").features(["key"]).test_size(0.0).fit(Ridge::new())?;
    // A 0/1 column with one row keeps 1 / (1 + alpha) of its residual.
    assert_close(&[run.scores().train("rmse").unwrap()], &[0.25], 1e-9);
    Ok(())
}

#[test]
fn logistic_coefficients_in_original_units_give_the_scores() -> Result<()> {
    let table = bundled("iris").select(["petal_length", "petal_width", "species"])?;
    let run = Experiment::classification(&table, "species").fit(Logistic::new())?;
    let terms = run.coefficients();
    assert_eq!(terms.outputs(), ["setosa", "versicolor", "virginica"]);
    let by_hand = [0, 1, 2].map(|k| {
        let [length, width] = [0, 1].map(|column| terms.slopes()[column].original[k]);
        terms.intercept().unwrap().original[k] + 4.0 * length + 1.5 * width
    });
    assert_close(&by_hand, &run.model().decision_scores([[4.0, 1.5]])?.row(0).to_vec(), 1e-10);
    Ok(())
}

#[test]
fn scaling_is_learnt_inside_the_folds_of_a_search_and_of_a_path() -> Result<()> {
    let table = twelve_rows(100.0);
    let experiment =
        Experiment::regression(&table, "y").drop(["w"]).fold_column("fold").test_size(0.0);
    let due = [75.295237452, 44.627617511, 5053.625358561];
    let search =
        experiment.fit(GridSearch::new([1.0], |alpha| Lasso::new().alpha(alpha)).metric(Mse))?;
    assert_close(search.search().unwrap().scores().test().values(), &due, 1e-4);
    let path = experiment.fit(LassoCv::new().alphas([1.0]))?;
    let error = path.model().find::<LinearCvModel>().unwrap().best().mean_error;
    assert_close(&[error], &[due.iter().sum::<f64>() / 3.0], 1e-4);
    let board = experiment.compare(&[("lasso", Lasso::new().alpha(1.0))], Mse)?;
    assert_close(board.scores("lasso")?.test().values(), &due, 1e-4);
    Ok(())
}

#[test]
fn test_rows_have_no_influence_on_the_model() -> Result<()> {
    let table = |test_row: &str| {
        let train = "1,a,1,train\n2,b,3,train\n,a,2,train\n4,b,9,Train\n5,,4,train\n6,a,8,train\n";
        csv(&format!("x,kind,y,side\n{train}{test_row},TEST\n3,a,5,test\n"))
    };
    let fitted = |test_row: &str| -> Result<_> {
        let run = Experiment::regression(&table(test_row), "y")
            .split_column("side")
            .fit(LassoCv::new())?;
        Ok((run.coefficients().clone(), run.setting("alpha"), run.scores().train("rmse")))
    };
    assert_eq!(fitted("2,a,2")?, fitted("1000,aa,-500")?);
    Ok(())
}

#[test]
fn what_is_left_out_is_reported() -> Result<()> {
    let rows = (0..12).map(|i| {
        format!("{i},p{i},{},,{}\n", 2000 + i, if i == 3 { String::new() } else { i.to_string() })
    });
    let table = csv(&format!("PassengerId,name,year,blank,y\n{}", rows.collect::<String>()));
    let experiment = Experiment::regression(&table, "y");
    let split = experiment.split()?;
    assert_eq!(split.train().schema().names().unwrap(), ["year"]);
    for (note, words) in
        split.notes().iter().zip(["1 row with no `y`", "`PassengerId`", "`name`", "`blank`"])
    {
        assert!(note.contains(words), "{note}");
    }
    assert_eq!(split.notes().len(), 4);
    assert_eq!(experiment.clone().features(["PassengerId"]).split()?.train().n_columns(), 1);
    assert_refused(experiment.drop(["year"]).split(), &["no feature columns", "`name`"]);
    Ok(())
}

#[test]
fn every_row_gets_its_split_target_and_prediction_in_order() -> Result<()> {
    let table = bundled("penguins");
    let run = Experiment::classification(&table, "sex").fit(Logistic::new())?;
    let rows = run.predictions()?;
    assert_eq!(
        rows.names(),
        ["row", "split", "target", "prediction", "proba_female", "proba_male"]
    );
    let positions: Vec<usize> = numbers(&rows, "row").iter().map(|&row| row as usize).collect();
    assert!(positions.len() == 333 && positions.is_sorted());
    let used = table.take_rows(&positions)?;
    assert!(rows.column("target")?.text()?.iter().eq(used.column("sex")?.text()?.iter()));
    assert_close(
        &numbers(&rows, "proba_male"),
        &numbers(&predictions(run.model(), &used, true)?, "proba_male"),
        1e-12,
    );

    let test = rows.filter(|row| rows.column("split").unwrap().cell(row).unwrap() == "test");
    let (truth, predicted) = (test.column("target")?.text()?, test.column("prediction")?.text()?);
    let right = truth.iter().zip(predicted.iter()).filter(|(a, b)| a == b).count();
    assert_close(&[run.scores().test("accuracy").unwrap()], &[right as f64 / 84.0], 1e-12);
    assert_eq!(run.confusion_matrix()?.counts().diag().sum(), right as f64);
    assert!(run.scores().baseline("accuracy").unwrap() < 0.52 && right > 70);
    Ok(())
}

#[test]
fn a_model_fitted_on_complete_rows_takes_incomplete_and_unseen_ones() -> Result<()> {
    let table = csv("x,tree,y\n0,ash,10\n2,elm,22\n4,oak,34\n4,ash,14\n0,elm,20\n2,oak,32\n");
    let run = Experiment::regression(&table, "y").test_size(0.0).fit(Ols::new())?;
    let predicted =
        run.model().predict(&csv("tree,other,x\noak,1,0\nelm,1,\nalder,1,0\nyew,1,0\n"))?;
    assert_close(&predicted.to_vec(), &[30.0, 22.0, 10.0, 10.0], 1e-10);
    assert_refused(run.model().predict(&csv("x,trees\n1,oak\n")), &["`tree`"]);
    Ok(())
}

#[test]
fn a_model_remembers_its_missing_markers() -> Result<()> {
    let table =
        ReadOptions::new().missing(["-200"]).read_from("x,y\n1,1\n-200,2\n3,3\n".as_bytes())?;
    let run = Experiment::regression(&table, "y")
        .missing_markers(["-200"])
        .test_size(0.0)
        .fit(Ols::new())?;
    assert_close(&run.model().predict([[-200.0], [-100.0]])?.to_vec(), &[2.0, -100.0], 1e-10);
    Ok(())
}

#[test]
fn weights_and_groups_come_from_their_columns() -> Result<()> {
    let table = twelve_rows(11.0);
    let experiment = Experiment::regression(&table, "y").weights("w").groups("fold");
    let run = experiment.clone().test_size(0.0).fit(Ols::new())?;
    let slopes: Vec<f64> =
        run.coefficients().slopes().iter().map(|term| term.original[0]).collect();
    assert_close(&slopes, &[2.106520151174, -1.005981304454], 1e-10);
    let held_out = experiment.split()?.test().unwrap().features().column("a")?;
    assert!(held_out.len() == 4 && held_out.iter().all(|a| a % 3.0 == held_out[0] % 3.0));
    Ok(())
}

#[test]
fn mistakes_are_named() {
    let table = csv("x,side,w,y\n1,train,1,1\n2,valid,-1,2\n3,test,1,3\n");
    let experiment = || Experiment::regression(&table, "y").features(["x"]);
    assert_refused(experiment().split_column("side").split(), &["`valid`", "line 3"]);
    assert_refused(experiment().weights("w").split(), &["`w`", "line 3"]);
    assert_refused(experiment().features(["x", "y"]).split(), &["`y`", "target"]);
    assert_refused(experiment().drop(["sid"]).split(), &["`sid`", "`side`"]);
    assert_refused(experiment().split_column("side").test_size(0.5).split(), &["not both"]);
    assert_refused(experiment().test_size(1.5).split(), &["test size", "1.5"]);
    assert_refused(
        Experiment::classification(&bundled("diabetes"), "bmi").split(),
        &["163 different values"],
    );
}

#[test]
fn a_report_keeps_names_as_text() -> Result<()> {
    let table = bundled("iris");
    let table = table
        .select(["species"])?
        .with_column(table.column("petal_width")?.clone().renamed("<script>"))?;
    for estimator in [LogisticCv::new().boxed(), TreeClassifier::new().boxed()] {
        let page =
            Experiment::classification(&table, "species").fit(estimator)?.report()?.to_string();
        assert!(
            page.contains("&lt;script&gt;") && !page.contains("<script") && page.contains("<svg")
        );
    }
    Ok(())
}

#[test]
fn a_shortened_table_of_coefficients_counts_the_zeros_and_does_not_list_them() -> Result<()> {
    let table = bundled("diabetes");
    let target = table.columns().last().unwrap().name();
    let run = Experiment::regression(&table, target).fit(Lasso::new().alpha(20.0))?;
    let coefficients = run.coefficients();
    let slopes = coefficients.slopes();
    let n_zeros = slopes.iter().filter(|term| term.original[0] == 0.0).count();
    assert!(n_zeros > 3);
    let text = coefficients.largest(slopes.len()).to_string();
    assert!(text.contains(&format!("({n_zeros} at 0)")) && !text.contains("smaller"), "{text}");
    // A header, the intercept, the other slopes and the count.
    assert_eq!(text.lines().count(), 3 + slopes.len() - n_zeros, "{text}");
    Ok(())
}

#[test]
fn debugging_a_split_shows_its_sizes_and_not_its_rows() -> Result<()> {
    let table = twelve_rows(11.0);
    let shown = format!("{:?}", Experiment::regression(&table, "y").test_size(0.25).split()?);
    assert!(shown.ends_with("n_train: 9, n_test: 3, .. }"), "{shown}");
    Ok(())
}
