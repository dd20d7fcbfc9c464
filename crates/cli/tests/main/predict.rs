use std::io::Read;
use std::process::Stdio;

use crate::Folder;

const REGRESSORS: &str = "baseline ols ridge ridge-cv lasso lasso-cv elastic-net elastic-net-cv tree forest extra-trees boost knn";
const CLASSIFIERS: &str = "baseline logistic logistic-cv tree forest extra-trees boost knn";

#[test]
fn every_saved_model_predicts_the_same_bits_in_a_new_process() {
    let folder = Folder::new();
    for (target, models, proba) in
        [("body_mass_g", REGRESSORS, ""), ("species", CLASSIFIERS, " --proba")]
    {
        for model in models.split(' ') {
            folder.run(&format!("fit penguins.csv --target {target} --model {model} --save m.fw --predictions rows.csv --report r.html"));
            let (fitted, served) =
                (folder.read("rows.csv"), folder.run(&format!("predict m.fw penguins.csv{proba}")));
            let served: Vec<&str> = served.lines().collect();
            assert!(served.len() == 345 && fitted.lines().count() >= 343);
            for line in fitted.lines() {
                let cells: Vec<&str> = line.splitn(4, ',').collect();
                let position = cells[0].parse::<usize>().map_or(0, |row| row + 1);
                assert_eq!(cells[3], served[position], "{model} on {target}");
            }
            assert!(folder.read("r.html").contains("<svg"));
        }
    }
}

fn with_a_line() -> Folder {
    let folder = Folder::new();
    folder.write("train.csv", "a,b,y\n0,1,0\n1,0,2\n2,5,4\n-9,2,2\n");
    folder.run("fit train.csv --target y --model tree --features a,b --test-size 0 --missing -9 --save m.fw");
    folder
}

#[test]
fn new_files_are_matched_by_name_and_read_with_the_saved_markers() {
    let folder = with_a_line();
    folder.write("new.csv", "note;b;a\nx;5;2\ny;2;-9\n");
    folder.run("predict m.fw new.csv --output out.csv");
    assert_eq!(folder.read("out.csv"), "prediction\n4\n2\n");
    folder.write("short.csv", "a\n1\n");
    folder.refuses("predict m.fw short.csv", &["`b`"]);
    folder.refuses("predict m.fw new.csv --proba", &["--proba", "classifier"]);
}

