use fitwright_core::ErrorKind::{Format, Io};
use fitwright_core::prelude::*;
use fitwright_core::select::{SearchModel, SearchResults};
use fitwright_core::{Part, PipelineModel, Registry, Task};
use serde::Deserialize;

use crate::assert_refused;
use crate::toys::{Centre, CentreModel, LineModel, line, mse, ramp};

#[test]
fn a_composition_loads_by_type_and_through_a_loader() -> Result<()> {
    let (folder, data) = (tempfile::tempdir()?, ramp(20).with_names(["größe:<5 [kg], \"net\""])?);
    let path = folder.path().join("model.fw");
    let search =
        GridSearch::new([0.1, 1.7], |slope| Centre::default().then(line(slope))).metric(mse());
    let model = search.fit(&data)?;
    model.save(&path)?;
    assert_eq!(SearchModel::<PipelineModel<CentreModel, LineModel>>::load(&path)?, model);

    let registry = Registry::new().model::<LineModel>();
    assert_refused(registry.load::<AnyRegressor>(&path), Format, &["model.fw", "`centre`"]);
    let any: AnyRegressor = registry.transform::<CentreModel>().load(&path)?;
    assert_eq!(any.predict(&data)?, model.predict(&data)?);
    assert_eq!(any.find::<SearchResults>(), Some(model.results()));
    assert_refused(LineModel::load(&path), Format, &["expected a `line`", "`search`"]);
    Ok(())
}

#[test]
fn every_truncation_and_every_flipped_byte_is_refused() -> Result<()> {
    let bytes = line(1.0).fit(&ramp(4))?.to_part()?.to_bytes()?;
    for at in 0..bytes.len() {
        assert_refused(Part::from_bytes(&bytes[..at]), Format, &[]);
        let mut flipped = bytes.clone();
        flipped[at] ^= 0x10;
        assert_refused(Part::from_bytes(&flipped), Format, &[]);
    }
    let mut newer = bytes;
    newer[10] = 99;
    assert_refused(Part::from_bytes(&newer), Format, &["version 99", "upgrade"]);
    Ok(())
}

#[test]
fn a_model_is_validated_as_it_loads() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (path, mut model) = (folder.path().join("model.fw"), line(1.0).fit(&ramp(4))?);
    assert_refused(LineModel::load(&path), Io, &["model.fw"]);
    model.slope = -1.0;
    model.save(&path)?;
    assert_refused(LineModel::load(&path), Format, &["slope is negative"]);
    Ok(())
}

#[test]
fn parts_nested_beyond_reason_are_refused() -> Result<()> {
    let leaf = Part::wrapping("pipeline", &(), Vec::new())?;
    let deep = (0..200).try_fold(leaf, |part, _| Part::wrapping("pipeline", &(), vec![part]))?;
    assert_refused(Part::from_bytes(&deep.to_bytes()?), Format, &["depth"]);
    Ok(())
}

#[test]
fn classes_load_as_their_own_type_or_as_strings() -> Result<()> {
    #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Tree {
        Oak,
        Ash,
    }
    fn saved(task: &impl Task) -> Part {
        Part::wrapping("task", task, Vec::new()).unwrap()
    }
    let trees = Classification::new([Tree::Oak, Tree::Ash])?;
    assert_eq!(saved(&trees).content::<Classification<Tree>>("task")?, trees);
    assert_eq!(saved(&trees).content::<Classification<String>>("task")?.classes(), ["Oak", "Ash"]);
    assert_refused(
        saved(&trees).content::<Classification<i32>>("task"),
        Format,
        &["`Oak`", "String"],
    );
    let awkward = ["plain", "a \"b\"\\\n", "e\u{301}\u{200b}'", ""].map(std::borrow::Cow::from);
    let texts = Classification::new(awkward.clone())?;
    assert_eq!(texts.class_names(), awkward);
    assert!(saved(&texts).content::<Classification<std::borrow::Cow<str>>>("task")? == texts);
    assert_eq!(Classification::new(['\'', '"'])?.class_names(), ["'", "\""]);
    let numbers = Classification::new([-1, 2, 10])?;
    assert_eq!(saved(&numbers).content::<Classification<i32>>("task")?, numbers);
    Ok(())
}

#[test]
fn a_streamed_part_has_the_bytes_of_a_held_one() -> Result<()> {
    let model = line(2.0).fit(&ramp(20))?;
    let file = |inner| {
        Part::wrapping("outer", &"x".repeat(300), vec![inner, Part::of(&model)?])?.to_bytes()
    };
    let bytes = file(Part::streamed(&model)?)?;
    assert_eq!(bytes, file(Part::of(&model)?)?);
    assert_eq!(bytes[24..], rmp_serde::to_vec_named(&Part::from_bytes(&bytes)?).unwrap());
    assert_eq!(LineModel::from_bytes(&Part::streamed(&model)?.to_bytes()?)?, model);
    Ok(())
}
