//! Linear constraints between parameters.

use scot::{History, Param, Params, Space, Strategy, Task, TunerBuilder};

use crate::support::{
    bowl, builder, cube, distance, distinct, history, lowest, run, settings, square,
};

fn under(builder: TunerBuilder, constraints: &[&str]) -> TunerBuilder {
    builder.constraints(constraints.iter().map(|own| own.parse().unwrap()))
}

#[test]
fn no_strategy_breaks_one_whatever_the_past_says() {
    for &strategy in Strategy::ALL {
        let tuner = builder(&square(), &history(&square(), 4, bowl)).strategy(strategy);
        let trials = run(under(tuner, &["y <= x", "x + 2*y >= 1.2"]), 20, |params| bowl(0, params));
        let keeps = |own: &Params| {
            let [x, y] = ["x", "y"].map(|name| own.float(name).unwrap());
            y <= x && x + 2.0 * y >= 1.2
        };
        assert!(distinct(&trials) == 20 && settings(&trials).iter().all(keeps), "{strategy}");
    }
}

#[test]
fn an_optimum_on_the_face_of_a_thin_simplex_is_found() {
    // It is 1/40,320 of the cube, and its nearest point to the centre is at 0.125 in each dimension.
    let sum = (0..8).map(|axis| format!("x{axis}")).collect::<Vec<_>>().join(" + ") + " <= 1";
    let tuner = under(builder(&cube(8), &History::in_memory()), &[&sum]);
    let trials = run(tuner, 60, |params| distance(params, &[0.25; 8]));
    assert!((0.125 - 1e-9..0.14).contains(&lowest(&trials)), "{}", lowest(&trials));
}

#[test]
fn a_finite_space_is_used_up_within_them_and_enqueued_settings_keep_them() {
    let space =
        Space::new([("low", Param::int(1, 4)), ("high", Param::choice([4, 1, 2]))]).unwrap();
    let open = || under(builder(&space, &History::in_memory()), &["low <= high"]);
    assert_eq!(run(open(), 20, |_| 0.0).len(), 4 + 1 + 2);
    let mut tuner = open().build(Task::new("t")).unwrap();
    assert!(tuner.enqueue(Params::new().with("low", 3).with("high", 2)).is_err());
    tuner.enqueue(Params::new().with("low", 3)).unwrap();
    assert_eq!(tuner.ask().unwrap().unwrap().params().int("high").unwrap(), 4);
}
