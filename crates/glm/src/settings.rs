//! The settings that all four estimators share.

use fitwright_core::{ColumnRef, Link, Needs, Result, Spec, ensure, settings};
use fitwright_likelihood::Options;
use fitwright_objective::Family;

use crate::{Glm, GlmClassifier, GlmCv, GlmCvClassifier};

/// Everything about a GLM but its penalty.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Settings {
    pub(crate) family: Family,
    pub(crate) link: Option<Link>,
    pub(crate) fit_intercept: bool,
    pub(crate) references: Vec<(ColumnRef, String)>,
    pub(crate) options: Options,
}

settings! {
    fn model_settings for Glm, GlmClassifier, GlmCv, GlmCvClassifier {
        /// The distribution of the target. The default is Gaussian for numbers; classes are binomial.
        family: Family => settings.family;
        /// How the mean relates to the linear score. The default is the identity for the Gaussian
        /// family, the logit for the binomial, and the logarithm for the others.
        link: Link => settings.link;
        /// Whether to fit an intercept, which is never penalised. The default is `true`.
        fit_intercept: bool => settings.fit_intercept;
        /// Pairs of a category and the level that its other levels are compared with. Without a
        /// penalty the default is the first level, and with one every level has a coefficient.
        references: impl IntoIterator<Item = (impl Into<ColumnRef>, impl Into<String>)> => settings.references =
            references.into_iter().map(|(column, level)| (column.into(), level.into())).collect();
        /// How far above its minimum the objective may be, as a share of it. The default is 1e-11.
        tol: f64 => settings.options.tol;
        /// The most steps at one penalty. The default is 10,000.
        max_iter: usize => settings.options.max_iter;
    }
}

impl Settings {
    pub(crate) fn new(family: Family) -> Self {
        let options = Options { tol: 1e-11, ..Options::default() };
        Self { family, link: None, fit_intercept: true, references: Vec::new(), options }
    }

    pub(crate) fn link(&self) -> Link {
        self.link.unwrap_or(self.family.default_link())
    }

    /// Checks that the link suits the family.
    pub(crate) fn check(&self) -> Result<()> {
        let (family, link) = (self.family, self.link());
        family.check()?;
        let (suits, others) = match family {
            Family::Binomial => (
                matches!(
                    link,
                    Link::Logit | Link::Probit | Link::Cloglog | Link::Log | Link::Identity
                ),
                "logit, probit, cloglog, log and identity",
            ),
            _ => (!link.gives_probabilities(), "identity, log, inverse and sqrt"),
        };
        ensure!(suits, Setting("link"), "the family {family} takes the links {others}");
        Ok(())
    }

    /// Checks that the family and link give probabilities.
    pub(crate) fn check_for_classes(&self) -> Result<()> {
        let family = self.family;
        ensure!(
            family == Family::Binomial,
            Setting("family"),
            "classes need the family binomial; {family} is for numbers"
        );
        ensure!(
            matches!(self.link(), Link::Logit | Link::Probit | Link::Cloglog),
            Setting("link"),
            "classes take the links logit, probit and cloglog; for another, fit 0 and 1 as numbers"
        );
        Ok(())
    }

    pub(crate) fn needs(&self, is_penalised: bool) -> Needs {
        let needs = match is_penalised {
            true => Needs::PENALIZED,
            // Without an intercept, the first category's levels stand in for one.
            false => Needs { full_rank: self.fit_intercept, ..Needs::UNPENALIZED },
        };
        // A reference level can be chosen only while its column is still a category.
        Needs { encoding: self.references.is_empty(), ..needs }
    }

    /// The family's deviance, unless that is the squared error.
    pub(crate) fn own_metric(&self) -> Option<Spec> {
        (self.family != Family::Gaussian).then(|| self.family.metric())
    }
}
