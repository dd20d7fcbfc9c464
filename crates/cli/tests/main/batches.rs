//! `fit --batches`, against the same fit in memory.

use std::fmt::Write;

use crate::Folder;

/// 20 MB, so three batches. It is sorted by `shop` and by `grade`, so the first lacks most of both.
fn folder_with_large_file() -> Folder {
    let (folder, padding) = (Folder::new(), "x".repeat(4000));
    let mut text = "shop;size;w;amount;grade;padding\n".to_owned();
    for row in 0..5000_usize {
        let (shop, size) = (19 - row / 250, row * row * 31 % 9973);
        let amount = (shop % 3 * 3000 + size + row * 7919 % 500).to_string();
        let amount = if row % 97 == 5 { "" } else { &amount };
        let grade = ["mid", "low", "high"][(row + size / 20) * 3 / 5500];
        let (whole, cents, w) = (size / 100, size % 100, row % 4);
        writeln!(text, "s{shop};{whole},{cents:02};{w};{amount};{grade};{padding}").unwrap();
    }
    folder.write("large.csv", &text);
    folder.write(
        "new.csv",
        "shop;size;amount;grade;w\ns0;12,50;7;low;1\ns19;80,25;9000;high;1\ns7;;1;mid;2\n",
    );
    folder
}

#[test]
fn a_fit_in_batches_gives_the_model_and_scores_of_one_in_memory() {
    let folder = folder_with_large_file();
    let steps =
        "steps = [{ name = 'one-hot' }, { name = 'max-abs-scaler' }]\nmodel = { name = 'ridge' }";
    folder.write("steps.toml", steps);
    for options in [
        "-m ols -t amount --weights w",
        "-m lasso-cv -t amount --set n_alphas=4 --set tol=1e-11 --groups shop",
        "--config steps.toml -t amount",
        "-m boost -t amount --set n_estimators=4 --set loss=poisson --offset w --no-derive",
        "-m boost --no-derive -t amount --weights w --set n_estimators=8 --set early_stopping=3 --set subsample=0.7 --seed 3",
        "-m boost --no-derive -t grade --set n_estimators=3",
        "-m boost --no-derive -t amount --set loss=quantile:0.8 --set n_estimators=3 --time size --test-size 0",
    ] {
        let fit = format!("fit large.csv --drop padding {options}");
        let whole = folder.json(&format!("{fit} --save whole.fw"));
        let batched = folder.json(&format!("{fit} --batches --save batched.fw"));
        for key in ["task", "features", "rows", "classes", "metric"] {
            assert_eq!(batched[key], whole[key], "{key} of {options}");
        }
        for (side, scores) in whole["scores"].as_object().unwrap() {
            for (metric, due) in scores.as_object().unwrap() {
                let (found, due) =
                    (batched["scores"][side][metric].as_f64().unwrap(), due.as_f64().unwrap());
                assert!(
                    (found - due).abs() <= 1e-9 * due.abs().max(1e-3),
                    "{side} {metric} of {options}"
                );
            }
        }
        for (name, due) in whole["coefficients"].as_object().into_iter().flatten() {
            let (found, due) =
                (batched["coefficients"][name].as_f64().unwrap(), due.as_f64().unwrap());
            assert!((found - due).abs() <= 1e-6 * due.abs().max(1.0), "{name} of {options}");
        }
        let [found, due] =
            ["batched", "whole"].map(|name| folder.run(&format!("predict {name}.fw new.csv")));
        assert!(found == due || !options.contains("boost"), "{options}");
    }
}

#[test]
fn a_bad_row_of_a_later_batch_is_named_by_its_line() {
    let folder = folder_with_large_file();
    let (text, fit) =
        (folder.read("large.csv"), "fit large.csv -t amount -m boost --drop padding --batches");
    folder.write("large.csv", &format!("{text}s1;1,00;1;-5;low;x\n"));
    folder.refuses(&format!("{fit} --set loss=poisson --test-size 0"), &["line 5002", "-5"]);
    folder.write("large.csv", &format!("{text}s1;large;1;5;low;x\n"));
    folder.refuses(fit, &["line 5002", "`size`"]);
}

#[test]
fn what_batches_cannot_do_is_refused_by_name() {
    let folder = Folder::new();
    let fit = "fit penguins.csv -t species --batches";
    assert!(folder.run(&format!("{fit} --set n_estimators=2")).contains("from 7 columns"));
    folder.refuses(&format!("{fit} -m forest"), &["boost", "forest"]);
    folder.refuses(&format!("{fit} -m boost --calibrate"), &["calibrate"]);
    folder
        .write("encoded.toml", "steps = [{ name = 'target-encoder' }]\nmodel = { name = 'boost' }");
    folder.refuses(&format!("{fit} --config encoded.toml"), &["`target-encoder`"]);
    folder.refuses("fit - -t y -m boost --batches", &["needs a file"]);
}
