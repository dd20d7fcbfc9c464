use fitwright_core::ErrorKind;
use fitwright_core::ndarray::{Array1, Axis};
use fitwright_datasets::*;

#[test]
fn linear_values_follow_their_coefficients_and_correlation() {
    let problem = LinearValues::new(4000, 4).informative(2).correlation(0.5).noise(0.0).seed(3);
    let (data, slopes) = (problem.generate().unwrap(), problem.coefficients().unwrap());
    assert!(slopes[..2].iter().all(|b| b.abs() >= 1.0) && slopes[2..] == [0.0; 2]);
    let x = data.features().to_array().unwrap();
    let exact = x.dot(&Array1::from(slopes));
    assert!(exact.iter().zip(data.y()).all(|(a, b)| (a - b).abs() < 1e-12));
    let moment = |a, b| x.column(a).dot(&x.column(b)) / 4000.0;
    assert!((moment(0, 0) - 1.0).abs() < 0.1 && (moment(2, 3) - 0.5).abs() < 0.1);
}

#[test]
fn only_informative_columns_tell_linear_classes_apart() {
    let data = LinearClasses::new(4000, 2).informative(1).generate().unwrap();
    let signs: Array1<f64> = data.y().iter().map(|&class| f64::from(class) * 2.0 - 1.0).collect();
    let covariance = signs.dot(&data.features().to_array().unwrap()) / 4000.0;
    assert!(covariance[0].abs() > 0.7 && covariance[1].abs() < 0.05, "{covariance}");
}

#[test]
fn noiseless_moons_lie_on_their_circles() {
    let data = Moons::new(50).noise(0.0).generate().unwrap();
    for (row, &class) in data.features().to_array().unwrap().outer_iter().zip(data.y()) {
        let [a, b] = [[0.0, 0.0], [1.0, 0.5]][class as usize];
        assert!(((row[0] - a).hypot(row[1] - b) - 1.0).abs() < 1e-12);
    }
}

#[test]
fn blobs_have_the_spread_asked_for() {
    let data = Blobs::new(4000, 3).classes(4).spread(0.5).generate().unwrap();
    assert_eq!(data.class_totals(), [1000.0; 4]);
    let first: Vec<usize> = (0..4000).filter(|&row| data.y()[row] == 0).collect();
    let cloud = data.features().take_rows(&first).unwrap().to_array().unwrap();
    assert!(cloud.std_axis(Axis(0), 0.0).iter().all(|spread| (spread - 0.5).abs() < 0.05));
}

#[test]
fn friedmans_target_has_its_known_mean() {
    let data = Friedman::new(20_000).generate().unwrap();
    assert!((data.y().iter().sum::<f64>() / 20_000.0 - 14.413).abs() < 0.15);
}

#[test]
fn the_seed_alone_decides_the_rows() {
    let y = |n_rows, seed| Friedman::new(n_rows).seed(seed).generate().unwrap().y().to_vec();
    assert_eq!(y(5, 1), y(9, 1)[..5]);
    assert_ne!(y(5, 1), y(5, 2));
}

#[test]
fn impossible_requests_are_refused() {
    assert_eq!(Moons::new(0).generate().unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(Moons::new(9).noise(f64::NAN).generate().unwrap_err().kind(), ErrorKind::Setting);
    assert_eq!(Friedman::new(9).columns(4).generate().unwrap_err().kind(), ErrorKind::Setting);
    assert_eq!(Blobs::new(usize::MAX, 2).generate().unwrap_err().kind(), ErrorKind::TooLarge);
}
