//! Memory files: packed, released, damaged and newer.

use std::fs;
use std::io::{Read, Write};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use scot::{Direction, ErrorKind, Memory, Param, Space, Task, Tuner};

const FORMAT_1: &str = "tests/memory/fixtures/format-1.scot";

fn packed(text: &str) -> Vec<u8> {
    let mut file = GzEncoder::new(Vec::new(), Compression::fast());
    file.write_all(text.as_bytes()).unwrap();
    file.finish().unwrap()
}

/// Its three tasks maximise −(x − 0.8)².
#[test]
fn format_1_serves_either_direction_and_another_range() {
    let memory = Memory::open(FORMAT_1).unwrap();
    assert_eq!(memory.tasks().collect::<Vec<_>>(), ["a", "b", "c"].map(|name| (name, None, 12)));
    for direction in [Direction::Minimize, Direction::Maximize] {
        let space =
            Space::new([("net__x", Param::float(0.01, 3.0).log()), ("other", Param::int(1, 9))])
                .unwrap();
        let first = Tuner::builder("any", space, direction)
            .memory_file(&memory)
            .recommend(&Task::new("new"));
        assert!((first.unwrap().params().float("net__x").unwrap() - 0.8).abs() < 0.1);
    }
}

#[test]
fn a_damaged_or_newer_file_is_refused_with_its_name() {
    let (good, mut text) = (fs::read(FORMAT_1).unwrap(), String::new());
    GzDecoder::new(&good[..]).read_to_string(&mut text).unwrap();
    let mut flipped = good.clone();
    flipped[good.len() - 30] ^= 1;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("team.scot");
    for (bytes, words) in [
        (Vec::new(), "damaged"),
        (b"x,loss\n1,2\n".to_vec(), "no memory file"),
        (good[..good.len() - 9].to_vec(), "damaged"),
        (flipped, "damaged"),
        (packed(&text.replacen("\"scot_memory\":1", "\"scot_memory\":2", 1)), "upgrade scot"),
        (packed(&text.replacen("\"losses\":[[", "\"losses\":[[1,", 1)), "damaged"),
        (packed(&text.replacen("{\"name\":\"x\"", "{\"name\":\"y\"", 1)), "no parameter `x`"),
    ] {
        fs::write(&path, bytes).unwrap();
        let builder = Tuner::builder(
            "s",
            Space::new([("x", Param::int(0, 1))]).unwrap(),
            Direction::Minimize,
        );
        let error = builder.memory_path(&path).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidData, "{error}");
        assert!(
            error.to_string().contains(words) && error.to_string().contains("team.scot"),
            "{error}"
        );
    }
}
