use fitwright_datasets::*;

#[test]
fn penguins_keep_their_categories_and_missing_values() {
    let data = penguins();
    assert_eq!(data.class_totals(), [152.0, 68.0, 124.0]);
    let levels = |column| data.schema().levels(column).unwrap().names().to_vec();
    assert_eq!(levels(0), ["Biscoe", "Dream", "Torgersen"]);
    assert_eq!(levels(5), ["female", "male"]);
    let x = data.features().to_array().unwrap();
    assert_eq!(x.row(0).to_vec(), [2.0, 39.1, 18.7, 181.0, 3750.0, 1.0, 2007.0]);
    assert_eq!(x.iter().filter(|cell| cell.is_nan()).count(), 19);
}

#[test]
fn complete_and_measured_penguins_miss_nothing() {
    for (data, shape) in [(penguins_complete(), (333, 7)), (penguins_measured(), (342, 4))] {
        assert_eq!((data.n_rows(), data.n_columns()), shape);
        assert!(!data.features().has_missing());
    }
}

#[test]
fn the_iris_split_divides_every_species() {
    let (train, test) = iris_split();
    assert_eq!(iris().class_totals(), [50.0; 3]);
    assert_eq!(test.class_totals(), [15.0, 11.0, 12.0]);
    assert_eq!(train.class_totals(), [35.0, 39.0, 38.0]);
}

#[test]
fn regression_data_has_its_published_size_and_mean() {
    let published = [
        (diabetes(), 442, 10, 152.1335),
        (cherry_trees(), 31, 2, 30.171),
        (hitters(), 263, 19, 535.9259),
    ];
    for (data, n_rows, n_columns, mean) in published {
        assert_eq!((data.n_rows(), data.n_columns()), (n_rows, n_columns));
        assert!((data.y().iter().sum::<f64>() / n_rows as f64 - mean).abs() < 1e-4);
    }
    assert_eq!(hitters().schema().categories().len(), 3);
}
