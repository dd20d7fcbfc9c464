//! Textbook examples.

use fitwright_core::Random;
use fitwright_datasets::{Moons, iris, penguins_complete, penguins_measured};
use fitwright_metrics::prelude::*;
use fitwright_preprocess::{Polynomial, StandardScaler};

use crate::*;

#[test]
fn two_unscaled_bill_measurements_give_the_published_fit() {
    let penguins = penguins_complete();
    let bill =
        ["bill_length_mm", "bill_depth_mm"].map(|name| penguins.schema().position(name).unwrap());
    let data =
        Dataset::new(penguins.features().take_columns(&bill).unwrap(), penguins.targets()).unwrap();
    for solver in SOLVERS {
        let model = Logistic::new().solver(solver).fit(&data).unwrap();
        assert_relative(&[model.convergence().objective], &[33.92429805], 1e-8);
        let confusion = ConfusionMatrix::of(&model, &data).unwrap();
        assert_eq!(
            confusion.counts(),
            ndarray::array![[144., 2., 0.], [4., 60., 4.], [0., 2., 117.]]
        );
    }
}

#[test]
fn four_unscaled_measurements_converge_by_default() {
    let data = penguins_measured();
    for solver in SOLVERS {
        let model = Logistic::new().solver(solver).fit(&data).unwrap();
        assert_relative(&[model.convergence().objective], &[7.68623144], 1e-8);
        assert_eq!(model.score(&data, Accuracy).unwrap(), 1.0);
    }
}

#[test]
fn default_folds_of_sorted_iris_give_a_sound_estimate() {
    let data = iris();
    assert!(data.y().is_sorted());
    let accuracy = cross_validate(&Logistic::new(), &data, DefaultFolds, Accuracy).unwrap().mean();
    assert!((0.94..0.99).contains(&accuracy), "{accuracy}");
    assert!(LogisticCv::new().metric(Accuracy).fit(&data).unwrap().best().mean_error > 0.95);
}

#[test]
fn polynomials_up_to_degree_fourteen_converge() {
    let (train, test) =
        Moons::new(400).noise(0.3).generate().unwrap().split(Holdout::new(0.5)).unwrap();
    for settings in
        [Logistic::new(), Logistic::new().c(1e4), Logistic::new().c(100.0).l1_ratio(1.0)]
    {
        let fit = |degree| Polynomial::new(degree).then(settings.clone()).fit(&train).unwrap();
        let models: Vec<_> = (1..=14).map(fit).collect();
        // Each degree holds the one before, so a true optimum can only be lower.
        assert!(models.is_sorted_by(|a, b| a.last().convergence().objective * (1.0 + 1e-8)
            >= b.last().convergence().objective));
        let accuracy = |degree: usize| models[degree - 1].score(&test, Accuracy).unwrap();
        assert!(accuracy(3) > accuracy(1));
    }
}

#[test]
fn two_moons_have_a_roc_curve_with_the_area_of_its_pairs() {
    let (train, test) =
        Moons::new(400).noise(0.3).generate().unwrap().split(Holdout::new(0.5)).unwrap();
    let model = Logistic::new().fit(&train).unwrap();
    let scores = model.decision_scores(&test).unwrap();
    let of_class =
        |class| scores.iter().zip(test.y()).filter(move |(_, y)| **y == class).map(|(s, _)| s);
    let wins: usize = of_class(1).map(|high| of_class(0).filter(|&low| low < high).count()).sum();
    let area = wins as f64 / (of_class(0).count() * of_class(1).count()) as f64;
    assert!(area > 0.88);
    assert_close(
        &[RocCurve::of(&model, &test, 1).unwrap().area(), model.score(&test, RocAuc).unwrap()],
        &[area; 2],
        1e-12,
    );
}

#[test]
fn an_l1_penalty_picks_a_few_of_a_thousand_genes() {
    let (mut random, active) = (Random::new(0, 0), [3, 141, 592, 653, 897]);
    let x = Array2::from_shape_simple_fn((200, 1000), || random.normal());
    let ill = x
        .rows()
        .into_iter()
        .map(|row| active.iter().map(|&gene| row[gene]).sum::<f64>() + random.normal() > 0.0);
    let data = Dataset::new(&x, ill.collect::<Vec<_>>()).unwrap();
    let model =
        StandardScaler::new().then(LogisticCv::new().l1_ratio(1.0).n_cs(10)).fit(&data).unwrap();
    let model = model.find::<LogisticModel<bool>>().unwrap();
    assert!(model.n_nonzero() < 100, "{}", model.n_nonzero());
    assert!(active.iter().all(|&gene| model.coefficient(gene).unwrap()[0] > 0.3));
}
