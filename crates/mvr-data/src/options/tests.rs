use std::collections::BTreeMap;
use std::path::PathBuf;

use super::*;
use crate::error::{Allow, Doubt, ErrorKind, Result};

crate::options! {
    /// A group that a request holds twice.
    #[derive(Debug, PartialEq)]
    struct Side {
        /// The most rows
        /// to read.
        pub rows: usize = 7,
        /// The files.
        pub files: Vec<PathBuf>,
    }
    rust_only {
        /// No front end sets it.
        pub is_checked: bool = true,
    }
}

crate::request! {
    /// A request with each shape of field.
    #[derive(Debug)]
    struct Toy {
        /// The output.
        #[option(positional)]
        pub out: PathBuf,
        /// The left side.
        #[option(rename = |name| format!("left_{name}"), heading = "Left")]
        pub left: Side,
        /// The right side.
        #[option(command_only)]
        pub right: Side,
        /// Two words.
        #[option(required_flag, python_help = "A tuple.")]
        pub pair: Option<(String, String)>,
        /// Labels.
        pub labels: BTreeMap<String, i16>,
        /// Doubts.
        pub allow: Allow,
    }
}

fn read(front_end: FrontEnd, given: &[(&str, &[&str])]) -> Result<Toy> {
    let mut arguments = Arguments::new(front_end);
    for (name, texts) in given {
        arguments.insert(name, texts.iter().map(|text| Value::Text(text.into())).collect());
    }
    Toy::from_arguments(arguments)
}

#[test]
fn each_front_end_sees_its_own_parameters() {
    let names = |front_end| Vec::from_iter(Toy::parameters(front_end).into_iter().map(|parameter| parameter.name));
    assert_eq!(
        names(FrontEnd::Command),
        ["out", "left_rows", "left_files", "rows", "files", "pair", "labels", "allow"]
    );
    assert_eq!(names(FrontEnd::Python), ["out", "left_rows", "left_files", "pair", "labels", "allow"]);

    let [out, rows, _, pair, labels, _] = &Toy::parameters(FrontEnd::Python)[..] else { unreachable!() };
    assert!(out.is_required && !rows.is_required && !pair.is_required && !labels.is_required);
    assert_eq!(
        (&*rows.help, rows.kind, rows.attributes.heading),
        ("The most rows to read.", Kind::Integer, Some("Left"))
    );
    assert_eq!(rows.default, Some(7.into()));
    assert_eq!((&*pair.help, pair.count), ("A tuple.", Count::Pair));
    assert!(Toy::parameters(FrontEnd::Command)[5].is_required);
}

#[test]
fn what_is_not_given_has_the_default_that_rust_has() {
    let toy = read(FrontEnd::Command, &[("out", &["o"])]).unwrap();
    assert_eq!(toy.left, Side { rows: 7, files: Vec::new(), is_checked: true });
    assert_eq!(toy.right, Side::default());
    assert!(toy.pair.is_none() && toy.labels.is_empty());
}

#[test]
fn values_reach_their_fields() {
    let given: [(&str, &[&str]); 6] = [
        ("out", &["o"]),
        ("left_rows", &["1"]),
        ("rows", &["2"]),
        ("pair", &["a", "b"]),
        ("labels", &["Exact=2, a=b=-1"]),
        ("allow", &["vectors-zero"]),
    ];
    let toy = read(FrontEnd::Command, &given).unwrap();
    assert_eq!((toy.out.to_str(), toy.left.rows, toy.right.rows), (Some("o"), 1, 2));
    assert_eq!(toy.pair, Some(("a".into(), "b".into())));
    assert_eq!(toy.labels, BTreeMap::from([("Exact".into(), 2), ("a=b".into(), -1)]));
    assert_eq!(toy.allow, Allow::from_iter([Doubt::VectorsZero]));
    assert_eq!(read(FrontEnd::Python, &given).unwrap().right.rows, 7);
}

#[test]
fn a_bad_value_is_refused_under_its_options_name() {
    let refusal = |name, texts| read(FrontEnd::Command, &[("out", &["o"]), (name, texts)]).unwrap_err();
    assert!(refusal("left_rows", &["-1"]).message().starts_with("--left-rows: cannot be negative"));
    assert_eq!(refusal("pair", &["a"]).kind(), ErrorKind::WrongType);
    for labels in [&["Exact"], &["a=1,a=2"], &["a=40000"], &["a=1.5"]] {
        assert!(refusal("labels", labels).message().starts_with("--labels: "));
    }
    assert_eq!(read(FrontEnd::Command, &[]).unwrap_err().message(), "--out is required");
}
