//! The commands of docs/recipes.md, on generated data whose truth is known.

use fitwright::core::Random;
use fitwright::prelude::*;

use crate::Folder;

const PAGE: &str = include_str!("../../../../docs/recipes.md");

impl Folder {
    /// Runs the commands under a heading, and gives what they print.
    fn follow(&self, heading: &str) -> String {
        let section = PAGE.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
        let commands = section.lines().filter_map(|line| line.strip_prefix("fitwright "));
        commands.map(|line| self.run(line)).collect()
    }

    fn numbers(&self, file: &str, column: &str) -> Vec<f64> {
        let table = Table::read_csv(self.path(file)).unwrap();
        table.column(column).unwrap().numbers().unwrap().into_owned()
    }

    /// Writes a file of rows, each of which comes with a fact that the file does not hold.
    fn generate(
        &self,
        file: &str,
        header: &str,
        rows: impl Iterator<Item = (String, f64)>,
    ) -> Vec<f64> {
        let (lines, facts): (Vec<String>, Vec<f64>) = rows.unzip();
        self.write(file, &format!("{header}\n{}\n", lines.join("\n")));
        facts
    }

    /// Leaves a report in `target/tmp`, to look at.
    fn keep(&self, report: &str) -> String {
        let kept = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(report);
        std::fs::copy(self.path(report), kept).unwrap();
        self.read(report)
    }
}

fn poisson(mean: f64, random: &mut Random) -> usize {
    let mut waited = 0.0;
    let arrivals = std::iter::repeat_with(|| {
        waited -= (1.0 - random.uniform()).ln();
        waited
    });
    arrivals.take_while(|&time| time < mean).count()
}

#[test]
fn churn_calls_cost_nearly_as_little_as_the_truth_allows() {
    let (folder, mut random) = (Folder::new(), Random::new(1, 0));
    let mut customer = |id: usize| {
        let (months, tickets, plan) = (random.below(60), random.below(5), random.below(3));
        let log_odds = -1.5 - 0.06 * months as f64 + 0.6 * tickets as f64 - 0.7 * plan as f64;
        let risk = 1.0 / (1.0 + (-log_odds).exp());
        let churned = if random.uniform() < risk { "yes" } else { "no" };
        let (plan, bill) =
            (["monthly", "annual", "biennial"][plan], 20.0 + 60.0 * random.uniform());
        (format!("C{id},{months},{tickets},{plan},{bill:.2},{churned}"), risk)
    };
    let header = "customer_id,months,tickets,plan,bill,churned";
    folder.generate("customers.csv", header, (0..2000).map(&mut customer));
    let risks = folder.generate("current.csv", header, (2000..3000).map(&mut customer));

    let printed = folder.follow("Whom to call");
    assert!(
        printed.contains("positive class `yes`") && printed.contains("above 0.09091"),
        "{printed}"
    );
    let calls = Table::read_csv(folder.path("calls.csv")).unwrap();
    let is_called = |row: usize| calls.column("prediction").unwrap().cell(row).unwrap() == "yes";
    let cost = |is_called: &dyn Fn(usize) -> bool| -> f64 {
        (0..1000).map(|row| if is_called(row) { 1.0 - risks[row] } else { 10.0 * risks[row] }).sum()
    };
    assert!(cost(&is_called) < 1.1 * cost(&|row| risks[row] > 1.0 / 11.0));
    assert!(folder.keep("churn.html").contains("<dt>Score</dt>\n<dd>cost "));
}

#[test]
fn demand_falls_inside_its_intervals() {
    let (folder, mut random) = (Folder::new(), Random::new(2, 0));
    let days =
        Column::from_unix_times("date", (0..528).map(|day| f64::from(19_000 + day) * 86_400.0));
    let mut sale = |row: usize| {
        let (day, shop, is_promoted) = (row / 4, row % 4, random.uniform() < 0.15);
        let weekday = [1.0, 0.9, 0.9, 1.0, 1.3, 1.7, 0.6][day % 7];
        let mean = [8.0, 20.0, 45.0, 110.0][shop] * weekday * if is_promoted { 1.5 } else { 1.0 };
        let units = poisson(mean * (0.12 * random.normal()).exp(), &mut random);
        let shop = ["north", "south", "east", "west"][shop];
        (format!("{},{shop},{is_promoted},{units}", days.cell(day).unwrap()), units as f64)
    };
    let header = "date,shop,promotion,units";
    folder.generate("sales.csv", header, (0..2000).map(&mut sale));
    let units = folder.generate("next-week.csv", header, (2000..2112).map(&mut sale));

    let printed = folder.follow("How much to stock");
    assert!(printed.lines().next().unwrap().contains("the latest by `date`"), "{printed}");
    let [lower, upper] = ["lower", "upper"].map(|end| folder.numbers("stock.csv", end));
    let covered = (0..112).filter(|&row| (lower[row]..=upper[row]).contains(&units[row])).count();
    assert!((92..=109).contains(&covered), "{covered} of 112");
    assert!(upper[3] - lower[3] > 2.0 * (upper[0] - lower[0]), "the large shop is the noisier");
    assert!(folder.keep("demand.html").contains(">2023-03<"), "the time axis has dates");
}

#[test]
fn expected_claims_are_near_the_true_means() {
    let (folder, mut random) = (Folder::new(), Random::new(3, 0));
    let mut policy = |id: usize| {
        let (area, age, years) = (random.below(3), 18 + random.below(60), 0.1 + random.uniform());
        let mean = years * [0.2, 0.3, 0.5][area] * (-0.02 * (age as f64 - 40.0)).exp();
        let (area, claims) = (["country", "town", "city"][area], poisson(mean, &mut random));
        (format!("{id},{area},{age},{years:.4},{claims}"), mean)
    };
    let header = "policy_id,area,age,years,claims";
    folder.generate("policies.csv", header, (0..8000).map(&mut policy));
    let means = folder.generate("quotes.csv", header, (8000..8200).map(&mut policy));

    let printed = folder.follow("How often");
    assert!(printed.contains("area=city") && !printed.contains("area=country"), "{printed}");
    let expected = folder.numbers("expected.csv", "prediction");
    assert!(
        expected.iter().zip(means).all(|(expected, mean)| (expected / mean - 1.0).abs() < 0.25)
    );
    assert!(folder.keep("frequency.html").contains("<dt>Score</dt>\n<dd>deviance "));
}

#[test]
fn a_saved_model_s_spec_fits_it_again() {
    let folder = Folder::new();
    let options = "--seed 3 --drop year --costs miss=3 --note first";
    folder.run(&format!(
        "fit penguins.csv -t sex -m extra-trees --set n_estimators=5 {options} --save a.fw"
    ));
    folder.write("spec.json", &folder.json("info a.fw")["spec"].to_string());
    folder.run("fit penguins.csv --config spec.json --save b.fw");
    let bytes = |name: &str| std::fs::read(folder.path(name)).unwrap();
    assert!(bytes("a.fw") == bytes("b.fw"));
    assert_eq!(folder.json("fit penguins.csv --config spec.json --test-size 0")["rows"]["test"], 0);
}
