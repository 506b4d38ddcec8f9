//! PostgreSQL. `.ci/postgres` starts a server, and names it in `SCOT_TEST_SERVER`.

use std::process::Command;

use scot::{History, Task};

use crate::support::*;

fn server() -> String {
    std::env::var("SCOT_TEST_SERVER").expect("run `source .ci/postgres` first")
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn every_test_of_a_history_passes_on_a_server_too() {
    let mut suite = Command::new(std::env::current_exe().unwrap());
    let output = suite.args(["--skip", "commands::"]).env(ON_SERVER, server()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn only_a_dead_workers_trial_is_taken() {
    let url = database_on(&server());
    let open = || builder(&History::open(&url).unwrap()).budget(1).build(Task::new("a")).unwrap();
    let (mut first, mut rival) = (open(), open());
    let held = first.ask().unwrap().unwrap();
    assert_eq!(rival.ask().unwrap(), None);
    drop(first);
    assert_eq!(rival.ask().unwrap().unwrap().id(), held.id());
}

#[cfg(feature = "files")]
#[test]
#[ignore = "needs a PostgreSQL server"]
fn an_export_moves_to_a_server_and_back_whole() {
    use scot::exchange::{Import, ImportOptions};
    let history = History::open(database_on(&server())).unwrap();
    let file = fixture("export-2.csv");
    Import::read(&file, &ImportOptions::new()).unwrap().store(&history).unwrap();
    let back = crate::exports::exported(&history);
    assert_eq!(String::from_utf8(back).unwrap(), std::fs::read_to_string(file).unwrap());
}

#[test]
#[ignore = "needs a PostgreSQL server"]
fn a_refusal_names_its_cause_and_never_the_password() {
    let url = database_on(&server());
    let root = std::env::var("SCOT_TEST_CERTIFICATE").unwrap();
    History::open(format!("{url}?sslmode=require")).unwrap();
    History::open(format!("{url}?sslmode=verify-full&sslrootcert={root}")).unwrap();
    for (wrong, cause) in [
        (url.replace('@', ":s3cr@t/x@"), "password"),
        (format!("{url}?password=s3cr"), "password"),
        (format!("{url}_not"), "create the database"),
        (format!("{url}?sslmode=verify-full"), "sslrootcert"),
    ] {
        let error = History::open(wrong).unwrap_err();
        let said = format!("{error} {error:?}");
        assert!(said.contains(cause) && !said.contains("s3cr"), "{said}");
    }
}

#[test]
fn a_server_that_is_down_is_named_as_such() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let said = History::open(format!("postgresql://ann:s3cr@127.0.0.1:{port}/db")).unwrap_err();
    assert!(said.to_string().contains("is down") && !said.to_string().contains("s3cr"), "{said}");
}
