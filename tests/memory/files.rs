//! Memory files: packed, released, damaged and newer.

use std::fs;
use std::io::Write;

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use scot::{
    Direction, ErrorKind, History, Measurement, Memory, Param, Params, Space, Strategy, Task, Tuner,
};
use serde_json::Value as Json;

const FORMAT_1: &str = "tests/memory/fixtures/format-1.scot";

fn packed(text: &str) -> Vec<u8> {
    let mut file = GzEncoder::new(Vec::new(), Compression::fast());
    file.write_all(text.as_bytes()).unwrap();
    file.finish().unwrap()
}

fn unpacked(file: &[u8]) -> String {
    std::io::read_to_string(GzDecoder::new(file)).unwrap()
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
    let good = fs::read(FORMAT_1).unwrap();
    let text = unpacked(&good);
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

#[test]
fn a_study_with_long_curves_is_packed_into_a_file_that_loads() {
    let (history, space) = (History::in_memory(), Space::new([("x", Param::float(0.0, 1.0))]));
    let builder = Tuner::builder("s", space.unwrap(), Direction::Minimize).history(&history);
    let mut tuner = builder.strategy(Strategy::Random).build(Task::new("t")).unwrap();
    let curve = || (1..=10_000).map(|step| (step, if step == 5_002 { 0.25 } else { 1.0 }));
    for _ in 0..201 {
        let id = tuner.ask().unwrap().unwrap().id();
        tuner.report(id, Measurement::from(1.0).with_curve(curve())).unwrap();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    Memory::pack(&history, "s").unwrap().save(&file).unwrap();
    assert_eq!(Memory::open(&file).unwrap().tasks().collect::<Vec<_>>(), [("t", None, 201)]);
    let text = unpacked(&fs::read(&file).unwrap());
    assert!(text.matches(",1.0]").count() <= 1_000_000);
    for kept in ["[1,1.0]", "[5002,0.25]", "[10000,1.0]"] {
        assert_eq!(text.matches(kept).count(), 201, "{kept}");
    }
}

#[test]
fn a_small_file_that_stands_for_too_much_is_refused_before_it_is_parsed() {
    let good = unpacked(&fs::read(FORMAT_1).unwrap());
    let (header, file) = (good.lines().next().unwrap(), tempfile::NamedTempFile::new().unwrap());
    for text in [
        format!("{{\"space\":[{}0]}}", "0,".repeat(3 << 20)),
        format!("{header}\n{{\"features\":[{}0]}}", "0,".repeat(8 << 20)),
        format!("{header}\n{{\"trials\":[{}{{}}]}}", "{\"params\":{}},".repeat(1 << 20)),
    ] {
        fs::write(&file, packed(&text)).unwrap();
        assert_eq!(Memory::open(&file).unwrap_err().kind(), ErrorKind::TooLarge);
    }
}

#[test]
fn a_path_is_told_by_its_contents() {
    let folder = tempfile::tempdir().unwrap();
    let [memory, history, foreign] = ["a.db", "b.scot", "c"].map(|name| folder.path().join(name));
    fs::copy(FORMAT_1, &memory).unwrap();
    let mut permissions = memory.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&memory, permissions).unwrap();
    let results = [0.2, 0.8].map(|x| (Params::new().with("x", x), x));
    let past = History::open(&history).unwrap();
    past.add_task("s", Direction::Minimize, Task::new("old"), results).unwrap();
    rusqlite::Connection::open(&foreign).unwrap().execute_batch("CREATE TABLE t (x)").unwrap();
    let space = Space::new([("x", Param::float(0.0, 1.0))]).unwrap();
    let lenders = |path| {
        let builder = Tuner::builder("s", space.clone(), Direction::Minimize).memory_path(path)?;
        builder.recommend(&Task::new("new")).map(|first| first.neighbours().len())
    };
    assert_eq!((lenders(memory).unwrap(), lenders(history).unwrap()), (3, 1));
    assert!(lenders(foreign).unwrap_err().to_string().contains("not a scot history"));
}

#[test]
fn the_built_in_files_have_todays_descriptions_of_their_models() {
    for entry in fs::read_dir("examples/memories/models").unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().display();
        let text = unpacked(&fs::read(format!("src/memory/builtin/{name}.scot")).unwrap());
        let header: Json = serde_json::from_str(text.lines().next().unwrap()).unwrap();
        let model: Json = toml::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
        let mut model = model.as_object().unwrap().clone();
        model.remove("measuring");
        // Such a file has only the parameters that differ from the other model's.
        if model.remove("like").is_some() {
            let (own, all) = (model.remove("parameters").unwrap(), &header["parameters"]);
            assert!(
                own.as_array().unwrap().iter().all(|one| all.as_array().unwrap().contains(one))
            );
        }
        for (key, value) in model {
            assert_eq!(header[key], value, "{name}");
        }
    }
}
