//! Losses against their definitions, and derivatives against finite differences.

use fitwright_objective::{CustomLoss, Derivatives, Family, Link, Loss, log_loss};

const FAMILIES: [Family; 9] = [
    Family::Gaussian,
    Family::Binomial,
    Family::Poisson,
    Family::NegativeBinomial(0.4),
    Family::Gamma,
    Family::Tweedie(1.0),
    Family::Tweedie(1.3),
    Family::Tweedie(2.0),
    Family::Tweedie(3.0),
];
const LINKS: [Link; 7] = [
    Link::Identity,
    Link::Log,
    Link::Logit,
    Link::Probit,
    Link::Cloglog,
    Link::Inverse,
    Link::Sqrt,
];

fn slope(f: impl Fn(f64) -> f64, x: f64) -> f64 {
    (f(x + 1e-6) - f(x - 1e-6)) / 2e-6
}

#[track_caller]
fn assert_near(found: f64, due: f64, case: impl std::fmt::Debug) {
    assert!((found - due).abs() <= 1e-6 * (1.0 + due.abs()), "{found} for {due}: {case:?}");
}

/// The deviance is by definition `2 ∫ (y − t) / V(t) dt` from the mean to the target.
#[test]
fn deviance_is_the_integral_that_the_variance_defines() {
    for family in FAMILIES {
        for (y, mean) in [(0.3, 0.8), (0.9, 0.2), (7.0, 2.5), (0.5, 0.5)] {
            if family.allows_target(y) {
                let step = (y - mean) / 20_000.0;
                let points = (0..20_000).map(|at| mean + (f64::from(at) + 0.5) * step);
                let due: f64 = points.map(|t| 2.0 * (y - t) / family.variance(t) * step).sum();
                assert_near(family.deviance(y, mean), due, (family, y, mean));
            }
        }
    }
}

#[test]
fn every_family_and_link_has_the_derivatives_of_half_its_deviance() {
    for (family, link) in FAMILIES.into_iter().flat_map(|f| LINKS.map(|link| (f, link))) {
        for (y, mean) in [(0.0, 0.3), (0.25, 0.7), (1.0, 0.4), (6.0, 0.9)] {
            if !family.allows_target(y) {
                assert!(family.deviance(y, mean).is_nan());
                continue;
            }
            let (score, case) = (link.score_of(mean), (family, link, y));
            let at = |score| family.at(link, y, score);
            assert_near(at(score).loss, family.deviance(y, mean) / 2.0, case);
            assert_near(at(score).gradient, slope(|s| at(s).loss, score), case);
            // The information is the second derivative where the target is its mean.
            let expected = slope(|s| family.at(link, mean, s).gradient, score);
            assert_near(family.information(link, score), expected, case);
            let is_exact = link == family.default_link() && family != Family::Tweedie(3.0);
            let due = if is_exact { slope(|s| at(s).gradient, score) } else { expected };
            assert_near(at(score).hessian, due, case);
        }
    }
}

#[test]
fn extreme_scores_leave_everything_finite() {
    for link in [Link::Logit, Link::Probit, Link::Cloglog] {
        for (y, score) in [(0.0, 50.0), (1.0, 50.0), (0.0, -800.0), (1.0, -800.0)] {
            let Derivatives { loss, gradient, hessian } = Family::Binomial.at(link, y, score);
            assert!((loss + gradient + hessian).is_finite() && hessian >= 0.0, "{link:?} {y}");
        }
    }
    assert!(Family::Poisson.at(Link::Identity, 1.0, -1.0).loss.is_nan());
}

#[test]
fn robust_losses_have_their_textbook_values() {
    let cases = [
        (Loss::Squared, 5.0, 4.5),
        (Loss::Absolute, -1.0, 3.0),
        (Loss::Huber(1.0), 5.0, 2.5),
        (Loss::Huber(4.0), 5.0, 4.5),
        (Loss::Quantile(0.9), 5.0, 0.3),
        (Loss::Quantile(0.9), -1.0, 2.7),
    ];
    for (loss, predicted, due) in cases {
        assert_near(loss.at(2.0, predicted).loss, due, &loss);
        assert_near(
            loss.at(2.0, predicted).gradient,
            slope(|p| loss.at(2.0, p).loss, predicted),
            &loss,
        );
    }
}

#[test]
fn log_losses_match_the_plain_formula() {
    let rows = [[0.5, -1.0, 2.0], [30.0, 0.0, -5.0]];
    let mut scores = [0, 1, 2].map(|class| rows.map(|row| row[class]));
    let losses = log_loss::multinomial(&mut scores, &[1, 0], 2);
    for (at, (mut row, class)) in rows.into_iter().zip([1, 0]).enumerate() {
        let mut residuals = row;
        log_loss::row_to_residuals(&mut residuals, class as u32);
        Link::Softmax.apply(&mut row);
        assert_near(losses[at], -row[class].ln(), at);
        for other in 0..3 {
            let due = row[other] - f64::from(other == class);
            assert_near(scores[other][at], due, at);
            assert_near(residuals[other], due, at);
            assert_near(log_loss::curvature(due), row[other] * (1.0 - row[other]), at);
        }
    }
    // A model that is sure and right keeps the digits of its loss.
    assert_near(log_loss::binary(true, 50.0).loss / (-50.0_f64).exp(), 1.0, "sure");
    assert_near(log_loss::binary(false, 0.7).loss, 0.7_f64.exp().ln_1p(), "wrong");
}

#[test]
fn settings_are_read_as_they_are_written() {
    for family in FAMILIES {
        let json = serde_json::to_string(&family).unwrap();
        assert_eq!(serde_json::from_str::<Family>(&json).unwrap(), family);
    }
    for text in ["squared", "absolute", "huber:2.5", "quantile:0.9", "poisson", "tweedie:1.2"] {
        assert_eq!(text.parse::<Loss>().unwrap().to_string(), text);
    }
    assert_eq!("Negative-Binomial".parse::<Family>().unwrap(), Family::NegativeBinomial(1.0));
    for text in ["quantile", "quantile:high", "poisson:2", "custom", ""] {
        assert!(text.parse::<Loss>().is_err(), "{text}");
    }
    assert!("tweedie:0.5".parse::<Family>().unwrap_err().to_string().contains("at least 1"));
}

#[test]
fn losses_are_equal_only_with_the_same_setting() {
    #[derive(Debug)]
    struct Own;
    impl CustomLoss for Own {
        fn at(&self, target: f64, score: f64) -> Derivatives {
            Loss::Squared.at(target, score)
        }
    }
    let own = Loss::custom(Own);
    assert_eq!(own, own.clone());
    assert_ne!(own, Loss::custom(Own));
    assert_ne!(Loss::Tweedie(1.2), Loss::Tweedie(1.8));
}

#[test]
fn a_bad_target_is_named_unless_it_has_no_weight() {
    let y = [1.0, 0.0, -2.0];
    let error = Loss::Tweedie(1.5).check_targets(&y, None).unwrap_err().to_string();
    assert!(error.contains("not negative") && error.contains("row 2"), "{error}");
    Loss::Tweedie(1.5).check_targets(&y, Some(&[1.0, 1.0, 0.0])).unwrap();
    assert!(Loss::Gamma.check_targets(&y, Some(&[1.0, 1.0, 0.0])).is_err());
}
