//! How a [`Summary`] prints and serialises.

use std::fmt;

use fitwright_core::Link;
use fitwright_core::text::{TextTable, printable, rounded};
use fitwright_objective::Family;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Ratio, StandardErrors, Summary};

/// Counts that vary this many times as much as their family says make classical errors misleading.
const OVERDISPERSED: f64 = 1.5;

fn shown(value: f64) -> String {
    if value.is_nan() { "-".to_owned() } else { rounded(value) }
}

/// The first names, each between backticks.
fn listed<'a>(names: impl Iterator<Item = &'a String>) -> String {
    const MOST: usize = 20;
    let name = |(position, name): (usize, &String)| {
        if position < MOST { format!("`{}`", printable(name)) } else { "and others".to_owned() }
    };
    names.take(MOST + 1).enumerate().map(name).collect::<Vec<_>>().join(", ")
}

impl Summary {
    fn is_least_squares(&self) -> bool {
        (self.family, self.link) == (Family::Gaussian, Link::Identity)
    }

    /// The [`ratios`](Self::ratios) with their intervals, if the link gives any.
    pub fn ratio_table(&self) -> Option<TextTable> {
        let title = if self.link == Link::Logit { "odds ratio" } else { "ratio" };
        let (mut table, ratios) =
            (TextTable::new(["", title, "95% lower", "95% upper"]), self.ratios());
        for Ratio { name, ratio, lower, upper } in &ratios {
            table.push([name.clone()].into_iter().chain([*ratio, *lower, *upper].map(shown)));
        }
        (!ratios.is_empty()).then_some(table)
    }

    /// The [`joint_tests`](Self::joint_tests), if there are any.
    pub fn joint_test_table(&self) -> Option<TextTable> {
        let letter = if self.family.has_unit_dispersion() { "χ²" } else { "F" };
        let mut table = TextTable::new(["joint test", "df", letter, "p"]);
        for test in &self.joint_tests {
            table.push([
                test.name.clone(),
                test.df.to_string(),
                shown(test.statistic),
                shown(test.p_value),
            ]);
        }
        (!self.joint_tests.is_empty()).then_some(table)
    }

    /// The kind of standard errors, the measures of fit and any cautions, a line each.
    pub fn remarks(&self) -> Vec<String> {
        let (df, n_slopes) = ((self.residual_df * 1e4).round() / 1e4, self.overall.df);
        let mut lines = vec![match self.n_clusters {
            Some(count) => format!("standard errors: clustered in {count} groups"),
            None => format!("standard errors: {}", self.errors),
        }];
        if self.is_least_squares() {
            let [deviation, r2, adjusted, f, p] = [
                self.residual_deviation(),
                self.r_squared(),
                self.adjusted_r_squared(),
                self.f_statistic(),
                self.f_p_value(),
            ]
            .map(shown);
            let tested_df = self.n_clusters.map_or(df, |count| count as f64 - 1.0);
            lines.push(format!("residual deviation {deviation} on {df} degrees of freedom"));
            lines.push(format!("R² {r2}, adjusted {adjusted}"));
            lines.push(format!("F {f} on {n_slopes} and {tested_df} degrees of freedom, p {p}"));
        } else {
            let [deviance, null, share, p, dispersion] = [
                self.deviance,
                self.null_deviance,
                self.r_squared(),
                self.likelihood_ratio_p_value(),
                self.dispersion,
            ]
            .map(shown);
            lines.push(format!("deviance {deviance} on {df} degrees of freedom, null {null}, likelihood-ratio p {p}"));
            lines.push(format!("pseudo-R² {share}, dispersion {dispersion}"));
        }
        lines.push(format!("AIC {}, BIC {}", shown(self.aic()), shown(self.bic())));
        let are_counts = matches!(self.family, Family::Poisson | Family::NegativeBinomial(_));
        if are_counts
            && self.errors == StandardErrors::Classical
            && self.pearson_dispersion() > OVERDISPERSED
        {
            lines.push(format!(
                "The counts vary {} times as much as this family assumes, so these standard errors \
                 are too small; robust ones allow for it.",
                rounded(self.pearson_dispersion())
            ));
        }
        if self.n_diverging > 0 {
            let lacking = self.table.rows().iter().filter(|row| row.standard_error.is_nan());
            let (names, levels) =
                (listed(lacking.map(|row| &row.name)), listed(self.diverging_levels.iter()));
            let rows = match &*levels {
                "" => format!("{} rows", self.n_diverging),
                _ => format!("the rows in {levels}"),
            };
            lines.push(format!(
                "No estimate exists for {names}: {rows} have targets only at a limit, such as 0. \
                 The other estimates hold."
            ));
        }
        lines
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let link = format!("{:?}", self.link).to_lowercase();
        match &self.classes {
            Some([first, second]) => {
                let scale = if self.link == Link::Logit { "log odds" } else { &link };
                writeln!(f, "{scale} of {} against {}", printable(second), printable(first))?;
            }
            None if self.is_least_squares() => {}
            None => writeln!(f, "family {}, link {link}", self.family)?,
        }
        let tables = [Some(self.table.table()), self.ratio_table(), self.joint_test_table()];
        for table in tables.into_iter().flatten() {
            writeln!(f, "{}\n", table.truncated(f.precision().unwrap_or(usize::MAX)))?;
        }
        f.write_str(&self.remarks().join("\n"))
    }
}

impl Serialize for Summary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("family", &self.family)?;
        map.serialize_entry("link", &self.link)?;
        map.serialize_entry("errors", &self.errors)?;
        map.serialize_entry("coefficients", self.table.rows())?;
        map.serialize_entry("ratios", &self.ratios())?;
        map.serialize_entry("joint_tests", &self.joint_tests)?;
        map.serialize_entry("levels_without_estimates", &self.diverging_levels)?;
        let numbers = [
            ("dispersion", self.dispersion),
            ("deviance", self.deviance),
            ("null_deviance", self.null_deviance),
            ("residual_df", self.residual_df),
            ("r_squared", self.r_squared()),
            ("log_likelihood", self.log_likelihood),
            ("aic", self.aic()),
            ("bic", self.bic()),
        ];
        numbers.iter().try_for_each(|(key, value)| map.serialize_entry(key, value))?;
        map.end()
    }
}
