//! Help, usage errors, completions, and output on terminals and in pipes.

use crate::desk::{Desk, SCOT, column, run};

/// The names under `Commands:` in a command's help.
fn subcommands(help: &str) -> Vec<String> {
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    (listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   ")))
        .filter_map(|line| line.split_whitespace().next().map(String::from))
        .filter(|name| name != "help")
        .collect()
}

#[test]
fn every_commands_help_has_an_example_of_it() {
    let desk = Desk::new();
    let (mut waiting, mut seen) = (vec![String::new()], 0);
    while let Some(command) = waiting.pop() {
        let help = run(desk.scot(&format!("{command} --help"))).expect(0).out;
        let examples = help.split_once("Example").map_or("", |(_, examples)| examples);
        assert!(examples.contains(&format!("scot{command}")), "scot{command} has no example");
        waiting.extend(subcommands(&help).iter().map(|name| format!("{command} {name}")));
        seen += 1;
    }
    assert!(seen > 10);
}

#[test]
fn wrong_usage_exits_2_and_names_the_way_out() {
    let desk = Desk::new();
    let own = "tune --space space.toml --study s --task t";
    for (arguments, words) in [
        ("tune", "--learner"),
        ("tune a.csv", "--learner"),
        ("tune --learner svm", "data file"),
        ("tune a.csv --learner smv", "svm"),
        ("tune a.csv --learner svm --holdout 1", "between 0 and 1"),
        ("tune a.csv --learner svm --folds 1", "--folds"),
        ("tune a.csv --learner svm --task a b", "one for each"),
        ("tune a.csv --learner svm -- true", "cannot be used"),
        ("tune --space space.toml --study s -- true", "--task"),
        (&format!("{own} python train.py"), "after `--`"),
        (&format!("{own} t -- true"), "twice"),
        (&format!("{own} --trials 0 -- true"), "--trials"),
        (&format!("{own} --jobs 0 -- true"), "--jobs"),
        (&format!("{own} --timeout -1 -- true"), "seconds above 0"),
        (&format!("{own} --trial-timeout nan -- true"), "seconds above 0"),
        (&format!("{own} --strategy randon -- true"), "`random`"),
        (&format!("{own} --holdout 0.2 -- true"), "cannot be used"),
    ] {
        run(desk.scot(arguments)).expect(2).says(words);
    }
    assert!(!desk.path("history.db").exists());
}

#[test]
fn completions_offer_the_public_commands_only() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = run(Desk::new().scot(&format!("completions {shell}"))).expect(0);
        assert!(!script.says("trial-timeout").out.contains("internal"));
    }
}

#[test]
fn piped_output_is_plain_and_its_advice_works() {
    let desk = Desk::new();
    let mut tune = desk.scot("tune --space space.toml --study s --trials 3 --history other.db");
    tune.args(["--task=-it's mine", "--", "echo", "{x}"]);
    let done = run(tune).expect(0).says("trial 2:");
    assert!(!(done.out + &done.err).contains(['\x1b', '\r']));

    let advice = done.err.split_once("scot report").unwrap().1;
    let mut shell = desk.program("sh");
    shell.args(["-c", &format!("\"$0\" report{advice}"), SCOT]);
    run(shell).expect(0);
    assert!(desk.read("report.html").contains("Best setting"));
}

#[test]
fn closed_pipes_are_no_error() {
    let desk = Desk::new();
    for mut command in [desk.tune("--trials 3", "echo {x}"), desk.scot("completions bash")] {
        let (_, closed) = std::io::pipe().unwrap();
        command.stdout(closed.try_clone().unwrap()).stderr(closed);
        run(command).expect(0);
    }
    assert_eq!(column(&desk.trials(), "state"), ["complete"; 3]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_gets_a_progress_bar_in_colour_unless_no_color_is_set() {
    let screen = |no_color: Option<&str>| {
        let desk = Desk::new();
        let tune = "\"$SCOT\" tune --space space.toml --study s --task t --trials 3 \
                    -- sh -c 'sleep 0.2; echo {x}'";
        let mut terminal = desk.program("script");
        terminal.args(["-qec", &format!("stty cols 100 rows 40; {tune}"), "/dev/null"]);
        terminal.env("SCOT", SCOT).env("TERM", "xterm").envs(no_color.map(|on| ("NO_COLOR", on)));
        run(terminal).expect(0).says("2/3").says("left").says("best 0.").out
    };
    let has_colour = |screen: String| screen.contains("\x1b[0m");
    assert!(has_colour(screen(None)));
    assert!(!has_colour(screen(Some("1"))));
}
