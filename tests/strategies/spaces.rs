//! Spaces from Rust and from TOML.

use scot::{ErrorKind, History, Param, Params, Space, Strategy, Value};

use crate::support::{builder, run, settings};

const EXAMPLE: &str = r#"
[gamma]
type = "float"
low = 1e-4
high = 1e3
log = true
when = { kernel = ["rbf"] }

[kernel]
type = "choice"
values = ["rbf", 2, "2", 2.5, true, { null = true }]

[depth]
type = "int"
low = 2
high = 11
step = 3
when = { kernel = [{ null = true }, 2] }
"#;

#[test]
fn toml_and_rust_describe_the_same_space() {
    let values = ["rbf".into(), 2.into(), "2".into(), 2.5.into(), true.into(), Value::Null];
    let space = Space::new([
        ("kernel", Param::choice(values)),
        ("gamma", Param::float(1e-4, 1e3).log().when("kernel", ["rbf"])),
        ("depth", Param::int(2, 11).step(3.0).when("kernel", [Value::Null, 2.into()])),
    ])
    .unwrap();
    assert_eq!(Space::from_toml(EXAMPLE).unwrap(), space);
    assert_eq!(Space::from_toml(&space.to_toml()).unwrap(), space);
    let as_windows_saves_it = format!("\u{feff}{}", EXAMPLE.replace('\n', "\r\n"));
    assert_eq!(
        Space::from_toml(&as_windows_saves_it.replace("type = \"int", "Type = \"Int")).unwrap(),
        space
    );
}

#[test]
fn a_bad_parameter_is_refused_by_name() {
    let other = "\n[b]\ntype='choice'\nvalues=[1]";
    for (table, cause) in [
        ("type='float'\nlow=2\nhigh=1", "above high"),
        ("type='float'\nlow=0\nhigh=1\nlog=true", "above 0"),
        ("type='float'\nlow=0\nhigh=inf", "finite"),
        ("type='float'\nlow=-1e308\nhigh=1e308", "finite"),
        ("type='float'\nlow=1\nhigh=2\nlog=true\nstep=0.5", "exclude"),
        ("type='float'\nlow=1\nhigh=2\nstep=0", "step"),
        ("type='float'\nlow=1\nhihg=2", "did you mean `high`"),
        ("type='float'\nlow=1", "`high` is missing"),
        ("[rate.of.decay]\ntype='int'", "needs quotes; write [\"rate.of.decay\"]"),
        ("[rate.type]\ntype='choice'\nvalues=[1]", "needs quotes; write [\"rate.type\"]"),
        ("type='choice'\nvalues=[1]\nwhen={model.kind=[1]}", "quotes, as in \"model.kind\""),
        ("type='flaot'", "did you mean `float`"),
        ("type='int'\nlow=0.5\nhigh=2", "whole number"),
        ("type='int'\nlow=0\nhigh=9223372036854775807", "2^53"),
        ("type='choice'\nvalues=[]", "1 to 100000 values"),
        ("type='choice'\nvalues=[1, 1]", "twice"),
        ("type='choice'\nvalues=[{a=1}]", "is no value"),
        ("type='choice'\nvalues=[1.0, inf]", "finite"),
        ("type='choice'\nvalues=[1]\nlog=true", "no `log`"),
        ("type='choice'\nvalues=[1]\nwhen={nothing=[1]}", "unknown `nothing`"),
        ("type='choice'\nvalues=[1]\nwhen={rate=[1]}", "cycle"),
        (&format!("type='choice'\nvalues=[1]\nwhen={{b=[1]}}{other}\nwhen={{rate=[1]}}"), "cycle"),
        (&format!("type='choice'\nvalues=[1]\nwhen={{b=[7]}}{other}"), "7 is not allowed"),
    ] {
        let error = Space::from_toml(&format!("[rate]\n{table}")).unwrap_err();
        let message = error.to_string();
        assert!(message.contains("`rate`") && message.contains(cause), "{table}: {message}");
        assert_eq!(error.kind(), ErrorKind::InvalidSpace);
    }
}

#[test]
fn spaces_past_the_limits_are_refused() {
    let many = Space::new((0..257).map(|i| (format!("p{i}"), Param::int(0, 1))));
    assert_eq!(many.unwrap_err().kind(), ErrorKind::TooLarge);
    assert!(Space::new([("long", Param::choice(0..100_001))]).is_err());
}

#[test]
fn choices_too_long_for_a_column_each_are_searched_in_their_order() {
    let space = Space::new([("x", Param::choice(0..5_000))]).unwrap();
    let trials = run(builder(&space, &History::in_memory()), 15, |params| {
        (params.float("x").unwrap() - 4_000.0).abs()
    });
    assert!(trials.iter().any(|trial| trial.value() < Some(30.0)));
}

#[test]
fn steps_are_the_decimals_that_a_person_types() {
    let space = Space::new([("x", Param::float(-0.3, 0.75).step(0.1))]).unwrap();
    let trials = run(builder(&space, &History::in_memory()), 20, |_| 0.0);
    let mut values: Vec<f64> = settings(&trials).iter().map(|p| p.float("x").unwrap()).collect();
    values.sort_by(f64::total_cmp);
    assert_eq!(format!("{values:?}"), "[-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]");
}

#[test]
fn random_search_is_uniform_on_each_scale() {
    let space =
        Space::new([("x", Param::float(1e-4, 1.0).log()), ("n", Param::int(1, 4))]).unwrap();
    let random = builder(&space, &History::in_memory()).strategy(Strategy::Random);
    let drawn = settings(&run(random, 1000, |_| 0.0));
    let small = drawn.iter().filter(|params| params.float("x").unwrap() < 1e-3).count();
    let lowest = drawn.iter().filter(|params| params.int("n").unwrap() == 1).count();
    assert!((210..290).contains(&small) && (210..290).contains(&lowest), "{small}, {lowest}");
}

#[test]
fn a_setting_is_checked_against_ranges_and_conditions() {
    let space = Space::from_toml(EXAMPLE).unwrap();
    let null = || Params::new().with("kernel", Value::Null);
    assert_eq!(space.check(&null().with("depth", 5.0)).unwrap(), null().with("depth", 5));
    for (params, cause) in [
        (null(), "`depth` has no value"),
        (null().with("depth", 6), "in steps of 3"),
        (null().with("depth", 5).with("gamma", 1.0), "`gamma` is inactive"),
        (null().with("detph", 5), "did you mean `depth`"),
    ] {
        let message = space.check(&params).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