#[test]
fn a_bad_row_late_in_a_file_leaves_the_old_output() {
    let folder = with_a_line();
    folder.write("new.csv", &format!("a,b\n{}oops,1\n", "1,0\n".repeat(3_000_000)));
    folder.write("out.csv", "old");
    folder.refuses("predict m.fw new.csv --output out.csv", &["oops", "line 3000002"]);
    assert_eq!(folder.read("out.csv"), "old");
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = with_a_line();
    folder.write("new.csv", &format!("a,b\n{}", "1,0\n".repeat(500_000)));
    let mut command = folder.command("predict m.fw new.csv");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn a_saved_model_reads_new_rows_as_it_read_its_training_rows() {
    let folder = Folder::new();
    let rows = "1.200\tyes\t1.5\n7.400\tno\t9.5\n0\tno\t5.5\n".repeat(20);
    folder.write("train.tsv", &format!("area\tplan\ty\n{}", rows.replace(".5", ",5")));
    folder.run("fit train.tsv -t y -m tree --missing-in area=0 --save m.fw");

    folder.write("new.tsv", "area\tplan\n7.400\tNO\n0\tno\n");
    let clean = folder.output("predict m.fw new.tsv");
    assert_eq!((&clean.stdout[..], &clean.stderr[..]), (&b"prediction\n9.5\n5.5\n"[..], &b""[..]));
    folder.write(
        "new.jsonl",
        "{\"area\": 7400, \"plan\": \"no\", \"tags\": []}\n{\"plan\": \"no\"}\n",
    );
    assert_eq!(folder.run("predict m.fw new.jsonl").as_bytes(), clean.stdout);

    folder.write("new.csv", &format!("area,plan\n{}", "1200,Y\n7400,N\n".repeat(10)));
    folder.refuses("predict m.fw new.csv", &["`plan`", "`allow_changed`"]);
    let allowed = folder.output("predict m.fw new.csv --allow-changed plan");
    assert!(
        allowed.status.success() && String::from_utf8_lossy(&allowed.stderr).contains("20 rows")
    );
}

#[test]
fn json_lines_are_json_whatever_their_first_line() {
    let folder = with_a_line();
    folder.write("new.csv", "a,b\n1,0\n");
    let (expected, row) = (folder.run("predict m.fw new.csv"), "{\"a\": 1, \"b\": 0}\n");
    for blank in ["\n", "\u{feff}\r\n", &" \n".repeat(100)] {
        folder.write("new.jsonl", &format!("{blank}{row}"));
        assert_eq!(folder.run("predict m.fw new.jsonl"), expected, "{blank:?}");
    }
    for (name, start, place) in [
        ("new.jsonl", "# exported on Monday\n", "line 1"),
        ("new.jsonl", "\nexported on Monday\n", "line 2"),
        ("new.txt", "// exported on Monday\n", "line 1"),
    ] {
        folder.write(name, &format!("{start}{row}"));
        folder.refuses(&format!("predict m.fw {name}"), &[name, &format!("{place}: invalid JSON")]);
    }
}

/// `y` is `2 * minutes + 10` for the plan `gold`, and `2 * minutes` otherwise.
fn with_calls(seconds_a_unit: usize) -> Folder {
    let folder = Folder::new();
    let rows = |first: usize, scale: usize| {
        let row = |n: usize| {
            let (minutes, plan) = (1 + n * 7 % 40, ["gold", "basic", "basic"][n % 3]);
            format!(
                "{n:05},{},{plan},{},{}\n",
                minutes * scale,
                n * 13 % 17,
                2 * minutes + 10 * usize::from(n.is_multiple_of(3))
            )
        };
        format!("key,minutes,plan,noise,y\n{}", String::from_iter((first..first + 240).map(row)))
    };
    folder.write("train.csv", &rows(0, 1));
    folder.write("new.csv", &rows(240, seconds_a_unit));
    folder.run("fit train.csv -t y -m ols --drop key --save m.fw");
    folder
}

#[test]
fn predictions_carry_keys_and_reasons_into_csv_and_parquet() {
    let folder = with_calls(1);
    folder.write("two.csv", "key,minutes,plan,noise\n007,40.0,basic,1\nNA,20,gold,1\n");
    let printed = folder.run("predict m.fw two.csv --keep key,minutes --reasons 1");
    let rows: Vec<Vec<&str>> = printed.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(
        rows[0],
        ["key", "minutes", "prediction", "reason_1", "reason_1_value", "reason_1_effect"]
    );
    let words = |row: &[&str]| [0, 1, 3, 4].map(|at| row[at]).join(" ");
    assert_eq!([words(&rows[1]), words(&rows[2])], ["007 40.0 minutes 40", "NA 20 plan gold"]);
    assert!((rows[2][5].parse::<f64>().unwrap() - 20.0 / 3.0).abs() < 1.0);

    folder.run("predict m.fw two.csv --keep key -o out.parquet");
    let table = fitwright::table::Table::read(folder.path("out.parquet")).unwrap();
    assert!(std::fs::read(folder.path("out.parquet")).unwrap().starts_with(b"PAR1"));
    assert_eq!(table.column("key").unwrap().cell(0).unwrap(), "007");
    assert_eq!(table.column("prediction").unwrap().cell(1).unwrap(), rows[2][2]);

    folder.run("explain m.fw two.csv --keep key -o shap.csv");
    assert!(
        folder.read("shap.csv").starts_with("key,base")
            && folder.read("shap.csv").contains("\n007,")
    );
    folder.refuses("predict m.fw two.csv --keep kye", &["`kye`", "`key`"]);
    folder.refuses("predict m.fw two.csv -o out.xlsx", &["`.xlsx`"]);

    folder.run("fit train.csv -t y -m tree --drop key --interval 0.9 --save wide.fw");
    assert!(folder.run("predict wide.fw two.csv").starts_with("prediction,lower,upper\n"));
}

#[test]
fn score_judges_new_rows_and_shows_minutes_given_as_seconds() {
    let same = with_calls(1).json("score m.fw new.csv");
    assert!(same["scores"]["rmse"].as_f64().unwrap() < 1e-9);
    assert!(same["drift"].as_object().unwrap().values().all(|drift| drift.as_f64().unwrap() < 0.1));

    let folder = with_calls(60);
    let changed = folder.json("score m.fw new.csv");
    // Each prediction is 118 times the minutes too high, and the minutes run evenly from 1 to 40.
    assert!((changed["scores"]["mae"].as_f64().unwrap() - 118.0 * 20.5).abs() < 1e-6);
    assert!(
        changed["drift"]["minutes"].as_f64().unwrap() > 10.0
            && changed["drift"]["noise"].as_f64().unwrap() < 0.1
    );
    assert!(
        folder.run("score m.fw new.csv").lines().nth(1).unwrap().starts_with("`minutes` is 60")
    );

    folder.write("bare.csv", &format!("minutes,plan,noise\n{}", "5,G,1\n30,B,14\n".repeat(10)));
    let unlabelled = folder.json("score m.fw bare.csv");
    assert!(
        unlabelled["scores"].as_object().unwrap().is_empty() && unlabelled["drift"]["plan"] == 1.0
    );
    folder.refuses("score m.fw bare.csv --target y", &["`y`"]);
}

#[test]
fn score_reads_the_target_as_training_did() {
    let folder = Folder::new();
    folder.write("train.csv", &format!("x,y\n{}", "1,Yes\n2,No\n3,No\n4,refused\n".repeat(20)));
    folder.run("fit train.csv -t y -m tree --missing-in y=refused --save m.fw");
    folder.write("new.csv", "x,y\n1,YES\n2,no\n2,yes\n3,No\n1,refused\n");
    assert_eq!(folder.json("score m.fw new.csv")["scores"]["accuracy"], 0.75);
}

#[test]
fn a_large_file_read_for_some_features_keeps_its_order_in_time() {
    let folder = Folder::new();
    let row = |n: usize| {
        format!("{},{},{}-01-01,{}\n", n % 7, "k".repeat(40_000), 1200 + n, n % 7 * 2 + n / 400)
    };
    folder.write("big.csv", &format!("x,junk,day,y\n{}", String::from_iter((0..850).map(row))));
    assert!(folder.run("fit big.csv -t y -m ols --features x").contains("the latest by `day`"));
}
