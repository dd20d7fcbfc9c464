//! Exposure, formulas and standard errors, each in one command.

use serde_json::Value;

use crate::Folder;

const FREQUENCY: &str =
    "fit claims.csv --target claims --exposure years --model glm --set family=poisson";

/// Claims come at 3 in 30 years in the country, and at 9 in 30 in town.
fn portfolio() -> Folder {
    let folder = Folder::new();
    folder.write(
        "claims.csv",
        "area,years,claims\ncountry,10,2\ncountry,20,1\ntown,10,4\ntown,20,5\n",
    );
    folder
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!(
        value.as_f64().is_some_and(|value| (value - expected).abs() < 1e-7),
        "{value} is not {expected}"
    );
}

#[test]
fn a_frequency_model_has_relativities_and_reads_the_exposure_of_new_rows() {
    let folder = portfolio();
    let run = folder.json(&format!(
        "{FREQUENCY} --test-size 0 --reference area=town --save m.fw --report r.html"
    ));
    assert_near(&run["coefficients"]["area=country"], -3f64.ln());
    assert_near(&run["standard_errors"]["area=country"], (1.0 / 3.0 + 1.0 / 9.0f64).sqrt());
    assert_near(&run["intercept_standard_error"], 1.0 / 3.0);
    let report = folder.read("r.html");
    for part in ["Lift chart", "Relativities of area", "actual / expected", "Standard errors"] {
        assert!(report.contains(part), "{part}");
    }

    folder.write("new.csv", "years,area\n100,town\n50,country\n");
    let printed = folder.run("predict m.fw new.csv");
    let predicted: Vec<Value> = printed.lines().skip(1).map(|line| line.parse().unwrap()).collect();
    assert_near(&predicted[0], 30.0);
    assert_near(&predicted[1], 5.0);
    folder.write("bare.csv", "area\ntown\n");
    folder.refuses("predict m.fw bare.csv", &["years"]);
}

#[test]
fn what_a_frequency_model_cannot_use_is_refused() {
    let folder = portfolio();
    let line = format!("{FREQUENCY} --test-size 0");
    folder.refuses(&format!("{line} --reference area=city"), &["city", "country, town"]);
    folder.refuses(
        "fit claims.csv --target claims --exposure years --model forest --test-size 0",
        &["exposure"],
    );
    folder.write("claims.csv", "area,years,claims\na,1,2\na,-2,1\nb,1,4\n");
    folder.refuses(&line, &["years", "line 3"]);
    folder.write("claims.csv", "area,years,claims\na,1,2\na,2,1\nb,1,-4\n");
    folder.refuses(&line, &["line 4"]);
}

#[test]
fn a_level_with_no_claims_is_named() {
    let folder = portfolio();
    folder.write("claims.csv", &(folder.read("claims.csv") + "island,5,0\n"));
    let run = folder.json(&format!("{FREQUENCY} --test-size 0"));
    assert!(run["summary"]["levels_without_estimates"].to_string().contains("island"), "{run}");
    assert_near(&run["coefficients"]["area=town"], 3f64.ln());
}

#[test]
fn a_formula_is_saved_with_its_model() {
    let folder = Folder::new();
    let formula = "log(body_mass_g)~species*sex+spline(flipper_length_mm,3)+C(year)";
    let line = format!("fit penguins.csv --formula {formula} --model ols --test-size 0");
    let run = folder.json(&format!("{line} --errors hc1 --save m.fw"));
    assert_eq!(run["rows"]["train"], 333);
    assert_eq!(run["summary"]["errors"], "hc1");
    assert!(run["standard_errors"]["species=Gentoo:sex=male"].as_f64().unwrap() > 0.0);
    assert_eq!(folder.json(&format!("{line} --groups island"))["summary"]["errors"], "cluster");

    let first: f64 =
        folder.run("predict m.fw penguins.csv").lines().nth(1).unwrap().parse().unwrap();
    assert!((3300.0..4200.0).contains(&first), "{first}");
    folder
        .refuses("fit penguins.csv --formula body_mass_g~speceis --model ols", &["speceis", "^^^"]);
}
