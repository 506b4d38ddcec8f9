//! Commands that flood, hang or leave processes behind.

use rustix::process::{Pid, Signal, kill_process};

use crate::desk::{Desk, SCOT, column, run};

#[test]
fn gigabytes_of_output_fit_in_little_memory_and_a_small_log() {
    let desk = Desk::new();
    desk.write(
        "flood.sh",
        "echo first words; yes 'a line of chatter' | head -c 20000000 >&2
         dd if=/dev/zero bs=1000000 count=1000 >&2
         echo scot: 0.5; yes x | tr -d '\\n' | head -c 1000000; echo
         dd if=/dev/zero bs=1000000 count=1000 2>/dev/null; echo last words",
    );
    let mut limited = desk.program("sh");
    limited.args(["-c", "ulimit -d 200000; exec \"$@\"", "sh", SCOT]);
    limited.args("tune --space space.toml --study s --task t --trials 1 -- sh flood.sh".split(' '));
    run(limited).expect(0);
    assert_eq!(desk.trials()[0]["value"], 0.5);
    let log = desk.read("history.db.logs/s/t/0.log");
    assert!(log.len() < 1_100_000);
    assert!(
        log.contains("first words") && log.contains("left out") && log.ends_with("last words\n")
    );
}

#[test]
fn bytes_that_are_not_text_reach_neither_the_result_nor_the_terminal() {
    let desk = Desk::new();
    desk.write("noise", (0..=255).cycle().take(100_000).collect::<Vec<u8>>());
    let script = r"cat noise; echo; echo {x}; printf '\377\033]0;x\007\b!' >&2; exit $SCOT_TRIAL";
    let done = run(desk.tune("--trials 2", script)).expect(0);
    assert_eq!(column(&desk.trials(), "state"), ["complete", "failed"]);
    assert!(!done.err.contains(|letter: char| letter.is_control() && letter != '\n'));
}

#[test]
fn a_hang_is_killed_with_its_children_even_if_they_ignore_sigterm() {
    let desk = Desk::new();
    let script = "[ $SCOT_TRIAL = 2 ] && echo {x} && exit
        trap '' TERM; [ $SCOT_TRIAL = 1 ] && exec >&- 2>&-; sleep 600 & echo $$ $! >> hanging; wait";
    run(desk.tune("--trials 3 --jobs 3 --trial-timeout 3", script)).expect(0);
    desk.await_deaths("hanging");
    let trials = desk.trials();
    assert_eq!(column(&trials, "state"), ["failed", "failed", "complete"]);
    assert!(trials[0]["failure"].as_str().unwrap().starts_with("timed out after 3 s"));
}

#[test]
fn a_command_that_reads_its_input_finds_it_empty() {
    let desk = Desk::new();
    let mut tune = desk.tune("--trials 1", "cat; echo {x}");
    let (input, _held_open) = std::io::pipe().unwrap();
    tune.stdin(input);
    run(tune).expect(0);
}

#[test]
fn children_left_behind_are_killed_and_stall_nothing() {
    let desk = Desk::new();
    let script = "sleep 600 & echo $! >> left; yes >&2 & echo $! >> left; echo {x}";
    run(desk.tune("--trials 2", script)).expect(0);
    desk.await_deaths("left");
    assert_eq!(column(&desk.trials(), "state"), ["complete"; 2]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_daemon_that_keeps_the_pipes_open_stalls_nothing() {
    let desk = Desk::new();
    let script = "setsid sh -c 'echo $$ > daemon; exec sleep 600' &
        until [ -s daemon ]; do sleep 0.01; done; echo {x}";
    let done = run(desk.tune("--trials 1", script));
    let daemon = Pid::from_raw(desk.read("daemon").trim().parse().unwrap()).unwrap();
    kill_process(daemon, Signal::KILL).unwrap();
    done.expect(0);
}

#[test]
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "only the process itself can become a subreaper")]
fn as_a_subreaper_scot_gets_each_status_and_leaves_no_zombies() {
    use std::os::unix::process::CommandExt;

    let desk = Desk::new();
    let script = "[ -s left ] && kill -0 $(cat left) && exit 9
        sleep 600 & echo $! > left; echo {x}; exit $SCOT_TRIAL";
    let mut tune = desk.tune("--trials 2", script);
    let adopt = || Ok(rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?);
    // SAFETY: `adopt` makes two system calls and nothing else.
    unsafe { tune.pre_exec(adopt) };
    run(tune).expect(0);
    let trials = desk.trials();
    assert_eq!(column(&trials, "state"), ["complete", "failed"]);
    assert!(trials[1]["failure"].as_str().unwrap().starts_with("exit status 1"));
}

#[test]
#[expect(unsafe_code, reason = "only the process itself can ignore a signal")]
fn a_parent_that_ignores_its_children_does_not_make_scot_do_so() {
    use std::os::unix::process::CommandExt;

    let desk = Desk::new();
    let mut tune = desk.tune("--trials 1", "echo {x}");
    // SAFETY: `signal` is async-signal-safe.
    unsafe {
        tune.pre_exec(|| {
            libc::signal(libc::SIGCHLD, libc::SIG_IGN);
            Ok(())
        });
    }
    run(tune).expect(0);
}
