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
