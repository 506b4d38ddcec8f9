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
    let file = fixture("export-3.csv");
    Import::read(&file, &ImportOptions::new()).unwrap().store(&history).unwrap();
    let back = crate::exports::exported(&history);
    assert_eq!(String::from_utf8(back).unwrap(), std::fs::read_to_string(file).unwrap());
}

#[test]
fn no_spelling_of_an_address_becomes_a_files_name() {
    for address in [
        "host=db password=s3cr",
        "user=ann password = s3cr",
        "Host=db;Username=ann;Password=s3cr",
        "Driver={PostgreSQL};Server=db;Pwd=s3cr",
        "jdbc:postgresql://db/t?password=s3cr",
        "DATABASE_URL=postgres://ann:s3cr@db/t",
        "'postgres://ann:s3cr@db/t'",
        "ann:s3cr@db/t",
        "mysql:/ann:s3cr@db/t",
        "sqlite+pysqlcipher://:s3cr@/team.db",
    ] {
        let said = History::file_of(address).expect_err(address);
        let shown = format!("{said} {said:?} {:?}", History::server_of(address));
        assert!(!shown.contains("s3cr"), "{shown}");
    }
    for file in ["user=ann/history.db", "./host=db", "lr=0.1 depth=3.db", "ann@12:30.db"] {
        assert_eq!(History::file_of(file).unwrap().to_str(), Some(file));
    }
}

#[test]
fn a_server_that_is_down_is_named_as_such() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let said = History::open(format!("postgresql://ann:s3cr@127.0.0.1:{port}/db")).unwrap_err();
    assert!(said.to_string().contains("is down") && !said.to_string().contains("s3cr"), "{said}");
}
